"""What an ONNX graph shows before it is run: whether it is safe to run, and where its outputs come from."""

from collections.abc import Iterator

from google.protobuf.message import Message
from onnx import GraphProto, ModelProto, NodeProto, TensorProto

from drillyard.core.errors import InputError

STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")  # a vendor's operators may name files and compiled code
RANDOM_OPERATORS = (
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
)
RESHAPING_OPERATORS = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")


def parse_model(content: bytes) -> ModelProto:
    """A model that needs nothing outside its own bytes, and gives the same result each time."""
    model = ModelProto.FromString(content)
    if not model.graph.output or not model.opset_import:
        raise InputError("it is truncated, or not an ONNX model")
    own_functions = {(function.domain, function.name) for function in model.functions}
    for part in _parts(model):
        if isinstance(part, TensorProto) and part.data_location == TensorProto.EXTERNAL:
            raise InputError(
                "its weights lie in another file, which we do not open; "
                "save it as one file, in PyTorch with external_data=False"
            )
        if isinstance(part, NodeProto) and (part.domain, part.op_type) not in own_functions:
            _check_operator(part)
    return model


def source_of(graph: GraphProto, tensor: str) -> NodeProto:
    """The node that computes a tensor's values, before any change of shape or type. It is empty if none does."""
    for node in reversed(graph.node):  # ONNX lists each node after those that it reads
        if tensor in node.output:
            if node.op_type not in RESHAPING_OPERATORS:
                return node
            tensor = node.input[0]
    return NodeProto()


def _parts(message: Message) -> Iterator[Message]:
    """All that it holds at any depth, since tensors and nodes also lie in attributes, branches and functions."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _parts(part)


def _check_operator(node: NodeProto) -> None:
    if node.domain not in STANDARD_DOMAINS:
        raise InputError(f"its operator {node.domain}.{node.op_type} is not standard ONNX")
    if node.op_type == "Loop":
        raise InputError("it has a Loop, which might never end")
    if node.op_type in RANDOM_OPERATORS:
        raise InputError(
            f"it draws random numbers ({node.op_type}); export its greedy action, "
            "in Stable-Baselines3 with deterministic=True"
        )

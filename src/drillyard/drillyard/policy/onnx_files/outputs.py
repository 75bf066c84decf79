"""Finds which output of an ONNX model decides the action. Exporters often add a value, a spread and more."""

from collections.abc import Mapping
from typing import NamedTuple

from onnx import GraphProto, ValueInfoProto

from drillyard.core.errors import InputError
from drillyard.policy.onnx_files.graph import source_of
from drillyard.policy.policy import Kind

KIND_BY_NAME: dict[str, Kind] = {
    "action": "continuous",
    "actions": "continuous",
    "q_values": "discrete",
    "logits": "discrete",
}
KIND_BY_OPERATOR: dict[str, Kind] = {"Softmax": "discrete", "LogSoftmax": "discrete", "Tanh": "continuous"}


class Output(NamedTuple):
    """A score for each choice, or else the values of a continuous action."""

    name: str
    size: int
    evident_kind: Kind | None  # if the graph's last step shows it

    @property
    def named_kind(self) -> Kind | None:
        """Weaker evidence, since people also call their Q-values `action`."""
        return KIND_BY_NAME.get(self.name.lower())


def expose_scores(graph: GraphProto) -> dict[str, str]:
    """Where an output is the number of the best score, make those scores an output too.

    They tell how many choices there are. Returns the scores' name by that of each such output.
    """
    sources = {output.name: source_of(graph, output.name) for output in graph.output}
    scores = {name: node.input[0] for name, node in sources.items() if node.op_type == "ArgMax"}
    graph.output.extend(ValueInfoProto(name=name) for name in set(scores.values()) - set(sources))
    return scores


def deciding_output(graph: GraphProto, sizes: Mapping[str, int], scores: Mapping[str, str]) -> Output:
    """`sizes` are from `Session.output_sizes`, and `scores` from `expose_scores`."""
    if scores:
        behind_choices = {name for choice, name in scores.items() if sizes.get(choice) == 1}
        candidates = [Output(name, sizes[name], "discrete") for name in sizes if name in behind_choices]
    else:
        candidates = [
            Output(name, size, KIND_BY_OPERATOR.get(source_of(graph, name).op_type))
            for name, size in sizes.items()
            if size > 1 or len(graph.output) == 1  # beside others, one number is a value or a probability
        ]
    if len(candidates) > 1:
        candidates = [output for output in candidates if output.named_kind]
    if len(candidates) != 1:
        raise InputError(
            f"we cannot tell which of its outputs {[output.name for output in graph.output]} is the action; "
            "export one row for each observation, and name it actions, q_values or logits"
        )
    return candidates[0]

"""Saves a policy as an ONNX graph from raw observations to actions. docs/onnx.md describes the file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from drillyard.core.files import atomic_write
from drillyard.policy.header import HEADER, header_text
from drillyard.policy.interface import interface_json
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

# Those of ONNX 1.8, from 2020, since a robot's runtime is often years old.
OPSET = 13
IR_VERSION = 7
OPERATORS = {"linear": "Identity", "relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid", "elu": "Elu"}
OBSERVATIONS = "observations"
ACTIONS = "actions"
Q_VALUES = "q_values"
BATCH = "batch"  # a dimension with a name may have any size


def write_onnx_file(policy: Policy, constants: Mapping[str, Any], path: Path) -> None:
    """`constants` are the JSON values that the formulas of its observations and commands need."""
    model = helper.make_model(
        _graph(policy),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="drillyard",
    )
    helper.set_model_props(model, {HEADER: header_text(policy)} | _description(policy, constants))
    with atomic_write(path) as file:
        file.write(model.SerializeToString())


def _graph(policy: Policy) -> GraphProto:
    is_discrete = policy.kind == "discrete"
    last_values = Q_VALUES if is_discrete else ACTIONS
    nodes, weights = _dense_layers(policy.layers, last_values)
    inputs = [helper.make_tensor_value_info(OBSERVATIONS, TensorProto.FLOAT, [BATCH, policy.input_size])]
    outputs = [helper.make_tensor_value_info(last_values, TensorProto.FLOAT, [BATCH, policy.output_size])]
    if is_discrete:
        nodes.append(helper.make_node("ArgMax", [Q_VALUES], [ACTIONS], axis=1, keepdims=0))
        outputs.insert(0, helper.make_tensor_value_info(ACTIONS, TensorProto.INT64, [BATCH]))
    return helper.make_graph(nodes, "policy", inputs, outputs, weights)


def _dense_layers(layers: Sequence[Layer], last_values: str) -> tuple[list[NodeProto], list[TensorProto]]:
    """The nodes that lead from the observations to the tensor named `last_values`, and their weights."""
    nodes = []
    weights = []
    values = OBSERVATIONS
    for index, layer in enumerate(layers):
        kernel = numpy_helper.from_array(layer.kernel.astype(np.float32), f"kernel{index}")
        bias = numpy_helper.from_array(layer.bias.astype(np.float32), f"bias{index}")
        weights += [kernel, bias]
        sums = f"sums{index}"
        nodes.append(helper.make_node("Gemm", [values, kernel.name, bias.name], [sums]))
        values = last_values if index == len(layers) - 1 else f"values{index}"
        nodes.append(helper.make_node(OPERATORS[layer.activation], [sums], [values]))
    return nodes, weights


def _description(policy: Policy, constants: Mapping[str, Any]) -> dict[str, str]:
    """The metadata for other programs, which need not know our header."""
    if not policy.interface:
        return {}
    values = interface_json(policy.interface)
    values["observations"]["names"] = policy.interface.observations.names
    values["constants"] = constants
    return {"skill": policy.about["skill"]} | {key: json.dumps(value) for key, value in values.items()}

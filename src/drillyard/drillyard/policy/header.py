"""The JSON that says what a file's weights are for. Every policy file that we write has it."""

import json
from collections.abc import Sequence
from typing import Any

from drillyard.core.errors import InputError
from drillyard.policy.interface import interface_from_json, interface_json
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

FORMAT = 2
HEADER = "drillyard.json"  # its name in a .keras archive, an .h5 file's attributes or an ONNX file's metadata


def header_text(policy: Policy) -> str:
    header = {
        "format": FORMAT,
        "kind": policy.kind,
        "layers": [{"activation": layer.activation, "frozen": layer.frozen} for layer in policy.layers],
        "interface": interface_json(policy.interface) if policy.interface else None,
        "about": dict(policy.about),
    }
    return json.dumps(header)


def parse_header(text: str | bytes) -> dict[str, Any]:
    """A header of any format up to ours, in ours."""
    header = json.loads(text)
    if header["format"] > FORMAT:
        raise InputError(f"it has format {header['format']}, from a newer Drillyard; this one reads {FORMAT}")
    about = header["about"]
    if not isinstance(about.get("settings", {}), dict) or not isinstance(about.get("skill", ""), str):
        raise InputError("its header is damaged: expected a skill's name and its settings")
    return _from_format_1(header) if header["format"] < FORMAT else header


def described_policy(layers: Sequence[Layer], header: dict[str, Any]) -> Policy:
    """The policy with these layers that a parsed header describes."""
    return Policy(layers, **stated_purpose(header))


def stated_purpose(header: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Policy` that a parsed header gives."""
    interface = interface_from_json(header["interface"]) if header["interface"] else None
    return {"kind": header["kind"], "about": dict(header["about"]), "interface": interface}


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """It has no interface. Its settings still choose the robot, the actions and the period."""
    return header | {"format": FORMAT, "interface": None}

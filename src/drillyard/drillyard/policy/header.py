"""The JSON that says what a file's weights are for. Every policy file that we write has it."""

import json
from collections.abc import Sequence
from typing import Any

from drillyard.core.errors import InputError
from drillyard.policy.interface import interface_from_json, interface_json
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

FORMAT = 2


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
    interface = interface_from_json(header["interface"]) if header["interface"] else None
    return Policy(layers, header["kind"], dict(header["about"]), interface)


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """It has no interface. Its settings still choose the robot, the actions and the period."""
    return header | {"format": FORMAT, "interface": None}

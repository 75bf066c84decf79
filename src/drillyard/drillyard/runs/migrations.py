"""Gives the settings that an earlier release stored the meaning that they had then."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

TOOL_OF_0_1 = "(as release 0.1 chose it)"


def migrated(skill: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Release 0.1, which had no `joint_limits`, guessed the tool of a model file by rules of its own."""
    has_model_file = bool(Path(str(settings.get("robot", ""))).suffix)
    if skill == "reach" and "joint_limits" not in settings and has_model_file and not settings.get("tool"):
        return {**settings, "tool": TOOL_OF_0_1}
    return dict(settings)

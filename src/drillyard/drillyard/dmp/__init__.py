"""Dynamic movement primitives: learn a motion from a demonstration, then plan it safely through a scene."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drillyard.dmp.planner import Plan, Update, plan
    from drillyard.dmp.primitive import DMP, learn
    from drillyard.dmp.refusals import NoPlanError, Reason
    from drillyard.dmp.scene import Scene, read_scene
    from drillyard.dmp.settings import PlanSettings
    from drillyard.dmp.trajectory import Trajectory, read_demonstration

__all__ = [
    "DMP",
    "NoPlanError",
    "Plan",
    "PlanSettings",
    "Reason",
    "Scene",
    "Trajectory",
    "Update",
    "learn",
    "plan",
    "read_demonstration",
    "read_scene",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use: every `drillyard` command imports `dmp.settings`, and few need SciPy or MuJoCo.
    for module in (
        ("settings", "trajectory", "scene", "primitive", "refusals", "planner") if name in __all__ else ()
    ):
        if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

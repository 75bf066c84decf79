"""Dynamic movement primitives: learn a motion from a demonstration, then plan it safely through a scene.

Each line imports only from those above it:

    primitive, settings, refusals   the DMP; how to search; why there is no plan
    scene, safety                   what the user asks for; the check that every plan must pass
    files, problem                  readers; a DMP and a scene, ready for planning
    search, timing                  PI² proposes a path; the path becomes a motion of the joints
    planning                        `plan`, which puts those steps together
    output, serving                 a plan's files and pictures; what the ROS server keeps
    paper                           the paper's experiments
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drillyard.dmp.files.demonstrations import learn, read_demonstration
    from drillyard.dmp.files.scenes import read_scene
    from drillyard.dmp.planning.planner import plan
    from drillyard.dmp.planning.results import Plan, SearchUpdate
    from drillyard.dmp.primitive.model import DMP
    from drillyard.dmp.primitive.trajectory import Trajectory
    from drillyard.dmp.refusals import NoPlanError, Reason
    from drillyard.dmp.scene import PlanningScene
    from drillyard.dmp.settings import PlanSettings

__all__ = [
    "DMP",
    "NoPlanError",
    "Plan",
    "PlanSettings",
    "PlanningScene",
    "Reason",
    "SearchUpdate",
    "Trajectory",
    "learn",
    "plan",
    "read_demonstration",
    "read_scene",
]

_MODULE_OF = {
    "DMP": "primitive.model",
    "NoPlanError": "refusals",
    "Plan": "planning.results",
    "PlanSettings": "settings",
    "PlanningScene": "scene",
    "Reason": "refusals",
    "SearchUpdate": "planning.results",
    "Trajectory": "primitive.trajectory",
    "learn": "files.demonstrations",
    "plan": "planning.planner",
    "read_demonstration": "files.demonstrations",
    "read_scene": "files.scenes",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use: every `drillyard` command imports `dmp.settings`, and few need SciPy or MuJoCo.
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

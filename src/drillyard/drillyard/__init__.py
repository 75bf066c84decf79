"""Train robot skills in seconds, check them in physics, run them through ROS 2."""

import contextlib
import importlib
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that a robot that only runs a policy needs NumPy alone.
_FUNCTIONS = {
    "load_policy": "drillyard.policy.files",
    "load_pilot": "drillyard.nav.drive.loading",
    "train": "drillyard.jobs",
    "evaluate": "drillyard.jobs",
}
_PACKAGES = ("arm", "dmp", "nav", "reach", "valve")

with contextlib.suppress(ImportError):
    from gymnasium import register

    register(
        "drillyard/Nav-v0",
        "drillyard.nav.task.env:NavEnv",
        vector_entry_point="drillyard.nav.task.env:make_vector_env",
    )
    register(
        "drillyard/Pilot-v0",
        "drillyard.nav.pilot.env:PilotEnv",
        vector_entry_point="drillyard.nav.pilot.env:make_vector_env",
    )
    register("drillyard/Valve-v0", "drillyard.valve.env:ValveEnv")
    register(
        "drillyard/Reach-v0",
        "drillyard.reach.task.env:ReachEnv",
        vector_entry_point="drillyard.reach.task.env:make_vector_env",
    )


def __getattr__(name: str) -> Any:
    if name in _FUNCTIONS:
        return getattr(importlib.import_module(_FUNCTIONS[name]), name)
    if name in _PACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

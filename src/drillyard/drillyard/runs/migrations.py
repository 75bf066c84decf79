"""Reads format 1 of a run: its settings and its checkpoint get the meaning that they had then."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from drillyard.core.archive import Arrays, prefixed, section

TOOL_OF_0_1 = "(as release 0.1 chose it)"
ONLY_ALGORITHM = {"nav": "dqn", "valve": "sarsa"}
NAV_BLOCK = 1024  # episodes; format 1 counted them from the stream's start
TRAINING = 0  # the purpose of a stream


def migrated_settings(skill: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings in today's format come back unchanged."""
    values = dict(settings)
    if skill in ONLY_ALGORITHM:
        values.setdefault("algo", ONLY_ALGORITHM[skill])
    # Release 0.1, which had no `joint_limits`, guessed the tool of a model file by rules of its own.
    has_model_file = bool(Path(str(values.get("robot", ""))).suffix)
    if skill == "reach" and "joint_limits" not in values and has_model_file and not values.get("tool"):
        values["tool"] = TOOL_OF_0_1
    return values


def migrated_checkpoint(
    skill: str, progress: dict[str, Any], arrays: Arrays
) -> tuple[dict[str, Any], Arrays]:
    """Each skill had a vector environment of its own, and every score was a rate."""
    best_rate = progress.pop("best_rate")
    progress["best_score"] = best_rate if best_rate >= 0 else -math.inf
    migrated = {key: array for key, array in arrays.items() if not key.startswith("envs/")}
    envs = section(arrays, "envs")
    if envs:
        migrate = {"nav": _nav_envs, "reach": _reach_envs, "valve": _valve_envs}[skill]
        migrated |= prefixed("envs", migrate(envs))
    return progress, migrated


def _nav_envs(envs: Arrays) -> Arrays:
    seed, taken = envs.pop("stream").tolist()
    block, used = divmod(taken, NAV_BLOCK)
    return {"stream": np.array([seed, TRAINING, block, used])} | prefixed("task", envs)


def _reach_envs(envs: Arrays) -> Arrays:
    starts = envs.pop("starts")
    episodes = np.zeros(len(starts), [("start", float, starts.shape[1:]), ("target", float, 3)])
    episodes["start"] = starts
    episodes["target"] = envs["targets"]
    shared = {"stream": envs.pop("stream"), "rng": envs.pop("rng"), "episodes": episodes}
    return shared | prefixed("task", envs)


def _valve_envs(envs: Arrays) -> Arrays:
    """Its training episodes are all alike, so any stream serves."""
    return {"stream": np.array([0, TRAINING, 0, 0])} | prefixed("task", envs)

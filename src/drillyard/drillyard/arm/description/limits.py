"""Each joint's limits: the model's own, those of a joint_limits.yaml, and cautious defaults for the rest."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from drillyard.arm.description.joint_limits import StatedLimits
from drillyard.core.errors import InputError

DEFAULT_SPEED = 1.0  # rad/s or m/s
DEFAULT_ACCELERATION = 2.0  # rad/s² or m/s²; makers' MoveIt files give 5 (Universal Robots) to 10 (KUKA)
DEFAULT_RISE_TIME = 0.02  # s; with no jerk limit given, the acceleration takes this long to build up


class JointLimits(NamedTuple):
    """The fields of `Arm` with these names."""

    lower: np.ndarray
    upper: np.ndarray
    endless: np.ndarray
    max_speed: np.ndarray
    acceleration_limits: np.ndarray
    jerk_limits: np.ndarray
    limits_source: str


def combine_limits(
    model: mujoco.MjModel, chain: list[int], speeds: dict[str, float], stated: StatedLimits
) -> JointLimits:
    """For the joints in `chain`. `speeds` are a URDF's, by name.

    A file of limits can narrow the model's positions and speeds, and replaces its accelerations and jerks.
    """
    names = [model.joint(joint).name for joint in chain]

    def from_file(key: str) -> np.ndarray:
        return np.array([stated.by_joint[name].get(key, np.nan) for name in names])

    def from_model(key: str) -> np.ndarray:
        return _custom_numbers(model, key, len(names))

    own_range = np.where(model.jnt_limited[chain], model.jnt_range[chain].T, np.nan)
    lower = np.fmax(own_range[0], from_file("min_position"))
    upper = np.fmin(own_range[1], from_file("max_position"))
    turns = model.jnt_type[chain] == mujoco.mjtJoint.mjJNT_HINGE.value
    endless = turns & np.isnan(lower) & np.isnan(upper)
    lower = _filled(lower, -math.tau)
    upper = _filled(upper, math.tau)
    if (lower >= upper).any():
        raise InputError(f"the limits of joint {names[np.argmax(lower >= upper)]} leave it no room to move")

    own_speeds = _filled(_positive([speeds.get(name, 0) for name in names]), from_model("max_speed"))
    accelerations = _filled(from_file("max_acceleration"), from_model("max_acceleration"))
    sources = [str(path) for path in stated.sources]
    if (np.isnan(from_file("max_acceleration")) & ~np.isnan(accelerations)).any():
        sources.append("the model")
    if np.isnan(accelerations).any():
        sources.append(f"a cautious default of {DEFAULT_ACCELERATION:g} rad/s²")
    accelerations = _filled(accelerations, DEFAULT_ACCELERATION)
    jerks = _filled(from_file("max_jerk"), from_model("max_jerk"))
    return JointLimits(
        lower=lower,
        upper=upper,
        endless=endless,
        max_speed=_filled(np.fmin(own_speeds, from_file("max_velocity")), DEFAULT_SPEED),
        acceleration_limits=accelerations,
        jerk_limits=_filled(jerks, accelerations / DEFAULT_RISE_TIME),
        limits_source=" and ".join(sources),
    )


def _custom_numbers(model: mujoco.MjModel, name: str, count: int) -> np.ndarray:
    """An MJCF's `<numeric>` for the first `count` joints; NaN where it says nothing."""
    values = np.zeros(count)
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, name) >= 0:
        given = model.numeric(name).data[:count]
        values[: len(given)] = given
    return _positive(values)


def _positive(values: list[float] | np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values) & (np.array(values) > 0), values, np.nan)


def _filled(values: np.ndarray, others: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(values), others, values)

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

    # Each of these is (n,), and NaN where its source says nothing.
    def from_file(key: str) -> np.ndarray:
        return np.array([stated.by_joint[name].get(key, np.nan) for name in names])

    def from_model(key: str) -> np.ndarray:
        return _custom_numbers(model, key, len(names))

    # np.fmax and np.fmin pass over a NaN.
    model_lower, model_upper = np.where(model.jnt_limited[chain], model.jnt_range[chain].T, np.nan)
    lower = np.fmax(model_lower, from_file("min_position"))
    upper = np.fmin(model_upper, from_file("max_position"))
    turns = model.jnt_type[chain] == mujoco.mjtJoint.mjJNT_HINGE.value
    endless = turns & np.isnan(lower) & np.isnan(upper)
    lower = _filled(lower, -math.tau)
    upper = _filled(upper, math.tau)
    is_stuck = lower >= upper
    if is_stuck.any():
        raise InputError(f"the limits of joint {names[is_stuck.argmax()]} leave it no room to move")

    urdf_speeds = _positive([speeds.get(name, 0) for name in names])
    model_speeds = _filled(urdf_speeds, from_model("max_speed"))
    max_speeds = np.fmin(model_speeds, from_file("max_velocity"))

    file_accelerations = from_file("max_acceleration")
    given_accelerations = _filled(file_accelerations, from_model("max_acceleration"))
    accelerations = _filled(given_accelerations, DEFAULT_ACCELERATION)
    jerks = _filled(from_file("max_jerk"), from_model("max_jerk"))
    return JointLimits(
        lower=lower,
        upper=upper,
        endless=endless,
        max_speed=_filled(max_speeds, DEFAULT_SPEED),
        acceleration_limits=accelerations,
        jerk_limits=_filled(jerks, accelerations / DEFAULT_RISE_TIME),
        limits_source=_name_sources(stated, file_accelerations, given_accelerations),
    )


def _name_sources(stated: StatedLimits, from_file: np.ndarray, from_file_or_model: np.ndarray) -> str:
    """Where the acceleration limits come from, in words."""
    sources = [str(path) for path in stated.sources]
    is_default = np.isnan(from_file_or_model)
    if (np.isnan(from_file) & ~is_default).any():
        sources.append("the model")
    if is_default.any():
        sources.append(f"a cautious default of {DEFAULT_ACCELERATION:g} rad/s²")
    return " and ".join(sources)


def _custom_numbers(model: mujoco.MjModel, name: str, count: int) -> np.ndarray:
    """An MJCF's `<numeric>` for the first `count` joints; NaN where it says nothing."""
    values = np.zeros(count)
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, name) >= 0:
        given = model.numeric(name).data[:count]
        values[: len(given)] = given
    return _positive(values)


def _positive(values: list[float] | np.ndarray) -> np.ndarray:
    """`values`, with NaN for each that is not a positive number."""
    return np.where(np.isfinite(values) & (np.array(values) > 0), values, np.nan)


def _filled(values: np.ndarray, others: np.ndarray | float) -> np.ndarray:
    """`values`, with `others` in place of each NaN."""
    return np.where(np.isnan(values), others, values)

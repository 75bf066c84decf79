"""Turns a path of the tool into motions of the joints that keep the arm's speed, acceleration and jerk limits.

A motion that keeps them already is left as shown. Otherwise the hand's jitter is smoothed away; if that is
not enough, the arm slows down where it must and makes up the time elsewhere; and only then does it take longer.
"""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
from scipy.interpolate import BSpline, CubicSpline

from drillyard.arm import Arm
from drillyard.arm.model import REACHED
from drillyard.dmp.geometry import matrices_of
from drillyard.dmp.joint_motion import LIMIT_NAMES, JointMotion, limits_of, resting_spline
from drillyard.dmp.primitive import even_shares
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.smoothing import smoothed
from drillyard.dmp.task import Task
from drillyard.dmp.timing import Timer
from drillyard.dmp.trajectory import size_of

# The joints are solved for at least this often, and at no fewer than this many steps.
GRID_STEP = 0.01  # s
MIN_GRID_STEPS = 400
# Jerk is a third difference, which magnifies whatever error the inverse kinematics leave.
IK_TOLERANCE = 1e-10  # m
# If the tool misses its path by more than this between two solutions, they are of different postures.
MAX_MISS_BETWEEN = 2e-4  # m

# Smoothing removes wiggles quicker than about 1.5 Hz, but moves the tool by no more than the tube's radii.
JITTER_WIDTH = 0.1  # s
MAX_JITTER_STEPS = 16
TUBE_RADIUS = 0.003  # m
TUBE_SHARE = 0.02  # Of the path's size, if that gives a smaller radius.
MIN_TUBE_RADIUS = 0.0003  # m
TUBE_ANGLE = math.radians(2)
# Shares of those radii, in the order in which they are tried: smoothing may use up the spare clearance.
TUBE_SCALES = (1.0, 0.15)

# How many times as fast as shown the easy parts may run, to make up for the hard ones.
TOP_RATE = 1.25
TOP_RATE_ON_SCHEDULE = 2.0  # With a `duration` or via points.
ADVICE_ROUNDS = 4
ADVICE_MARGIN = 1.1


@dataclasses.dataclass(frozen=True, eq=False)
class _Route:
    """The tool's `positions` and `quaternions`, and the `joints` that reach them, at the shares `grid`."""

    grid: np.ndarray
    positions: np.ndarray
    quaternions: np.ndarray
    joints: np.ndarray


def motions_along(
    task: Task, arm: Arm, path: CubicSpline, guide: CubicSpline, step: float
) -> Iterator[JointMotion]:
    """Motions within the limits, best first, sampled at most `step` seconds apart.

    `path` gives the tool's position and `guide` rough joints, both by the share of the duration.
    """
    steps = max(MIN_GRID_STEPS, len(even_shares(task.dmp.duration, GRID_STEP)) - 1, 2 * (len(path.x) - 1))
    grid = np.linspace(0, 1, steps + 1)
    shown = _solved(task, arm, _Route(grid, path(grid), task.orientations(grid), guide(grid)))
    motion = _in_rhythm(task, _joint_path(task, arm, shown), step)
    if motion.haste(limits_of(arm)).max() <= 1:
        yield motion
        return
    for scale in TUBE_SCALES:
        route = _solved(task, arm, _without_jitter(task, shown, scale))
        yield _within_limits(task, arm, _joint_path(task, arm, route), grid, step)


def _solved(task: Task, arm: Arm, route: _Route) -> _Route:
    """The route with joints, near its own, that meet its poses exactly."""
    pushes = np.diff(route.joints, axis=0, prepend=0)
    if task.start_joints is not None:
        pushes[0] = task.start_joints
    joints, misses = arm.follow(
        route.positions,
        np.zeros(arm.dof),
        matrices_of(route.quaternions),
        task.match,
        pushes,
        tolerance=IK_TOLERANCE,
        iterations=30,
    )
    if misses.max() > REACHED:
        time = route.grid[(misses > REACHED).argmax()] * task.dmp.duration
        raise NoPlanError(Reason.OUT_OF_REACH, f"at {time:.2f} s the path leaves the {arm.name}'s reach")
    return dataclasses.replace(route, joints=joints)


def _joint_path(task: Task, arm: Arm, route: _Route) -> BSpline:
    """The joints by the share of the duration, if they keep the tool on its path between the grid's points."""
    joint_path = resting_spline(route.grid, route.joints)
    middles = (route.grid[1:] + route.grid[:-1]) / 2
    wanted = resting_spline(route.grid, route.positions)(middles)
    misses = np.linalg.norm(arm.tool_pose(joint_path(middles))[0] - wanted, axis=1)
    if misses.max() > MAX_MISS_BETWEEN:
        time = middles[misses.argmax()] * task.dmp.duration
        raise NoPlanError(Reason.NO_SAFE_PATH, f"at {time:.2f} s the arm would jump to another posture")
    return joint_path


def _without_jitter(task: Task, route: _Route, scale: float) -> _Route:
    """The route smoothed within `scale` times the tube's radii. Its joints are then only a guide."""
    radius = scale * np.clip(TUBE_SHARE * size_of(route.positions), MIN_TUBE_RADIUS, TUBE_RADIUS)
    angle = scale * TUBE_ANGLE

    def parts(columns: np.ndarray) -> list[np.ndarray]:
        return np.hsplit(columns, [3, 7])

    def straying(changes: np.ndarray) -> np.ndarray:
        shifts, quaternion_changes, _ = parts(changes)
        turns = 2 * np.linalg.norm(quaternion_changes, axis=1)
        return np.maximum(np.linalg.norm(shifts, axis=1) / radius, turns / angle)

    steps = len(route.grid) - 1
    width = min(JITTER_WIDTH / task.dmp.duration * steps, MAX_JITTER_STEPS)
    via_samples = np.round(task.via_shares * steps).astype(int)
    columns = np.hstack([route.positions, route.quaternions, route.joints])
    return _Route(route.grid, *parts(smoothed(columns, width, via_samples, straying)))


def _in_rhythm(task: Task, joint_path: BSpline, step: float) -> JointMotion:
    shares = even_shares(task.dmp.duration, step)
    return JointMotion.through(shares * task.dmp.duration, shares, joint_path(shares))


def _within_limits(task: Task, arm: Arm, joint_path: BSpline, grid: np.ndarray, step: float) -> JointMotion:
    limits = limits_of(arm)
    motion = _in_rhythm(task, joint_path, step)
    haste = motion.haste(limits).max(axis=1)
    if haste.max() <= 1:
        return motion
    timer = Timer(joint_path, grid, task.dmp.duration, limits, step)
    knots = np.array([*task.via_shares, 1])
    top_rate = TOP_RATE_ON_SCHEDULE if task.fixed_duration else TOP_RATE
    motion = timer.timed(knots, top_rate)
    slowing = motion.times[-1] / task.dmp.duration
    if (slowing <= 1 or not task.fixed_duration) and motion.haste(limits).max() <= 1:
        return motion
    # In a longer duration the easy parts run more slowly too, so it must be longer still.
    for _ in range(ADVICE_ROUNDS):
        slowing = timer.timed(knots, top_rate / slowing).times[-1] / task.dmp.duration
    kind = int((haste > 1).any(axis=1).argmax())
    raise NoPlanError(
        Reason.TOO_FAST,
        f"{arm.joint_names[haste[kind].argmax()]} would break its {LIMIT_NAMES[kind]} limit; the duration and any via "
        f"points' times must be about {math.ceil(10 * ADVICE_MARGIN * slowing) / 10:.1f} times as long",
    )

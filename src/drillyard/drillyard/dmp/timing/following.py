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
from drillyard.dmp.primitive.quaternions import matrices_of
from drillyard.dmp.primitive.trajectory import even_shares, size_of
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.safety.joint_motion import JointMotion, limits_of, resting_spline
from drillyard.dmp.timing.smoothing import smoothed
from drillyard.dmp.timing.timer import PathTimer, TimedMotion

# The joints are solved for at least this often, and at no fewer than this many steps.
GRID_STEP = 0.01  # s
MIN_GRID_STEPS = 400
GRID_STEPS_PER_PATH_STEP = 2
# Jerk is a third difference, which magnifies whatever error the inverse kinematics leave.
IK_TOLERANCE = 1e-10  # m
IK_ITERATIONS = 30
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
# The columns of a route while it is smoothed.
_POSITION = slice(0, 3)
_QUATERNION = slice(3, 7)
_JOINTS = slice(7, None)

# How many times as fast as shown the easy parts may run, to make up for the hard ones.
TOP_RATE = 1.25
TOP_RATE_ON_SCHEDULE = 2.0  # With a `duration` or via points.
# A refusal advises how much longer the motion must be. That is found in so many rounds, and has a margin.
ADVICE_ROUNDS = 4
ADVICE_MARGIN = 1.1


@dataclasses.dataclass(frozen=True, eq=False)
class _ToolRoute:
    """The tool's poses, and the joints that reach them."""

    grid: np.ndarray  # (points,): evenly spaced shares of the duration
    positions: np.ndarray  # (points, 3)
    quaternions: np.ndarray  # (points, 4)
    joints: np.ndarray  # (points, n)


def motions_along(
    problem: PlanningProblem, arm: Arm, path: CubicSpline, guide: CubicSpline, step: float
) -> Iterator[TimedMotion]:
    """Motions within the limits, best first, sampled at most `step` seconds apart.

    `path` gives the tool's position and `guide` rough joints, both by the share of the duration.
    """
    steps_for_time = len(even_shares(problem.dmp.duration, GRID_STEP)) - 1
    steps_for_shape = GRID_STEPS_PER_PATH_STEP * (len(path.x) - 1)
    grid = np.linspace(0, 1, max(MIN_GRID_STEPS, steps_for_time, steps_for_shape) + 1)
    shown = _solved(problem, arm, _ToolRoute(grid, path(grid), problem.orientations(grid), guide(grid)))

    as_shown = _in_rhythm(problem, _joint_path(problem, arm, shown), step)
    if as_shown.motion.keeps(limits_of(arm)):
        yield as_shown
        return
    for scale in TUBE_SCALES:
        route = _solved(problem, arm, _without_jitter(problem, shown, scale))
        yield _within_limits(problem, arm, _joint_path(problem, arm, route), grid, step)


def _solved(problem: PlanningProblem, arm: Arm, route: _ToolRoute) -> _ToolRoute:
    """The route with joints, near its own, that meet its poses exactly."""
    # Each solution begins from the last, moved as the route's own joints move.
    pushes = np.diff(route.joints, axis=0, prepend=0)
    if problem.start_joints is not None:
        pushes[0] = problem.start_joints
    joints, misses = arm.follow(
        route.positions,
        start=np.zeros(arm.dof),
        rotations=matrices_of(route.quaternions),
        match=problem.match,
        pushes=pushes,
        tolerance=IK_TOLERANCE,
        iterations=IK_ITERATIONS,
    )
    is_missed = misses > REACHED
    if is_missed.any():
        time = route.grid[is_missed.argmax()] * problem.dmp.duration
        raise NoPlanError(Reason.OUT_OF_REACH, f"at {time:.2f} s the path leaves the {arm.name}'s reach")
    return dataclasses.replace(route, joints=joints)


def _joint_path(problem: PlanningProblem, arm: Arm, route: _ToolRoute) -> BSpline:
    """The joints by the share of the duration, if they keep the tool on its path between the grid's points."""
    joint_path = resting_spline(route.grid, route.joints)
    middles = (route.grid[1:] + route.grid[:-1]) / 2
    wanted = resting_spline(route.grid, route.positions)(middles)
    reached, _ = arm.tool_pose(joint_path(middles))
    misses = np.linalg.norm(reached - wanted, axis=1)
    if misses.max() > MAX_MISS_BETWEEN:
        time = middles[misses.argmax()] * problem.dmp.duration
        raise NoPlanError(Reason.NO_SAFE_PATH, f"at {time:.2f} s the arm would jump to another posture")
    return joint_path


def _without_jitter(problem: PlanningProblem, route: _ToolRoute, scale: float) -> _ToolRoute:
    """The route smoothed within `scale` times the tube's radii. Its joints are then only a guide."""
    radius = scale * np.clip(TUBE_SHARE * size_of(route.positions), MIN_TUBE_RADIUS, TUBE_RADIUS)
    angle = scale * TUBE_ANGLE

    def tube_shares(changes: np.ndarray) -> np.ndarray:
        shifts = np.linalg.norm(changes[:, _POSITION], axis=1)
        turns = 2 * np.linalg.norm(changes[:, _QUATERNION], axis=1)  # A quaternion moves by half the angle.
        return np.maximum(shifts / radius, turns / angle)

    steps = len(route.grid) - 1
    width = min(JITTER_WIDTH / problem.dmp.duration * steps, MAX_JITTER_STEPS)
    via_samples = np.round(problem.via_shares * steps).astype(int)
    columns = np.hstack([route.positions, route.quaternions, route.joints])
    smooth = smoothed(columns, width, via_samples, tube_shares)
    return _ToolRoute(route.grid, smooth[:, _POSITION], smooth[:, _QUATERNION], smooth[:, _JOINTS])


def _in_rhythm(problem: PlanningProblem, joint_path: BSpline, step: float) -> TimedMotion:
    """The motion with the demonstration's own timing."""
    shares = even_shares(problem.dmp.duration, step)
    return TimedMotion(JointMotion.through(shares * problem.dmp.duration, joint_path(shares)), shares)


def _within_limits(
    problem: PlanningProblem, arm: Arm, joint_path: BSpline, grid: np.ndarray, step: float
) -> TimedMotion:
    """The motion, retimed if it needs that, or a refusal that says how much longer it must be."""
    limits = limits_of(arm)
    as_shown = _in_rhythm(problem, joint_path, step)
    if as_shown.motion.keeps(limits):
        return as_shown

    duration = problem.dmp.duration
    timer = PathTimer(joint_path, grid, duration, limits, step)
    knots = np.array([*problem.via_shares, 1])
    top_rate = TOP_RATE_ON_SCHEDULE if problem.fixed_duration else TOP_RATE
    retimed = timer.timed(knots, top_rate)
    stretch = retimed.motion.times[-1] / duration
    is_late = problem.fixed_duration and stretch > 1
    if not is_late and retimed.motion.keeps(limits):
        return retimed

    # In a longer duration the easy parts run more slowly too, so it must be longer still.
    for _ in range(ADVICE_ROUNDS):
        stretch = timer.timed(knots, top_rate / stretch).motion.times[-1] / duration
    advice = math.ceil(10 * ADVICE_MARGIN * stretch) / 10  # Rounded up to tenths.
    raise NoPlanError(
        Reason.TOO_FAST,
        f"{as_shown.motion.broken_limit(arm)}; the duration and any via points' times must be about "
        f"{advice:.1f} times as long",
    )

"""Decides whether a motion is safe, at its samples and between them.

It is given only the samples, the scene's geometry and the arm, and works out everything else itself. So a
mistake in the search or in the timing can lead to a refusal, but not to an unsafe plan.
"""

from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm, Clearance
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.safety.joint_motion import JointMotion, limits_of
from drillyard.dmp.safety.requirements import REPORTED_SPARE, SafetyRequirements, shortfall

# The bound on an arm's clearance between two samples is at most this much too low.
RESOLUTION = 0.0005  # m


class SafeArmMotion(NamedTuple):
    motion: JointMotion  # What was checked, and so what a controller must be given.
    clearance: float  # A lower bound on the distance from the obstacles and the table, in metres.
    via_miss: float  # The tool's greatest distance from a via point, in metres.


def verify_point_path(times: np.ndarray, positions: np.ndarray, required: SafetyRequirements) -> float:
    """The clearance of a bare point that goes straight between `positions` (samples, 3), or a NoPlanError."""
    if np.abs(positions - positions[0]).max() > required.point_range:
        raise NoPlanError(Reason.NO_SAFE_PATH, "the best path found strays too far from the demonstration")
    distances = required.obstacles.distance(positions[:-1], positions[1:])
    nearest = distances.argmin()
    if distances[nearest] <= required.clearance:
        problem = shortfall(distances[nearest], required.clearance)
        raise NoPlanError(Reason.NO_SAFE_PATH, f"at {times[nearest]:.2f} s the best path found is {problem}")
    return float(distances[nearest])


def verify_arm_motion(
    times: np.ndarray, joints: np.ndarray, arm: Arm, required: SafetyRequirements, via_tolerance: float
) -> SafeArmMotion:
    """Check `joints` (samples, n) at evenly spaced `times` (samples,) from zero, or raise a NoPlanError.

    The joints' limits, the clearance and the via points hold however a controller joins the samples.
    """
    motion = JointMotion.through(times, joints)
    if not motion.keeps(limits_of(arm)):
        raise NoPlanError(Reason.TOO_FAST, motion.broken_limit(arm))
    _verify_joint_ranges(motion, arm)
    clearance = _verify_clearance(motion, arm, required)
    via_miss = 0.0
    if len(required.via_shares):
        passed, _ = arm.tool_pose(motion.curve(required.via_shares * times[-1]))
        via_miss = verify_via_points(passed, required, via_tolerance)
    return SafeArmMotion(motion, clearance, via_miss)


def verify_via_points(passed: np.ndarray, required: SafetyRequirements, tolerance: float) -> float:
    """The greatest miss, in metres, of a path that is at `passed` (via points, 3) at the via points' times."""
    miss = float(np.linalg.norm(passed - required.via_positions, axis=1).max(initial=0))
    if miss > tolerance:
        raise NoPlanError(Reason.NO_SAFE_PATH, f"the best path found misses a via point by {miss:.2g} m")
    return miss


def _verify_joint_ranges(motion: JointMotion, arm: Arm) -> None:
    room = np.minimum(motion.joints - arm.lower, arm.upper - motion.joints)
    room_in_steps = np.minimum(room[:-1], room[1:])
    if (room_in_steps < motion.bulges()).any():
        name = arm.joint_names[room.min(axis=0).argmin()]
        raise NoPlanError(Reason.OUT_OF_REACH, f"the path drives {name} into its limit")


def _verify_clearance(motion: JointMotion, arm: Arm, required: SafetyRequirements) -> float:
    """Sweep the arm along the straight line of each step, and allow for a curve that leaves that line."""
    allowances = motion.bulges() @ arm.levers  # (steps,), in metres
    horizon = required.clearance + REPORTED_SPARE + allowances.max()
    along_lines = arm.swept_clearance(
        motion.joints[:-1], motion.joints[1:], required.obstacles, required.table, horizon, RESOLUTION
    )
    distances = np.array(along_lines) - allowances  # (hazards, steps)
    spare = required.spare(distances)
    if spare.min() < 0:
        _, step = np.unravel_index(spare.argmin(), spare.shape)
        problem = required.worst_shortfall(distances[:, step])
        raise NoPlanError(
            Reason.NO_SAFE_PATH, f"at {motion.times[step]:.2f} s on the best path found the arm is {problem}"
        )
    found = Clearance(*distances)
    return float(min(found.obstacles.min(), found.table.min()))

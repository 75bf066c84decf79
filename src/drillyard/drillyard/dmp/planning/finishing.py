"""Turns the search's rough candidate into finely sampled motion, and hands that to the verifier."""

import dataclasses

import numpy as np
from scipy.interpolate import CubicSpline

from drillyard.arm import Arm
from drillyard.dmp.primitive.quaternions import quaternions_of
from drillyard.dmp.primitive.trajectory import Trajectory, even_shares
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.refusals import NoPlanError
from drillyard.dmp.safety.joint_motion import JointMotion
from drillyard.dmp.safety.verify import verify_arm_motion, verify_point_path, verify_via_points
from drillyard.dmp.search.optimiser import Candidate, PathSearch
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.timing.following import motions_along

# The tool's path is rounded to nanometres, so that a goal of 0.4 reads as 0.4.
PATH_DECIMALS = 9


@dataclasses.dataclass(frozen=True, eq=False)
class VerifiedMotion:
    """A motion that has passed the verifier. The fields mean what those of `Plan` do."""

    path: Trajectory
    shares: np.ndarray
    clearance: float
    via_miss: float
    arm_motion: JointMotion | None = None


def finish(search: PathSearch, candidate: Candidate) -> VerifiedMotion:
    """`candidate` sampled finely and proved safe between its samples, or a NoPlanError that says why not."""
    problem = search.problem
    settings = search.settings
    required = problem.requirements()
    path = CubicSpline(search.family.times, candidate.path, bc_type="clamped")
    via_miss = verify_via_points(path(problem.via_shares), required, settings.via_tolerance)
    if problem.arm and candidate.joints is not None:
        guide = CubicSpline(search.family.times[search.body.samples], candidate.joints, bc_type="clamped")
        return _first_safe_arm_motion(problem, problem.arm, path, guide, settings)

    shares = even_shares(problem.dmp.duration, settings.step)
    times = shares * problem.dmp.duration
    positions = path(shares)
    clearance = verify_point_path(times, positions, required)
    quaternions = problem.orientations(shares) if problem.dmp.rotation else None
    trajectory = Trajectory(times, positions[:, : problem.dimensions], quaternions)
    return VerifiedMotion(trajectory, shares, clearance, via_miss)


def _first_safe_arm_motion(
    problem: PlanningProblem, arm: Arm, path: CubicSpline, guide: CubicSpline, settings: PlanSettings
) -> VerifiedMotion:
    required = problem.requirements()
    refusals = []
    for proposed, shares in motions_along(problem, arm, path, guide, settings.step):
        try:
            safe = verify_arm_motion(proposed.times, proposed.joints, arm, required, settings.via_tolerance)
        except NoPlanError as refusal:
            refusals.append(refusal)
            continue
        tool_path = _tool_path(problem, arm, safe.motion)
        return VerifiedMotion(tool_path, shares, safe.clearance, safe.via_miss, safe.motion)
    raise refusals[-1]


def _tool_path(problem: PlanningProblem, arm: Arm, motion: JointMotion) -> Trajectory:
    """Where the joints put the tool, with its orientation if the demonstration had one."""
    positions, rotations = arm.tool_pose(motion.joints)
    quaternions = None
    if problem.dmp.rotation:
        quaternions = quaternions_of(rotations)
        # Begin with the demonstration's sign; `checked` then gives it to the rest.
        shown_first = problem.orientations(np.zeros(1))[0]
        quaternions[0] *= np.copysign(1, quaternions[0] @ shown_first)
    return Trajectory(motion.times, positions.round(PATH_DECIMALS), quaternions).checked()

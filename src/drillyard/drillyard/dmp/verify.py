"""Decides whether a task can begin and whether a result is safe. The search only proposes."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from scipy.interpolate import CubicSpline

from drillyard.arm import Arm
from drillyard.arm.model import SELF_CLEARANCE
from drillyard.dmp.following import motions_along
from drillyard.dmp.geometry import matrices_of, quaternions_of
from drillyard.dmp.joint_motion import JointMotion, resting_spline
from drillyard.dmp.primitive import even_shares
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.search import Candidate, Search
from drillyard.dmp.task import Task, in_space
from drillyard.dmp.trajectory import Trajectory

RESOLUTION = 0.0005  # m
# Clearances are measured up to this far beyond what is required.
REPORTED_SPARE = 0.01  # m
# The tool's path is rounded to nanometres, so that a goal of 0.4 reads as 0.4.
PATH_DECIMALS = 9


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    """A checked result. `clearance` is a lower bound on the distance from obstacles and the table.

    `shares` (samples,) says how far through the demonstration each of the path's samples is, from 0 to 1.
    """

    path: Trajectory
    shares: np.ndarray
    clearance: float
    via_miss: float
    arm_motion: JointMotion | None = None


def check_fixed_points(task: Task) -> np.ndarray:
    """Refuse a start, goal or via point that no path can mend. Returns the arm's postures at the start."""
    shares = np.array([0, 1, *task.via_shares])
    points = np.vstack([in_space([task.dmp.start, task.dmp.goal]), task.via_positions])
    names = ["the start", "the goal", *(f"the via point at {s * task.dmp.duration:g} s" for s in shares[2:])]
    postures: list[np.ndarray] = []
    for name, point, rotation in zip(names, points, matrices_of(task.orientations(shares)), strict=True):
        name = f"{name} ({', '.join(f'{value:.4g}' for value in point[: task.dimensions].round(9))})"
        distance = 0.0 if task.obstacles.meshes_enclose(point) else float(task.obstacles.distance(point))
        if distance <= 0 or distance < task.clearance:
            raise NoPlanError(
                Reason.IN_COLLISION, f"{name} is {_nearness(distance, task.clearance, 'an obstacle')}"
            )
        if task.arm:
            postures.append(_clear_postures(task, task.arm, name, point, rotation, first=not postures))
    return postures[0] if postures else np.empty((0, 0))


def _clear_postures(
    task: Task, arm: Arm, name: str, point: np.ndarray, rotation: np.ndarray, first: bool
) -> np.ndarray:
    given = task.start_joints if first else None
    for tries in (48 if first else 12, 1024):
        postures = arm.postures(point, rotation, task.match, tries) if given is None else given[None]
        found = arm.clearance(postures, task.obstacles, task.table, horizon=task.clearance + REPORTED_SPARE)
        spare = np.array(found) - _wanted(task)[:, None]
        if (spare.min(axis=0) > 0).any():
            return postures[spare.min(axis=0) > 0]
    if not len(postures):
        how = (
            " with the tool in the required orientation" if len(arm.postures(point, match="position")) else ""
        )
        raise NoPlanError(Reason.OUT_OF_REACH, f"{name} is out of the {arm.name}'s reach{how}")
    best = spare.min(axis=0).argmax()
    problem = _problem(task, np.array(found)[:, best], spare[:, best].argmin())
    raise NoPlanError(Reason.IN_COLLISION, f"at {name} the arm is {problem}")


def verified(search: Search, candidate: Candidate) -> Motion:
    """`candidate` sampled finely and proved safe between its samples, or a NoPlanError that says why not."""
    task, settings = search.task, search.settings
    spline = CubicSpline(search.family.times, candidate.path, bc_type="clamped")
    via_miss = np.linalg.norm(spline(task.via_shares) - task.via_positions, axis=1).max(initial=0)
    _check_via_miss(via_miss, settings.via_tolerance)
    if task.arm and candidate.joints is not None:
        guide = CubicSpline(search.family.times[search.body.samples], candidate.joints, bc_type="clamped")
        motions = motions_along(task, task.arm, spline, guide, settings.step)
        return _first_safe(task, task.arm, motions, settings.via_tolerance)
    shares = even_shares(task.dmp.duration, settings.step)
    positions = spline(shares)
    if np.abs(positions - positions[0]).max() > 4 * task.size:
        raise NoPlanError(Reason.NO_SAFE_PATH, "the best path found strays too far from the demonstration")
    distances = task.obstacles.distance(positions[:-1], positions[1:])
    if distances.min() <= task.clearance:
        problem = _nearness(distances.min(), task.clearance, "an obstacle")
        time = shares[distances.argmin()] * task.dmp.duration
        raise NoPlanError(Reason.NO_SAFE_PATH, f"at {time:.2f} s the best path found is {problem}")
    turns = task.orientations(shares) if task.dmp.rotation else None
    path = Trajectory(shares * task.dmp.duration, positions[:, : task.dimensions], turns)
    return Motion(path, shares, float(distances.min()), via_miss)


def _first_safe(task: Task, arm: Arm, motions: Iterator[JointMotion], via_tolerance: float) -> Motion:
    refusals = []
    for motion in motions:
        try:
            return _checked(task, arm, motion, via_tolerance)
        except NoPlanError as error:
            refusals.append(error)
    raise refusals[-1]


def _checked(task: Task, arm: Arm, motion: JointMotion, via_tolerance: float) -> Motion:
    """Check the joints' limits, the clearance and the via points, however a controller joins the samples."""
    times = motion.times
    joints = motion.joints
    bulges = motion.bulges
    room = np.minimum(joints - arm.lower, arm.upper - joints)
    if (np.minimum(room[:-1], room[1:]) < bulges).any():
        name = arm.joint_names[room.min(axis=0).argmin()]
        raise NoPlanError(Reason.OUT_OF_REACH, f"the path drives {name} into its limit")

    straying = bulges @ arm.levers
    horizon = task.clearance + REPORTED_SPARE + straying.max()
    found = np.array(
        arm.swept_clearance(joints[:-1], joints[1:], task.obstacles, task.table, horizon, RESOLUTION)
    )
    found -= straying
    spare = found - _wanted(task)[:, None]
    if spare.min() < 0:
        kind, sample = np.unravel_index(spare.argmin(), spare.shape)
        problem = _problem(task, found[:, sample], int(kind))
        raise NoPlanError(
            Reason.NO_SAFE_PATH, f"at {times[sample]:.2f} s on the best path found the arm is {problem}"
        )

    via_miss = 0.0
    if len(task.via_shares):
        passed = arm.tool_pose(resting_spline(times, joints)(task.via_shares * times[-1]))[0]
        via_miss = np.linalg.norm(passed - task.via_positions, axis=1).max()
        _check_via_miss(via_miss, via_tolerance)
    return Motion(_tool_path(task, arm, motion), motion.shares, float(found[:2].min()), via_miss, motion)


def _tool_path(task: Task, arm: Arm, motion: JointMotion) -> Trajectory:
    positions, rotations = arm.tool_pose(motion.joints)
    turns = None
    if task.dmp.rotation:
        turns = quaternions_of(rotations)
        turns[0] *= np.copysign(1, turns[0] @ task.orientations(np.zeros(1))[0])  # The demonstration's sign.
    return Trajectory(motion.times, positions.round(PATH_DECIMALS), turns).checked()


def _check_via_miss(miss: float, tolerance: float) -> None:
    if miss > tolerance:
        raise NoPlanError(Reason.NO_SAFE_PATH, f"the best path found misses a via point by {miss:.2g} m")


def _wanted(task: Task) -> np.ndarray:
    """The distances to keep from the obstacles, from the table, and between the arm's own links."""
    return np.array([task.clearance, task.clearance, SELF_CLEARANCE])


def _problem(task: Task, distances: np.ndarray, kind: int) -> str:
    return _nearness(distances[kind], _wanted(task)[kind], ("an obstacle", "the table", "itself")[kind])


def _nearness(distance: float, wanted: float, what: str) -> str:
    if distance <= 0:
        return "touching itself" if what == "itself" else f"inside {what}"
    return f"only {distance:.3g} m from {what}, and the clearance is {wanted:.3g} m"

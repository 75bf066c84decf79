"""Decides whether a task can begin and whether a result is safe. The search only proposes."""

import dataclasses
import enum

import numpy as np
from scipy.interpolate import CubicSpline

from drillyard.arm import Arm
from drillyard.arm.model import REACHED
from drillyard.dmp.geometry import matrices_of, quaternions_of
from drillyard.dmp.primitive import even_shares
from drillyard.dmp.search import Candidate, Search
from drillyard.dmp.task import Task, in_space
from drillyard.dmp.trajectory import MAX_DURATION, Trajectory
from drillyard.errors import JobError

RESOLUTION = 0.0005  # m
# Clearances are measured up to this far beyond what is required.
REPORTED_SPARE = 0.01  # m
# A motion that is too quick is slowed until it uses this share of the speed limits.
SLOWED_SPEED = 0.95
# A joint's step that differs by more than this from what its velocity predicts is a jump to another posture.
MAX_JOINT_KINK = 0.01  # rad


class Reason(enum.Enum):
    IN_COLLISION = enum.auto()
    OUT_OF_REACH = enum.auto()
    TOO_FAST = enum.auto()
    NO_SAFE_PATH = enum.auto()


class NoPlanError(JobError):
    """There is no safe plan, for `reason`."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"no safe plan: {detail}")
        self.reason, self.detail = reason, detail


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    """A checked result. `clearance` is a lower bound on the distance from obstacles and the table."""

    path: Trajectory
    clearance: float
    via_miss: float
    joints: np.ndarray | None = None
    velocities: np.ndarray | None = None


def check_fixed_points(task: Task) -> np.ndarray:
    """Refuse a start, goal or via point that no path can mend. Returns the arm's postures at the start."""
    shares = np.array([0, 1, *task.via_shares])
    points = np.vstack([in_space([task.dmp.start, task.dmp.goal]), task.via_positions])
    names = ["the start", "the goal", *(f"the via point at {s * task.dmp.duration:g} s" for s in shares[2:])]
    postures: list[np.ndarray] = []
    for name, point, rotation in zip(names, points, matrices_of(task.orientations(shares)), strict=True):
        name = f"{name} ({', '.join(f'{value:.4g}' for value in point[: task.dimensions].round(9))})"
        distance = float(task.obstacles.distance(point))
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
        spare = np.array(found) - [[task.clearance], [task.clearance], [task.self_clearance]]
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
    if via_miss > settings.via_tolerance:
        raise NoPlanError(Reason.NO_SAFE_PATH, f"the best path found misses a via point by {via_miss:.2g} m")
    if task.arm and candidate.joints is not None:
        guide = CubicSpline(search.family.times[search.body.samples], candidate.joints, bc_type="clamped")
        return _arm_motion(task, task.arm, spline, guide, settings.step, via_miss)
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
    return Motion(path, float(distances.min()), via_miss)


def _arm_motion(
    task: Task, arm: Arm, path: CubicSpline, guide: CubicSpline, step: float, via_miss: float
) -> Motion:
    duration = task.dmp.duration
    for _ in range(3):
        shares = even_shares(duration, step)
        times, positions, turns = shares * duration, path(shares), task.orientations(shares)
        pushes = np.diff(guide(shares), axis=0, prepend=0)
        if task.start_joints is not None:
            pushes[0] = task.start_joints
        joints, misses = arm.follow(
            positions, np.zeros(arm.dof), matrices_of(turns), task.match, pushes, iterations=30
        )
        if misses.max() > REACHED:
            time = times[(misses > REACHED).argmax()]
            raise NoPlanError(Reason.OUT_OF_REACH, f"at {time:.2f} s the path leaves the {arm.name}'s reach")
        curve = CubicSpline(times, joints, bc_type="clamped")
        velocities, steps = curve(times, 1), np.diff(joints, axis=0)
        # A controller joins the samples by straight lines or by cubics. `bulges` bounds how far they differ.
        slips = np.abs([velocities[:-1] * times[1] - steps, velocities[1:] * times[1] - steps]).max(axis=0)
        bulges = slips / 4
        speeds = ((np.abs(steps) + slips) / times[1] / arm.max_speed).max(axis=0)
        if speeds.max() <= 1:
            break
        needed = np.ceil(duration * speeds.max() / SLOWED_SPEED / step) * step
        if task.fixed_duration or needed > MAX_DURATION:
            break
        duration = needed
    if speeds.max() > 1:
        raise NoPlanError(
            Reason.TOO_FAST,
            f"{arm.joint_names[speeds.argmax()]} would move at {speeds.max():.0%} of its speed limit; "
            "the duration and any via points' times must be about "
            f"{speeds.max() / SLOWED_SPEED:.1f} times as long",
        )
    if slips.max() > MAX_JOINT_KINK:
        time = times[slips.max(axis=1).argmax()]
        raise NoPlanError(Reason.NO_SAFE_PATH, f"at {time:.2f} s the arm would jump to another posture")
    room = np.minimum(joints - arm.lower, arm.upper - joints)
    if (np.minimum(room[:-1], room[1:]) < bulges).any():
        name = arm.joint_names[room.min(axis=0).argmin()]
        raise NoPlanError(Reason.OUT_OF_REACH, f"the path drives {name} into its limit")
    horizon = task.clearance + REPORTED_SPARE
    found = np.array(
        arm.swept_clearance(joints[:-1], joints[1:], task.obstacles, task.table, horizon, RESOLUTION)
    )
    found -= bulges @ arm.levers
    spare = found - [[task.clearance], [task.clearance], [task.self_clearance]]
    if spare.min() < 0:
        kind, sample = np.unravel_index(spare.argmin(), spare.shape)
        problem = _problem(task, found[:, sample], int(kind))
        raise NoPlanError(
            Reason.NO_SAFE_PATH, f"at {times[sample]:.2f} s on the best path found the arm is {problem}"
        )
    if task.match != "pose":
        turns = quaternions_of(arm.tool_pose(joints)[1])
    tool = Trajectory(times, positions, turns if task.dmp.rotation else None).checked()
    return Motion(tool, float(found[:2].min()), via_miss, joints, velocities)


def _problem(task: Task, distances: np.ndarray, kind: int) -> str:
    wanted = task.self_clearance if kind == 2 else task.clearance
    return _nearness(distances[kind], wanted, ("an obstacle", "the table", "itself")[kind])


def _nearness(distance: float, wanted: float, what: str) -> str:
    if distance <= 0:
        return "touching itself" if what == "itself" else f"inside {what}"
    return f"only {distance:.3g} m from {what}, and the clearance is {wanted:.3g} m"

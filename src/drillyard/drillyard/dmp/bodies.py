"""What follows a path, and how unsafe that is: a bare point, or a whole arm.

Both give `dangers` (batch, samples) in metres, which are zero where a rollout has `margin` to spare.
"""

from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm
from drillyard.arm.model import SELF_CLEARANCE
from drillyard.dmp.family import Family, splines
from drillyard.dmp.geometry import matrices_of
from drillyard.dmp.task import Task

# Samples at which rollouts are judged, for each length of path equal to the motion's size.
POINT_SAMPLES, ARM_SAMPLES = 60, 26
CROSSING_COST = 1.0  # As much as straying by the motion's whole size.
ELBOW_MODES = 5
ELBOW_NOISE = 6.0  # Radians for each unit of shape noise.
# The search keeps to this share of the speed limits, since it sees only the mean speed between its samples.
SPEED_SHARE = 0.85
# Until this attempt, a motion that is too quick is left to the timing, which does not bend its path.
FIRST_SPEED_ATTEMPT = 2
# Joints that travel far cost a little. A path more than `LONG_PATH` times its size needs its travel, and is
# charged no more for it, or the search would shrink its loops.
RESTLESS_COST = 0.002
LONG_PATH = 2.0
LIMIT_MARGIN = 0.1  # rad
# Links that come nearer to each other than this cost a little, so they do that only where the task needs it.
LINK_COMFORT = 0.02  # m
LINK_COST = 15.0  # For each metre.
_SEARCH_TOLERANCE = 3e-4  # m


class Judgement(NamedTuple):
    dangers: np.ndarray
    efforts: np.ndarray  # Other costs, such as that of restless joints or joints near their limits.
    joints: np.ndarray | None


class PointBody:
    """The path's own point, checked along the straight pieces between samples."""

    survey_rollouts = 320

    def __init__(self, task: Task, family: Family, attempt: int) -> None:
        self.task = task
        self.samples = _samples(family, POINT_SAMPLES + 20 * attempt, task)
        self.margin = 0.002 * task.size
        self.footprints = np.empty((len(self.samples), 0))

    def judge(self, positions: np.ndarray, elbow: np.ndarray) -> Judgement:
        wanted = self.task.clearance + self.margin
        behind = np.concatenate([positions[:, :1], positions[:, :-1]], axis=1)
        dangers = wanted - self.task.obstacles.distance(behind, positions, wanted, self.margin / 4)
        # A wall or a cloud's skin has no depth, so passing through it must cost more than its danger does.
        intrusion = ((dangers - self.margin / 2) / (wanted - self.margin / 2)).clip(0, 1)
        return Judgement(dangers, CROSSING_COST * len(self.samples) * intrusion**2, None)

    def is_obstructed(self, dangers: np.ndarray, joints: np.ndarray | None) -> bool:
        """Whether an obstacle is in the way of the rollout with these `dangers` (samples,)."""
        return bool(dangers.max() > self.margin / 2)


class ArmBody:
    """An arm whose tool follows the path. The parameters `elbow` swing the joints that the pose leaves free.

    `footprints` (samples, parameters) says when each of them acts.
    """

    survey_rollouts = 96

    def __init__(self, task: Task, arm: Arm, family: Family, attempt: int, postures: np.ndarray) -> None:
        self.task, self.arm = task, arm
        self.samples = _samples(family, ARM_SAMPLES + 6 * attempt, task)
        self.margin = 0.006
        self._restlessness = RESTLESS_COST * (len(self.samples) / max(family.length / LONG_PATH, 1)) ** 2
        shares = family.times[self.samples]
        self._intervals = np.diff(shares)[:, None] * task.dmp.duration
        self._rotations = matrices_of(task.orientations(shares))
        limits_speed = task.fixed_duration and attempt >= FIRST_SPEED_ATTEMPT
        self._allowed_speed = SPEED_SHARE if limits_speed else np.inf
        reference = np.tile(family.reference[self.samples], (len(postures), 1, 1))
        tried = self._judge(reference, postures, 0.0)
        assert tried.joints is not None
        # Obstacles on the way can be steered round, but the start must be clear as it is.
        ranks = (tried.dangers.mean(axis=1) + tried.dangers[:, [0, -1]] @ [1, 0.2]) / task.size * 30
        ranks += tried.efforts.mean(axis=1) + 0.003 * np.linalg.norm(postures - arm.home, axis=1)
        choices = _distinct(postures, ranks.argsort())
        chosen = choices[attempt // 2 % len(choices) if attempt % 2 == 0 else 0]
        self.start, joints = postures[chosen], tried.joints[chosen]
        if not limits_speed:
            # A demonstration that is too quick will be slowed; the search only must not make it worse.
            speeds = np.abs(np.diff(joints, axis=0)) / self._intervals / arm.max_speed
            self._allowed_speed = max(SPEED_SHARE, 1.5 * np.quantile(speeds.max(axis=1), 0.9))
        swings = splines(family.progress[self.samples], ELBOW_MODES)[:, task.start_joints is not None :]
        free = _free_directions(arm, joints, task.match)
        self.footprints = swings.repeat(free.shape[2], axis=1)
        pushes = np.einsum("tm,tjf->mftj", np.diff(swings, axis=0, prepend=0), free)
        self._pushes = ELBOW_NOISE * pushes.reshape(-1, *joints.shape)

    def judge(self, positions: np.ndarray, elbow: np.ndarray) -> Judgement:
        return self._judge(positions, self.start, np.tensordot(elbow, self._pushes, 1))

    def is_obstructed(self, dangers: np.ndarray, joints: np.ndarray | None) -> bool:
        """Whether an obstacle or the table is in the way of the rollout with these `joints` (samples, n)."""
        assert joints is not None
        task = self.task
        found = self.arm.clearance(joints, task.obstacles, task.table, task.clearance + self.margin)
        return bool(min(found.obstacles.min(), found.table.min()) < task.clearance + self.margin / 2)

    def _judge(self, positions: np.ndarray, start: np.ndarray, pushes: np.ndarray | float) -> Judgement:
        task, arm = self.task, self.arm
        relax = 4 / len(self.samples)
        joints, misses = arm.follow(
            positions, start, self._rotations, task.match, pushes, relax, _SEARCH_TOLERANCE, iterations=6
        )
        wanted = task.clearance + self.margin
        apart = SELF_CLEARANCE + self.margin / 2
        comfort = np.clip(task.clearance, SELF_CLEARANCE, LINK_COMFORT) + self.margin / 2
        found = arm.clearance(joints, task.obstacles, task.table, wanted, comfort, slack=self.margin / 2)
        dangers = 2 * wanted - found.obstacles - found.table + (apart - found.itself).clip(0)
        dangers += 3 * (misses - _SEARCH_TOLERANCE).clip(0)
        steps = np.abs(np.diff(joints, axis=1))
        dangers[:, 1:] += 0.2 * (steps - self._allowed_speed * arm.max_speed * self._intervals).clip(0).sum(
            axis=2
        )
        crowding = (1 - np.minimum(joints - arm.lower, arm.upper - joints) / LIMIT_MARGIN).clip(0)
        efforts = 0.1 * (crowding**2).sum(axis=2) + LINK_COST * (comfort - found.itself)
        efforts[:, 1:] += self._restlessness * (steps**2).sum(axis=2)
        return Judgement(dangers, efforts, joints)


def _samples(family: Family, density: int, task: Task) -> np.ndarray:
    """Indices into the family's times: evenly spread in progress, with the ends and the via points."""
    even = np.searchsorted(family.progress, np.linspace(0, 1, round(density * min(family.length, 20))))
    steps = len(family.times) - 1
    coarse = np.linspace(0, steps, 9)[[1, -2]]
    return np.unique(
        np.concatenate([even, coarse, task.via_shares * steps, [steps]]).round().clip(0, steps)
    ).astype(int)


def _distinct(postures: np.ndarray, order: np.ndarray) -> list[int]:
    """The first few of `order` that differ clearly from each other."""
    chosen: list[int] = []
    for index in order:
        if len(chosen) < 4 and all(np.abs(postures[index] - postures[other]).max() > 0.6 for other in chosen):
            chosen.append(index)
    return chosen


def _free_directions(arm: Arm, joints: np.ndarray, match: str) -> np.ndarray:
    """Joint motions (samples, n, free) that leave the tool where it is, varying smoothly along `joints`."""
    free = max(arm.dof - 6, 0) if match == "pose" else 0
    directions = np.linalg.svd(arm.jacobian(joints))[2][:, arm.dof - free :].swapaxes(1, 2)
    for sample in range(1, len(joints) if free else 0):
        left, _, right = np.linalg.svd(directions[sample].T @ directions[sample - 1])
        directions[sample] = directions[sample] @ left @ right
    return directions

"""An arm whose tool follows a path, and how unsafe or awkward that is for all its links and joints."""

import numpy as np

from drillyard.arm import Arm
from drillyard.arm.model import SELF_CLEARANCE
from drillyard.dmp.primitive.quaternions import matrices_of
from drillyard.dmp.problem import POSE_JOINTS, PlanningProblem
from drillyard.dmp.search.bodies import Judgement, judged_samples
from drillyard.dmp.search.curves import b_splines
from drillyard.dmp.search.family import PathFamily

# Samples for each length of path equal to the motion's size. Each failed attempt adds more.
ARM_SAMPLES = 26
ARM_SAMPLES_PER_ATTEMPT = 6
ARM_MARGIN = 0.006  # m

# The search's inverse kinematics are rough, and ease the joints away from their limits at this rate.
IK_TOLERANCE = 3e-4  # m
IK_ITERATIONS = 6
IK_RELAXATION = 4  # Over the whole path.
MISS_DANGER = 3  # Metres of danger for each metre by which the tool misses its path.

ELBOW_MODES = 5
ELBOW_NOISE = 6.0  # Radians for each unit of shape noise.

# The search keeps to this share of the speed limits, since it sees only the mean speed between its samples.
SPEED_SHARE = 0.85
SPEED_DANGER = 0.2  # Metres of danger for each radian by which a step is too long.
# Until this attempt, a motion that is too quick is left to the timing, which does not bend its path. The
# search then only keeps within a multiple of a high quantile of the speeds that were shown.
FIRST_SPEED_ATTEMPT = 2
SHOWN_SPEED_QUANTILE = 0.9
SHOWN_SPEED_MULTIPLE = 1.5

# Joints that travel far cost a little. A path more than `LONG_PATH` times its size needs its travel, and is
# charged no more for it, or the search would shrink its loops.
TRAVEL_COST = 0.002
LONG_PATH = 2.0
LIMIT_MARGIN = 0.1  # rad
LIMIT_COST = 0.1  # For a joint that is at its limit.
# Links that come nearer to each other than this cost a little, so they do that only where the task needs it.
LINK_COMFORT = 0.02  # m
LINK_COST = 15.0  # For each metre.

# Start postures are ranked by their danger along the reference, in the motion's size. Obstacles on the way can
# be steered round, but the start must be clear as it is, so the first and the last sample count extra.
POSTURE_DANGER_WEIGHT = 30
POSTURE_END_WEIGHTS = (1, 0.2)
POSTURE_HOME_WEIGHT = 0.003  # For each radian from the home posture.
MAX_POSTURES = 4
DISTINCT_POSTURE = 0.6  # rad, in some joint


class ArmBody:
    """A `MovingBody` that starts from one of `postures` (count, n), chosen by the number of the `attempt`.

    Its parameters `elbow` swing the joints that the tool's pose leaves free.
    """

    survey_rollouts = 96

    def __init__(
        self, problem: PlanningProblem, arm: Arm, family: PathFamily, attempt: int, postures: np.ndarray
    ) -> None:
        self._problem = problem
        self._arm = arm
        self.samples = judged_samples(problem, family, ARM_SAMPLES + ARM_SAMPLES_PER_ATTEMPT * attempt)
        self.margin = ARM_MARGIN
        shares = family.times[self.samples]
        self._intervals = np.diff(shares)[:, None] * problem.dmp.duration  # s
        self._rotations = matrices_of(problem.orientations(shares))
        self._travel_cost = TRAVEL_COST * (len(self.samples) / max(family.length / LONG_PATH, 1)) ** 2
        limits_speed = problem.fixed_duration and attempt >= FIRST_SPEED_ATTEMPT
        self._allowed_speed = SPEED_SHARE if limits_speed else np.inf  # As a share of the limits.

        references = np.tile(family.reference[self.samples], (len(postures), 1, 1))
        tried = self._judge(references, postures, pushes=0.0)
        assert tried.joints is not None
        chosen = self._choose_posture(postures, tried, attempt)
        self._start = postures[chosen]
        reference_joints = tried.joints[chosen]
        if not limits_speed:
            self._allowed_speed = self._speed_allowed_by(reference_joints)

        swings = b_splines(family.progress[self.samples], ELBOW_MODES)
        if problem.start_joints is not None:
            swings = swings[:, 1:]  # The first would move the start.
        free = _null_space(arm, reference_joints, problem.match)
        self.footprints = swings.repeat(free.shape[2], axis=1)
        # What a unit of each parameter adds to the joints from one sample to the next: (parameters, samples, n).
        pushes = np.einsum("tm,tjf->mftj", np.diff(swings, axis=0, prepend=0), free)
        self._elbow_pushes = ELBOW_NOISE * pushes.reshape(-1, *reference_joints.shape)

    def judge(self, positions: np.ndarray, elbow: np.ndarray) -> Judgement:
        return self._judge(positions, self._start, pushes=np.tensordot(elbow, self._elbow_pushes, axes=1))

    def is_obstructed(self, dangers: np.ndarray, joints: np.ndarray | None) -> bool:
        """Only an obstacle or the table counts, whereas `dangers` also holds speed, reach and its own links."""
        assert joints is not None
        problem = self._problem
        found = self._arm.clearance(joints, problem.obstacles, problem.table, problem.clearance + self.margin)
        nearest = min(found.obstacles.min(), found.table.min())
        return bool(nearest < problem.clearance + self.margin / 2)

    def _choose_posture(self, postures: np.ndarray, tried: Judgement, attempt: int) -> int:
        """Odd attempts take the best posture again. Even ones go through the best few that differ."""
        dangers = tried.dangers.mean(axis=1) + tried.dangers[:, [0, -1]] @ POSTURE_END_WEIGHTS
        from_home = np.linalg.norm(postures - self._arm.home, axis=1)
        costs = dangers / self._problem.size * POSTURE_DANGER_WEIGHT
        costs += tried.penalties.mean(axis=1) + POSTURE_HOME_WEIGHT * from_home
        choices = _distinct(postures, costs.argsort())
        if attempt % 2:
            return choices[0]
        return choices[attempt // 2 % len(choices)]

    def _speed_allowed_by(self, joints: np.ndarray) -> float:
        """A demonstration that is too quick will be slowed; the search only must not make it worse."""
        speeds = np.abs(np.diff(joints, axis=0)) / self._intervals / self._arm.max_speed
        shown = np.quantile(speeds.max(axis=1), SHOWN_SPEED_QUANTILE)
        return max(SPEED_SHARE, SHOWN_SPEED_MULTIPLE * shown)

    def _judge(self, positions: np.ndarray, start: np.ndarray, pushes: np.ndarray | float) -> Judgement:
        problem = self._problem
        arm = self._arm
        joints, misses = arm.follow(
            positions,
            start,
            self._rotations,
            problem.match,
            pushes,
            relax=IK_RELAXATION / len(self.samples),
            tolerance=IK_TOLERANCE,
            iterations=IK_ITERATIONS,
        )
        wanted = problem.clearance + self.margin
        safe_link_gap = SELF_CLEARANCE + self.margin / 2
        comfortable_link_gap = np.clip(problem.clearance, SELF_CLEARANCE, LINK_COMFORT) + self.margin / 2
        found = arm.clearance(
            joints,
            problem.obstacles,
            problem.table,
            horizon=wanted,
            self_horizon=comfortable_link_gap,
            slack=self.margin / 2,
        )
        steps = np.abs(np.diff(joints, axis=1))
        excess_steps = (steps - self._allowed_speed * arm.max_speed * self._intervals).clip(min=0)

        # Distances stop at their horizons, so the shortfalls from the obstacles and the table are never negative.
        dangers = 2 * wanted - found.obstacles - found.table
        dangers += (safe_link_gap - found.itself).clip(min=0)
        dangers += MISS_DANGER * (misses - IK_TOLERANCE).clip(min=0)
        dangers[:, 1:] += SPEED_DANGER * excess_steps.sum(axis=2)

        room = np.minimum(joints - arm.lower, arm.upper - joints)
        nearness_to_limits = (1 - room / LIMIT_MARGIN).clip(min=0)
        penalties = LIMIT_COST * (nearness_to_limits**2).sum(axis=2)
        penalties += LINK_COST * (comfortable_link_gap - found.itself)
        penalties[:, 1:] += self._travel_cost * (steps**2).sum(axis=2)
        return Judgement(dangers, penalties, joints)


def _distinct(postures: np.ndarray, order: np.ndarray) -> list[int]:
    """The first few of the indices `order` whose postures differ clearly from each other."""
    chosen: list[int] = []
    for index in order:
        if all(np.abs(postures[index] - postures[other]).max() > DISTINCT_POSTURE for other in chosen):
            chosen.append(index)
        if len(chosen) == MAX_POSTURES:
            break
    return chosen


def _null_space(arm: Arm, joints: np.ndarray, match: str) -> np.ndarray:
    """Joint motions (samples, n, free) that leave the tool where it is, varying smoothly along `joints`."""
    free = arm.dof - POSE_JOINTS if match == "pose" else 0
    if not free:
        return np.empty((len(joints), arm.dof, 0))
    _, _, singular_vectors = np.linalg.svd(arm.jacobian(joints))
    directions = singular_vectors[:, -free:].swapaxes(1, 2)
    # The SVD picks any basis of each null space. Turn each to lie nearest the last (orthogonal Procrustes).
    for sample in range(1, len(joints)):
        left, _, right = np.linalg.svd(directions[sample].T @ directions[sample - 1])
        directions[sample] = directions[sample] @ left @ right
    return directions

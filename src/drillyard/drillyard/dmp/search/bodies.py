"""What follows a path, and how unsafe that is. Here it is a bare point; `arm_body` has a whole arm."""

from typing import NamedTuple, Protocol

import numpy as np

from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.search.family import PathFamily

# A path longer than this many times its size gets no more samples.
MAX_SAMPLED_LENGTH = 20
# A motion starts and ends slowly, so samples spread by distance would skip these shares of its duration.
SLOW_END_SHARES = (0.125, 0.875)

# Samples for each length of path equal to the motion's size. Each failed attempt adds more.
POINT_SAMPLES = 60
POINT_SAMPLES_PER_ATTEMPT = 20
POINT_MARGIN = 0.002  # As a share of the motion's size.
CLOUD_SLACK = 0.25  # The share of the margin by which a distance from a cloud may be too large, for speed.
CROSSING_COST = 1.0  # As much as straying by the motion's whole size.


class Judgement(NamedTuple):
    dangers: np.ndarray  # (batch, samples), in metres; zero where a rollout has the body's margin to spare
    penalties: np.ndarray  # (batch, samples): other costs, such as that of joints near their limits
    joints: np.ndarray | None  # (batch, samples, n), for an arm


class MovingBody(Protocol):
    """What the search needs of the thing that moves."""

    samples: np.ndarray  # (samples,): the indices of the family's times at which rollouts are judged
    margin: float  # Metres beyond the clearance to aim for, since the verifier looks between the samples.
    footprints: np.ndarray  # (samples, elbow parameters): how strongly each of its own parameters acts
    survey_rollouts: int  # How many detours the first look around can afford.

    def judge(self, positions: np.ndarray, elbow: np.ndarray) -> Judgement:
        """Follow `positions` (batch, samples, 3) with the parameters `elbow` (batch, elbow parameters)."""
        ...

    def is_obstructed(self, dangers: np.ndarray, joints: np.ndarray | None) -> bool:
        """Whether something is in the way of one rollout, with `dangers` (samples,) and `joints` (samples, n)."""
        ...


class PointBody:
    """The path's own point, checked along the straight pieces between samples. It has no elbow."""

    survey_rollouts = 320

    def __init__(self, problem: PlanningProblem, family: PathFamily, attempt: int) -> None:
        self._problem = problem
        self.samples = judged_samples(problem, family, POINT_SAMPLES + POINT_SAMPLES_PER_ATTEMPT * attempt)
        self.margin = POINT_MARGIN * problem.size
        self.footprints = np.empty((len(self.samples), 0))

    def judge(self, positions: np.ndarray, elbow: np.ndarray) -> Judgement:
        wanted = self._problem.clearance + self.margin
        previous = np.concatenate([positions[:, :1], positions[:, :-1]], axis=1)
        distances = self._problem.obstacles.distance(
            previous, positions, horizon=wanted, slack=CLOUD_SLACK * self.margin
        )
        dangers = wanted - distances
        # A wall or a cloud's skin has no depth, so passing through it must cost more than its danger does.
        tolerated = self.margin / 2
        intrusion = ((dangers - tolerated) / (wanted - tolerated)).clip(0, 1)
        return Judgement(dangers, CROSSING_COST * len(self.samples) * intrusion**2, joints=None)

    def is_obstructed(self, dangers: np.ndarray, joints: np.ndarray | None) -> bool:
        return bool(dangers.max() > self.margin / 2)


def judged_samples(problem: PlanningProblem, family: PathFamily, density: int) -> np.ndarray:
    """Indices into the family's times: evenly spread in progress, with the ends and the via points.

    There are about `density` of them for each length of path equal to the motion's size.
    """
    count = round(density * min(family.length, MAX_SAMPLED_LENGTH))
    by_progress = np.searchsorted(family.progress, np.linspace(0, 1, count))
    steps = len(family.times) - 1
    by_time = np.array([*SLOW_END_SHARES, *problem.via_shares, 1]) * steps
    return np.unique(np.concatenate([by_progress, by_time]).round().clip(0, steps)).astype(int)

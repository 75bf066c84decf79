"""What planning gives: a plan, and a report after each update of the search."""

import dataclasses

import numpy as np

from drillyard.dmp.primitive.trajectory import Trajectory
from drillyard.dmp.problem import PlanningProblem


@dataclasses.dataclass(frozen=True, eq=False)
class SearchUpdate:
    """The best rollout of an attempt so far. Update 0 is the motion as demonstrated."""

    number: int  # Counted over all the attempts.
    attempt: int
    cost: float
    strength: float  # λ
    via_miss: float  # m
    positions: np.ndarray  # (steps + 1, dimensions)


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """A safe motion. Lengths are in metres, and all samples are at the times of `path`."""

    path: Trajectory  # The tool's, or the bare point's.
    joints: np.ndarray | None  # (samples, n), with a robot
    velocities: np.ndarray | None  # (samples, n)
    accelerations: np.ndarray | None  # (samples, n)
    shares: np.ndarray  # (samples,): how far through the demonstration each sample is, from 0 to 1
    reference: Trajectory  # The demonstration at those shares, carried to the scene's start and goal.
    clearance: float  # A lower bound on the distance from the obstacles and the table.
    deviation: float  # The mean distance from the reference.
    via_miss: float  # The greatest distance from a via point.
    strength: float  # λ
    ignored_strays: int  # The clouds' lone points, if the plan takes them for noise and passes near one.
    history: list[SearchUpdate]
    problem: PlanningProblem

"""What a plan must keep to, and the words for how it falls short."""

import dataclasses

import numpy as np

from drillyard.arm import Clearance, Obstacles
from drillyard.arm.model import SELF_CLEARANCE

# Clearances are measured up to this far beyond what is required.
REPORTED_SPARE = 0.01  # m
# What an arm keeps clear of, in the order of the fields of `Clearance`.
HAZARDS = ("an obstacle", "the table", "itself")


@dataclasses.dataclass(frozen=True, eq=False)
class SafetyRequirements:
    """A scene as plain geometry, in metres. An arm brings its own limits."""

    obstacles: Obstacles
    clearance: float  # From the obstacles and, for an arm, the table.
    table: float | None  # Its height.
    via_shares: np.ndarray  # (via points,): when to pass each, as a share of the duration
    via_positions: np.ndarray  # (via points, 3)
    point_range: float  # How far along any axis a bare point may go from its start: the obstacles end there.

    def spare(self, found: Clearance | np.ndarray) -> np.ndarray:
        """By how much an arm's distances `found` (hazards, count) exceed what is required."""
        return np.asarray(found) - self._required()[:, None]

    def worst_shortfall(self, distances: np.ndarray) -> str:
        """Words on the one of an arm's `distances` (hazards,) that is furthest below what is required."""
        required = self._required()
        worst = (distances - required).argmin()
        return shortfall(distances[worst], required[worst], HAZARDS[worst])

    def _required(self) -> np.ndarray:
        return np.array([self.clearance, self.clearance, SELF_CLEARANCE])


def shortfall(distance: float, required: float, hazard: str = "an obstacle") -> str:
    """Words that follow "the arm is" or "the goal is".

    >>> shortfall(0.01, 0.02)
    'only 0.01 m from an obstacle, and the clearance is 0.02 m'
    """
    if distance > 0:
        return f"only {distance:.3g} m from {hazard}, and the clearance is {required:.3g} m"
    if hazard == "itself":
        return "touching itself"
    return f"inside {hazard}"

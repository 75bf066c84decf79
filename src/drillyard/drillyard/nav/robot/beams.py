"""The directions of a lidar's beams, and those to which the manual's task reduces a scan."""

import math
from functools import cached_property

import numpy as np

# The manual's sensor stops just short of a full turn, so its first and last beams nearly coincide.
LAST_BEAM_ANGLE = 6.28
MANUAL_BEAMS = 48
DEGREES = 360


class Directions:
    """A scan's angles, rising from 0 to 2π, and what follows from them alone."""

    def __init__(self, angles: np.ndarray) -> None:
        self.angles = angles

    @cached_property
    def units(self) -> np.ndarray:
        """As complex numbers of length 1."""
        return np.exp(1j * self.angles)

    @cached_property
    def from_ahead(self) -> np.ndarray:
        """Each one's angle from straight ahead, to either side."""
        return np.abs(_wrapped(self.angles))

    @cached_property
    def degrees(self) -> np.ndarray:
        """The whole degree in which each lies."""
        return np.rint(np.degrees(self.angles)).astype(int) % DEGREES

    @cached_property
    def neighbours(self) -> np.ndarray:
        """(4, beams): the indices of the two before each, and of the two after it."""
        return (np.arange(len(self.angles)) + np.array([[-2], [-1], [1], [2]])) % max(len(self.angles), 1)

    @property
    def closest_to_degrees(self) -> np.ndarray:
        """For each whole degree, the index of the closest."""
        return self._by_degree[0]

    @property
    def degree_offsets(self) -> np.ndarray:
        """For each whole degree, the radians to the closest."""
        return self._by_degree[1]

    @cached_property
    def _by_degree(self) -> tuple[np.ndarray, np.ndarray]:
        return closest_angles(self.angles, np.radians(np.arange(DEGREES)))


def closest_angles(angles: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each direction, the index of the closest of the sorted angles, and how far off that is."""
    around = (np.searchsorted(angles, directions) - np.array([[1], [0]])) % len(angles)
    offsets = np.abs(_wrapped(angles[around] - directions))
    return around[offsets.argmin(axis=0), np.arange(len(directions))], offsets.min(axis=0)


def beam_angles(beams: int) -> np.ndarray:
    """The direction of each beam, counter-clockwise from ahead."""
    return np.linspace(0, LAST_BEAM_ANGLE, beams)


def front_quarters(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a value for each beam (..., beams), the first quarter, to the left, and the last, to the right."""
    quarter = math.ceil(values.shape[-1] / 4)
    return values[..., :quarter], values[..., -quarter:]


def front_half(values: np.ndarray) -> np.ndarray:
    """Those two quarters as one array.

    >>> front_half(np.arange(8))
    array([0, 1, 6, 7])
    """
    return np.concatenate(front_quarters(values), axis=-1)


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi

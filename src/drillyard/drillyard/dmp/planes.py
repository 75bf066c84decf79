"""Finds the plane of a flat motion, such as wiping a table, a slope or a wall."""

import dataclasses

import numpy as np

from drillyard.dmp.trajectory import size_of

# A path is flat if it keeps within this share of its size from a plane, which allows for a hand's unsteadiness.
FLATNESS = 0.02
# It must also be this many times as wide as it is thick: a line lies in many planes.
MIN_WIDTH = 4.0
STRAIGHT = 1e-3  # As a share of the size; any narrower path is a line, however thin.
VERTICAL = np.array([0.0, 0.0, 1.0])


@dataclasses.dataclass(frozen=True, eq=False)
class Plane:
    """The rows of `axes` (3, 3) are a level direction in the plane, the uphill one, and the normal.

    What lies within `tolerance` of it, in metres, counts as in it.
    """

    axes: np.ndarray
    tolerance: float

    @property
    def normal(self) -> np.ndarray:
        return self.axes[2]

    @property
    def slope(self) -> float:
        """The angle from the horizontal, in radians."""
        return float(np.arccos(min(abs(self.normal[2]), 1)))


def plane_of(path: np.ndarray) -> Plane | None:
    """The plane that `path` (samples, 3) lies in, if it lies in exactly one.

    >>> turn = np.linspace(0, 3, 50)
    >>> abs(plane_of(np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)])).normal).round(6)
    array([0., 1., 0.])
    """
    size = size_of(path)
    offsets = path - path.mean(axis=0)
    directions = np.linalg.eigh(offsets.T @ offsets)[1].T  # Thinnest first.
    thickness, width, _ = np.ptp(offsets @ directions.T, axis=0) / 2
    if thickness > FLATNESS * size or width <= max(MIN_WIDTH * thickness, STRAIGHT * size):
        return None
    normal = directions[0] * np.copysign(1, directions[0, 2])
    level = np.cross(VERTICAL, normal)
    level = level / np.linalg.norm(level) if np.linalg.norm(level) > 1e-6 else directions[2]
    return Plane(np.array([level, np.cross(normal, level), normal]), FLATNESS * size)

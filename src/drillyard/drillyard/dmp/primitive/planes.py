"""Finds the plane of a flat motion, such as wiping a table, a slope or a wall."""

import dataclasses

import numpy as np

from drillyard.dmp.primitive.trajectory import size_of

# A path is flat if it keeps within this share of its size from a plane, which allows for a hand's unsteadiness.
FLATNESS = 0.02
# It must also be this many times as wide as it is thick: a line lies in many planes.
MIN_WIDTH = 4.0
STRAIGHT = 1e-3  # As a share of the size; any narrower path is a line, however thin.
VERTICAL = np.array([0.0, 0.0, 1.0])
HORIZONTAL_SLOPE = 1e-6  # rad; a plane that slopes less has no uphill direction of its own.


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
    _, eigenvectors = np.linalg.eigh(offsets.T @ offsets)
    principal_axes = eigenvectors.T
    thinnest, _, longest = principal_axes
    thickness, width, _ = np.ptp(offsets @ principal_axes.T, axis=0) / 2
    is_flat = thickness <= FLATNESS * size
    is_line = width <= max(MIN_WIDTH * thickness, STRAIGHT * size)
    if is_line or not is_flat:
        return None

    normal = thinnest * np.copysign(1, thinnest[2])  # Upwards.
    level = np.cross(VERTICAL, normal)
    sine_of_slope = np.linalg.norm(level)
    level = level / sine_of_slope if sine_of_slope > HORIZONTAL_SLOPE else longest
    uphill = np.cross(normal, level)
    return Plane(axes=np.array([level, uphill, normal]), tolerance=FLATNESS * size)

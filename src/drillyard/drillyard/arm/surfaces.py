"""A mesh as an obstacle: balls that cover its faces, and a test for what lies inside it."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm.geometry.ball_tree import BALL_COLUMNS
from drillyard.arm.geometry.triangles import MAX_BALLS, cover_with_balls, is_enclosed
from drillyard.core.errors import InputError

# A point is inside if none of this many rays escapes, so a hole that fills under 0.4% of its view is a crack.
RAY_COUNT = 256


@dataclasses.dataclass(frozen=True, eq=False)
class Mesh:
    """`triangles` (count, 3 corners, 3) in metres, and `balls` (count, 4) that cover those that matter."""

    triangles: np.ndarray
    balls: np.ndarray

    @classmethod
    def covered(cls, triangles: ArrayLike, grain: float, centre: ArrayLike, reach: float) -> "Mesh":
        """Cover all faces within `reach` of `centre` (3,) with balls of radius `grain` or less."""
        triangles = np.array(triangles, dtype=float, order="C")
        if triangles.shape[1:] != (3, 3) or not np.isfinite(triangles).all():
            raise InputError("a mesh's corners must be finite numbers")
        centre = np.array(centre, dtype=float)
        spacing = grain * math.sqrt(2)  # the side of the largest square in a ball of radius `grain`
        # The first pass only counts, so that a vast mesh is refused before it takes any memory.
        count = cover_with_balls(triangles, spacing, centre, float(reach), np.empty((0, BALL_COLUMNS)))
        if count > MAX_BALLS:
            raise InputError(f"a mesh needs more than the limit of {MAX_BALLS:,} balls to cover it")
        balls = np.empty((count, BALL_COLUMNS))
        cover_with_balls(triangles, spacing, centre, float(reach), balls)
        return cls(triangles, balls)

    def encloses(self, point: ArrayLike) -> bool:
        """Whether `point` (3,) is inside. An open shape, such as a bin of single sheets, has no inside."""
        return is_enclosed(self.triangles, np.array(point, dtype=float), _RAYS)


def _spread_directions(count: int) -> np.ndarray:
    """Unit vectors (count, 3) spread evenly by the golden angle: a Fibonacci sphere."""
    places = np.arange(count) + 1 / math.e  # offset, so that none runs along an axis or a diagonal
    heights = 1 - 2 * places / count
    around = np.sqrt(1 - heights**2) * np.exp(1j * places * math.pi * (3 - math.sqrt(5)))
    return np.column_stack([around.real, around.imag, heights])


_RAYS = _spread_directions(RAY_COUNT)

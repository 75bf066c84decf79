"""A mesh as an obstacle: balls that cover its faces, and a test for what lies inside it."""

import dataclasses
import math

import numba
import numpy as np
from numpy.typing import ArrayLike

from drillyard.core.errors import InputError

MAX_BALLS = 10_000_000
# A point is inside if none of this many rays escapes, so a hole that fills under 0.4% of its view is a crack.
RAY_COUNT = 256

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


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
        region = np.array(centre, dtype=float), float(reach)
        spacing = grain * math.sqrt(2)
        count = _cover(triangles, spacing, *region, np.empty((0, 4)))
        if count > MAX_BALLS:
            raise InputError(f"a mesh needs more than the limit of {MAX_BALLS:,} balls to cover it")
        balls = np.empty((count, 4))
        _cover(triangles, spacing, *region, balls)
        return cls(triangles, balls)

    def encloses(self, point: ArrayLike) -> bool:
        """Whether `point` (3,) is inside. An open shape, such as a bin of single sheets, has no inside."""
        return _is_enclosed(self.triangles, np.array(point, dtype=float), _RAYS)


def _spread_directions(count: int) -> np.ndarray:
    """Unit vectors (count, 3) spread evenly by the golden angle. None runs along an axis or a diagonal."""
    places = np.arange(count) + 1 / math.e
    heights = 1 - 2 * places / count
    around = np.sqrt(1 - heights**2) * np.exp(1j * places * math.pi * (3 - math.sqrt(5)))
    return np.column_stack([around.real, around.imag, heights])


_RAYS = _spread_directions(RAY_COUNT)

Vector = tuple[float, float, float]


@_kernel
def _minus(a: np.ndarray, b: np.ndarray) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@_kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_kernel
def _unit(a: Vector) -> Vector:
    length = math.sqrt(_dot(a, a)) + 1e-300
    return a[0] / length, a[1] / length, a[2] / length


@_kernel
def _cells_near(length: float, spacing: float, middle: float, reach: float) -> tuple[float, int, int]:
    """Cut `length` into cells: their size, and the range of those within `reach` of `middle`."""
    count = max(np.ceil(length / spacing), 1.0)
    size = length / count + 1e-300
    first = min(max(np.floor((middle - reach) / size), 0.0), count)
    last = min(max(np.ceil((middle + reach) / size), 0.0), count)
    return size, int(first), int(last)


@_kernel
def _cover(triangles: np.ndarray, spacing: float, centre: np.ndarray, reach: float, balls: np.ndarray) -> int:
    """Count the balls, and write them if `balls` has room. It stops counting beyond `MAX_BALLS`.

    A triangle stands on its longest side and is cut into columns, and those into cells. Each cell gets a ball.
    """
    count = 0
    for corners in triangles:
        first, base = 0, 0.0
        for corner in range(3):
            side = _minus(corners[(corner + 1) % 3], corners[corner])
            if _dot(side, side) > base * base:
                first, base = corner, math.sqrt(_dot(side, side))
        origin = corners[first]
        along = _unit(_minus(corners[(first + 1) % 3], origin))
        apex = _minus(corners[(first + 2) % 3], origin)
        normal = _unit(_cross(along, apex))
        up = _cross(normal, along)
        apex_x, apex_y = _dot(apex, along), _dot(apex, up)
        to_centre = _minus(centre, origin)
        if abs(_dot(to_centre, normal)) > reach:
            continue
        width, first_column, last_column = _cells_near(base, spacing, _dot(to_centre, along), reach)
        for column in range(first_column, last_column):
            left, right = column * width, (column + 1) * width
            rising = right / max(apex_x, 1e-300)
            falling = (base - left) / max(base - apex_x, 1e-300)
            top = apex_y * min(1.0, rising, falling)
            height, first_row, last_row = _cells_near(top, spacing, _dot(to_centre, up), reach)
            for row in range(first_row, last_row):
                if count < len(balls):
                    x, y = left + width / 2, (row + 0.5) * height
                    for axis in range(3):
                        balls[count, axis] = origin[axis] + x * along[axis] + y * up[axis]
                    balls[count, 3] = math.hypot(width, height) / 2
                count += 1
            if count > MAX_BALLS:
                return count
    return count


@_kernel
def _is_enclosed(triangles: np.ndarray, point: np.ndarray, rays: np.ndarray) -> bool:
    """A ray from inside leaves more faces than it enters, which holds in overlapping parts too. Where a file's
    faces are not all turned the same way, it still crosses an odd number, and so cannot tally to zero."""
    for i in range(len(rays)):
        ray = rays[i, 0], rays[i, 1], rays[i, 2]
        tally = 0
        for j in range(len(triangles)):
            a = _minus(triangles[j, 0], point)
            b = _minus(triangles[j, 1], point)
            c = _minus(triangles[j, 2], point)
            # The ray meets the face if it lies in the cone from the point to the three corners.
            across = _cross(a, b)
            side = 1 if _dot(across, c) > 0 else -1
            if side * _dot(across, ray) > 0 and side * _dot(_cross(b, c), ray) > 0:
                tally += side * (side * _dot(_cross(c, a), ray) > 0)
        if tally == 0:
            return False
    return True

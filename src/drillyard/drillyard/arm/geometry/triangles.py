"""Covers a mesh's triangles (count, 3 corners, 3) with balls, and tells whether they enclose a point."""

import math
from typing import NamedTuple

import numpy as np

from drillyard.arm.geometry.ball_tree import BALL_CENTRE, BALL_RADIUS
from drillyard.arm.geometry.vectors import Vector, X, Y, Z
from drillyard.core.kernels import kernel

MAX_BALLS = 10_000_000
_LEAST_LENGTH = 1e-300  # keeps a division finite where a triangle is a line or a point


class _FlatTriangle(NamedTuple):
    """A triangle in its own plane. It stands on its longest side, which runs from (0, 0) to (base, 0)."""

    origin: Vector
    x_axis: Vector
    y_axis: Vector
    normal: Vector
    base: float
    apex_x: float
    apex_y: float


# These four fuse nothing, unlike those in `vectors`, so that an edge's cross product is exactly opposite in the
# two faces that share it.
@kernel
def _offset(point: np.ndarray, origin: np.ndarray | Vector) -> Vector:
    return point[X] - origin[X], point[Y] - origin[Y], point[Z] - origin[Z]


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[Y] * b[Z] - a[Z] * b[Y], a[Z] * b[X] - a[X] * b[Z], a[X] * b[Y] - a[Y] * b[X]


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[X] * b[X] + a[Y] * b[Y] + a[Z] * b[Z]


@kernel
def _unit(a: Vector) -> Vector:
    length = math.sqrt(_dot(a, a)) + _LEAST_LENGTH
    return a[X] / length, a[Y] / length, a[Z] / length


@kernel
def _flattened(corners: np.ndarray) -> _FlatTriangle:
    first = 0
    base = 0.0
    for corner in range(3):
        side = _offset(corners[(corner + 1) % 3], corners[corner])
        if _dot(side, side) > base * base:
            first = corner
            base = math.sqrt(_dot(side, side))
    origin = (corners[first, X], corners[first, Y], corners[first, Z])
    x_axis = _unit(_offset(corners[(first + 1) % 3], origin))
    apex = _offset(corners[(first + 2) % 3], origin)
    normal = _unit(_cross(x_axis, apex))
    y_axis = _cross(normal, x_axis)
    return _FlatTriangle(origin, x_axis, y_axis, normal, base, _dot(apex, x_axis), _dot(apex, y_axis))


@kernel
def _greatest_height(triangle: _FlatTriangle, left: float, right: float) -> float:
    """Of the part between x = `left` and x = `right`."""
    rising = right / max(triangle.apex_x, _LEAST_LENGTH)
    falling = (triangle.base - left) / max(triangle.base - triangle.apex_x, _LEAST_LENGTH)
    return triangle.apex_y * min(1.0, rising, falling)


@kernel
def _cells_near(length: float, spacing: float, middle: float, reach: float) -> tuple[float, int, int]:
    """Cut `length` into cells: their size, and the range of those within `reach` of `middle`."""
    count = max(np.ceil(length / spacing), 1.0)
    size = length / count + _LEAST_LENGTH
    begin = min(max(np.floor((middle - reach) / size), 0.0), count)
    end = min(max(np.ceil((middle + reach) / size), 0.0), count)
    return size, int(begin), int(end)


@kernel
def cover_with_balls(
    triangles: np.ndarray, spacing: float, centre: np.ndarray, reach: float, balls: np.ndarray
) -> int:
    """Count the balls that cover all within `reach` of `centre` (3,), and write them if `balls` has room.

    A triangle is cut into columns, and those into cells with sides of `spacing` or less. Each cell gets a ball.
    Counting stops beyond `MAX_BALLS`.
    """
    count = 0
    for corners in triangles:
        triangle = _flattened(corners)
        to_centre = _offset(centre, triangle.origin)
        if abs(_dot(to_centre, triangle.normal)) > reach:
            continue
        centre_x = _dot(to_centre, triangle.x_axis)
        centre_y = _dot(to_centre, triangle.y_axis)
        width, first_column, end_column = _cells_near(triangle.base, spacing, centre_x, reach)
        for column in range(first_column, end_column):
            left = column * width
            top = _greatest_height(triangle, left, (column + 1) * width)
            height, first_row, end_row = _cells_near(top, spacing, centre_y, reach)
            for row in range(first_row, end_row):
                if count < len(balls):
                    x = left + width / 2
                    y = (row + 0.5) * height
                    for axis in range(3):
                        balls[count, BALL_CENTRE + axis] = (
                            triangle.origin[axis] + x * triangle.x_axis[axis] + y * triangle.y_axis[axis]
                        )
                    balls[count, BALL_RADIUS] = math.hypot(width, height) / 2
                count += 1
            if count > MAX_BALLS:
                return count
    return count


@kernel
def is_enclosed(triangles: np.ndarray, point: np.ndarray, rays: np.ndarray) -> bool:
    """Whether none of the `rays` (count, 3) from `point` (3,) has a winding number of zero.

    A ray from inside leaves more faces than it enters, which holds in overlapping parts too. Where a file's
    faces are not all turned the same way, it still crosses an odd number, and so cannot tally to zero.
    """
    for index in range(len(rays)):
        ray = (rays[index, X], rays[index, Y], rays[index, Z])
        winding_number = 0
        for face in range(len(triangles)):
            a = _offset(triangles[face, 0], point)
            b = _offset(triangles[face, 1], point)
            c = _offset(triangles[face, 2], point)
            winding_number += _crossing(ray, a, b, c)
        if winding_number == 0:
            return False
    return True


@kernel
def _crossing(ray: Vector, a: Vector, b: Vector, c: Vector) -> int:
    """1 if a ray from the origin leaves through the face with these corners, -1 if it enters, 0 if it misses."""
    across = _cross(a, b)
    facing = 1 if _dot(across, c) > 0 else -1
    # The ray meets the face if it lies in the cone from the origin to the three corners.
    meets = (
        facing * _dot(across, ray) > 0
        and facing * _dot(_cross(b, c), ray) > 0
        and facing * _dot(_cross(c, a), ray) > 0
    )
    return facing if meets else 0

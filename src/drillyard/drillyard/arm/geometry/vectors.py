"""Vectors as tuples of three numbers, which compiled code keeps in registers."""

import math

import numpy as np

from drillyard.core.kernels import fused_kernel

Vector = tuple[float, float, float]

X = 0
Y = 1
Z = 2

# Added to a squared length before dividing by it, so that a segment may be a single point.
TINY = 1e-30


@fused_kernel
def vector_at(rows: np.ndarray, row: int, column: int) -> Vector:
    """The three numbers in a `row` of `rows` that begin at `column`."""
    return rows[row, column + X], rows[row, column + Y], rows[row, column + Z]


@fused_kernel
def dot(a: Vector, b: Vector) -> float:
    return a[X] * b[X] + a[Y] * b[Y] + a[Z] * b[Z]


@fused_kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@fused_kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[X] - b[X], a[Y] - b[Y], a[Z] - b[Z]


@fused_kernel
def along(start: Vector, step: Vector, share: float) -> Vector:
    """start + share * step."""
    return start[X] + share * step[X], start[Y] + share * step[Y], start[Z] + share * step[Z]


@fused_kernel
def unit_interval(value: float) -> float:
    """`value` clipped to [0, 1]."""
    return min(max(value, 0.0), 1.0)

"""Vectors as tuples of three numbers, which compiled code keeps in registers."""

import numba

Vector = tuple[float, float, float]

kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def along(start: Vector, step: Vector, share: float) -> Vector:
    return start[0] + share * step[0], start[1] + share * step[1], start[2] + share * step[2]


@kernel
def unit_interval(value: float) -> float:
    return min(max(value, 0.0), 1.0)

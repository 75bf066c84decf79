"""A frame is a (3, 4) array [R | p]: its columns are its three axes and its origin, in its parent's axes.

The kernels take a stack of frames (count, 3, 4) and an index, since slicing one out would cost time.
"""

import numpy as np

from drillyard.arm.geometry.vectors import Vector, X, Y, Z, dot
from drillyard.core.kernels import fused_kernel

X_AXIS = 0
Y_AXIS = 1
Z_AXIS = 2
ORIGIN = 3
ROTATION = slice(X_AXIS, ORIGIN)


@fused_kernel
def column_of(frames: np.ndarray, index: int, column: int) -> Vector:
    """An axis of a frame, or its origin."""
    return frames[index, X, column], frames[index, Y, column], frames[index, Z, column]


@fused_kernel
def rotation_row(frames: np.ndarray, index: int, row: int) -> Vector:
    """A row of a frame's R."""
    return frames[index, row, X_AXIS], frames[index, row, Y_AXIS], frames[index, row, Z_AXIS]


@fused_kernel
def point_in_parent(frames: np.ndarray, index: int, point: Vector) -> Vector:
    """R point + p."""
    return (
        dot(rotation_row(frames, index, X), point) + frames[index, X, ORIGIN],
        dot(rotation_row(frames, index, Y), point) + frames[index, Y, ORIGIN],
        dot(rotation_row(frames, index, Z), point) + frames[index, Z, ORIGIN],
    )


@fused_kernel
def direction_in_frame(frames: np.ndarray, index: int, direction: Vector) -> Vector:
    """Rᵀ direction."""
    return (
        dot(direction, column_of(frames, index, X_AXIS)),
        dot(direction, column_of(frames, index, Y_AXIS)),
        dot(direction, column_of(frames, index, Z_AXIS)),
    )


def relative_frames(frames: np.ndarray) -> np.ndarray:
    """Each of the homogeneous `frames` (count, 4, 4) but the first, in the one before: (count - 1, 3, 4)."""
    relative = np.linalg.inv(frames[:-1]) @ frames[1:]
    return np.ascontiguousarray(relative[:, :3])

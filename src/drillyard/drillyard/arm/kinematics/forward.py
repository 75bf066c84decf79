"""Compiled forward kinematics of a serial chain of n joints.

Every joint turns about, or slides along, its own frame's z axis. Two arrays describe a chain:

- `origins` (n + 1, 3, 4): each joint's frame in the one before, then the tool's frame in the last;
- `slides` (n,): whether each joint slides.

A posture's `frames` (n + 2, 3, 4) are the base's, each link's and the tool's, all in the base's frame.
"""

import math

import numpy as np

from drillyard.arm.geometry.frames import ORIGIN, X_AXIS, Y_AXIS, Z_AXIS, column_of, rotation_row
from drillyard.arm.geometry.vectors import dot
from drillyard.core.kernels import fused_inline, fused_kernel

BASE = 0  # the first of a posture's frames


@fused_kernel
def new_frames(joint_count: int) -> np.ndarray:
    """Room for one posture's frames."""
    return np.empty((joint_count + 2, 3, 4))


@fused_inline
def place_links(origins: np.ndarray, slides: np.ndarray, joints: np.ndarray, frames: np.ndarray) -> None:
    """Fill `frames` (n + 2, 3, 4) for one posture, `joints` (n,)."""
    for row in range(3):
        for column in range(4):
            frames[BASE, row, column] = row == column
    joint_count = len(slides)
    for parent in range(joint_count + 1):
        child = parent + 1
        # The motion of the joint that follows `parent`. The tool is fixed to the last link.
        cos = 1.0
        sin = 0.0
        shift = 0.0
        if parent < joint_count and slides[parent]:
            shift = joints[parent]
        elif parent < joint_count:
            cos = math.cos(joints[parent])
            sin = math.sin(joints[parent])
        # child = parent · origin · motion, a row at a time.
        for row in range(3):
            parent_row = rotation_row(frames, parent, row)
            x = dot(parent_row, column_of(origins, parent, X_AXIS))
            y = dot(parent_row, column_of(origins, parent, Y_AXIS))
            z = dot(parent_row, column_of(origins, parent, Z_AXIS))
            offset = dot(parent_row, column_of(origins, parent, ORIGIN))
            frames[child, row, X_AXIS] = cos * x + sin * y
            frames[child, row, Y_AXIS] = cos * y - sin * x
            frames[child, row, Z_AXIS] = z
            frames[child, row, ORIGIN] = frames[parent, row, ORIGIN] + offset + shift * z


@fused_kernel
def place_batch(origins: np.ndarray, slides: np.ndarray, joints: np.ndarray, frames: np.ndarray) -> None:
    """Fill `frames` (batch, n + 2, 3, 4) for `joints` (batch, n)."""
    for posture in range(len(joints)):
        place_links(origins, slides, joints[posture], frames[posture])

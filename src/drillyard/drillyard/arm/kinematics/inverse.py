"""Compiled inverse kinematics, by damped and weighted least squares: dq = W Jᵀ (J W Jᵀ + μ I)⁻¹ e.

The error e and the Jacobian J have six rows: the tool's position in the base's axes, then its rotation about its
own axes. So the first three rows meet a position, the first five the tool's z axis too, and all six a pose.
"""

import math
from typing import NamedTuple

import numpy as np

from drillyard.arm.geometry.frames import ORIGIN, X_AXIS, Z_AXIS, column_of, rotation_row
from drillyard.arm.geometry.vectors import X, Y, Z, dot, minus, vector_at
from drillyard.arm.kinematics.forward import new_frames, place_links
from drillyard.core.kernels import fused_kernel

POSITION_ROWS = 3
AXIS_ROWS = 5
POSE_ROWS = 6
_ANGULAR = 3  # the first row of the rotation

# Metres of position error that count as much as a radian of orientation error.
METRES_PER_RADIAN = 0.25
# Within this share of its range from a limit, a joint leaves more and more of the work to the others.
LIMIT_ZONE = 0.08
WEIGHT_AT_LIMIT = 0.01  # not zero, so that a joint can leave its limit
MAX_NEWTON_STEP = 0.4  # rad or m, for any one joint
# μ grows with the squared miss: steps are cautious far from the target, and converge quickly near it.
DAMPING_PER_SQUARED_MISS = 0.02
LEAST_DAMPING = 1e-9


class Linkage(NamedTuple):
    """A chain, as in `forward`, and its joints' limits (n,)."""

    origins: np.ndarray
    slides: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class NewtonOptions(NamedTuple):
    rows: int  # POSITION_ROWS, AXIS_ROWS or POSE_ROWS
    relax: float  # the share of the way out of its limit's zone that a joint retreats between samples
    tolerance: float  # m, the miss at which a search ends
    iterations: int  # the most for one sample


@fused_kernel
def follow_paths(
    linkage: Linkage,
    options: NewtonOptions,
    positions: np.ndarray,
    rotations: np.ndarray,
    joints: np.ndarray,
    misses: np.ndarray,
) -> None:
    """Track paths of the tool: `positions` (paths, samples, 3) and `rotations` (paths or 1, samples, 3, 3).

    `joints` (paths, samples, n) comes in as what to add to the previous sample's solution to make each first
    guess, and leaves as the solutions. `misses` (paths, samples) receives the remaining errors, in metres.
    """
    origins, slides, lower, upper = linkage
    joint_count = len(slides)
    guess = np.empty(joint_count)
    weights = np.empty(joint_count)
    step = np.empty(joint_count)
    frames = new_frames(joint_count)
    error = np.empty(POSE_ROWS)
    jacobian = np.empty((POSE_ROWS, joint_count))
    matrix = np.empty((POSE_ROWS, POSE_ROWS))

    for path in range(len(joints)):
        for sample in range(joints.shape[1]):
            position = positions[path, sample]
            rotation = rotations[path % len(rotations), sample]
            for j in range(joint_count):
                value = joints[path, sample, j]
                if sample > 0:
                    value = _relaxed(value + guess[j], lower[j], upper[j], options.relax)
                guess[j] = value

            for iteration in range(options.iterations + 1):
                for j in range(joint_count):
                    guess[j] = min(max(guess[j], lower[j]), upper[j])
                    weights[j] = _weight(guess[j], lower[j], upper[j])
                place_links(origins, slides, guess, frames)
                miss = _pose_error(frames, position, rotation, options.rows, error)
                if miss <= options.tolerance or iteration == options.iterations:
                    break
                _fill_jacobian(frames, slides, jacobian)
                damping = LEAST_DAMPING + DAMPING_PER_SQUARED_MISS * miss * miss
                _fill_damped_matrix(jacobian, weights, damping, options.rows, matrix)
                _solve_in_place(matrix, error, options.rows)
                _fill_step(jacobian, weights, error, options.rows, step)
                for j in range(joint_count):
                    guess[j] += step[j]

            misses[path, sample] = miss
            for j in range(joint_count):
                joints[path, sample, j] = guess[j]


@fused_kernel
def _relaxed(value: float, lower: float, upper: float, relax: float) -> float:
    """A joint's position, moved by the share `relax` of the way out of its limits' zones."""
    zone = LIMIT_ZONE * (upper - lower)
    outside_zones = min(max(value, lower + zone), upper - zone)
    return value + relax * (outside_zones - value)


@fused_kernel
def _weight(value: float, lower: float, upper: float) -> float:
    """A joint's entry in W: 1, but less in a limit's zone."""
    to_limit = min(value - lower, upper - value)
    return min(1.0, WEIGHT_AT_LIMIT + to_limit / (LIMIT_ZONE * (upper - lower)))


@fused_kernel
def _pose_error(
    frames: np.ndarray, position: np.ndarray, rotation: np.ndarray, rows: int, error: np.ndarray
) -> float:
    """Fill `error` (6,) for the target `position` (3,) and `rotation` (3, 3), and return the miss in metres.

    The miss measures a rotation by the chords between the axes, since the error's sines vanish at a half turn.
    """
    tool = len(frames) - 1
    offset = minus((position[X], position[Y], position[Z]), column_of(frames, tool, ORIGIN))
    squared_chord = 0.0
    about_x = 0.0
    about_y = 0.0
    about_z = 0.0
    for row in range(3):
        error[row] = offset[row]
        # One coordinate of each of the tool's axes, and how far the target's axes are from it.
        x, y, z = rotation_row(frames, tool, row)
        chords = minus(vector_at(rotation, row, X_AXIS), (x, y, z))
        dx, dy, dz = chords
        if rows == POSE_ROWS:
            about_x += (z * dy - y * dz) / 2
            about_y += (x * dz - z * dx) / 2
            about_z += (y * dx - x * dy) / 2
            squared_chord += dot(chords, chords) / 2
        elif rows == AXIS_ROWS:
            about_x -= y * dz
            about_y += x * dz
            squared_chord += dz * dz
    error[_ANGULAR + X] = METRES_PER_RADIAN * about_x
    error[_ANGULAR + Y] = METRES_PER_RADIAN * about_y
    error[_ANGULAR + Z] = METRES_PER_RADIAN * about_z
    return math.sqrt(dot(offset, offset) + METRES_PER_RADIAN * METRES_PER_RADIAN * squared_chord)


@fused_kernel
def _fill_jacobian(frames: np.ndarray, slides: np.ndarray, jacobian: np.ndarray) -> None:
    """Fill `jacobian` (6, n), whose rows are those of the error."""
    tool = len(frames) - 1
    for j in range(len(slides)):
        link = j + 1
        axis = column_of(frames, link, Z_AXIS)
        if slides[j]:
            linear = axis
            angular = (0.0, 0.0, 0.0)
        else:
            x, y, z = axis
            dx, dy, dz = minus(column_of(frames, tool, ORIGIN), column_of(frames, link, ORIGIN))
            linear = (y * dz - z * dy, z * dx - x * dz, x * dy - y * dx)  # axis × lever
            angular = axis
        jacobian[X, j] = linear[X]
        jacobian[Y, j] = linear[Y]
        jacobian[Z, j] = linear[Z]
        for tool_axis in range(3):
            turn = dot(angular, column_of(frames, tool, tool_axis))
            jacobian[_ANGULAR + tool_axis, j] = METRES_PER_RADIAN * turn


@fused_kernel
def _fill_damped_matrix(
    jacobian: np.ndarray, weights: np.ndarray, damping: float, rows: int, matrix: np.ndarray
) -> None:
    """Fill the upper triangle of `matrix` with that of J W Jᵀ + μ I, which is symmetric."""
    for row in range(rows):
        for column in range(row, rows):
            total = damping if row == column else 0.0
            for j in range(len(weights)):
                total += jacobian[row, j] * weights[j] * jacobian[column, j]
            matrix[row, column] = total


@fused_kernel
def _solve_in_place(matrix: np.ndarray, vector: np.ndarray, rows: int) -> None:
    """Replace `vector` by matrix⁻¹ vector, given the upper triangle of a positive definite `matrix`.

    This is Gaussian elimination, written out since a call to LAPACK would take longer than the whole step.
    """
    for row in range(rows):
        inverse_pivot = 1 / matrix[row, row]
        for below in range(row + 1, rows):
            factor = matrix[row, below] * inverse_pivot
            vector[below] -= factor * vector[row]
            for column in range(below, rows):
                matrix[below, column] -= factor * matrix[row, column]
    for row in range(rows - 1, -1, -1):
        for column in range(row + 1, rows):
            vector[row] -= matrix[row, column] * vector[column]
        vector[row] /= matrix[row, row]


@fused_kernel
def _fill_step(
    jacobian: np.ndarray, weights: np.ndarray, solution: np.ndarray, rows: int, step: np.ndarray
) -> None:
    """Fill `step` (n,) with W Jᵀ solution, scaled down if any joint would pass `MAX_NEWTON_STEP`."""
    largest = MAX_NEWTON_STEP
    for j in range(len(weights)):
        total = 0.0
        for row in range(rows):
            total += jacobian[row, j] * solution[row]
        step[j] = weights[j] * total
        largest = max(largest, abs(step[j]))
    for j in range(len(weights)):
        step[j] *= MAX_NEWTON_STEP / largest

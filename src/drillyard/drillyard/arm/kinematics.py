"""Compiled forward and inverse kinematics of a serial chain.

A frame is a (3, 4) array [R | p]. Every joint turns about, or slides along, its own frame's z axis.
`origins` (n + 1, 3, 4) holds each joint's frame in the one before, then the tool's frame in the last.
"""

import math

import numba
import numpy as np

# Metres of position error that count as much as a radian of orientation error.
METRES_PER_RADIAN = 0.25
# Within this share of its range from a limit, a joint leaves more and more of the work to the others.
LIMIT_ZONE = 0.08
MAX_NEWTON_STEP = 0.4

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


@_kernel
def place(origins: np.ndarray, slides: np.ndarray, joints: np.ndarray, frames: np.ndarray) -> None:
    """Fill `frames` (batch, n + 2, 3, 4) with the base's, links' and tool's, for `joints` (batch, n)."""
    count = len(slides)
    for b in range(len(joints)):
        for row in range(3):
            for column in range(4):
                frames[b, 0, row, column] = row == column
        for j in range(count + 1):
            cos, sin, shift = 1.0, 0.0, 0.0
            if j < count and slides[j]:
                shift = joints[b, j]
            elif j < count:
                cos, sin = math.cos(joints[b, j]), math.sin(joints[b, j])
            for row in range(3):
                r0, r1, r2 = frames[b, j, row, 0], frames[b, j, row, 1], frames[b, j, row, 2]
                x = r0 * origins[j, 0, 0] + r1 * origins[j, 1, 0] + r2 * origins[j, 2, 0]
                y = r0 * origins[j, 0, 1] + r1 * origins[j, 1, 1] + r2 * origins[j, 2, 1]
                z = r0 * origins[j, 0, 2] + r1 * origins[j, 1, 2] + r2 * origins[j, 2, 2]
                p = r0 * origins[j, 0, 3] + r1 * origins[j, 1, 3] + r2 * origins[j, 2, 3]
                frames[b, j + 1, row, 0] = cos * x + sin * y
                frames[b, j + 1, row, 1] = cos * y - sin * x
                frames[b, j + 1, row, 2] = z
                frames[b, j + 1, row, 3] = frames[b, j, row, 3] + p + shift * z


@_kernel
def follow(
    origins: np.ndarray,
    slides: np.ndarray,
    limits: np.ndarray,
    positions: np.ndarray,
    rotations: np.ndarray,
    rows: int,
    relax: float,
    tolerance: float,
    iterations: int,
    joints: np.ndarray,
    misses: np.ndarray,
) -> None:
    """Track tool paths by damped, weighted Newton steps: dq = W Jᵀ (J W Jᵀ + μ I)⁻¹ e.

    `positions` is (batch, samples, 3) and `rotations` (batch or 1, samples, 3, 3). `rows` is 3 to meet
    the position, 5 the tool's z axis too, and 6 the whole pose. `joints` (batch, samples, n) comes in as
    what to add to the previous sample's solution to make each first guess, and leaves as the solutions.
    `misses` (batch, samples) receives the remaining errors, in metres.
    """
    count = len(slides)
    guess, weights, step = np.empty((1, count)), np.empty(count), np.empty(count)
    frames, jacobian, system = np.empty((1, count + 2, 3, 4)), np.empty((6, count)), np.empty((6, 7))
    for b in range(len(joints)):
        for t in range(joints.shape[1]):
            for j in range(count):
                value = joints[b, t, j]
                if t:
                    value += guess[0, j]
                    zone = LIMIT_ZONE * (limits[1, j] - limits[0, j])
                    value += relax * (min(max(value, limits[0, j] + zone), limits[1, j] - zone) - value)
                guess[0, j] = value
            for iteration in range(iterations + 1):
                for j in range(count):
                    guess[0, j] = min(max(guess[0, j], limits[0, j]), limits[1, j])
                    gap = min(guess[0, j] - limits[0, j], limits[1, j] - guess[0, j])
                    weights[j] = min(1.0, 0.01 + gap / (LIMIT_ZONE * (limits[1, j] - limits[0, j])))
                place(origins, slides, guess, frames)
                miss = _pose_error(frames, positions[b, t], rotations[b % len(rotations), t], rows, system)
                if miss <= tolerance or iteration == iterations:
                    break
                _fill_jacobian(frames, slides, jacobian)
                _newton_step(jacobian, weights, rows, 1e-9 + 0.02 * miss * miss, system, step)
                for j in range(count):
                    guess[0, j] += step[j]
            misses[b, t] = miss
            for j in range(count):
                joints[b, t, j] = guess[0, j]


@_kernel
def _pose_error(
    frames: np.ndarray, position: np.ndarray, rotation: np.ndarray, rows: int, system: np.ndarray
) -> float:
    """Put the error in the last column of `system`, its rotation in the tool's axes; return its size."""
    tool = frames.shape[1] - 1
    distance = chord = about_x = about_y = about_z = 0.0
    for i in range(3):
        system[i, 6] = position[i] - frames[0, tool, i, 3]
        distance += system[i, 6] * system[i, 6]
        x, y, z = frames[0, tool, i, 0], frames[0, tool, i, 1], frames[0, tool, i, 2]
        dx, dy, dz = rotation[i, 0] - x, rotation[i, 1] - y, rotation[i, 2] - z
        if rows == 6:
            about_x += (z * dy - y * dz) / 2
            about_y += (x * dz - z * dx) / 2
            about_z += (y * dx - x * dy) / 2
            chord += (dx * dx + dy * dy + dz * dz) / 2
        elif rows == 5:
            about_x -= y * dz
            about_y += x * dz
            chord += dz * dz
    system[3, 6] = METRES_PER_RADIAN * about_x
    system[4, 6] = METRES_PER_RADIAN * about_y
    system[5, 6] = METRES_PER_RADIAN * about_z
    return math.sqrt(distance + METRES_PER_RADIAN * METRES_PER_RADIAN * chord)


@_kernel
def _fill_jacobian(frames: np.ndarray, slides: np.ndarray, jacobian: np.ndarray) -> None:
    tool = frames.shape[1] - 1
    for j in range(len(slides)):
        x, y, z = frames[0, j + 1, 0, 2], frames[0, j + 1, 1, 2], frames[0, j + 1, 2, 2]
        if slides[j]:
            jacobian[0, j], jacobian[1, j], jacobian[2, j] = x, y, z
            x = y = z = 0.0
        else:
            dx = frames[0, tool, 0, 3] - frames[0, j + 1, 0, 3]
            dy = frames[0, tool, 1, 3] - frames[0, j + 1, 1, 3]
            dz = frames[0, tool, 2, 3] - frames[0, j + 1, 2, 3]
            jacobian[0, j], jacobian[1, j], jacobian[2, j] = y * dz - z * dy, z * dx - x * dz, x * dy - y * dx
        for i in range(3):
            along = x * frames[0, tool, 0, i] + y * frames[0, tool, 1, i] + z * frames[0, tool, 2, i]
            jacobian[3 + i, j] = METRES_PER_RADIAN * along


@_kernel
def _newton_step(
    jacobian: np.ndarray, weights: np.ndarray, rows: int, damping: float, system: np.ndarray, step: np.ndarray
) -> None:
    """Solved in place, since a call to LAPACK would take longer than the whole step."""
    for r in range(rows):
        for c in range(r, rows):
            total = damping if r == c else 0.0
            for j in range(len(weights)):
                total += jacobian[r, j] * weights[j] * jacobian[c, j]
            system[r, c] = total
    for r in range(rows):
        inverse = 1 / system[r, r]
        for below in range(r + 1, rows):
            factor = system[r, below] * inverse
            system[below, 6] -= factor * system[r, 6]
            for c in range(below, rows):
                system[below, c] -= factor * system[r, c]
    for r in range(rows - 1, -1, -1):
        for c in range(r + 1, rows):
            system[r, 6] -= system[r, c] * system[c, 6]
        system[r, 6] /= system[r, r]
    largest = MAX_NEWTON_STEP
    for j in range(len(weights)):
        total = 0.0
        for r in range(rows):
            total += jacobian[r, j] * system[r, 6]
        step[j] = weights[j] * total
        largest = max(largest, abs(step[j]))
    for j in range(len(weights)):
        step[j] *= MAX_NEWTON_STEP / largest

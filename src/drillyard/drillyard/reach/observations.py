"""What a policy sees. All of it follows from the joint positions and the target, and is about ±1 in size.

`plain` and `kinematic` give (arms, size) for `joints` (arms, n), their `frames` and `targets` (arms, 3).
"""

import math

import numba
import numpy as np

from drillyard.reach.guard import HORIZON, Guard

SHARED, PER_JOINT = 13, 10
LIMIT = 10.0  # no value goes beyond ± this
NEAR = 0.15  # the share of the arm's reach within which the tip is one step or so from the target
DAMPING = 0.005  # in reaches a step; a direction in which the tip moves slower than this is given up

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


def plain(guard: Guard, joints: np.ndarray, frames: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Where the joints, the tip and the target are, and no more: the policy must learn the kinematics."""
    tips, reach = frames[:, -1, :, 3], guard.arm.reach
    distances = np.linalg.norm(targets - tips, axis=1, keepdims=True) + 1e-6
    way = (targets - tips) / distances, 2 * distances / reach, 0.5 * np.log(distances / (NEAR * reach) + 0.01)
    parts = np.sin(joints), np.cos(joints), 2 * tips / reach, 2 * targets / reach, *way
    return np.hstack(parts, dtype=np.float32).clip(-LIMIT, LIMIT)


def kinematic(guard: Guard, joints: np.ndarray, frames: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Also what each joint can do for the tip, and what stands in its way."""
    arm, (clearances, slopes) = guard.arm, guard.surroundings(joints)
    out = np.empty((len(joints), SHARED + PER_JOINT * arm.dof), np.float32)
    out[:, SHARED - 2 : SHARED] = clearances / HORIZON
    out[:, SHARED + PER_JOINT - 1 :: PER_JOINT] = np.tanh(slopes / HORIZON)
    limits = np.array([arm.lower, arm.upper, arm.max_speed * guard.period, arm.levers])
    _fill(limits, arm.slides, arm.reach, joints, frames, targets, out)
    _shares(limits[2], arm.slides, DAMPING * arm.reach, frames, targets, out[:, SHARED + 8 :: PER_JOINT])
    return out.clip(-LIMIT, LIMIT, out=out)


@_kernel
def _point(frames: np.ndarray, b: int, frame: int, x: float, y: float, z: float) -> tuple:
    """A point of the base frame, in another of the arm's frames."""
    x, y, z = x - frames[b, frame, 0, 3], y - frames[b, frame, 1, 3], z - frames[b, frame, 2, 3]
    return (
        x * frames[b, frame, 0, 0] + y * frames[b, frame, 1, 0] + z * frames[b, frame, 2, 0],
        x * frames[b, frame, 0, 1] + y * frames[b, frame, 1, 1] + z * frames[b, frame, 2, 1],
        x * frames[b, frame, 0, 2] + y * frames[b, frame, 1, 2] + z * frames[b, frame, 2, 2],
    )


@_kernel
def _fill(
    limits: np.ndarray,
    slides: np.ndarray,
    reach: float,
    joints: np.ndarray,
    frames: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    scale = 2 / reach
    for b in range(len(joints)):
        tip = frames[b, -1, 0, 3], frames[b, -1, 1, 3], frames[b, -1, 2, 3]
        target = targets[b, 0], targets[b, 1], targets[b, 2]
        # In the first link's frame, a problem looks the same whichever way the base has turned.
        here, there = _point(frames, b, 1, *tip), _point(frames, b, 1, *target)
        distance = math.sqrt(
            (there[0] - here[0]) ** 2 + (there[1] - here[1]) ** 2 + (there[2] - here[2]) ** 2
        )
        distance += 1e-6
        far = math.tanh(distance / (NEAR * reach))
        for i in range(3):
            out[b, i] = (there[i] - here[i]) / distance
            out[b, 3 + i], out[b, 6 + i] = far * scale * here[i], far * scale * there[i]
        out[b, 9], out[b, 10] = scale * distance, 0.5 * math.log(distance / (NEAR * reach) + 0.01)
        for j in range(len(slides)):
            here, there = _point(frames, b, j + 1, *tip), _point(frames, b, j + 1, *target)
            position, low, high = joints[b, j], limits[0, j], limits[1, j]
            # `pull` is the tip's speed towards the target for unit speed of this joint, in half reaches.
            # `turn` is the motion of this joint alone that would bring the tip nearest.
            if slides[j]:
                turn, pull = there[2] - here[2], (there[2] - here[2]) / distance
            else:
                across = here[0] * there[1] - here[1] * there[0]
                turn = math.atan2(across, here[0] * there[0] + here[1] * there[1] + 1e-9)
                pull = across / distance
                if not low <= position + turn <= high:
                    other_way = turn - math.copysign(2 * math.pi, turn)
                    turn = other_way if low <= position + other_way <= high else turn
            pull = math.tanh(4 * pull / limits[3, j])
            at = SHARED + PER_JOINT * j
            out[b, at], out[b, at + 1] = far * math.sin(position), far * math.cos(position)
            out[b, at + 2] = far * (2 * position - low - high) / (high - low)
            zone = limits[2, j] * (0.5 + 6 * far)
            out[b, at + 3] = max(1 - (high - position) / zone, 0) - max(1 - (position - low) / zone, 0)
            out[b, at + 4], out[b, at + 5] = pull, math.tanh(pull * distance / (0.05 * reach))
            out[b, at + 6], out[b, at + 7] = turn / 2, math.tanh(turn / limits[2, j])


@_kernel
def _shares(
    steps: np.ndarray,
    slides: np.ndarray,
    damping: float,
    frames: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """The offset to the target in the joints' coordinates, Jᵀ (J Jᵀ + damping²)⁻¹ offset, cut to one step."""
    columns, gram, solved = np.empty((len(slides), 3)), np.empty((3, 3)), np.empty(3)
    for b in range(len(frames)):
        for j in range(len(slides)):
            for i in range(3):
                u, v = (i + 1) % 3, (i + 2) % 3
                turning = frames[b, j + 1, u, 2] * (frames[b, -1, v, 3] - frames[b, j + 1, v, 3])
                turning -= frames[b, j + 1, v, 2] * (frames[b, -1, u, 3] - frames[b, j + 1, u, 3])
                columns[j, i] = steps[j] * (frames[b, j + 1, i, 2] if slides[j] else turning)
        for i in range(3):
            solved[i] = targets[b, i] - frames[b, -1, i, 3]
            for k in range(3):
                gram[i, k] = damping**2 * (i == k)
                for j in range(len(slides)):
                    gram[i, k] += columns[j, i] * columns[j, k]
        for i in range(3):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
            for k in range(3):
                factor = (i != k) * gram[k, i] / gram[i, i]
                solved[k] -= factor * solved[i]
                for m in range(3):
                    gram[k, m] -= factor * gram[i, m]
        largest = 1.0
        for j in range(len(slides)):
            out[b, j] = 0
            for i in range(3):
                out[b, j] += columns[j, i] * solved[i] / gram[i, i]
            largest = max(largest, abs(out[b, j]))
        for j in range(len(slides)):
            out[b, j] /= largest

"""The compiled observations of `observation=kinematic`. Each value is about ±1 in size.

`frames` (arms, n + 2, 3, 4) are those of `Arm.frames`, so frame j + 1 turns with joint j about its own z axis.
"""

import math

import numpy as np

from drillyard.arm import Arm
from drillyard.core.kernels import kernel

WAY_FEATURES = (
    *("direction_x", "direction_y", "direction_z"),
    *("tip_x", "tip_y", "tip_z"),
    *("target_x", "target_y", "target_z"),
    *("distance", "log_distance"),
)
DIRECTION = WAY_FEATURES.index("direction_x")
TIP = WAY_FEATURES.index("tip_x")
TARGET = WAY_FEATURES.index("target_x")
DISTANCE = WAY_FEATURES.index("distance")
LOG_DISTANCE = WAY_FEATURES.index("log_distance")
WAY_SIZE = len(WAY_FEATURES)

JOINT_FEATURES = (
    "sine",
    "cosine",
    "position",  # from -1 at its lower limit to 1 at its upper
    "limit",  # 0 away from the limits, and ±1 at them
    "pull",  # the tip's speed towards the target, for unit speed of this joint
    "near_pull",  # the same, fading out at the target
    "turn",  # the motion of this joint alone that would bring the tip nearest
    "near_turn",  # the same in steps, resolved near 0
    "least_squares",  # its share of a damped least-squares step to the target
    "escape",  # which way leads out of a near collision
)
JOINT = np.dtype([(name, np.float32) for name in JOINT_FEATURES], align=True)
# `step` is a period's motion at full speed, and `lever` the most that a unit of motion moves the arm.
JOINT_LIMITS = np.dtype(
    [("low", float), ("high", float), ("step", float), ("lever", float), ("slides", np.bool_)], align=True
)

FIRST_LINK = 1
LEAST_DISTANCE = 1e-6  # m, so that a direction exists at the target too
LOG_FLOOR = 0.01
# In the arm's reaches.
NEAR = 0.15  # the tip is one step or so from the target
VERY_NEAR = 0.05
DAMPING = 0.005  # a step; a direction in which the tip moves slower than this is given up
# In steps: how early a limit is felt, at the target and how much earlier far from it.
LIMIT_ZONE = 0.5
FAR_LIMIT_ZONE = 6
PULL_GAIN = 4


def joint_limits(arm: Arm, period: float) -> np.ndarray:
    """A JOINT_LIMITS for each joint."""
    columns = (arm.lower, arm.upper, arm.max_speed * period, arm.levers, arm.slides)
    return np.array(list(zip(*columns, strict=True)), JOINT_LIMITS)


def joint_features(
    limits: np.ndarray, reach: float, joints: np.ndarray, frames: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """A JOINT for each arm and joint, all but `escape` filled in."""
    values = np.empty(joints.shape, JOINT)
    _fill_single_joints(limits, reach, joints, frames, targets, values)
    _fill_least_squares(limits, DAMPING * reach, frames, targets, values)
    return values


@kernel
def _in_frame(frames: np.ndarray, arm: int, frame: int, point: tuple) -> tuple:
    """A point of the base frame, in another of the arm's frames."""
    x = point[0] - frames[arm, frame, 0, 3]
    y = point[1] - frames[arm, frame, 1, 3]
    z = point[2] - frames[arm, frame, 2, 3]
    return (
        x * frames[arm, frame, 0, 0] + y * frames[arm, frame, 1, 0] + z * frames[arm, frame, 2, 0],
        x * frames[arm, frame, 0, 1] + y * frames[arm, frame, 1, 1] + z * frames[arm, frame, 2, 1],
        x * frames[arm, frame, 0, 2] + y * frames[arm, frame, 1, 2] + z * frames[arm, frame, 2, 2],
    )


@kernel
def _tip_and_target(frames: np.ndarray, targets: np.ndarray, arm: int, frame: int) -> tuple:
    """Both points, in one of the arm's frames."""
    tip = (frames[arm, -1, 0, 3], frames[arm, -1, 1, 3], frames[arm, -1, 2, 3])
    target = (targets[arm, 0], targets[arm, 1], targets[arm, 2])
    return _in_frame(frames, arm, frame, tip), _in_frame(frames, arm, frame, target)


@kernel
def _distance_and_farness(tip: tuple, target: tuple, reach: float) -> tuple[float, float]:
    """The farness goes from 0 at the target to 1. It fades out what matters only on the way there."""
    squared = (target[0] - tip[0]) ** 2 + (target[1] - tip[1]) ** 2 + (target[2] - tip[2]) ** 2
    distance = math.sqrt(squared) + LEAST_DISTANCE
    return distance, math.tanh(distance / (NEAR * reach))


@kernel
def way_features(reach: float, frames: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(arms, WAY_FEATURES). In the first link's frame, a problem looks the same however the base has turned."""
    values = np.empty((len(frames), WAY_SIZE), np.float32)
    scale = 2 / reach
    for arm in range(len(frames)):
        tip, target = _tip_and_target(frames, targets, arm, FIRST_LINK)
        distance, farness = _distance_and_farness(tip, target, reach)
        for axis in range(3):
            values[arm, DIRECTION + axis] = (target[axis] - tip[axis]) / distance
            values[arm, TIP + axis] = farness * scale * tip[axis]
            values[arm, TARGET + axis] = farness * scale * target[axis]
        values[arm, DISTANCE] = scale * distance
        values[arm, LOG_DISTANCE] = 0.5 * math.log(distance / (NEAR * reach) + LOG_FLOOR)
    return values


@kernel
def _fill_single_joints(
    limits: np.ndarray,
    reach: float,
    joints: np.ndarray,
    frames: np.ndarray,
    targets: np.ndarray,
    values: np.ndarray,
) -> None:
    for arm in range(len(joints)):
        tip, target = _tip_and_target(frames, targets, arm, FIRST_LINK)
        distance, farness = _distance_and_farness(tip, target, reach)
        for joint in range(len(limits)):
            (tip_x, tip_y, tip_z), (target_x, target_y, target_z) = _tip_and_target(
                frames, targets, arm, joint + 1
            )
            limit = limits[joint]
            position = joints[arm, joint]
            if limit.slides:
                turn = target_z - tip_z
                pull = turn / distance
            else:
                cross = tip_x * target_y - tip_y * target_x
                turn = math.atan2(cross, tip_x * target_x + tip_y * target_y + 1e-9)
                pull = cross / distance
                if not limit.low <= position + turn <= limit.high:
                    other_way = turn - math.copysign(2 * math.pi, turn)
                    if limit.low <= position + other_way <= limit.high:
                        turn = other_way
            pull = math.tanh(PULL_GAIN * pull / limit.lever)
            zone = limit.step * (LIMIT_ZONE + FAR_LIMIT_ZONE * farness)
            near_high = max(1 - (limit.high - position) / zone, 0)
            near_low = max(1 - (position - limit.low) / zone, 0)

            value = values[arm, joint]
            value.sine = farness * math.sin(position)
            value.cosine = farness * math.cos(position)
            value.position = farness * (2 * position - limit.low - limit.high) / (limit.high - limit.low)
            value.limit = near_high - near_low
            value.pull = pull
            value.near_pull = math.tanh(pull * distance / (VERY_NEAR * reach))
            value.turn = turn / 2
            value.near_turn = math.tanh(turn / limit.step)


@kernel
def _fill_least_squares(
    limits: np.ndarray, damping: float, frames: np.ndarray, targets: np.ndarray, values: np.ndarray
) -> None:
    """The offset to the target in the joints' steps, Jᵀ (J Jᵀ + damping²)⁻¹ offset, cut to one step."""
    joint_count = len(limits)
    jacobian = np.empty((joint_count, 3))  # transposed: the tip's motion for one step of each joint
    gram = np.empty((3, 3))
    offset = np.empty(3)
    for arm in range(len(frames)):
        for joint in range(joint_count):
            frame = joint + 1
            for i in range(3):
                # Component i of axis × (tip - joint).
                u = (i + 1) % 3
                v = (i + 2) % 3
                turning = frames[arm, frame, u, 2] * (frames[arm, -1, v, 3] - frames[arm, frame, v, 3])
                turning -= frames[arm, frame, v, 2] * (frames[arm, -1, u, 3] - frames[arm, frame, u, 3])
                motion = frames[arm, frame, i, 2] if limits[joint].slides else turning
                jacobian[joint, i] = limits[joint].step * motion
        for i in range(3):
            offset[i] = targets[arm, i] - frames[arm, -1, i, 3]
            for k in range(3):
                gram[i, k] = damping**2 * (i == k)
                for joint in range(joint_count):
                    gram[i, k] += jacobian[joint, i] * jacobian[joint, k]
        for i in range(3):  # Gauss-Jordan, which needs no pivoting on a positive definite matrix
            for k in range(3):
                factor = (i != k) * gram[k, i] / gram[i, i]
                offset[k] -= factor * offset[i]
                for m in range(3):
                    gram[k, m] -= factor * gram[i, m]
        largest = 1.0
        for joint in range(joint_count):
            value = values[arm, joint]
            value.least_squares = 0
            for i in range(3):
                value.least_squares += jacobian[joint, i] * offset[i] / gram[i, i]
            largest = max(largest, abs(value.least_squares))
        for joint in range(joint_count):
            values[arm, joint].least_squares /= largest

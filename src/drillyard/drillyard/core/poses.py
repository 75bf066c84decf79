"""Poses in space: from messages, as (4, 4) matrices, and part of the way from one to another."""

import math
from typing import Any, NamedTuple

import numpy as np


class RigidPose(NamedTuple):
    position: tuple[float, ...]  # x, y, z, in metres
    quaternion: tuple[float, ...]  # x, y, z, w; it need not have unit length

    @classmethod
    def of(cls, transform: Any) -> "RigidPose":
        """From any object with the fields of a `geometry_msgs/Transform`."""
        shift = transform.translation
        turn = transform.rotation
        return cls((shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))

    def is_valid(self) -> bool:
        """Whether it is finite and has a rotation; a quaternion of zeros is none."""
        return math.isfinite(sum(self.position + self.quaternion)) and any(self.quaternion)

    def matrix(self) -> np.ndarray:
        """The homogeneous matrix (4, 4)."""
        x, y, z, w = self.quaternion
        squared_length = w * w + x * x + y * y + z * z
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])  # cross @ v = (x, y, z) × v
        matrix = np.eye(4)
        matrix[:3, :3] += 2 * (w * cross + cross @ cross) / (squared_length or 1)
        matrix[:3, 3] = self.position
        return matrix

    def towards(self, other: "RigidPose", share: float) -> "RigidPose":
        """The pose at `share` of the way: along a straight line, and along the shorter arc at an even rate."""
        position = (1 - share) * np.array(self.position) + share * np.array(other.position)
        quaternion = _slerp(np.array(self.quaternion), np.array(other.quaternion), share)
        return RigidPose(tuple(position), tuple(quaternion))


def _slerp(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """Spherical linear interpolation between quaternions (4,). The result is not of unit length."""
    start = start / np.linalg.norm(start)
    end = end / np.linalg.norm(end)
    cosine = start @ end
    end *= math.copysign(1, cosine)  # q and -q are the same rotation, and this one is the nearer
    half_turns = math.acos(min(abs(cosine), 1)) / math.pi
    # Each weight is sin(share * angle) / angle, which sinc keeps finite where the angle is zero.
    start_weight = (1 - share) * np.sinc((1 - share) * half_turns)
    end_weight = share * np.sinc(share * half_turns)
    return start_weight * start + end_weight * end


def quaternion_yaw(x: float, y: float, z: float, w: float) -> float:
    """The heading of the turned x axis, in radians. The quaternion need not have unit length."""
    return math.atan2(2 * (w * z + x * y), w**2 + x**2 - y**2 - z**2)

"""Between NumPy and ROS messages."""

import array
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from drillyard_msgs.msg import Reply
from geometry_msgs.msg import Point, Pose, Quaternion

from drillyard.core.errors import DrillyardError, InputError
from drillyard_ros.node import PeerError


def packed(values: Any, typecode: str = "f") -> array.array:
    """The one form that rclpy takes for an array field without checking each element."""
    return array.array(typecode, np.asarray(values, typecode).tobytes())


def stamp_of(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def seconds_of(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def point(position: Sequence[float] | np.ndarray) -> Point:
    """From x and y, and z if there is one."""
    x, y, z, *_ = *map(float, position), 0.0
    return Point(x=x, y=y, z=z)


def yaw_quaternion(yaw: float) -> Quaternion:
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def yaw_of(q: Quaternion) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)


def planar_pose(pose: Pose) -> np.ndarray:
    """x, y and yaw."""
    return np.array([pose.position.x, pose.position.y, yaw_of(pose.orientation)])


def reply_of(error: DrillyardError) -> Reply:
    return Reply(
        code=Reply.REFUSED if isinstance(error, InputError) else Reply.UNAVAILABLE, reason=str(error)
    )


def check_reply(reply: Reply, peer: str) -> None:
    """Raise what the peer's `reply_of` was given."""
    if reply.code != Reply.OK:
        raise (InputError if reply.code == Reply.REFUSED else PeerError)(f"{peer}: {reply.reason}")

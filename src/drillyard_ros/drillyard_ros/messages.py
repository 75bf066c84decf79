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
from drillyard.core.poses import quaternion_yaw
from drillyard_ros.node import Node, PeerError

NANOSECONDS_PER_SECOND = 10**9
NANOSECOND = 1e-9  # s


def packed(values: Any, typecode: str = "f") -> array.array:
    """The one form that rclpy takes for an array field without checking each element.

    `typecode` is "f" for float32 and "d" for float64.
    """
    return array.array(typecode, np.asarray(values, typecode).tobytes())


def stamp_of(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * NANOSECONDS_PER_SECOND), NANOSECONDS_PER_SECOND)
    return Time(sec=whole, nanosec=nanoseconds)


def seconds_of(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * NANOSECOND


def seconds_now(node: Node) -> float:
    """The time on the clock that stamps are on, which is the simulation's under `use_sim_time`."""
    return node.get_clock().now().nanoseconds * NANOSECOND


def point(position: Sequence[float] | np.ndarray) -> Point:
    """From x and y, and z if there is one."""
    x, y, *rest = map(float, position)
    z = rest[0] if rest else 0.0
    return Point(x=x, y=y, z=z)


def yaw_quaternion(yaw: float) -> Quaternion:
    """A turn of `yaw` radians about z."""
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def yaw_of(q: Quaternion) -> float:
    return quaternion_yaw(q.x, q.y, q.z, q.w)


def planar_pose(pose: Pose) -> np.ndarray:
    """x and y in metres, and yaw in radians: (3,)."""
    return np.array([pose.position.x, pose.position.y, yaw_of(pose.orientation)])


def reply_of(error: DrillyardError) -> Reply:
    """A service's reply that carries `error`: bad input is refused, and anything else is unavailable."""
    code = Reply.REFUSED if isinstance(error, InputError) else Reply.UNAVAILABLE
    return Reply(code=code, reason=str(error))


def check_reply(reply: Reply, peer: str) -> None:
    """Raise what the peer's `reply_of` was given."""
    if reply.code == Reply.REFUSED:
        raise InputError(f"{peer}: {reply.reason}")
    if reply.code != Reply.OK:
        raise PeerError(f"{peer}: {reply.reason}")

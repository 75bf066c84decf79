"""`cmd_vel` is Twist on Humble and TwistStamped from Jazzy on; we speak whichever the robot listens to."""

import os
import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.publisher import Publisher

from drillyard_ros.node import Node

TOPIC = "cmd_vel"
TYPES: dict[str, Any] = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
QUEUE_DEPTH = 10
CHECK_PERIOD = 0.5  # s, between looks at who listens
LAST_ZEROS = 3
ACK_WAIT = 0.1  # s


def usual_type() -> Any:
    """The message type of `cmd_vel` on this ROS 2."""
    return Twist if os.environ.get("ROS_DISTRO") == "humble" else TwistStamped


def types_among(endpoints: list) -> set:
    """Which of `TYPES` these publishers or subscriptions have."""
    return {TYPES[endpoint.topic_type] for endpoint in endpoints if endpoint.topic_type in TYPES}


class VelocityPublisher:
    """A process cannot publish two types on one topic, so this one changes type when its listeners do."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._topic = node.resolve_topic_name(TOPIC)
        self._next_check = 0.0
        self._publisher: Publisher | None = None

    def has_listener(self) -> bool:
        """Whether a command would reach anybody. It changes type first, if that is what it takes."""
        if self._is_heard() and time.monotonic() < self._next_check:
            return True
        self._next_check = time.monotonic() + CHECK_PERIOD
        self._follow_listeners()
        return self._is_heard()

    def send(self, speed: float, turn_rate: float) -> None:
        """Command `speed` in m/s and `turn_rate` in rad/s. Nothing is sent until somebody has listened."""
        self.has_listener()
        if not self._publisher:
            return
        message = self._publisher.msg_type()
        twist = message
        if isinstance(message, TwistStamped):
            message.header.stamp = self._node.get_clock().now().to_msg()
            twist = message.twist
        twist.linear.x = float(speed)
        twist.angular.z = float(turn_rate)
        self._publisher.publish(message)

    def halt(self) -> None:
        """Send zero a few times, since one could be lost on a wireless link, and give it time to arrive."""
        for _ in range(LAST_ZEROS):
            self.send(0.0, 0.0)
            if self._publisher:
                self._publisher.wait_for_all_acked(Duration(seconds=ACK_WAIT))

    def _is_heard(self) -> bool:
        return self._publisher is not None and self._publisher.get_subscription_count() > 0

    def _follow_listeners(self) -> None:
        """Make a publisher of a type that somebody listens to, unless ours is one."""
        wanted = types_among(self._node.get_subscriptions_info_by_topic(self._topic))
        if not wanted:
            return
        if self._publisher:
            if self._publisher.msg_type in wanted:
                return
            self._node.destroy_publisher(self._publisher)
        kind = usual_type() if usual_type() in wanted else wanted.pop()
        self._publisher = self._node.create_publisher(kind, TOPIC, QUEUE_DEPTH)

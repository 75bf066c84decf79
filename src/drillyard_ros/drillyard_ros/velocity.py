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
CHECK_PERIOD = 0.5
LAST_ZEROS = 3
ACK_WAIT = 0.1  # s


def usual_type() -> Any:
    return Twist if os.environ.get("ROS_DISTRO") == "humble" else TwistStamped


def types_among(endpoints: list) -> set:
    return {TYPES[endpoint.topic_type] for endpoint in endpoints if endpoint.topic_type in TYPES}


class VelocityPublisher:
    """A process cannot publish two types on one topic, so this one changes type when its listeners do."""

    def __init__(self, node: Node) -> None:
        self._node, self._topic, self._next_check = node, node.resolve_topic_name(TOPIC), 0.0
        self._publisher: Publisher | None = None

    def has_listener(self) -> bool:
        if (
            self._publisher
            and self._publisher.get_subscription_count()
            and time.monotonic() < self._next_check
        ):
            return True
        self._next_check = time.monotonic() + CHECK_PERIOD
        wanted = types_among(self._listeners())
        if wanted and (not self._publisher or self._publisher.msg_type not in wanted):
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
            kind = usual_type() if usual_type() in wanted else wanted.pop()
            self._publisher = self._node.create_publisher(kind, TOPIC, 10)
        return bool(self._publisher and self._publisher.get_subscription_count())

    def send(self, speed: float, turn_rate: float) -> None:
        self.has_listener()
        if not self._publisher:
            return
        message = twist = self._publisher.msg_type()
        if isinstance(message, TwistStamped):
            message.header.stamp, twist = self._node.get_clock().now().to_msg(), message.twist
        twist.linear.x, twist.angular.z = float(speed), float(turn_rate)
        self._publisher.publish(message)

    def halt(self) -> None:
        """Send zero a few times, since one could be lost on a wireless link, and give it time to arrive."""
        for _ in range(LAST_ZEROS):
            self.send(0.0, 0.0)
            if self._publisher:
                self._publisher.wait_for_all_acked(Duration(seconds=ACK_WAIT))

    def _listeners(self) -> list:
        return self._node.get_subscriptions_info_by_topic(self._topic)

"""The topics of a TurtleBot3, from the robot's side."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.model import LIDAR_HEIGHT, Robot
from drillyard_ros import velocity
from drillyard_ros.messages import stamp_of, yaw_quaternion
from drillyard_ros.node import LATCHED, Node

COMMAND_TYPES = {"twist": Twist, "stamped": TwistStamped}


class RobotTopics:
    """All names are relative, `tf` and `clock` too, so that robots in two namespaces share nothing."""

    def __init__(
        self, node: Node, robot: Robot, command_type: str, on_command: Callable[[float, float], None]
    ) -> None:
        self._node, self._robot, self._on_command = node, robot, on_command
        self._scan = node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        self._clock = node.create_publisher(Clock, "clock", 10)
        self._tf = node.create_publisher(TFMessage, "tf", 100)
        self._static_tf = node.create_publisher(TFMessage, "tf_static", LATCHED)
        self._odometry_message = Odometry(child_frame_id="base_footprint")
        self._odometry_message.header.frame_id = "odom"
        self._listen(COMMAND_TYPES.get(command_type, velocity.usual_type()))
        if command_type not in COMMAND_TYPES:
            node.create_timer(velocity.CHECK_PERIOD, self._follow_publishers)

    def set_odometry_frame(self, frame: np.ndarray) -> None:
        """`frame` is the pose of odom in the world."""
        self._world_in_odometry = invert(frame)
        mounts = [
            _transform("map", "odom", frame),
            _transform("base_footprint", "base_link", np.zeros(3)),
            _transform("base_link", "base_scan", np.array([self._robot.lidar_x, 0, 0]), LIDAR_HEIGHT),
        ]
        self._static_tf.publish(TFMessage(transforms=mounts))

    def publish(self, time: float, pose: np.ndarray, command: np.ndarray, scan: LaserScan | None) -> None:
        stamp, message = stamp_of(time), self._odometry_message
        x, y, yaw = pose = compose(self._world_in_odometry, pose)
        place, twist = message.pose.pose, message.twist.twist
        message.header.stamp, place.position.x, place.position.y = stamp, float(x), float(y)
        place.orientation, (twist.linear.x, twist.angular.z) = yaw_quaternion(yaw), command.tolist()
        self._odometry.publish(message)
        if scan:
            scan.header.stamp, scan.header.frame_id = stamp, "base_scan"
            self._scan.publish(scan)
        if self._clock.get_subscription_count():
            self._clock.publish(Clock(clock=stamp))
        if self._tf.get_subscription_count():
            transform = _transform("odom", "base_footprint", pose)
            transform.header.stamp = stamp
            self._tf.publish(TFMessage(transforms=[transform]))

    def _listen(self, kind: Any) -> None:
        self._commands = self._node.create_subscription(kind, velocity.TOPIC, self._note, 10)

    def _follow_publishers(self) -> None:
        offered = velocity.types_among(self._node.get_publishers_info_by_topic(self._commands.topic_name))
        if offered and self._commands.msg_type not in offered:
            self._node.destroy_subscription(self._commands)
            self._listen(offered.pop())

    def _note(self, message: Twist | TwistStamped) -> None:
        twist = message.twist if isinstance(message, TwistStamped) else message
        if np.isfinite([twist.linear.x, twist.angular.z]).all():
            self._on_command(twist.linear.x, twist.angular.z)
        else:
            self._node.log.error("Ignoring a command that is not finite.", throttle_duration_sec=5)


def _transform(parent: str, child: str, pose: np.ndarray, z: float = 0.0) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.transform.rotation = parent, yaw_quaternion(pose[2])
    shift = message.transform.translation
    shift.x, shift.y, shift.z = float(pose[0]), float(pose[1]), z
    return message

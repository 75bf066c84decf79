"""The topics of a TurtleBot3, from the robot's side."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.lidar import Lidar, RawScan
from drillyard_ros import velocity
from drillyard_ros.messages import packed, stamp_of, yaw_quaternion
from drillyard_ros.node import LATCHED, Node

COMMAND_TYPES = {"twist": Twist, "stamped": TwistStamped}


class RobotTopics:
    """All names are relative, `tf` and `clock` too, so that robots in two namespaces share nothing.

    `prefix` is empty, or a namespace within the node's and a slash.
    """

    def __init__(
        self,
        node: Node,
        lidar: Lidar,
        command_type: str,
        on_command: Callable[[float, float], None],
        prefix: str,
    ) -> None:
        self._node = node
        self._lidar = lidar
        self._prefix = prefix
        self._on_command = on_command
        self._scan = node.create_publisher(LaserScan, prefix + "scan", qos_profile_sensor_data)
        self._odometry = node.create_publisher(Odometry, prefix + "odom", 10)
        self._clock = node.create_publisher(Clock, prefix + "clock", 10)
        self._tf = node.create_publisher(TFMessage, prefix + "tf", 100)
        self._static_tf = node.create_publisher(TFMessage, prefix + "tf_static", LATCHED)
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
            _transform("base_link", "base_scan", self._lidar.mount, self._lidar.height),
        ]
        self._static_tf.publish(TFMessage(transforms=mounts))

    def publish(self, time: float, pose: np.ndarray, command: np.ndarray, scan: RawScan | None) -> None:
        stamp = stamp_of(time)
        pose = compose(self._world_in_odometry, pose)
        x, y, yaw = pose.tolist()
        speed, turn_rate = command.tolist()
        odometry = self._odometry_message
        odometry.header.stamp = stamp
        odometry.pose.pose.position.x = x
        odometry.pose.pose.position.y = y
        odometry.pose.pose.orientation = yaw_quaternion(yaw)
        odometry.twist.twist.linear.x = speed
        odometry.twist.twist.angular.z = turn_rate
        self._odometry.publish(odometry)
        if scan:
            message = _laser_scan(scan, self._lidar)
            message.header.stamp = stamp
            self._scan.publish(message)
        if self._clock.get_subscription_count():
            self._clock.publish(Clock(clock=stamp))
        if self._tf.get_subscription_count():
            transform = _transform("odom", "base_footprint", pose)
            transform.header.stamp = stamp
            self._tf.publish(TFMessage(transforms=[transform]))

    def _listen(self, kind: Any) -> None:
        self._commands = self._node.create_subscription(kind, self._prefix + velocity.TOPIC, self._note, 10)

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


def _laser_scan(scan: RawScan, lidar: Lidar) -> LaserScan:
    message = LaserScan(
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)),
        angle_increment=float(scan.angle_increment),
        scan_time=1 / lidar.rate,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=packed(scan.ranges),
    )
    message.header.frame_id = "base_scan"
    return message


def _transform(parent: str, child: str, pose: np.ndarray, z: float = 0.0) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    x, y, yaw = map(float, pose)
    message.header.frame_id = parent
    message.transform.translation = Vector3(x=x, y=y, z=z)
    message.transform.rotation = yaw_quaternion(yaw)
    return message

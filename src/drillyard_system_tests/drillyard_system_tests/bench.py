"""A robot on ROS topics whose faults a test decides."""

import time
from typing import Any

import numpy as np
from drillyard_msgs.action import DriveTo
from geometry_msgs.msg import PoseStamped, TransformStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from drillyard.nav.robot.frames import compose, invert
from drillyard_ros.messages import packed, point, stamp_of, yaw_quaternion
from drillyard_ros.node import LATCHED
from drillyard_system_tests.checks import nav as checks
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.real_burger import Link, RealBurger
from drillyard_system_tests.system import Probe

ODOMETRY_START = np.array([12, -7, np.pi])


class Bench:
    """A `RealBurger` on the topics, in real time. Its odometry starts at (12, -7), facing backwards.

    Its frames and clock are a namespaced robot's, whose transforms go to /tf as tf2 sends them. `pace` slows its
    time, which goes to `clock`, as a heavy simulation's does.
    """

    def __init__(
        self, probe: Probe, kind: Any = TwistStamped, has_mount: bool = True, pace: float = 1.0, **habits: Any
    ) -> None:
        links: dict[str, Any] = {name: Link(0.1, 1.6e9) for name in ("odometry", "scans")}
        self.probe = probe
        self.burger = RealBurger(**links | habits)
        self.silent: set[str] = set()  # of scan, odom and map
        self.forced: dict[int, float] = {}  # ranges by degree
        self.command = (0.0, 0.0)
        self._pace = pace
        self._clock = probe.create_publisher(Clock, "clock", 10)
        self.prefix = probe.get_namespace()[1:] + "/"
        self.statuses = probe.collect(String, "drive_status", LATCHED)
        self._scans = probe.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        self._odometry = probe.create_publisher(Odometry, "odom", 10)
        self._tf = probe.create_publisher(TFMessage, "/tf", 100)
        self._static_tf = probe.create_publisher(TFMessage, "/tf_static", LATCHED)
        if has_mount:
            self.send_mount()
        probe.create_subscription(kind, "cmd_vel", self._obey, 10)
        self._began = pace * time.monotonic()
        probe.create_timer(0.02, self._advance)
        self.asker = Asker(probe, DriveTo, "drive_to")

    def goal_at(self, x: float, y: float) -> PoseStamped:
        """From the robot's start."""
        x, y = compose(ODOMETRY_START, np.array([x, y]))
        return checks.goal_at(x, y, f"{self.prefix}odom")

    def send_mount(self) -> None:
        self._static_tf.publish(self._transform("base_footprint", "base_scan", self.burger.mount, 0))

    def drive(self, goal: PoseStamped | None = None) -> Any:
        handle = self.asker.send(goal=goal or self.goal_at(4, 0))
        self.await_moving()
        return handle

    def await_moving(self) -> None:
        self.probe.until("the robot to move", lambda: self.command[0] > 0 and not self.burger.stands, 15)

    def await_standing(self, reason: str = "") -> None:
        def has_stopped() -> object:
            is_explained = self.statuses and reason in self.statuses[-1].data
            return self.command == (0, 0) and self.burger.stands and is_explained

        self.probe.until(f"a standstill for {reason!r}", has_stopped, 8)

    def stays(self, seconds: float = 1.0) -> bool:
        pose = self.burger.pose
        self.probe.pause(seconds)
        return bool((self.burger.pose == pose).all())

    def _obey(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        self.command = twist.linear.x, twist.angular.z
        self.burger.command(*self.command)

    def _advance(self) -> None:
        # After a hitch on a busy machine, the robot's time slips, so that the hitch is not taken for a lag.
        now = self._pace * time.monotonic()
        self._began = max(self._began, now - self.burger.time - 0.1)
        while self.burger.time < now - self._began:
            self.burger.step()
        if self._clock.get_subscription_count():
            self._clock.publish(Clock(clock=stamp_of(self.burger.time)))
        for stamp, pose in self.burger.odometry.receive(self.burger.time):
            self._send_odometry(stamp, compose(ODOMETRY_START, pose))
        for stamp, ranges in self.burger.scans.receive(self.burger.time):
            ranges[list(self.forced)] = list(self.forced.values())
            self._send_scan(stamp, ranges)

    def _send_odometry(self, stamp: float, pose: np.ndarray) -> None:
        message = Odometry(child_frame_id=f"{self.prefix}base_footprint")
        message.header.stamp, message.header.frame_id = stamp_of(stamp), f"{self.prefix}odom"
        message.pose.pose.position, message.pose.pose.orientation = point(pose[:2]), yaw_quaternion(pose[2])
        if "odom" not in self.silent:
            self._odometry.publish(message)

    def _send_scan(self, stamp: float, ranges: np.ndarray) -> None:
        message = LaserScan(angle_increment=np.pi / 180, range_min=0.12, range_max=3.5, ranges=packed(ranges))
        message.header.stamp, message.header.frame_id = stamp_of(stamp), f"{self.prefix}base_scan"
        if "scan" not in self.silent:
            self._scans.publish(message)
        if "map" not in self.silent:  # as AMCL does, with each scan and ahead of time
            self._tf.publish(self._transform("map", "odom", invert(ODOMETRY_START), stamp + 1))

    def _transform(self, parent: str, child: str, pose: Any, stamp: float) -> TFMessage:
        entry = TransformStamped(child_frame_id=self.prefix + child)
        entry.header.stamp, entry.header.frame_id = stamp_of(stamp), self.prefix + parent
        entry.transform.translation.x, entry.transform.translation.y = map(float, pose[:2])
        entry.transform.rotation = yaw_quaternion(pose[2])
        return TFMessage(transforms=[entry])

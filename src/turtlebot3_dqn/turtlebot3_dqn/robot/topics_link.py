"""A real robot's topics, as the `RobotLink` that a trip needs."""

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from drillyard.core.errors import InputError
from drillyard.nav.robot.frames import compose, planar
from drillyard.nav.robot.scans import robot_scan
from drillyard.nav.trips.watch import Watch
from drillyard_ros.messages import planar_pose, seconds_of
from drillyard_ros.node import Node
from drillyard_ros.paced_clock import PacedClock
from drillyard_ros.transforms import Transforms, spatial
from drillyard_ros.velocity import VelocityPublisher
from turtlebot3_dqn.robot.drive_settings import Wiring


class TopicsLink:
    """Passes readings to the watch. One that is unusable is dropped, and so goes stale.

    `mount` is the lidar's x, y and yaw on the robot, or None to ask tf.
    """

    def __init__(
        self, node: Node, watch: Watch, wiring: Wiring, mount: tuple[float, float, float] | None
    ) -> None:
        self.clock = PacedClock(node)  # the watch's
        self.velocity = VelocityPublisher(node)
        self.transforms = Transforms(node)
        self.scans = 0
        self.scan_fault = ""  # why the last scan was dropped
        self.odometry_frame = ""
        self.odometry_pose = np.zeros(3)
        self.odometry_stamp = Time()
        self._watch = watch
        self._mount = spatial(np.array(mount)) if mount else None
        self._base_frame = ""
        node.create_subscription(LaserScan, wiring.scan, self._note_scan, qos_profile_sensor_data)
        node.create_subscription(Odometry, wiring.odometry, self._note_odometry, qos_profile_sensor_data)

    def is_trusted(self) -> bool:
        """Whether the local map shows what is round the robot now."""
        return self._watch.pilot.can_see and not self._watch.fault(self.clock.now())

    def command_fault(self) -> str:
        return "" if self.velocity.has_listener() else "nothing listens to cmd_vel"

    def why_missing(self, frame: str, seen_from: str) -> str:
        return self.transforms.why_missing(frame, seen_from)

    def pose_in(self, frame: str) -> np.ndarray | None:
        """The robot's x, y and yaw, or None if `transforms` cannot connect the frame with the odometry's."""
        odometry = self.transforms.pose(self.odometry_frame, seen_from=frame)
        return None if odometry is None else compose(planar(odometry), self.odometry_pose)

    def frame_in(self, frame: str, seen_from: str) -> np.ndarray | None:
        """As `Transforms.pose`, but a frame on the robot is placed by the odometry's own messages."""
        if self._base_frame not in self.transforms.ancestry(frame):
            return self.transforms.pose(frame, seen_from)
        robot = self.pose_in(seen_from)
        on_robot = self.transforms.pose(frame, self._base_frame)
        return None if robot is None or on_robot is None else spatial(robot) @ on_robot

    def is_local(self, frame: str) -> bool:
        """Whether the frame hangs from the odometry's, so that no localiser is needed to find it."""
        return not {self.odometry_frame, self._base_frame}.isdisjoint(self.transforms.ancestry(frame))

    def _note_scan(self, message: LaserScan) -> None:
        if not self._base_frame:
            return
        self.scans += 1
        frame = message.header.frame_id
        mount = self.transforms.pose(frame, self._base_frame) if self._mount is None else self._mount
        if mount is None:
            cause = self.transforms.why_missing(frame, self._base_frame)
            self.scan_fault = f"the lidar's mount is unknown: {cause}; publish it, or set lidar_mount"
            return
        try:
            scan = robot_scan(message, mount, self._watch.pilot.robot.lidar)
        except InputError as error:
            self.scan_fault = f"the scan is unusable: {error}"
            return
        self.scan_fault = ""
        self._watch.note_scan(scan, seconds_of(message.header.stamp), self.clock.now())

    def _note_odometry(self, message: Odometry) -> None:
        pose = planar_pose(message.pose.pose)
        stamp = seconds_of(message.header.stamp)
        if np.isfinite(pose).all() and self._watch.note_odometry(pose, stamp, self.clock.now()):
            self.odometry_pose = pose
            self.odometry_stamp = message.header.stamp
            self.odometry_frame = message.header.frame_id.strip("/") or "odom"
            self._base_frame = message.child_frame_id.strip("/") or "base_footprint"

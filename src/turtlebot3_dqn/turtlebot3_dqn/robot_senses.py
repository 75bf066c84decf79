"""What the driver knows of a real robot: its scan, and where it is in any frame."""

import time

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from drillyard.errors import InputError
from drillyard.nav.driving import Pilot
from drillyard.nav.frames import compose
from drillyard.nav.scans import Scan
from drillyard_ros.messages import planar_pose, seconds_of
from drillyard_ros.node import Node
from drillyard_ros.transforms import Transforms, planar


class RobotSenses:
    """Passes readings to the pilot. One that is unusable or repeats its stamp is dropped, and so goes stale."""

    def __init__(self, node: Node, pilot: Pilot) -> None:
        self._node, self._pilot, self.scans = node, pilot, 0
        self.transforms, self._stamps = Transforms(node), {"scan": 0.0, "odom": 0.0}
        self.odometry_frame, self._base_frame, self._pose = "", "", np.zeros(3)
        node.create_subscription(LaserScan, "scan", self._note_scan, qos_profile_sensor_data)
        node.create_subscription(Odometry, "odom", self._note_odometry, qos_profile_sensor_data)

    def pose_in(self, frame: str) -> np.ndarray | None:
        matrix = self.transforms.pose(self.odometry_frame, seen_from=frame)
        return (
            None if matrix is None or not np.isfinite(matrix).all() else compose(planar(matrix), self._pose)
        )

    def _note_scan(self, message: LaserScan) -> None:
        if not self._is_new("scan", message):
            return
        first, increment = message.angle_min, message.angle_increment
        mount = self.transforms.pose(message.header.frame_id, seen_from=self._base_frame)
        if mount is not None:  # a lidar may be mounted turned, or upside down
            sense = np.copysign(1, mount[2, 2])
            first, increment = planar(mount)[2] + sense * first, sense * increment
        try:
            scan = Scan(message.ranges, first, increment, message.range_min, message.range_max)
        except InputError as error:
            self._node.log.error(f"Dropping a scan: {error}", throttle_duration_sec=5)
            return
        self._pilot.note_scan(scan, time.monotonic())
        self.scans += 1

    def _note_odometry(self, message: Odometry) -> None:
        place = message.pose.pose
        if np.isfinite(pose := planar_pose(place)).all() and self._is_new("odom", message):
            self.odometry_frame, self._pose = message.header.frame_id.strip("/") or "odom", pose
            self._base_frame = message.child_frame_id or "base_footprint"
            self.transforms.add(self.odometry_frame, self._base_frame, place.position, place.orientation)
            self._pilot.note_odometry(time.monotonic())

    def _is_new(self, topic: str, message: LaserScan | Odometry) -> bool:
        before, self._stamps[topic] = self._stamps[topic], seconds_of(message.header.stamp)
        return before != self._stamps[topic] or not before

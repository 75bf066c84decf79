"""Whatever publishes `scan` and `odom` and obeys `cmd_vel`, as a simulator with one robot."""

import math
import time

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from drillyard.errors import InputError
from drillyard.nav.config import NavSettings
from drillyard.nav.frames import compose, invert
from drillyard.nav.scans import Scan
from drillyard.nav.simulator import Readings
from drillyard_ros.messages import planar_pose, seconds_of
from drillyard_ros.node import Node, PeerError
from drillyard_ros.velocity import VelocityPublisher

TIMEOUT = 5.0
IDLE_SECONDS = 0.8
STAMP_SLACK = 1e-3


class TopicsRobot:
    """A step sends its command, and waits for the scan that was taken about a period later by its own stamp.

    Poses are relative to where the robot was last put back, so odometry need not follow a teleport.
    """

    count = 1

    def __init__(self, node: Node, config: NavSettings) -> None:
        self.config, self._node, self._velocity = config, node, VelocityPublisher(node)
        self._scan, self._odometry = LaserScan(), Odometry()
        self._scans = self._odometries = 0
        self._scan_interval, self._moving_since = math.inf, math.inf
        self._start_from_odometry = np.zeros(3)
        node.create_subscription(LaserScan, "scan", self._note_scan, qos_profile_sensor_data)
        node.create_subscription(Odometry, "odom", self._note_odometry, qos_profile_sensor_data)

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        """dqn_gazebo has already put the robot back, unless the episode's start is NaN."""
        if np.isfinite(episodes["start"]).all():
            self._node.wait_for(
                "a robot or simulator to listen to cmd_vel", self._velocity.has_listener, TIMEOUT
            )
            self._catch_up()
            for _ in range(2):  # the first may have been under way since before the reset
                self._await_new_readings()
            self._start_from_odometry = invert(planar_pose(self._odometry.pose.pose))
        return self._readings()

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        self._catch_up()
        sent = max(self._scan_stamp, self._odometry_stamp)
        due = sent + self.config.period - min(self._scan_interval, self.config.period) / 2 + STAMP_SLACK
        self._velocity.send(*commands[0])
        try:
            self._node.wait_for("the next scan", lambda: not sent - 1 < self._scan_stamp < due, TIMEOUT)
            if self._scan_stamp < due:
                raise PeerError("the scan's time jumped back, so the simulator was restarted")
            self._node.wait_for("the next odom", lambda: self._odometry_stamp >= due, TIMEOUT)
            self._moving_since = time.monotonic()
            return self._readings()
        except BaseException:
            self.stand()
            raise

    def stand(self) -> None:
        self._velocity.send(0.0, 0.0)
        self._moving_since = math.inf

    def stand_if_idle(self) -> None:
        """A TurtleBot3 keeps its last velocity for ever, even if the agent has gone."""
        if time.monotonic() - self._moving_since > IDLE_SECONDS:
            self.stand()

    def close(self) -> None:
        self._velocity.halt()

    def _catch_up(self) -> None:
        seen = -1
        while seen != (seen := self._scans + self._odometries):
            self._node.spinner.spin_once(0)

    def _await_new_readings(self) -> None:
        scans, odometries = self._scans, self._odometries
        self.stand()  # a lockstep simulator answers this with its readings
        self._node.wait_for("a robot or simulator to publish scan", lambda: self._scans > scans, TIMEOUT)
        self._node.wait_for(
            "a robot or simulator to publish odom", lambda: self._odometries > odometries, TIMEOUT
        )

    def _readings(self) -> Readings:
        pose = compose(self._start_from_odometry, planar_pose(self._odometry.pose.pose))
        try:
            scan = scan_of(self._scan)
        except InputError as error:
            raise PeerError(str(error)) from None
        if not len(scan.ranges) or not np.isfinite(pose).all():
            raise PeerError("the scan is empty, or the odometry is not finite")
        return Readings(pose[None], scan.resample(self.config.beams)[None], np.array([scan.nearest]))

    @property
    def _scan_stamp(self) -> float:
        return seconds_of(self._scan.header.stamp)

    @property
    def _odometry_stamp(self) -> float:
        return seconds_of(self._odometry.header.stamp)

    def _note_scan(self, message: LaserScan) -> None:
        if (interval := seconds_of(message.header.stamp) - self._scan_stamp) > 0:
            self._scan_interval = interval
        self._scan, self._scans = message, self._scans + 1

    def _note_odometry(self, message: Odometry) -> None:
        self._odometry, self._odometries = message, self._odometries + 1


def scan_of(message: LaserScan) -> Scan:
    return Scan(
        message.ranges, message.angle_min, message.angle_increment, message.range_min, message.range_max
    )

"""Whatever publishes `scan` and `odom` and obeys `cmd_vel`, as a simulator with one robot."""

import contextlib
import math
import time
from collections.abc import Callable

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.nav.perception.lookout import Lookout
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.scans import robot_scan
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import Readings
from drillyard_ros.messages import planar_pose, seconds_of
from drillyard_ros.node import Node, PeerError
from drillyard_ros.transforms import Transforms
from drillyard_ros.velocity import VelocityPublisher

TIMEOUT = 5.0
IDLE_SECONDS = 0.8
STAMP_SLACK = 1e-3
SILENCE = 1.0  # s beyond a period without readings, after which the robot is stopped
SAME_CLOCK = 0.5  # s between two streams' latest stamps
MOUNT_WAIT = 3.0


class TopicsRobot:
    """A step sends its command, and waits for the scan that was taken about a period later by its own stamp.

    Poses are relative to where the robot was last put back, so odometry need not follow a teleport.
    """

    count = 1

    def __init__(self, node: Node, settings: NavSettings) -> None:
        self.settings = settings
        self._node = node
        self._velocity = VelocityPublisher(node)
        self._scan = LaserScan()
        self._odometry = Odometry()
        self._scans = 0
        self._odometries = 0
        self._scan_interval = math.inf
        self._moving_since = math.inf
        self._start_from_odometry = np.zeros(3)
        self._transforms = Transforms(node, static_only=True)
        self._mount: np.ndarray | None = None
        self._has_awaited_mount = False
        self._lookout = Lookout()
        self._lidar_pose = np.zeros(3)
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
            self._mount = self._find_mount()
            self._lookout = Lookout()
        return self._readings()

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        self._catch_up()
        # Each stream goes by its own stamps, since their clocks may differ.
        sent = self._scan_stamp
        odometry_sent = self._odometry_stamp
        wait = self.settings.period - min(self._scan_interval, self.settings.period) / 2 + STAMP_SLACK
        if abs(sent - odometry_sent) < SAME_CLOCK:  # then the later stamp is the nearer to now
            sent = max(sent, odometry_sent)
            odometry_sent = sent
        self._velocity.send(*limit_command(commands[0, 0], commands[0, 1], self.settings.robot_model.drive))
        try:
            self._await("the next scan", lambda: not sent - 1 < self._scan_stamp < sent + wait)
            if self._scan_stamp < sent + wait:
                raise PeerError("the scan's time jumped back, so the simulator was restarted")
            self._await("the next odom", lambda: self._odometry_stamp >= odometry_sent + wait)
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
        self._moving_since = math.inf

    def _await(self, what: str, has_come: Callable[[], bool]) -> None:
        """Wait for a reading, but do not let the robot drive on unseen."""
        try:
            self._node.wait_for(what, has_come, self.settings.period + SILENCE)
        except PeerError:
            self.stand()
            self._node.wait_for(what, has_come, TIMEOUT)

    def _find_mount(self) -> np.ndarray | None:
        """The lidar's pose on the robot; None for a simulator that publishes only scan and odom."""
        frames = self._scan.header.frame_id, self._odometry.child_frame_id or "base_footprint"
        if not self._has_awaited_mount and self._node.count_publishers("tf_static"):
            with contextlib.suppress(PeerError):
                self._node.wait_for(
                    "tf_static", lambda: not self._transforms.why_missing(*frames), MOUNT_WAIT
                )
        self._has_awaited_mount = True
        missing = self._transforms.why_missing(*frames)
        if missing:
            notify(f"The lidar is taken to be where a {self.settings.robot} has it, since {missing}.")
        return self._transforms.pose(*frames)

    def _catch_up(self) -> None:
        """Take in every reading that has queued up."""
        seen = -1
        while seen != self._scans + self._odometries:
            seen = self._scans + self._odometries
            self._node.spinner.spin_once(0)

    def _await_new_readings(self) -> None:
        scans = self._scans
        odometries = self._odometries
        self.stand()  # a lockstep simulator answers this with its readings
        self._node.wait_for("a robot or simulator to publish scan", lambda: self._scans > scans, TIMEOUT)
        self._node.wait_for(
            "a robot or simulator to publish odom", lambda: self._odometries > odometries, TIMEOUT
        )

    def _readings(self) -> Readings:
        pose = compose(self._start_from_odometry, planar_pose(self._odometry.pose.pose))
        lidar = self.settings.robot_model.lidar
        try:
            scan = robot_scan(self._scan, self._mount, lidar)
        except InputError as error:
            raise PeerError(str(error)) from None
        twist = self._odometry.twist.twist
        speeds = np.array([twist.linear.x, twist.angular.z])
        if not len(scan.ranges) or not np.isfinite([*pose, *speeds]).all():
            raise PeerError("the scan is empty, or the odometry is not finite")
        before = self._lidar_pose
        self._lidar_pose = compose(pose, np.array([*lidar.position, 0]))
        scan = self._lookout.complete(scan, compose(invert(before), self._lidar_pose))
        ranges = scan.resample(self.settings.beams)
        return Readings(pose[None], ranges[None], np.array([scan.nearest]), speeds[None])

    @property
    def _scan_stamp(self) -> float:
        return seconds_of(self._scan.header.stamp)

    @property
    def _odometry_stamp(self) -> float:
        return seconds_of(self._odometry.header.stamp)

    def _note_scan(self, message: LaserScan) -> None:
        interval = seconds_of(message.header.stamp) - self._scan_stamp
        if interval > 0:
            self._scan_interval = interval
        self._scan = message
        self._scans += 1

    def _note_odometry(self, message: Odometry) -> None:
        self._odometry = message
        self._odometries += 1

"""Watches a real robot's scans and odometry for a pilot, and stops the robot when either is stale or late."""

import math

import numpy as np

from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import Command, Hold
from drillyard.nav.robot.scans import Scan
from drillyard.nav.trips.lags import Lags

MOTOR_RESPONSE = 0.2  # s that a healthy robot may take to follow a command


class Watch:
    """`now` is in seconds on our own steady clock. A `stamp` is on the sender's, which may be days off.

    Every command must come from `command` or `stand`, for lags are measured against them.
    """

    def __init__(self, pilot: Pilot) -> None:
        self.pilot = pilot
        self._max_lag = pilot.safety.sensor_timeout + MOTOR_RESPONSE
        self._lags = Lags(pilot.robot.lidar.position, pilot.safety.sensor_timeout)

    def note_scan(self, scan: Scan, stamp: float, now: float) -> None:
        """`scan` is as `robot_scan` gives it."""
        if not self._lags.scans.admit(stamp, now):
            return
        due = self._lags.scans.due
        if not self.pilot.is_blinding(scan):
            self._lags.note_scan(scan.by_degree(), due)
        self.pilot.note_scan(scan, self._lags.pose_of_scan(), due)

    def note_odometry(self, pose: np.ndarray, stamp: float, now: float) -> bool:
        """Returns whether the message was news."""
        is_news = self._lags.odometry.admit(stamp, now)
        if is_news:
            self._lags.note_odometry(pose, now)
        return is_news

    def begin(self, now: float) -> None:
        """Call this for each new goal."""
        self._lags.begin(now)

    def fault(self, now: float) -> Hold | None:
        """Why the sensors cannot be trusted, if so."""
        odometry = self._lags.odometry
        scans = self._lags.scans
        if odometry.is_stale(now):
            return Hold.STALE_ODOMETRY
        if scans.is_stale(now):
            return Hold.STALE_SCAN
        if odometry.lag > self._max_lag:
            return Hold.LATE_ODOMETRY
        if scans.lag > self._max_lag:
            return Hold.LATE_SCAN
        return None

    def explain(self, hold: Hold) -> str:
        """The reason in words, with the lag if that is it."""
        if hold not in (Hold.LATE_ODOMETRY, Hold.LATE_SCAN):
            return hold.value
        stream = self._lags.odometry if hold is Hold.LATE_ODOMETRY else self._lags.scans
        if stream.has_shown_motion and math.isfinite(stream.lag):
            return f"{hold.value}: it shows each command about {stream.lag:.1f} s late"
        return f"{hold.value}: it is over {self._max_lag:g} s late or frozen, or the robot does not move"

    def stand(self, now: float, reason: Hold | None = None) -> Command:
        return self._sent(self.pilot.stand(reason), now)

    def command(self, now: float) -> Command:
        """What to send now. The pilot gets the odometry's pose, moved on by the commands that it does not show yet."""
        fault = self.fault(now)
        if fault:
            return self.stand(now, fault)
        lags = self._lags
        return self._sent(
            self.pilot.decide(lags.pose_at(now), lags.velocity(now), now, lags.unseen_motion(now)), now
        )

    def _sent(self, command: Command, now: float) -> Command:
        self._lags.note_command(*command, now)
        return command

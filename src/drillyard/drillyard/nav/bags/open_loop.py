"""Shows a recording to the pilot and the watch that the ROS driver uses.

The loop is open: the recorded robot does not obey this pilot. So the pilot is told to follow the path that the robot
is about to take, and lags are measured against what the robot was really commanded.
"""

import collections
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.bags.holds import HoldLog
from drillyard.nav.bags.motion import Speedometer
from drillyard.nav.bags.readings import CommandReading, OdometryReading, Reading, ScanReading
from drillyard.nav.bags.survey import Survey
from drillyard.nav.bags.timing import Tally
from drillyard.nav.bags.watch import OpenLoopWatch
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import Command, Hold
from drillyard.nav.robot.frames import as_pairs, as_points
from drillyard.nav.robot.scans import Scan, robot_scan

LOOK_AHEAD = 10.0  # s of the recording that make the pilot's path
MAX_AHEAD = 100_000  # readings; in case a bag's clock stands still
PATH_PERIOD = 1.0  # s between paths, as from Nav2's planner
JUMP = 2.0  # m between two poses; the odometry was reset there, so the path ends
TICK = 0.05  # s between the driver's checks of its sensors


class Moment(NamedTuple):
    """What the pilot made of a scan. Its route and local map are the pilot's own until the next moment."""

    time: float
    scan: Scan | None  # None if it was unusable
    pose: np.ndarray
    velocity: np.ndarray  # the recorded robot's
    command: Command  # the pilot's
    held_for: str


class Replay:
    def __init__(self, pilot: Pilot, survey: Survey) -> None:
        self.holds = HoldLog()
        self.scan_lags = Tally()  # the watch's estimates, from what the scans show
        self._pilot = pilot
        self._survey = survey
        self._watch = OpenLoopWatch(pilot, survey)
        self._speedometer = Speedometer()
        self._ahead: collections.deque[Reading] = collections.deque()
        self._pose = np.zeros(3)
        self._velocity = np.zeros(2)
        self._has_pose = False
        self._scan_fault = ""  # why the last scan was dropped
        self._is_watch_holding = False
        self._next_path = -math.inf
        self._next_tick = math.inf  # none before the first scan
        self._last_arrival = 0.0

    def run(self, readings: Iterable[Reading]) -> Iterator[Moment]:
        """One moment for each scan after the first pose. Afterwards `holds` is complete."""
        for reading in self._looking_ahead(readings):
            self._tick_until(reading.arrival)
            if isinstance(reading, CommandReading) and self._survey.odometry.count:
                self._watch.lags.note_recorded(reading.velocity, reading.arrival)
            elif isinstance(reading, OdometryReading):
                self._note_odometry(reading)
            elif isinstance(reading, ScanReading):
                if not self._survey.odometry.count:
                    self._note_standing(reading.arrival)
                if self._has_pose:
                    yield self._decide(reading)
        self.holds.note(self._last_arrival, None)

    def _looking_ahead(self, readings: Iterable[Reading]) -> Iterator[Reading]:
        """Each reading, once those of the next seconds are in `_ahead`."""
        ahead = self._ahead
        for reading in readings:
            ahead.append(reading)
            while ahead[0].arrival < reading.arrival - LOOK_AHEAD or len(ahead) > MAX_AHEAD:
                yield ahead.popleft()
        while ahead:
            yield ahead.popleft()

    def _tick_until(self, now: float) -> None:
        """Between scans only the watch is asked, which notices a stream that falls silent or comes back."""
        all_stale = self._last_arrival + self._pilot.safety.sensor_timeout + 2 * TICK
        while self._next_tick < min(now, all_stale):
            tick = self._next_tick
            if not self._survey.odometry.count:
                self._note_standing(tick)
            if self._watch.fault(tick) or self._is_watch_holding:
                self._command_at(tick)
            self._next_tick += TICK
        self._next_tick = max(self._next_tick, now)
        self._last_arrival = now

    def _note_odometry(self, reading: OdometryReading) -> None:
        if not self._watch.note_odometry(reading.pose, reading.stamp, reading.arrival):
            return
        self._pose = reading.pose
        self._has_pose = True
        stride = self._speedometer.add(reading)
        if stride:
            self._velocity = stride.velocity
            self._watch.lags.note_velocity(stride.velocity, reading.arrival)

    def _note_standing(self, now: float) -> None:
        self._note_odometry(OdometryReading(now, stamp=0.0, base_frame="", pose=self._pose))

    def _note_scan(self, reading: ScanReading) -> Scan | None:
        """One that is unusable is dropped, and so goes stale, as in the driver."""
        try:
            scan = robot_scan(reading.scan, self._survey.mount, self._pilot.robot.lidar)
        except InputError as error:
            self._scan_fault = f"{Hold.UNUSABLE_SCAN.value}: {error}"
            return None
        self._scan_fault = ""
        self._watch.note_scan(scan, reading.stamp, reading.arrival)
        return scan

    def _decide(self, reading: ScanReading) -> Moment:
        now = reading.arrival
        scan = self._note_scan(reading)
        if self._watch.lags.scans.has_shown_motion:
            self.scan_lags.add(self._watch.lags.scans.lag)
        command = self._command_at(now)
        self.holds.count_scan()
        self._next_tick = now + TICK
        held_for = self.holds.current.reason if self.holds.current else ""
        return Moment(now, scan, self._pose, self._velocity, command, held_for)

    def _command_at(self, now: float) -> Command:
        # Each path is a new goal. Otherwise the pilot would take a robot that pauses for one that is stuck.
        if now >= self._next_path or self._pilot.has_arrived:
            self._pilot.follow(self._path_ahead())
            self._next_path = now + PATH_PERIOD
        self._is_watch_holding = self._watch.fault(now) is not None
        command = self._watch.command(now)
        hold = self._pilot.hold
        if hold is Hold.STALE_SCAN and self._scan_fault:
            self.holds.note(now, Hold.UNUSABLE_SCAN, self._scan_fault)
        else:
            self.holds.note(now, hold, self._watch.explain(hold) if hold else "")
        return command

    def _path_ahead(self) -> np.ndarray:
        """(n, 2) points, of which the first is where the robot is."""
        poses = [reading.pose for reading in self._ahead if isinstance(reading, OdometryReading)]
        points = as_points(np.array([self._pose, *poses]))
        jumps = np.flatnonzero(np.abs(np.diff(points)) > JUMP)
        return as_pairs(points[: jumps[0] + 1] if len(jumps) else points)

"""One goal of a real robot, from its arrival to its end: when to drive, when to wait, and when to give up."""

import enum
import math
from typing import Protocol

import numpy as np

from drillyard.nav.drive.pilot import MAX_COORDINATE
from drillyard.nav.drive.status import Command, Hold
from drillyard.nav.robot.frames import planar
from drillyard.nav.trips.watch import Watch

TRANSFORM_WAIT = 7.0  # s; a latched transform that was missed at discovery can take seconds to come again
IN_THE_WAY = (Hold.OBSTACLE, Hold.COVERED, Hold.WAITING, Hold.NO_ROOM_TO_TURN)


class Ending(enum.Enum):
    """Why a goal was given up. The names are those of DriveTo's result codes."""

    INVALID_GOAL = enum.auto()
    NO_ROUTE = enum.auto()
    BLOCKED = enum.auto()
    SENSOR_FAULT = enum.auto()
    TIMED_OUT = enum.auto()


class GaveUp(Exception):
    def __init__(self, ending: Ending, reason: str) -> None:
        super().__init__(reason)
        self.ending = ending


class RobotLink(Protocol):
    """What a trip must know of a robot besides its readings, which go to the watch."""

    odometry_frame: str
    scan_fault: str  # why the last scan was dropped, if it was

    def command_fault(self) -> str:
        """Why a command would not reach the robot; or nothing."""

    def is_local(self, frame: str) -> bool:
        """Whether the frame hangs from the odometry's, so that no localiser is needed to find it."""

    def pose_in(self, frame: str) -> np.ndarray | None:
        """The robot's x, y and yaw, or None if the frame cannot be found."""

    def frame_in(self, frame: str, seen_from: str) -> np.ndarray | None:
        """The (4, 4) pose of one frame in another, or None."""

    def why_missing(self, frame: str, seen_from: str) -> str:
        """Why two frames are not connected, if that is known."""


class Trip:
    """`goal` is x, y and z in `frame`, which by default is the odometry's. Times are on the watch's clock.

    The first time that the robot is found, the goal is anchored in a frame that does not move with the robot.
    That is `map_frame`, for a pilot that has a map.
    """

    def __init__(
        self,
        watch: Watch,
        link: RobotLink,
        goal: np.ndarray,
        yaw: float | None,
        frame: str,
        now: float,
        map_frame: str = "",
    ) -> None:
        if not np.abs([*goal, yaw or 0]).max() < MAX_COORDINATE:
            raise GaveUp(Ending.INVALID_GOAL, "the goal is not finite")
        self.distance = math.nan  # m to the goal, if the robot's place is known
        self.pose: np.ndarray | None = None  # the robot's in `frame`, if it is known
        self.stopped_for = ""  # why the robot stands
        self.frame = frame
        self.is_anchored = False
        self._watch = watch
        self._pilot = watch.pilot
        self._link = link
        self._goal = np.append(goal, 1.0)  # homogeneous
        self._yaw = yaw
        self._map_frame = map_frame
        self._began = now
        self._last_moved = now
        watch.begin(now)

    @property
    def has_arrived(self) -> bool:
        return self.is_anchored and self._pilot.has_arrived

    @property
    def status(self) -> str:
        """What the robot does, in a sentence."""
        if self.stopped_for:
            return f"Stopped: {self.stopped_for}."
        x, y = self._goal[:2]
        return f"Driving to ({x:.2f}, {y:.2f}) in {self.frame}."

    def command(self, now: float) -> Command:
        """What to send now. Call it at each scan, and at least twice a period. It may raise `GaveUp`."""
        safety = self._pilot.safety
        if now - self._began > safety.time_limit:
            raise GaveUp(Ending.TIMED_OUT, f"the goal was not reached in {safety.time_limit:g} s")
        hold = self._watch.fault(now)
        is_lost = hold in (Hold.STALE_ODOMETRY, Hold.LATE_ODOMETRY)
        pose, missing_frame = (None, "") if is_lost else self._locate(now)
        self.pose = pose
        self.distance = math.nan if pose is None else math.dist(self._goal[:2], pose[:2])
        self.stopped_for = self._fault(hold) or missing_frame
        if self.stopped_for:
            command = self._watch.stand(now, hold)
        else:
            command = self._watch.command(now)
            hold = self._pilot.hold
            self.stopped_for = hold.value if hold else ""

        if hold is Hold.NO_ROUTE:
            raise GaveUp(Ending.NO_ROUTE, hold.value)
        is_awaiting_frame = self.stopped_for == missing_frame and not self.is_anchored
        if not self.stopped_for:
            self._last_moved = now
        elif hold is Hold.BLOCKED or (now - self._last_moved > safety.patience and not is_awaiting_frame):
            ending = Ending.BLOCKED if hold in (Hold.BLOCKED, *IN_THE_WAY) else Ending.SENSOR_FAULT
            raise GaveUp(ending, f"gave up: {self.stopped_for}")
        return command

    def _fault(self, hold: Hold | None) -> str:
        """Why the robot cannot drive, wherever it is; or nothing."""
        if hold is Hold.STALE_SCAN and self._link.scan_fault:
            return self._link.scan_fault
        if hold:
            return self._watch.explain(hold)
        return self._link.command_fault()

    def _locate(self, now: float) -> tuple[np.ndarray | None, str]:
        """The robot's pose in the goal's anchored frame, which the pilot is told of; or None, and why."""
        link = self._link
        given = self.frame or link.odometry_frame
        fixed = self._fixed_frame(given)
        pose = link.pose_in(fixed)
        odometry = link.frame_in(link.odometry_frame, seen_from=fixed)
        to_fixed = link.frame_in(given, seen_from=fixed)
        if pose is None or odometry is None or to_fixed is None:
            unconnected = (fixed, link.odometry_frame) if pose is None else (given, fixed)
            reason = link.why_missing(*unconnected) or f"no transform from {given!r} yet"
            if not self.is_anchored and now - self._began > TRANSFORM_WAIT:
                raise GaveUp(Ending.INVALID_GOAL, reason)
            return None, reason
        self._pilot.set_frame(planar(odometry))
        if not self.is_anchored:
            self._anchor(fixed, to_fixed)
        return pose, ""

    def _fixed_frame(self, given: str) -> str:
        if self._map_frame:
            return self._map_frame
        # A goal given in a frame on the robot must not move with it.
        return self._link.odometry_frame if self._link.is_local(given) else given

    def _anchor(self, frame: str, to_frame: np.ndarray) -> None:
        self.frame = frame
        self.is_anchored = True
        self._goal = to_frame @ self._goal
        _, _, turn = planar(to_frame)
        x, y = self._goal[:2]
        self._pilot.go_to(x, y, None if self._yaw is None else self._yaw + turn)

"""One goal of a real robot, from its arrival to its end: when to drive, when to wait, and when to give up."""

import enum
import itertools
import math
from typing import Protocol

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.drive.pilot import MAX_COORDINATE
from drillyard.nav.drive.status import Command, Hold
from drillyard.nav.robot.frames import planar
from drillyard.nav.trips.orders import Leg, Order
from drillyard.nav.trips.watch import Watch

TRANSFORM_WAIT = 7.0  # s; a latched transform that was missed at discovery can take seconds to come again
PASSING_DISTANCE = 0.25  # m from a waypoint, or the robot's reach if that is more
MAX_WAYPOINTS = 10_000
IN_THE_WAY = (Hold.BLOCKED, Hold.OBSTACLE, Hold.COVERED, Hold.WAITING, Hold.NO_ROOM_TO_TURN)


class Ending(enum.Enum):
    """Why a goal was given up."""

    INVALID_GOAL = enum.auto()
    UNKNOWN_FRAME = enum.auto()
    LOST_FRAME = enum.auto()
    NO_ROUTE = enum.auto()
    BLOCKED = enum.auto()
    SENSOR_FAULT = enum.auto()
    NO_RESPONSE = enum.auto()  # the odometry does not follow the commands
    TIMED_OUT = enum.auto()


ENDINGS: dict[Hold | None, Ending] = {
    **dict.fromkeys(IN_THE_WAY, Ending.BLOCKED),
    Hold.LATE_ODOMETRY: Ending.NO_RESPONSE,
}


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
    """Times are on the watch's clock.

    The first time that the robot is found, the order is anchored in a frame that does not move with the robot.
    That is `map_frame`, for a pilot that has a map.
    """

    def __init__(self, watch: Watch, link: RobotLink, order: Order, now: float, map_frame: str = "") -> None:
        self.pose: np.ndarray | None = None  # the robot's in `frame`, if it is known
        self.stopped_for = ""  # why the robot stands
        self.frame = ""
        self._watch = watch
        self._pilot = watch.pilot
        self._link = link
        self._map_frame = map_frame
        self._is_on_path = False  # whether the pilot has one of this trip's
        self._last_moved = now
        self._is_path = False
        self.change(order, now)
        watch.begin(now)

    def change(self, order: Order, now: float) -> None:
        """Go on with another order, without a stop. A newer path does not renew the patience."""
        _check(order)
        if not (order.is_path and self._is_path):
            self._last_moved = now
            if self._watch.fault(now):  # a stream that lagged gets another try with each goal
                self._watch.begin(now)
        self.legs = order.legs  # those that are left
        self.is_anchored = False
        self._is_path = order.is_path
        self._began = now
        self._first_recoveries = self._pilot.recoveries

    @property
    def has_arrived(self) -> bool:
        return self.is_anchored and len(self.legs) == 1 and self._pilot.has_arrived

    @property
    def distance(self) -> float:
        """The metres to the last goal in a straight line; NaN if the robot's place is not known."""
        return math.nan if self.pose is None else math.dist(self.legs[-1].end, self.pose[:2])

    @property
    def remaining(self) -> float:
        """The metres along the route, and then straight from each waypoint to the next; or NaN as above."""
        if self.pose is None:
            return math.nan
        ends = [leg.end for leg in self.legs]
        # Without a map, the route to a far goal ends where the local map does.
        to_next = np.fmax(self._pilot.remaining, math.dist(ends[0], self.pose[:2]))
        return float(to_next) + sum(itertools.starmap(math.dist, itertools.pairwise(ends)))

    @property
    def recoveries(self) -> int:
        return self._pilot.recoveries - self._first_recoveries

    def seconds(self, now: float) -> float:
        """Since the latest order."""
        return now - self._began

    @property
    def status(self) -> str:
        """What the robot does, in a sentence."""
        if self.stopped_for:
            return f"Stopped: {self.stopped_for}."
        x, y = self.legs[0].end
        return f"Driving to ({x:.2f}, {y:.2f}) in {self.frame}."

    def command(self, now: float) -> Command:
        """What to send now. Call it at each scan, and at least twice a period. It may raise `GaveUp`."""
        safety = self._pilot.safety
        if self.seconds(now) > safety.time_limit:
            raise GaveUp(Ending.TIMED_OUT, f"the goal was not reached in {safety.time_limit:g} s")
        hold = self._watch.fault(now)
        self.pose = None
        missing_frame = ""
        if hold not in (Hold.STALE_ODOMETRY, Hold.LATE_ODOMETRY):
            self.pose, missing_frame = self._locate(now)
        self.stopped_for = self._fault(hold) or missing_frame
        if self.stopped_for:
            command = self._watch.stand(now, hold)
        else:
            command = self._watch.command(now)
            hold = self._pilot.hold
            self.stopped_for = hold.value if hold else ""
            self._pass_waypoint()

        if hold is Hold.NO_ROUTE:
            raise GaveUp(Ending.NO_ROUTE, hold.value)
        lacks_frame = self.stopped_for == missing_frame
        is_impatient = now - self._last_moved > safety.patience and (self.is_anchored or not lacks_frame)
        if not self.stopped_for:
            self._last_moved = now
        elif hold is Hold.BLOCKED or is_impatient:
            ending = Ending.LOST_FRAME if lacks_frame else ENDINGS.get(hold, Ending.SENSOR_FAULT)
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
        """The robot's pose in the anchored frame, which the pilot is told of; or None, and why."""
        link = self._link
        frames = [self.frame] if self.is_anchored else [leg.frame or link.odometry_frame for leg in self.legs]
        fixed = self._fixed_frame(frames[-1])
        pose = link.pose_in(fixed)
        odometry = link.frame_in(link.odometry_frame, seen_from=fixed)
        if pose is None or odometry is None:
            return None, self._why_unplaced(fixed, link.odometry_frame, now)
        if not self.is_anchored:
            legs = []
            for leg, frame in zip(self.legs, frames, strict=True):
                own_frame = link.frame_in(frame, seen_from=fixed)
                if own_frame is None:
                    return None, self._why_unplaced(frame, fixed, now)
                legs.append(leg.moved(fixed, own_frame))
            self._anchor(legs)
        self._pilot.set_frame(planar(odometry))
        return pose, ""

    def _why_unplaced(self, frame: str, seen_from: str, now: float) -> str:
        reason = self._link.why_missing(frame, seen_from) or f"no transform from {frame!r} yet"
        # A planner's next path must not put this off for ever.
        waited = now - (self._last_moved if self._is_path else self._began)
        if not self.is_anchored and waited > TRANSFORM_WAIT:
            raise GaveUp(Ending.UNKNOWN_FRAME, reason)
        return reason

    def _fixed_frame(self, given: str) -> str:
        if self._map_frame:
            return self._map_frame
        # A goal given in a frame on the robot must not move with it.
        return self._link.odometry_frame if self._link.is_local(given) else given

    def _anchor(self, legs: list[Leg]) -> None:
        leg = legs[0]
        is_update = self._is_on_path and leg.frame == self.frame
        self.legs = legs
        self.frame = leg.frame
        self.is_anchored = True
        self._is_on_path = self._is_path
        if not self._is_path:
            self._head_for_next()
            return
        follow = self._pilot.update_path if is_update else self._pilot.follow
        try:
            follow(leg.points[:, :2], leg.yaw)
        except InputError as error:
            raise GaveUp(Ending.INVALID_GOAL, str(error)) from None

    def _pass_waypoint(self) -> None:
        """Nearness along the route counts, since a waypoint may lie just behind a wall."""
        passing = max(PASSING_DISTANCE, self._pilot.robot.shape.reach)
        if len(self.legs) > 1 and self._pilot.remaining < passing:
            self.legs = self.legs[1:]
            self._head_for_next()

    def _head_for_next(self) -> None:
        leg = self.legs[0]
        x, y = leg.end
        self._pilot.go_to(x, y, leg.yaw if len(self.legs) == 1 else None)


def _check(order: Order) -> None:
    name = "the path" if order.is_path else "the goal"
    if not order.legs or not len(order.legs[0].points):
        raise GaveUp(Ending.INVALID_GOAL, f"{name} has no poses")
    if len(order.legs) > MAX_WAYPOINTS:
        raise GaveUp(Ending.INVALID_GOAL, f"{name} has more than {MAX_WAYPOINTS:,} poses")
    for leg in order.legs:
        if not np.abs(np.append(leg.points, leg.yaw or 0)).max() < MAX_COORDINATE:
            raise GaveUp(Ending.INVALID_GOAL, f"{name} is not finite")

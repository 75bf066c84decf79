"""One goal of a real robot, from its arrival to its end: when to drive, when to wait, and when to give up."""

import dataclasses
import enum
import math
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from drillyard.envs.task import FIRST_ROBOT
from drillyard.nav.drive.pilot import Command, Hold, Pilot
from drillyard.nav.settings import NavSettings

if TYPE_CHECKING:
    from drillyard.nav.routes.guide import Guide
    from drillyard.nav.task.scenario import Scenario

TRANSFORM_WAIT = 7.0  # s; a latched transform that was missed at discovery can take seconds to come again
MAX_COORDINATE = 1e9  # m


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
    """What a trip must know of a robot besides its readings, which go to the pilot."""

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


class RouteMap(NamedTuple):
    """A map to route on, and the frame in which it is given."""

    scenario: "Scenario"
    frame: str


def load_route_map(settings: NavSettings, frame: str) -> RouteMap | None:
    """The map that the settings name, if any."""
    if not settings.world:
        return None
    from drillyard.nav.task.scenario import load_scenario  # Numba and SciPy, which only a map needs

    scenario = load_scenario(dataclasses.replace(settings, routes=True))
    guide = scenario.guide(1)
    assert guide
    point = scenario.worlds[0].bounds[:1]
    guide.set_goals(FIRST_ROBOT, point, point)  # both are compiled now, not while the robot moves
    guide.aims(FIRST_ROBOT, point, point)
    return RouteMap(scenario, frame)


class Trip:
    """`goal` is x, y and z in `frame`, which by default is the odometry's. Times are on the pilot's clock.

    The first time that the robot is found, the goal is anchored in a frame that does not move with the robot.
    """

    def __init__(
        self,
        pilot: Pilot,
        link: RobotLink,
        goal: np.ndarray,
        frame: str,
        now: float,
        route_map: RouteMap | None = None,
    ) -> None:
        if not np.abs(goal).max() < MAX_COORDINATE:
            raise GaveUp(Ending.INVALID_GOAL, "the goal is not finite")
        self.distance = math.nan  # m to the goal, if the robot's place is known
        self.stopped_for = ""  # why the robot stands
        self._pilot = pilot
        self._link = link
        self._goal = np.append(goal, 1.0)  # homogeneous
        self._frame = frame
        self._route_map = route_map
        self._guide: Guide | None = None
        self._is_anchored = False
        self._began = now
        self._last_moved = now
        pilot.begin(now)

    @property
    def has_arrived(self) -> bool:
        return self.distance < self._pilot.settings.goal_radius

    @property
    def status(self) -> str:
        """What the robot does, in a sentence."""
        if self.stopped_for:
            return f"Stopped: {self.stopped_for}."
        x, y = self._goal[:2]
        return f"Driving to ({x:.2f}, {y:.2f}) in {self._frame}."

    def command(self, now: float) -> Command:
        """What to send now. Call it at each scan, and at least once a period. It may raise `GaveUp`."""
        safety = self._pilot.safety
        if now - self._began > safety.time_limit:
            raise GaveUp(Ending.TIMED_OUT, f"the goal was not reached in {safety.time_limit:g} s")
        hold = self._pilot.hold(now)
        is_lost = hold in (Hold.STALE_ODOMETRY, Hold.LATE_ODOMETRY)
        pose, missing_frame = (None, "") if is_lost else self._locate(now)
        self.distance = math.nan if pose is None else math.dist(self._goal[:2], pose[:2])
        self.stopped_for = self._fault(hold) or missing_frame

        if self.stopped_for:
            is_awaiting_frame = self.stopped_for == missing_frame and not self._is_anchored
            if now - self._last_moved > safety.patience and not is_awaiting_frame:
                ending = Ending.BLOCKED if hold in (Hold.OBSTACLE, Hold.COVERED) else Ending.SENSOR_FAULT
                raise GaveUp(ending, f"gave up: {self.stopped_for}")
            return self._pilot.stand(now)
        self._last_moved = now
        if pose is None or self.has_arrived:
            return self._pilot.stand(now)
        return self._pilot.command(pose, self._goal[:2], now, self._guide)

    def _fault(self, hold: Hold | None) -> str:
        """Why the robot cannot drive, wherever it is; or nothing."""
        if hold is Hold.STALE_SCAN and self._link.scan_fault:
            return self._link.scan_fault
        if hold:
            return self._pilot.explain(hold)
        return self._link.command_fault()

    def _locate(self, now: float) -> tuple[np.ndarray | None, str]:
        """The robot's pose in the goal's anchored frame; or None, and why."""
        link = self._link
        given = self._frame or link.odometry_frame
        fixed = self._fixed_frame(given)
        pose = link.pose_in(fixed)
        to_fixed = link.frame_in(given, seen_from=fixed)
        if pose is None or to_fixed is None:
            unconnected = (fixed, link.odometry_frame) if pose is None else (given, fixed)
            reason = link.why_missing(*unconnected) or f"no transform from {given!r} yet"
            if not self._is_anchored and now - self._began > TRANSFORM_WAIT:
                raise GaveUp(Ending.INVALID_GOAL, reason)
            return None, reason
        if not self._is_anchored:
            self._anchor(fixed, to_fixed @ self._goal, pose)
        return pose, ""

    def _fixed_frame(self, given: str) -> str:
        if self._route_map:
            return self._route_map.frame
        # A goal given in a frame on the robot must not move with it.
        return self._link.odometry_frame if self._link.is_local(given) else given

    def _anchor(self, frame: str, goal: np.ndarray, pose: np.ndarray) -> None:
        self._frame = frame
        self._goal = goal
        self._is_anchored = True
        self._guide = self._route_map.scenario.guide(1) if self._route_map else None
        if self._guide and np.isinf(self._guide.set_goals(FIRST_ROBOT, pose[None, :2], goal[None, :2])):
            raise GaveUp(Ending.NO_ROUTE, "the map has no route from the robot to the goal")

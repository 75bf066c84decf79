"""Each action that the driver serves: how its goal becomes an order, and what it reports."""

import dataclasses
from typing import Any, NamedTuple, Protocol

import numpy as np
from drillyard_msgs.action import DriveTo
from geometry_msgs.msg import Pose, Quaternion

from drillyard.nav.drive.status import Command
from drillyard.nav.trips.orders import Leg, Order
from drillyard.nav.trips.trip import Ending, Trip
from drillyard_ros.actions import Goal
from drillyard_ros.messages import yaw_of

Result = DriveTo.Result
CODES = {
    Ending.INVALID_GOAL: Result.INVALID_GOAL,
    Ending.UNKNOWN_FRAME: Result.INVALID_GOAL,
    Ending.LOST_FRAME: Result.SENSOR_FAULT,
    Ending.NO_ROUTE: Result.NO_ROUTE,
    Ending.BLOCKED: Result.BLOCKED,
    Ending.SENSOR_FAULT: Result.SENSOR_FAULT,
    Ending.NO_RESPONSE: Result.SENSOR_FAULT,
    Ending.TIMED_OUT: Result.TIMED_OUT,
}


class Progress(NamedTuple):
    trip: Trip
    command: Command  # the one that was just sent
    now: float


class Errand(Protocol):
    def order(self, goal: Goal) -> Order:
        """It may raise `GaveUp` or `GoalEnded`."""

    def report(self, goal: Goal, progress: Progress) -> None:
        """Publish feedback."""

    def outcome(self, ending: Ending) -> dict[str, Any]:
        """What its result says of this ending, beside the code and the reason."""


@dataclasses.dataclass
class DriveToErrand:
    use_heading: bool

    def order(self, goal: Goal) -> Order:
        target = goal.request.goal
        return Order([leg_of([target.pose], target.header.frame_id, self.use_heading)])

    def report(self, goal: Goal, progress: Progress) -> None:
        goal.report(distance=progress.trip.distance, stopped_for=progress.trip.stopped_for)

    def outcome(self, ending: Ending) -> dict[str, Any]:
        return {}


def leg_of(poses: list[Pose], frame: str, use_heading: bool) -> Leg:
    points = np.array([(pose.position.x, pose.position.y, pose.position.z) for pose in poses])
    yaw = _heading_of(poses[-1].orientation) if poses and use_heading else None
    return Leg(points, yaw, frame)


def _heading_of(orientation: Quaternion) -> float | None:
    is_given = any((orientation.x, orientation.y, orientation.z, orientation.w))
    return yaw_of(orientation) if is_given else None

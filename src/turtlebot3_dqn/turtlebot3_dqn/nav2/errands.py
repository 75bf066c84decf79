"""Nav2's three actions for driving, with the feedback and the error codes that its own servers give."""

import dataclasses
import enum
from typing import Any, ClassVar

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import FollowPath, NavigateThroughPoses, NavigateToPose

from drillyard.nav.trips.orders import Leg, Order
from drillyard.nav.trips.trip import Ending, GaveUp
from drillyard_ros.actions import Goal, GoalEnded
from drillyard_ros.messages import point, stamp_of, yaw_quaternion
from drillyard_ros.node import Node
from turtlebot3_dqn.robot.errands import Progress, Result, leg_of

# Below these, Nav2 estimates no time.
LEAST_SPEED = 0.01  # m/s
LEAST_DISTANCE = 0.1  # m
MAX_COUNT = 2**15 - 1  # of an int16
MAX_SECONDS = 2**31 - 1


class Error(enum.IntEnum):
    """Jazzy's codes. A navigator passes on those of its controller and its planner. Humble has none."""

    NONE = 0
    UNKNOWN = 100
    INVALID_CONTROLLER = 101
    TF_ERROR = 102
    INVALID_PATH = 103
    PATIENCE_EXCEEDED = 104
    FAILED_TO_MAKE_PROGRESS = 105
    CONTROLLER_TIMED_OUT = 107  # Nav2's, when its costmap is not current
    NO_VALID_PATH = 208
    NO_VALID_PATH_THROUGH_POSES = 308


ERRORS = {
    Ending.INVALID_GOAL: Error.INVALID_PATH,
    Ending.UNKNOWN_FRAME: Error.TF_ERROR,
    Ending.LOST_FRAME: Error.TF_ERROR,
    Ending.BLOCKED: Error.FAILED_TO_MAKE_PROGRESS,
    Ending.NO_RESPONSE: Error.FAILED_TO_MAKE_PROGRESS,  # as when a collision monitor holds the robot
    Ending.SENSOR_FAULT: Error.CONTROLLER_TIMED_OUT,
    Ending.TIMED_OUT: Error.PATIENCE_EXCEEDED,
}


@dataclasses.dataclass
class Nav2Errand:
    kind: ClassVar[Any]
    name: ClassVar[str]
    no_route: ClassVar[Error]

    node: Node
    use_heading: bool

    def outcome(self, ending: Ending) -> dict[str, Any]:
        return {"error": self.no_route if ending is Ending.NO_ROUTE else ERRORS[ending]}

    def result(self, code: int, reason: str, error: Error = Error.UNKNOWN) -> Any:
        """A goal that is pre-empted is aborted with no error, as in Nav2."""
        if code in (Result.ARRIVED, Result.CANCELED, Result.REPLACED):
            return self.kind.Result()
        fields = {"error_code": int(error), "error_msg": reason}
        known = self.kind.Result.get_fields_and_field_types()
        return self.kind.Result(**{name: value for name, value in fields.items() if name in known})

    def _leg(self, poses: list[PoseStamped], frame: str) -> Leg:
        if poses and not frame:
            raise GaveUp(Ending.UNKNOWN_FRAME, "the goal's header names no frame")
        return leg_of([pose.pose for pose in poses], frame, self.use_heading)


@dataclasses.dataclass
class FollowPathErrand(Nav2Errand):
    kind = FollowPath
    name = "follow_path"
    no_route = Error.INVALID_PATH

    controller_names: list[str]

    def order(self, goal: Goal) -> Order:
        controller = goal.request.controller_id
        if controller and controller not in self.controller_names:
            goal.outcome = {"error": Error.INVALID_CONTROLLER}
            valid = ", ".join(self.controller_names)
            reason = f"no controller is called {controller!r}, only {valid}; nav2_params gives the names"
            raise GoalEnded(Result.INVALID_GOAL, reason)
        path = goal.request.path
        return Order([self._leg(path.poses, path.header.frame_id)], is_path=True)

    def report(self, goal: Goal, progress: Progress) -> None:
        if progress.trip.pose is not None:
            goal.report(distance_to_goal=progress.trip.remaining, speed=abs(progress.command.speed))


class NavigateToPoseErrand(Nav2Errand):
    kind = NavigateToPose
    name = "navigate_to_pose"
    no_route = Error.NO_VALID_PATH

    def order(self, goal: Goal) -> Order:
        if goal.request.behavior_tree:
            raise GoalEnded(
                Result.INVALID_GOAL, "the driver runs no behaviour tree; that takes Nav2's navigator"
            )
        return Order([self._leg([pose], pose.header.frame_id) for pose in self._poses(goal.request)])

    def report(self, goal: Goal, progress: Progress) -> None:
        if progress.trip.pose is not None:
            goal.report(**self._feedback(progress))

    def _poses(self, request: Any) -> list[PoseStamped]:
        return [request.pose]

    def _feedback(self, progress: Progress) -> dict[str, Any]:
        trip = progress.trip
        assert trip.pose is not None
        here = PoseStamped()
        here.header.frame_id = trip.frame
        here.header.stamp = self.node.get_clock().now().to_msg()
        here.pose.position = point(trip.pose[:2])
        here.pose.orientation = yaw_quaternion(trip.pose[2])
        remaining = trip.remaining
        speed = abs(progress.command.speed)
        can_estimate = speed > LEAST_SPEED and remaining > LEAST_DISTANCE
        return {
            "current_pose": here,
            "navigation_time": _duration_of(trip.seconds(progress.now)),
            "estimated_time_remaining": _duration_of(remaining / speed if can_estimate else 0.0),
            "number_of_recoveries": min(trip.recoveries, MAX_COUNT),
            "distance_remaining": remaining,
        }


class NavigateThroughPosesErrand(NavigateToPoseErrand):
    kind = NavigateThroughPoses
    name = "navigate_through_poses"
    no_route = Error.NO_VALID_PATH_THROUGH_POSES

    def _poses(self, request: Any) -> list[PoseStamped]:
        return request.poses

    def _feedback(self, progress: Progress) -> dict[str, Any]:
        return super()._feedback(progress) | {"number_of_poses_remaining": len(progress.trip.legs)}


def _duration_of(seconds: float) -> Duration:
    stamp = stamp_of(min(seconds, MAX_SECONDS))
    return Duration(sec=stamp.sec, nanosec=stamp.nanosec)

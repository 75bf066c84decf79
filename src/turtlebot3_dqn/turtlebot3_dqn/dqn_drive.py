"""`dqn_drive`: a policy drives a real robot to goals from RViz or an action."""

import dataclasses
import time
from typing import Any

import numpy as np
from drillyard_msgs.action import DriveTo
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from drillyard.nav.config import NavSettings
from drillyard.nav.driving import GENERAL_POLICY, Command, Hold, Pilot, SafetySettings, driving_settings
from drillyard.runs.policy_files import load_policy
from drillyard.settings import build, setting, settings
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.node import LATCHED, Node
from drillyard_ros.velocity import VelocityPublisher
from turtlebot3_dqn.models import ModelSettings
from turtlebot3_dqn.robot_senses import RobotSenses

Result = DriveTo.Result
TICK = 0.05
ZEROS_AFTER_A_GOAL = 5  # one could be lost on a wireless link; then we fall silent, for teleop
TRANSFORM_WAIT = 7.0  # a latched transform that was missed at discovery can take seconds to come again


@settings
class DriveSettings(ModelSettings):
    map_frame: str = setting("map", "The frame of the map that `world` names.")


@dataclasses.dataclass
class Trip:
    frame: str
    goal: np.ndarray  # homogeneous, in `frame`
    began: float = dataclasses.field(default_factory=time.monotonic)
    last_moved: float = dataclasses.field(default_factory=time.monotonic)
    is_anchored: bool = False
    guide: Any = None
    distance: float = np.nan
    stopped_for: str = ""


class Driver(Node):
    """It keeps time by the wall clock, which runs even if a simulated one stops."""

    def __init__(self) -> None:
        super().__init__("dqn_drive")
        task, safety, own = self.given(NavSettings, SafetySettings, DriveSettings)
        self.config = self.declare(build(DriveSettings, own))
        self.safety = self.declare(build(SafetySettings, safety))
        policy = load_policy(self.config.find_model() if self.config.model_file else GENERAL_POLICY)
        self.task = self.declare(driving_settings(policy, task, is_shipped=not self.config.model_file))
        self._world = self._load_map()
        self.pilot, self._velocity = Pilot(policy, self.task, self.safety), VelocityPublisher(self)
        self._senses = RobotSenses(self, self.pilot)
        self._zeros_left, self._status = 0, ""
        self._statuses = self.create_publisher(String, "drive_status", LATCHED)
        self._goals, to_self = Goals(self, DriveTo, "drive_to"), ActionClient(self, DriveTo, "drive_to")
        self.create_subscription(
            PoseStamped, "goal_pose", lambda pose: to_self.send_goal_async(DriveTo.Goal(goal=pose)), 1
        )
        self.create_timer(TICK, self._keep_standing, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def work(self) -> None:
        self._say("Waiting for a goal on goal_pose or drive_to.")
        self._goals.serve(self._pursue)

    def close(self) -> None:
        self._velocity.halt()
        super().close()

    def _load_map(self) -> Any:
        if not self.task.world:
            return None
        from drillyard.nav.world import load_world  # Numba and SciPy, which only a map needs

        world = load_world(dataclasses.replace(self.task, routes=True))
        if guide := world.guide(1):  # compiled now, not while the robot moves
            point = world.rooms[0].bounds[:1]
            guide.set_goals(np.zeros(1, int), point, point)
            guide.aims(np.zeros(1, int), point, point)
        return world

    def _keep_standing(self) -> None:
        self._velocity.has_listener()  # so that the first command, or the last, finds its way
        if self._zeros_left:
            self._zeros_left -= 1
            self._velocity.send(0.0, 0.0)

    def _pursue(self, goal: Goal) -> str:
        self._zeros_left, reason = 0, "the driver failed or is shutting down"
        try:
            self._drive(goal)
            return (reason := "arrived")
        except GoalEnded as ended:
            reason = str(ended)
            raise
        finally:
            self._velocity.send(0.0, 0.0)
            self._zeros_left, self._status = ZEROS_AFTER_A_GOAL, ""
            self._say(f"Stopped: {reason}.")

    def _drive(self, goal: Goal) -> None:
        """Until arrival: at each scan ask the policy, and at each tick look for a reason to stop."""
        header, position = goal.request.goal.header, goal.request.goal.pose.position
        trip = Trip(header.frame_id, np.array([position.x, position.y, position.z, 1]))
        if not np.abs(trip.goal).max() < 1e9:
            raise GoalEnded(Result.INVALID_GOAL, "the goal is not finite")
        command, scans, next_tick = Command(), -1, 0.0
        while True:
            if self.stop.is_set() or goal.handle.is_cancel_requested:
                goal.check()
            if self._goals.waiting:
                raise GoalEnded(Result.REPLACED, "a newer goal replaced this one")
            now, has_new_scan = time.monotonic(), scans != self._senses.scans
            if has_new_scan or now >= next_tick:
                scans, next_tick = self._senses.scans, now + TICK
                pose = self._pose_if_safe(trip, now)
                if trip.distance < self.task.goal_radius:
                    return
                if pose is None:
                    command = Command()
                elif has_new_scan:
                    command = self.pilot.command(pose, trip.goal[:2], now, trip.guide)
                self._velocity.send(*command)
                if has_new_scan or trip.stopped_for:
                    goal.report(distance=float(trip.distance), stopped_for=trip.stopped_for)
            self.spinner.spin_once(TICK)

    def _pose_if_safe(self, trip: Trip, now: float) -> np.ndarray | None:
        if now - trip.began > self.safety.time_limit:
            raise GoalEnded(Result.TIMED_OUT, f"the goal was not reached in {self.safety.time_limit:g} s")
        hold = self.pilot.hold(now)
        pose = None if hold is Hold.STALE_ODOMETRY else self._locate(trip, now)
        trip.distance = np.nan if pose is None else np.hypot(*(trip.goal[:2] - pose[:2]))
        reason = hold.value if hold else "" if self._velocity.has_listener() else "nothing listens to cmd_vel"
        if reason and now - trip.last_moved > self.safety.patience:
            code = Result.BLOCKED if hold is Hold.OBSTACLE else Result.SENSOR_FAULT
            raise GoalEnded(code, f"gave up: {reason}")
        trip.stopped_for = reason or (f"no transform yet from {trip.frame!r}" if pose is None else "")
        if trip.stopped_for:
            self._say(f"Stopped: {trip.stopped_for}.")
            return None
        self._say(f"Driving to ({trip.goal[0]:.2f}, {trip.goal[1]:.2f}) in {trip.frame}.")
        trip.last_moved = now
        return pose

    def _locate(self, trip: Trip, now: float) -> np.ndarray | None:
        """The robot's pose in the trip's frame, which the first call settles."""
        senses, odometry = self._senses, self._senses.odometry_frame
        if not odometry:
            return None
        given = trip.frame or odometry
        # A goal given in a frame on the robot must not move with it.
        frame = odometry if odometry in senses.transforms.lineage(given) else given
        frame = self.config.map_frame if self._world else frame
        pose, to_frame = senses.pose_in(frame), senses.transforms.pose(given, seen_from=frame)
        if pose is None or to_frame is None:
            if now - trip.last_moved > TRANSFORM_WAIT:
                missing = frame if pose is None else given
                raise GoalEnded(
                    Result.INVALID_GOAL, f"no transform connects the frame {missing!r} with {odometry!r}"
                )
            return None
        if not trip.is_anchored:
            trip.frame, trip.goal, trip.is_anchored = frame, to_frame @ trip.goal, True
            trip.guide = self._world.guide(1) if self._world else None
            if trip.guide and np.isinf(
                trip.guide.set_goals(np.zeros(1, int), pose[None, :2], trip.goal[None, :2])
            ):
                raise GoalEnded(Result.NO_ROUTE, "the map has no route from the robot to the goal")
        return pose

    def _say(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            self.log.info(status)

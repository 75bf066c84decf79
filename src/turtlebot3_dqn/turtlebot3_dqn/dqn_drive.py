"""`dqn_drive`: a policy drives a real robot to goals from RViz or an action."""

import dataclasses
import time
from typing import Any

import numpy as np
from drillyard_msgs.action import DriveTo
from rclpy.action import ActionClient
from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from drillyard.nav.drive.pilot import GENERAL_POLICY, Hold, Pilot, SafetySettings, driving_settings
from drillyard.nav.settings import NavSettings
from drillyard.policy.files import load_policy
from drillyard.settings import build, setting, settings
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.node import LATCHED, Node
from drillyard_ros.velocity import VelocityPublisher
from turtlebot3_dqn.models import ModelSettings
from turtlebot3_dqn.robot.goal_clicks import GoalClicks
from turtlebot3_dqn.robot.robot_senses import RobotSenses

Result = DriveTo.Result
TICK = 0.05
ZEROS_AFTER_A_GOAL = 5  # one could be lost on a wireless link; then we fall silent, for teleop
TRANSFORM_WAIT = 7.0  # a latched transform that was missed at discovery can take seconds to come again


@settings
class DriveSettings(ModelSettings):
    map_frame: str = setting("map", "The frame of the map that `world` names.")
    lidar_mount: tuple[float, float, float] | None = setting(
        None, "The lidar's x, y and yaw in the odometry's child frame, if tf does not give them."
    )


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
        self.pilot = Pilot(policy, self.task, self.safety)
        self._velocity = VelocityPublisher(self)
        self._senses = RobotSenses(self, self.pilot, self.config.lidar_mount)
        self._zeros_left = 0
        self._status = ""
        self._interruption: GoalEnded | None = None  # what ends the goal at hand, from outside its loop
        self._statuses = self.create_publisher(String, "drive_status", LATCHED)
        self._goals = Goals(self, DriveTo, "drive_to")
        to_self = ActionClient(self, DriveTo, "drive_to")
        GoalClicks(self, lambda pose: to_self.send_goal_async(DriveTo.Goal(goal=pose)), self._give_way)
        self.create_timer(TICK, self._keep_standing, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def work(self) -> None:
        self._say("Waiting for a goal on goal_pose, drive_goal or drive_to.")
        self._goals.serve(self._pursue)

    def halt(self) -> None:
        self.pilot.stand(time.monotonic())
        self._velocity.halt()
        # After a suspension, a robot that set off again by itself would take its owner by surprise.
        self._interruption = GoalEnded(Result.NODE_FAULT, "the driver was suspended")

    def _give_way(self, reason: str) -> None:
        self._say(f"Not driving: {reason}.")
        self._interruption = GoalEnded(Result.REPLACED, reason)

    def _load_map(self) -> Any:
        if not self.task.world:
            return None
        from drillyard.nav.world.world import load_world  # Numba and SciPy, which only a map needs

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
        self._zeros_left = 0
        self._interruption = None
        reason = "the driver failed or is shutting down"
        try:
            self._drive(goal)
            return (reason := "arrived")
        except GoalEnded as ended:
            reason = str(ended)
            raise
        finally:
            self._velocity.send(0.0, 0.0)
            self.pilot.stand(time.monotonic())
            self._zeros_left = ZEROS_AFTER_A_GOAL
            self._status = ""
            self._say(f"Stopped: {reason}.")

    def _drive(self, goal: Goal) -> None:
        """Until arrival: at each scan and each tick look for a reason to stop, and in each period ask the policy."""
        header, position = goal.request.goal.header, goal.request.goal.pose.position
        trip = Trip(header.frame_id, np.array([position.x, position.y, position.z, 1]))
        if not np.abs(trip.goal).max() < 1e9:
            raise GoalEnded(Result.INVALID_GOAL, "the goal is not finite")
        self.pilot.begin(trip.began)
        scans, next_tick = -1, 0.0
        while True:
            if self.stop.is_set() or goal.handle.is_cancel_requested:
                goal.check()
            if self._interruption:
                raise self._interruption
            if self._goals.waiting:
                raise GoalEnded(Result.REPLACED, "a newer goal replaced this one")
            now, has_new_scan = time.monotonic(), scans != self._senses.scans
            if has_new_scan or now >= next_tick:
                scans, next_tick = self._senses.scans, now + TICK
                pose = self._pose_if_safe(trip, now)
                if trip.distance < self.task.goal_radius:
                    return
                if pose is None:
                    self._velocity.send(*self.pilot.stand(now))
                else:
                    self._velocity.send(*self.pilot.command(pose, trip.goal[:2], now, trip.guide))
                    next_tick = min(next_tick, self.pilot.next_decision)
                if has_new_scan or trip.stopped_for:
                    goal.report(distance=float(trip.distance), stopped_for=trip.stopped_for)
            self.spinner.spin_once(max(next_tick - time.monotonic(), 0))

    def _pose_if_safe(self, trip: Trip, now: float) -> np.ndarray | None:
        if now - trip.began > self.safety.time_limit:
            raise GoalEnded(Result.TIMED_OUT, f"the goal was not reached in {self.safety.time_limit:g} s")
        hold = self.pilot.hold(now)
        is_lost = hold in (Hold.STALE_ODOMETRY, Hold.LATE_ODOMETRY)
        pose, missing = (None, "") if is_lost else self._locate(trip, now)
        trip.distance = np.nan if pose is None else np.hypot(*(trip.goal[:2] - pose[:2]))
        trip.stopped_for = self._fault(hold) or missing
        if not trip.stopped_for:
            self._say(f"Driving to ({trip.goal[0]:.2f}, {trip.goal[1]:.2f}) in {trip.frame}.")
            trip.last_moved = now
            return pose
        is_awaiting_frame = trip.stopped_for == missing and not trip.is_anchored
        if now - trip.last_moved > self.safety.patience and not is_awaiting_frame:
            code = Result.BLOCKED if hold in (Hold.OBSTACLE, Hold.COVERED) else Result.SENSOR_FAULT
            raise GoalEnded(code, f"gave up: {trip.stopped_for}")
        self._say(f"Stopped: {trip.stopped_for}.")
        return None

    def _fault(self, hold: Hold | None) -> str:
        """Why the robot cannot drive, wherever it is; or nothing."""
        if hold is Hold.STALE_SCAN and self._senses.scan_fault:
            return self._senses.scan_fault
        if hold:
            return self.pilot.explain(hold)
        return "" if self._velocity.has_listener() else "nothing listens to cmd_vel"

    def _locate(self, trip: Trip, now: float) -> tuple[np.ndarray | None, str]:
        """The robot's pose in the trip's frame, which the first call settles; or why there is none."""
        senses, odometry = self._senses, self._senses.odometry_frame
        given = trip.frame or odometry
        # A goal given in a frame on the robot must not move with it.
        frame = odometry if senses.is_local(given) else given
        frame = self.config.map_frame if self._world else frame
        pose, to_frame = senses.pose_in(frame), senses.frame_in(given, seen_from=frame)
        if pose is None or to_frame is None:
            missing = senses.transforms.why_missing(*((frame, odometry) if pose is None else (given, frame)))
            missing = missing or f"no transform from {given!r} yet"
            if not trip.is_anchored and now - trip.began > TRANSFORM_WAIT:
                raise GoalEnded(Result.INVALID_GOAL, missing)
            return None, missing
        if not trip.is_anchored:
            self._anchor(trip, frame, to_frame @ trip.goal, pose)
        return pose, ""

    def _anchor(self, trip: Trip, frame: str, goal: np.ndarray, pose: np.ndarray) -> None:
        trip.frame = frame
        trip.goal = goal
        trip.is_anchored = True
        trip.guide = self._world.guide(1) if self._world else None
        if trip.guide and np.isinf(trip.guide.set_goals(np.zeros(1, int), pose[None, :2], goal[None, :2])):
            raise GoalEnded(Result.NO_ROUTE, "the map has no route from the robot to the goal")

    def _say(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            self.log.info(status)

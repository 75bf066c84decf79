"""`dqn_drive`: a policy drives a real robot to goals from RViz or an action."""

import time

import numpy as np
from drillyard_msgs.action import DriveTo
from rclpy.action import ActionClient
from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from drillyard.nav.drive.pilot import GENERAL_POLICY, Pilot, SafetySettings, driving_settings
from drillyard.nav.drive.trip import GaveUp, Trip, load_route_map
from drillyard.nav.settings import NavSettings
from drillyard.policy.files import load_policy
from drillyard.settings import build, setting, settings
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.node import LATCHED, Node
from turtlebot3_dqn.models import ModelSettings
from turtlebot3_dqn.robot.goal_clicks import GoalClicks
from turtlebot3_dqn.robot.topics_link import TopicsLink

Result = DriveTo.Result
TICK = 0.05  # s
ZEROS_AFTER_A_GOAL = 5  # one could be lost on a wireless link; then we fall silent, for teleop


@settings
class DriveSettings(ModelSettings):
    map_frame: str = setting("map", "The frame of the map that `world` names.")
    lidar_mount: tuple[float, float, float] | None = setting(
        None, "The lidar's x, y and yaw in the odometry's child frame, if tf does not give them."
    )


class Driver(Node):
    """It keeps time by the wall clock, which runs even if a simulated one stops."""

    def __init__(self) -> None:
        super().__init__("dqn_drive")
        task, safety, own = self.given(NavSettings, SafetySettings, DriveSettings)
        config = self.declare(build(DriveSettings, own))
        safety_settings = self.declare(build(SafetySettings, safety))
        policy = load_policy(config.find_model() if config.model_file else GENERAL_POLICY)
        task_settings = self.declare(driving_settings(policy, task, is_shipped=not config.model_file))
        self._route_map = load_route_map(task_settings, config.map_frame)
        self._pilot = Pilot(policy, task_settings, safety_settings)
        self._link = TopicsLink(self, self._pilot, config.lidar_mount)
        self._velocity = self._link.velocity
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
        self._pilot.stand(time.monotonic())
        self._velocity.halt()
        # After a suspension, a robot that set off again by itself would take its owner by surprise.
        self._interruption = GoalEnded(Result.NODE_FAULT, "the driver was suspended")

    def _give_way(self, reason: str) -> None:
        self._say(f"Not driving: {reason}.")
        self._interruption = GoalEnded(Result.REPLACED, reason)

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
            reason = "arrived"
            return reason
        except GaveUp as ended:
            reason = str(ended)
            raise GoalEnded(getattr(Result, ended.ending.name), reason) from None
        except GoalEnded as ended:
            reason = str(ended)
            raise
        finally:
            self._velocity.send(0.0, 0.0)
            self._pilot.stand(time.monotonic())
            self._zeros_left = ZEROS_AFTER_A_GOAL
            self._status = ""
            self._say(f"Stopped: {reason}.")

    def _drive(self, goal: Goal) -> None:
        """Until arrival, send the trip's command at each scan and each tick, and when the policy is due."""
        frame = goal.request.goal.header.frame_id
        position = goal.request.goal.pose.position
        point = np.array([position.x, position.y, position.z])
        trip = Trip(self._pilot, self._link, point, frame, time.monotonic(), self._route_map)
        scans = -1
        next_tick = 0.0
        while True:
            self._check(goal)
            now = time.monotonic()
            has_new_scan = scans != self._link.scans
            if has_new_scan or now >= next_tick:
                scans = self._link.scans
                self._velocity.send(*trip.command(now))
                self._say(trip.status)
                if trip.has_arrived:
                    return
                next_tick = now + TICK if trip.stopped_for else min(now + TICK, self._pilot.next_decision)
                if has_new_scan or trip.stopped_for:
                    goal.report(distance=trip.distance, stopped_for=trip.stopped_for)
            self.spinner.spin_once(max(next_tick - time.monotonic(), 0))

    def _check(self, goal: Goal) -> None:
        """Raise if anything but the trip itself ends the goal."""
        if self.stop.is_set() or goal.handle.is_cancel_requested:
            goal.check()
        if self._interruption:
            raise self._interruption
        if self._goals.waiting:
            raise GoalEnded(Result.REPLACED, "a newer goal replaced this one")

    def _say(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            self.log.info(status)

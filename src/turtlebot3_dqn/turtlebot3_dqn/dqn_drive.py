"""`dqn_drive`: a pilot drives a real robot to goals from RViz or an action."""

import time

import numpy as np
from drillyard_msgs.action import DriveTo
from geometry_msgs.msg import Quaternion
from rclpy.action import ActionClient
from rclpy.clock import Clock, ClockType
from std_msgs.msg import String

from drillyard.nav.drive.loading import make_pilot, shipped_pilot_for
from drillyard.nav.drive.status import Command, SafetySettings
from drillyard.nav.robot.frames import planar
from drillyard.nav.settings import NavSettings
from drillyard.nav.trips.trip import GaveUp, Trip
from drillyard.nav.trips.watch import Watch
from drillyard.policy.files import SHIPPED, load_policy
from drillyard.policy.policy import Policy
from drillyard.settings import build, setting, settings
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.messages import yaw_of
from drillyard_ros.node import LATCHED, Node
from turtlebot3_dqn.models import ModelSettings
from turtlebot3_dqn.robot.goal_clicks import GoalClicks
from turtlebot3_dqn.robot.pilot_display import PilotDisplay
from turtlebot3_dqn.robot.topics_link import TopicsLink

Result = DriveTo.Result
TICK = 0.05  # s
ZEROS_AFTER_A_GOAL = 5  # one could be lost on a wireless link; then we fall silent, for teleop


@settings
class DriveSettings(ModelSettings):
    robot: str = setting(
        "", "burger, waffle, jackal or a robot file; by default the model's, or else the Burger."
    )
    world: str = setting("", "A Nav2 map or a world file to plan routes on.")
    use_heading: bool = setting(True, "Turn to a goal's orientation. One of all zeros gives no heading.")
    map_frame: str = setting("map", "The frame of the map that `world` names.")
    lidar_mount: tuple[float, float, float] | None = setting(
        None, "The lidar's x, y and yaw in the odometry's child frame, if tf does not give them."
    )

    def load_policy(self) -> Policy:
        """By default the shipped pilot of the robot."""
        if not self.model_file:
            return load_policy(SHIPPED[shipped_pilot_for(self.robot or "burger")])
        is_shipped = self.model_file.lower() in SHIPPED and not (self.folder / self.model_file).exists()
        return load_policy(self.model_file if is_shipped else self.find_model())


class Driver(Node):
    """It keeps time by the wall clock, which runs even if a simulated one stops."""

    def __init__(self) -> None:
        super().__init__("dqn_drive")
        own, safety, task = self.given(DriveSettings, SafetySettings, NavSettings)
        config = self.declare(build(DriveSettings, own))
        if config.robot:
            task["robot"] = config.robot
        pilot = make_pilot(
            config.load_policy(), task, config.world, self.declare(build(SafetySettings, safety))
        )
        self._config = config
        self._tick = min(TICK, pilot.period / 2)
        self._watch = Watch(pilot)
        self._display = PilotDisplay(self, pilot)
        self._link = TopicsLink(self, self._watch, config.lidar_mount)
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
        self._watch.stand(time.monotonic())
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
            self._watch.stand(time.monotonic())
            self._zeros_left = ZEROS_AFTER_A_GOAL
            self._status = ""
            self._say(f"Stopped: {reason}.")

    def _drive(self, goal: Goal) -> None:
        """Until arrival, send the trip's command at each scan and each tick."""
        frame = goal.request.goal.header.frame_id
        position = goal.request.goal.pose.position
        point = np.array([position.x, position.y, position.z])
        yaw = self._heading_of(goal.request.goal.pose.orientation)
        map_frame = self._config.map_frame if self._config.world else ""
        trip = Trip(self._watch, self._link, point, yaw, frame, time.monotonic(), map_frame)
        scans = -1
        next_tick = 0.0
        while True:
            self._check(goal)
            now = time.monotonic()
            has_new_scan = scans != self._link.scans
            if has_new_scan or now >= next_tick:
                scans = self._link.scans
                command = trip.command(now)
                self._velocity.send(*command)
                self._say(trip.status)
                self._show(trip, command, now)
                if trip.has_arrived:
                    return
                next_tick = now + self._tick
                if has_new_scan or trip.stopped_for:
                    goal.report(distance=trip.distance, stopped_for=trip.stopped_for)
            self.spinner.spin_once(max(next_tick - time.monotonic(), 0))

    def _heading_of(self, orientation: Quaternion) -> float | None:
        is_given = any((orientation.x, orientation.y, orientation.z, orientation.w))
        return yaw_of(orientation) if is_given and self._config.use_heading else None

    def _show(self, trip: Trip, command: Command, now: float) -> None:
        """In the map's frame if there is one, since the dashboard draws that."""
        self._display.note_command(command, now)
        if trip.pose is None:
            return
        in_map = self._link.frame_in(trip.frame, seen_from=self._config.map_frame)
        if in_map is None:
            self._display.show(trip.pose, np.zeros(3), trip.frame, trip.status)
        else:
            self._display.show(trip.pose, planar(in_map), self._config.map_frame, trip.status)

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

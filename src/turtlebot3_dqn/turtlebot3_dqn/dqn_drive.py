"""`dqn_drive`: a pilot drives a real robot to goals from RViz, from an action or from Nav2."""

import importlib.util
import time
from typing import Any

import numpy as np
from drillyard_msgs.action import DriveTo
from rclpy.action import ActionClient
from std_msgs.msg import String

from drillyard.nav.drive.loading import make_pilot
from drillyard.nav.drive.status import SafetySettings
from drillyard.nav.robot.frames import planar
from drillyard.nav.settings import NavSettings
from drillyard.nav.trips.trip import GaveUp, Trip
from drillyard.nav.trips.watch import Watch
from drillyard.settings import build
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.node import LATCHED, Node
from turtlebot3_dqn.robot.drive_settings import DriveSettings
from turtlebot3_dqn.robot.errands import CODES, DriveToErrand, Errand, Progress
from turtlebot3_dqn.robot.goal_clicks import GoalClicks
from turtlebot3_dqn.robot.pilot_display import PilotDisplay
from turtlebot3_dqn.robot.topics_link import TopicsLink

Result = DriveTo.Result
TICK = 0.05  # s
ZEROS_AFTER_A_GOAL = 5  # one could be lost on a wireless link; then we fall silent, for teleop
NAV2_PACKAGES = ("nav2_msgs", "bond")


class Driver(Node):
    def __init__(self) -> None:
        super().__init__("dqn_drive")
        own, safety, task = self.given(DriveSettings, SafetySettings, NavSettings)
        config = self.declare(build(DriveSettings, own))
        if config.robot:
            task["robot"] = config.robot
        wiring = config.wiring()
        pilot = make_pilot(
            config.load_policy(), task, config.world, self.declare(build(SafetySettings, safety))
        )
        self._config = config
        self._tick = min(TICK, pilot.period / 2)
        self._watch = Watch(pilot)
        self._display = PilotDisplay(self, pilot)
        self._link = TopicsLink(self, self._watch, wiring, config.lidar_mount)
        self._velocity = self._link.velocity
        self._zeros_left = 0
        self._status = ""
        self._statuses = self.create_publisher(String, "drive_status", LATCHED)

        self._goals = Goals(self, DriveTo, "drive_to")
        self._errands: dict[Any, Errand] = {DriveTo: DriveToErrand(config.use_heading)}
        is_controller = config.nav2_role == "controller"
        if is_controller or (config.nav2_role == "all" and all(map(importlib.util.find_spec, NAV2_PACKAGES))):
            from turtlebot3_dqn.nav2.stand_in import StandIn

            self._errands |= StandIn(self._goals, pilot, self._link, config, wiring).errands
        to_self = ActionClient(self, DriveTo, "drive_to")
        give_way = None if is_controller else self._give_way
        GoalClicks(self, lambda pose: to_self.send_goal_async(DriveTo.Goal(goal=pose)), give_way)
        self.every(TICK, self._keep_standing)

    def work(self) -> None:
        if self._goals.is_open:
            self._say("Waiting for a goal on goal_pose, drive_goal or drive_to.")
        else:
            self._say("Waiting for Nav2's lifecycle manager, and then for a path on follow_path.")
        self._goals.serve(self._pursue)

    def halt(self) -> None:
        self._watch.stand(self._link.clock.now())
        self._velocity.halt()
        # After a suspension, a robot that set off again by itself would take its owner by surprise.
        self._goals.end_all(Result.NODE_FAULT, "the driver was suspended")

    def _give_way(self, reason: str) -> None:
        self._say(f"Not driving: {reason}.")
        self._goals.end_all(Result.REPLACED, reason)

    def _keep_standing(self) -> None:
        self._link.clock.now()  # so that it knows a simulation's pace before any sensor speaks
        self._velocity.has_listener()  # so that the first command, or the last, finds its way
        if self._zeros_left:
            self._zeros_left -= 1
            self._velocity.send(0.0, 0.0)

    def _pursue(self, goal: Goal) -> str:
        self._zeros_left = 0
        reason = "the driver failed or is shutting down"
        try:
            self._drive(goal)
            reason = "arrived"
            return reason
        except GoalEnded as ended:
            reason = str(ended)
            raise
        finally:
            self._velocity.send(0.0, 0.0)
            self._watch.stand(self._link.clock.now())
            self._zeros_left = ZEROS_AFTER_A_GOAL
            self._status = ""
            self._say(f"Stopped: {reason}.")

    def _drive(self, goal: Goal) -> None:
        """Until arrival. A newer goal takes over while the robot drives on."""
        clock = self._link.clock
        map_frame = self._config.map_frame if self._config.world else ""
        errand = self._errands[goal.server.kind]
        try:
            trip = Trip(self._watch, self._link, errand.order(goal), clock.now(), map_frame)
            while not self._steer(trip, goal, errand):
                goal = self._goals.hand_over(Result.REPLACED, "a newer goal replaced this one")
                errand = self._errands[goal.server.kind]
                trip.change(errand.order(goal), clock.now())
        except GaveUp as ended:
            goal.outcome = errand.outcome(ended.ending)
            raise GoalEnded(CODES[ended.ending], str(ended)) from None

    def _steer(self, trip: Trip, goal: Goal, errand: Errand) -> bool:
        """Send the trip's command at each scan and each tick. True on arrival, and false for a newer goal."""
        clock = self._link.clock
        scans = -1
        next_tick = 0.0  # on the wall clock
        while True:
            goal.raise_if_ended()
            has_new_scan = scans != self._link.scans
            if has_new_scan or time.monotonic() >= next_tick:
                scans = self._link.scans
                next_tick = time.monotonic() + self._tick / max(clock.pace, 1)
                now = clock.now()
                progress = Progress(trip, trip.command(now), now)
                self._velocity.send(*progress.command)
                self._say(trip.status)
                self._show(progress)
                if trip.has_arrived and not self._goals.waiting:
                    return True
                if has_new_scan or trip.stopped_for:
                    errand.report(goal, progress)
            if self._goals.waiting:
                return False
            self.spinner.spin_once(max(next_tick - time.monotonic(), 0))

    def _show(self, progress: Progress) -> None:
        """In the map's frame if there is one, since the dashboard draws that."""
        trip, command, now = progress
        self._display.note_command(command, now)
        if trip.pose is None:
            return
        in_map = self._link.frame_in(trip.frame, seen_from=self._config.map_frame)
        if in_map is None:
            self._display.show(trip.pose, np.zeros(3), trip.frame, trip.status)
        else:
            self._display.show(trip.pose, planar(in_map), self._config.map_frame, trip.status)

    def _say(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            self.log.info(status)

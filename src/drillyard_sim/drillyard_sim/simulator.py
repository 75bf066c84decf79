"""The simulator node: robots with a TurtleBot3's topics, embedded or in Gazebo."""

import functools
import time
from pathlib import Path
from typing import Literal

import numpy as np
from drillyard_msgs.srv import PlaceRobot

from drillyard.core.errors import DrillyardError, InputError
from drillyard.nav.pilot.courses import evaluation_course
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.settings import RANDOM_WORLD, NavSettings, require_one_world
from drillyard.nav.sim.stand_in import TURTLEBOTS, StandIn, StandInSettings
from drillyard.nav.task.goals import shared_scenario, training_episodes
from drillyard.nav.world.world import WorldSet
from drillyard.settings import build, setting, settings
from drillyard_ros.messages import reply_of
from drillyard_ros.node import POLL, Node
from drillyard_sim.arena import Arena
from drillyard_sim.topics import RobotTopics

LONGEST_PERIOD = 0.5  # s
REPEAT_PERIOD = 0.2  # s; an idle lockstep robot repeats its readings, for whoever joins late


@settings
class SimulatorSettings(StandInSettings):
    odom_start: tuple[float, float, float] | None = setting(
        None, "Odometry's first x, y and yaw; else the true ones."
    )
    command_type: Literal["auto", "twist", "stamped"] = setting(
        "auto", "The type of cmd_vel; auto follows its publisher."
    )


class SimulatorNode(Node):
    def __init__(self) -> None:
        super().__init__("simulator")
        task, own = self.given(NavSettings, SimulatorSettings)
        require_one_world(task)
        robot = build(NavSettings, task).robot_model
        self.task = self.declare(build(NavSettings, {"period": min(robot.period, LONGEST_PERIOD)}, task))
        self.config = self.declare(build(SimulatorSettings, own))
        fleet = self.config.fleet
        self._prefixes = [f"robot{number + 1}/" for number in range(fleet)] if fleet > 1 else [""]
        for prefix in self._prefixes:
            self.stand_in_for_robot(prefix + "scan")
        self._worlds, self._episodes = _first_episodes(self.task, fleet)
        self._published = 0.0
        self._arena = Arena(self)
        self._arena.shows_goal = False  # until a node sets one; a driver has goals of its own
        self._arena.show_world(self._worlds[self._episodes["world"][0]])
        self._robots = StandIn(self._worlds, self.task, self.config)

    def work(self) -> None:
        self._topics = [self._topics_of(robot) for robot in range(self.config.fleet)]
        self._robots.place(self._episodes)
        self._publish()
        if self.config.fleet == 1:
            self.create_service(PlaceRobot, "place_robot", self._place)
        pace = "lockstep" if self.config.lockstep else "real time"
        self.log.info(f"Simulating {self.task.world_name} in {pace}.")
        if self.config.lockstep:
            self._serve_in_lockstep()
        else:
            self._run_in_real_time()

    def close(self) -> None:
        self._robots.simulator.close()
        super().close()

    def _topics_of(self, robot: int) -> RobotTopics:
        on_command = functools.partial(self._note_command, robot)
        topics = RobotTopics(
            self, self._robots.lidar, self.config.command_type, on_command, self._prefixes[robot]
        )
        odometry_frame = np.zeros(3)
        if self.config.odom_start:
            odometry_frame = compose(self._episodes["start"][robot], invert(np.array(self.config.odom_start)))
        topics.set_odometry_frame(odometry_frame)
        return topics

    def _serve_in_lockstep(self) -> None:
        while not self.stop.is_set():
            self.spinner.spin_once(POLL)
            if time.monotonic() - self._published > REPEAT_PERIOD:
                self._publish()

    def _run_in_real_time(self) -> None:
        next_tick = time.monotonic()
        while not self.stop.is_set():
            wait = next_tick - time.monotonic()
            self.spinner.spin_once(max(wait, 0))
            if wait <= 0:
                # Lost time stays lost.
                next_tick = max(next_tick + self._robots.tick, time.monotonic() - POLL)
                self._robots.advance()
                self._publish()

    def _note_command(self, robot: int, speed: float, turn_rate: float) -> None:
        self._robots.obey(robot, speed, turn_rate)
        if self.config.lockstep:
            self._publish()

    def _publish(self) -> None:
        robots = self._robots
        for robot, topics in enumerate(self._topics):
            topics.publish(robots.time, robots.poses[robot], robots.commands[robot], robots.scans[robot])
        self._published = time.monotonic()
        self._arena.follow(*robots.poses[0, :2])
        self._arena.show(robots.simulator, self.task)

    def _place(self, request: PlaceRobot.Request, response: PlaceRobot.Response) -> PlaceRobot.Response:
        try:
            self._check(request)
        except DrillyardError as error:
            response.reply = reply_of(error)
            return response
        self._robots.simulator.episodes["goal"] = request.goal
        self._arena.shows_goal = True
        if request.move_robot:
            self._episodes["world"] = request.room
            for field in ("start", "goal", "clock", "noise_seed"):
                self._episodes[field] = getattr(request, field)
            self._robots.place(self._episodes)
            self._publish()
        return response

    def _check(self, request: PlaceRobot.Request) -> None:
        if Path(request.world).name != Path(self.task.world_name).name:
            raise InputError(f"it simulates {self.task.world_name}, not {request.world}")
        is_finite = np.isfinite([*request.start, *request.goal, request.clock]).all()
        if not is_finite or request.room >= len(self._worlds) or request.noise_seed < 0:
            raise InputError("the episode has a value that is not finite, or out of range")


def _first_episodes(task: NavSettings, fleet: int) -> tuple[WorldSet, np.ndarray]:
    """A lone TurtleBot3 is placed as the manual's nodes expect, and any other robot where its footprint fits."""
    if fleet == 1 and (task.robot in TURTLEBOTS or task.world == RANDOM_WORLD):
        scenario = shared_scenario(task)
        return scenario.worlds, training_episodes(scenario, seed=0).take(1)
    scene = {name: getattr(task, name) for name in ("stage", "world", "robot", "people", "give_way")}
    course = evaluation_course(PilotSettings(**scene, fleet=fleet), fleet, seed=0)
    return course.worlds, course.episodes

"""The simulator node: one robot, embedded or in Gazebo, with a TurtleBot3's topics."""

import time
from pathlib import Path
from typing import Literal

import numpy as np
from drillyard_msgs.srv import PlaceRobot

from drillyard.core.errors import DrillyardError, InputError
from drillyard.envs.episodes import Purpose
from drillyard.nav.pilot.scenario import load_pilot_scenario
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
        self.stand_in_for_robot("scan")
        robot = build(NavSettings, task).robot_model
        self.task = self.declare(build(NavSettings, {"period": min(robot.period, LONGEST_PERIOD)}, task))
        self.config = self.declare(build(SimulatorSettings, own))
        self._worlds, self._episode = _first_episode(self.task)
        self._published = 0.0
        self._arena = Arena(self)
        self._arena.shows_goal = False  # until a node sets one; a driver has goals of its own
        self._arena.show_world(self._worlds[self._episode["world"]])
        self._robot = StandIn(self._worlds, self.task, self.config)

    def work(self) -> None:
        self._topics = RobotTopics(self, self._robot.lidar, self.config.command_type, self._note_command)
        odometry_frame = np.zeros(3)
        if self.config.odom_start:
            odometry_frame = compose(self._episode["start"], invert(np.array(self.config.odom_start)))
        self._topics.set_odometry_frame(odometry_frame)
        self._robot.place(self._episode)
        self._publish()
        self.create_service(PlaceRobot, "place_robot", self._place)
        pace = "lockstep" if self.config.lockstep else "real time"
        self.log.info(f"Simulating {self.task.world_name} in {pace}.")
        if self.config.lockstep:
            self._serve_in_lockstep()
        else:
            self._run_in_real_time()

    def close(self) -> None:
        self._robot.simulator.close()
        super().close()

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
                next_tick = max(next_tick + self._robot.tick, time.monotonic() - POLL)  # lost time stays lost
                self._robot.advance()
                self._publish()

    def _note_command(self, speed: float, turn_rate: float) -> None:
        self._robot.obey(speed, turn_rate)
        if self.config.lockstep:
            self._publish()

    def _publish(self) -> None:
        robot = self._robot
        self._topics.publish(robot.time, robot.pose, robot.command, robot.scan)
        self._published = time.monotonic()
        self._arena.follow(*robot.pose[:2])
        self._arena.show(robot.simulator, self.task)

    def _place(self, request: PlaceRobot.Request, response: PlaceRobot.Response) -> PlaceRobot.Response:
        try:
            self._check(request)
        except DrillyardError as error:
            response.reply = reply_of(error)
            return response
        self._robot.simulator.episodes["goal"] = request.goal
        self._arena.shows_goal = True
        if request.move_robot:
            self._episode["world"] = request.room
            for field in ("start", "goal", "clock", "noise_seed"):
                self._episode[field] = getattr(request, field)
            self._robot.place(self._episode)
            self._publish()
        return response

    def _check(self, request: PlaceRobot.Request) -> None:
        if Path(request.world).name != Path(self.task.world_name).name:
            raise InputError(f"it simulates {self.task.world_name}, not {request.world}")
        is_finite = np.isfinite([*request.start, *request.goal, request.clock]).all()
        if not is_finite or request.room >= len(self._worlds) or request.noise_seed < 0:
            raise InputError("the episode has a value that is not finite, or out of range")


def _first_episode(task: NavSettings) -> tuple[WorldSet, np.void]:
    """A TurtleBot3 is placed as the manual's nodes expect, and any other robot where its footprint fits."""
    if task.robot in TURTLEBOTS or task.world == RANDOM_WORLD:
        scenario = shared_scenario(task)
        return scenario.worlds, training_episodes(scenario, seed=0).take(1)[0]
    settings = PilotSettings(stage=task.stage, world=task.world, robot=task.robot)
    by_footprint = load_pilot_scenario(settings, 0, Purpose.EVALUATION)
    return by_footprint.worlds, by_footprint.draw(np.random.default_rng(0), Purpose.EVALUATION)[0]

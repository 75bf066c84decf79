"""Simulated robots that stand in for real ones: commands come when they come, and lidars have habits."""

import collections
import dataclasses
from typing import Literal

import numpy as np

from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.real_lidars import LIDARS
from drillyard.nav.settings import MAX_FLEET, NavSettings
from drillyard.nav.sim.choice import open_simulator
from drillyard.nav.world.world import WorldSet
from drillyard.settings import setting, settings

REAL_TIME_TICK = 0.02  # s
TURTLEBOTS = ("burger", "waffle")
ROUNDING = 1e-9  # s


@settings
class StandInSettings:
    sim: Literal["embedded", "gazebo"] = setting("embedded", "The simulator.")
    lockstep: bool = setting(True, "Each command that moves the robot takes one period; false is real time.")
    gui: bool = setting(False, "Open Gazebo's window.")
    lidar: Literal["ideal", "lds01", "lds02", "lds03"] = setting(
        "ideal", "The lidar to imitate; ideal is that of the robot's file."
    )
    delay: float = setting(0.0, "In real time, until a command takes effect.", unit="s", ge=0, le=2)
    fleet: int = setting(
        1, "Robots in the world; several get the namespaces robot1 and so on.", ge=1, le=MAX_FLEET
    )

    def __post_init__(self) -> None:
        if self.fleet > 1 and self.lockstep:
            raise ValueError("fleet: several robots need real time; set lockstep to false")
        if self.delay and self.lockstep:
            raise ValueError("delay: a delay needs real time; set lockstep to false")
        if self.sim == "gazebo" and self.lidar != "ideal":
            raise ValueError("lidar: Gazebo has a lidar of its own; imitations need the embedded simulator")


class StandIn:
    """Its time passes in ticks. `poses` and `commands` are those now, and `scans` this tick's, if it has any."""

    def __init__(self, worlds: WorldSet, task: NavSettings, config: StandInSettings) -> None:
        is_fine = not config.lockstep and config.sim == "embedded"
        self.tick = REAL_TIME_TICK if is_fine else task.period
        self.robot = task.robot_model
        self.lidar = self.robot.lidar
        if config.lidar in LIDARS:
            self.lidar = self.lidar.replaced_by(LIDARS[config.lidar])
        self.simulator = open_simulator(
            config.sim,
            worlds,
            dataclasses.replace(task, period=self.tick),
            robots=config.fleet,
            beams=task.beams,
            gui=config.gui,
            together=config.fleet > 1,
        )
        self.poses = np.zeros((config.fleet, 3))
        self.commands = np.zeros((config.fleet, 2))
        self.scans: list[RawScan | None] = [None] * config.fleet
        self._robots = np.arange(config.fleet)
        self._config = config
        self._lidar_noise = task.lidar_noise
        # A TurtleBot3's motors follow a turn at once; its file's limit is only what a planner should keep to.
        self._turn_acceleration = 0.0 if task.robot in TURTLEBOTS else self.robot.max_turn_acceleration
        self._ticks = 0
        self._ticks_between_scans = 1 if config.lockstep else max(round(1 / self.lidar.rate / self.tick), 1)
        # Commands, each after the time when it is due and its robot.
        self._delayed: collections.deque[tuple[float, int, np.ndarray]] = collections.deque()

    @property
    def time(self) -> float:
        return self._ticks * self.tick

    def place(self, episodes: np.ndarray) -> None:
        """Put each at rest at its episode's start. They keep their own timing and even wheels."""
        episodes = episodes.copy()
        episodes["period"] = self.tick
        episodes["delay"] = 0.0
        episodes["wheel_gain"] = 1.0
        episodes["lidar_noise"] = self._lidar_noise
        episodes["turn_acceleration"] = self._turn_acceleration
        self.poses = self.simulator.place(self._robots, episodes).pose
        self.commands[:] = 0
        self._delayed.clear()
        self._ticks += 1
        self._rng = np.random.default_rng(episodes["noise_seed"][0])
        self.scans = self._take_scans()

    def obey(self, robot: int, speed: float, turn_rate: float) -> None:
        """In lockstep, a command that moves the robot takes one tick, and a zero takes none."""
        command = np.array(limit_command(speed, turn_rate, self.robot.drive))
        if not self._config.lockstep:
            self._delayed.append((self.time + self._config.delay, robot, command))
            return
        self.commands[robot] = command
        if command.any():
            self.advance()

    def advance(self) -> None:
        """One tick."""
        while self._delayed and self._delayed[0][0] <= self.time + ROUNDING:
            _, robot, command = self._delayed.popleft()
            self.commands[robot] = command
        self.poses = self.simulator.advance(self._robots, self.commands).pose
        self._ticks += 1
        self.scans = (
            [None] * len(self.scans) if self._ticks % self._ticks_between_scans else self._take_scans()
        )

    def _take_scans(self) -> list[RawScan | None]:
        return [self.simulator.raw_scan(robot, self._rng, self.lidar) for robot in self._robots.tolist()]

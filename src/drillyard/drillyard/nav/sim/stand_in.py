"""One simulated robot that stands in for a real one: commands come when they come, and its lidar has habits."""

import collections
import dataclasses
from typing import Literal

import numpy as np

from drillyard.envs.task import FIRST_ROBOT
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.real_lidars import LIDARS
from drillyard.nav.settings import NavSettings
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

    def __post_init__(self) -> None:
        if self.delay and self.lockstep:
            raise ValueError("delay: a delay needs real time; set lockstep to false")
        if self.sim == "gazebo" and self.lidar != "ideal":
            raise ValueError("lidar: Gazebo has a lidar of its own; imitations need the embedded simulator")


class StandIn:
    """Its time passes in ticks. `pose` and `command` are those now, and `scan` is this tick's, if it has one."""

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
            robots=1,
            beams=task.beams,
            gui=config.gui,
        )
        self.pose = np.zeros(3)
        self.command = np.zeros(2)
        self.scan: RawScan | None = None
        self._config = config
        self._lidar_noise = task.lidar_noise
        # A TurtleBot3's motors follow a turn at once; its file's limit is only what a planner should keep to.
        self._turn_acceleration = 0.0 if task.robot in TURTLEBOTS else self.robot.max_turn_acceleration
        self._ticks = 0
        self._ticks_between_scans = 1 if config.lockstep else max(round(1 / self.lidar.rate / self.tick), 1)
        # Commands, each after the time when it is due.
        self._delayed: collections.deque[tuple[float, np.ndarray]] = collections.deque()

    @property
    def time(self) -> float:
        return self._ticks * self.tick

    def place(self, episode: np.void) -> None:
        """Put it at rest at the episode's start. It keeps its own timing and even wheels."""
        episodes = np.array([episode])
        episodes["period"] = self.tick
        episodes["delay"] = 0.0
        episodes["wheel_gain"] = 1.0
        episodes["lidar_noise"] = self._lidar_noise
        episodes["turn_acceleration"] = self._turn_acceleration
        (self.pose,) = self.simulator.place(FIRST_ROBOT, episodes).pose
        self.command = np.zeros(2)
        self._delayed.clear()
        self._ticks += 1
        self._rng = np.random.default_rng(episode["noise_seed"])
        self.scan = self._take_scan()

    def obey(self, speed: float, turn_rate: float) -> None:
        """In lockstep, a command that moves the robot takes one tick, and a zero takes none."""
        command = np.array(limit_command(speed, turn_rate, self.robot.drive))
        if not self._config.lockstep:
            self._delayed.append((self.time + self._config.delay, command))
            return
        self.command = command
        if command.any():
            self.advance()

    def advance(self) -> None:
        """One tick."""
        while self._delayed and self._delayed[0][0] <= self.time + ROUNDING:
            _, self.command = self._delayed.popleft()
        (self.pose,) = self.simulator.advance(FIRST_ROBOT, self.command[None]).pose
        self._ticks += 1
        self.scan = None if self._ticks % self._ticks_between_scans else self._take_scan()

    def _take_scan(self) -> RawScan:
        return self.simulator.raw_scan(0, self._rng, self.lidar)

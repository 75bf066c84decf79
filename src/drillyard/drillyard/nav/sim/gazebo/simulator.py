"""One robot in Gazebo, in lockstep, behind the embedded simulator's interface."""

import logging
import math
import tempfile
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError, JobError
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.scans import Scan
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.gazebo import sdf
from drillyard.nav.sim.gazebo.install import find_gazebo
from drillyard.nav.sim.gazebo.server import GazeboServer
from drillyard.nav.sim.protocol import EPISODE, Glimpse, Readings
from drillyard.nav.world.world import World, WorldSet

PLACING_ATTEMPTS = 3
PLACING_TOLERANCE = 0.01  # metres and radians
FINE_STEP = 0.01  # s; physics takes steps of twice this where they fit the period
NO_ANGLES = np.empty(0)
log = logging.getLogger(__name__)


class GazeboSimulator:
    """The pose is the body's true one, and clearance comes from it and the world's shapes.

    `scan` is the lidar's own last one. An episode's varied period, delay, gains and noise are not applied.
    """

    count = 1

    def __init__(self, worlds: WorldSet, settings: NavSettings, gui: bool = False) -> None:
        fine_steps = round(settings.period / FINE_STEP)
        if not math.isclose(fine_steps * FINE_STEP, settings.period):
            raise InputError(f"period: in Gazebo it is a multiple of {FINE_STEP} s, got {settings.period}")
        self.worlds = worlds
        self.episodes = np.zeros(1, EPISODE)
        self.server: GazeboServer | None = None
        self._settings = settings
        self._robot = settings.robot_model
        self._physics_step = FINE_STEP if fine_steps % 2 else 2 * FINE_STEP
        self._substeps = round(settings.period / self._physics_step)
        self._gazebo = find_gazebo()
        self._gui = gui
        self._folder = tempfile.TemporaryDirectory(prefix="drillyard-gazebo-")
        self._world = worlds[0]  # the one that the server holds
        self._speed = 0.0
        self._clock = 0.0

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        self.episodes[:] = episodes
        episode = self.episodes[0]
        self._speed = 0.0
        self._clock = episode["clock"]
        self._serve(self.worlds[episode["world"]], episode["start"])
        still = np.zeros((self._substeps, 2))
        for _ in range(PLACING_ATTEMPTS):
            self._step(still, {})  # a robot that is moved while it moves coasts on
            poses = {self._robot.name: episode["start"].tolist()}
            readings = self._step(still, poses, int(episode["noise_seed"]))
            x, y, yaw = compose(invert(episode["start"]), readings.pose[0])
            if max(math.hypot(x, y), abs(math.remainder(yaw, math.tau))) < PLACING_TOLERANCE:
                return readings
            log.info("Gazebo did not put the robot at its start; trying again")
        raise JobError(f"Gazebo did not put the robot at its start in {PLACING_ATTEMPTS} attempts")

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        """The wheels follow the motor controller's ramp; friction decides what the body does."""
        robot = self._robot
        speed, turn_rate = limit_command(commands[0, 0], commands[0, 1], robot.drive)
        most_change = robot.max_acceleration * self._physics_step * np.arange(1, self._substeps + 1)
        speeds = self._speed + np.clip(speed - self._speed, -most_change, most_change)
        self._speed = speeds[-1]
        self._clock += self._settings.period
        rim_speeds = speeds[:, None] + turn_rate * robot.wheel_separation / 2 * np.array([-1, 1])
        return self._step(rim_speeds / robot.wheel_radius, {})

    def poses(self, robots: np.ndarray) -> np.ndarray:
        return self._readings.pose[robots]

    def look(self, robot: int) -> Glimpse:
        return Glimpse(self.episodes[0].copy(), self._clock, self._readings.pose[0], self._readings.ranges[0])

    def close(self) -> None:
        if self.server:
            self.server.close()
        self._folder.cleanup()

    def _serve(self, world: World, start: np.ndarray) -> None:
        """Have a live server that holds this world."""
        if self.server and self.server.close.alive and world is self._world:
            return
        if self.server:
            self.server.close()
        file = Path(self._folder.name, "world.sdf")
        file.write_text(
            sdf.world_sdf(world, self._settings, start, file.parent, self._physics_step, self._gui)
        )
        self.server = GazeboServer(self._gazebo, file, self._robot.name, self._substeps, self._gui)
        self._world = world

    def _step(self, wheels: np.ndarray, poses: dict[str, list[float]], seed: int | None = None) -> Readings:
        """One period, at (substeps, 2) wheel speeds in rad/s, after putting the named models at `poses`."""
        assert self.server
        episode = self.episodes[0]
        lidar = self._robot.lidar
        (movers,) = self._world.mover_centers(np.array([self._clock]))
        poses |= {sdf.mover_name(index): [x, y, 0] for index, (x, y) in enumerate(movers.tolist())}
        poses[sdf.MARKER] = [*episode["goal"].tolist(), 0]
        answer = self.server.step(wheels, poses, seed)
        pose = answer[:3]
        self.scan = RawScan(answer[3:], 0.0, math.tau / lidar.beams, *lidar.range)
        ranges = Scan(self.scan, lidar).resample(self._settings.beams)
        _, clearance = self.worlds.cast_from(
            compose(pose, lidar.mount), NO_ANGLES, 0.0, self._clock, episode["world"]
        )
        self._readings = Readings(pose[None].copy(), ranges[None], np.array([clearance]))
        return self._readings

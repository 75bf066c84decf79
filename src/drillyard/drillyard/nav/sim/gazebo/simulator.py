"""One robot in Gazebo, in lockstep, behind the embedded simulator's interface."""

import logging
import math
import tempfile
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError, JobError
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.model import RANGE_MAX, RANGE_MIN, limit_command
from drillyard.nav.robot.scans import resample_scan
from drillyard.nav.sim.gazebo import sdf
from drillyard.nav.sim.gazebo.install import find_gazebo
from drillyard.nav.sim.gazebo.server import Server
from drillyard.nav.sim.protocol import EPISODE, Glimpse, Readings
from drillyard.nav.world import shapes as geometry
from drillyard.nav.world.world import World

PLACING_ATTEMPTS = 3
PLACING_TOLERANCE = 0.01  # metres and radians
SCAN_ANGLES = (0.0, 2 * np.pi / sdf.BEAMS)
log = logging.getLogger(__name__)


class GazeboSimulator:
    """The pose is the body's true one, and clearance comes from it and the world's shapes.

    `scan` holds the lidar's own 360 ranges. An episode's varied period, delay, gains and noise are not applied.
    """

    count = 1

    def __init__(self, world: World, gui: bool = False) -> None:
        period = world.config.period
        if not math.isclose(round(period, 2), period):
            raise InputError(f"period: in Gazebo it is a multiple of 0.01 s, got {period}")
        self._physics_step = 0.01 if round(100 * period) % 2 else 0.02
        self._substeps = round(period / self._physics_step)
        self.world, self._gazebo, self._gui = world, find_gazebo(), gui
        self._folder = tempfile.TemporaryDirectory(prefix="drillyard-gazebo-")
        self.server: Server | None = None
        self.episodes, self._room = np.zeros(1, EPISODE), world.rooms[0]
        self._speed = self._clock = 0.0

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        self.episodes[:] = episodes
        episode, still = self.episodes[0], np.zeros((self._substeps, 2))
        self._speed, self._clock = 0.0, episode["clock"]
        self._serve(episode["room"])
        for _ in range(PLACING_ATTEMPTS):
            self._step(still, {})  # a robot that is moved while it moves coasts on
            poses = {self.world.robot.name: episode["start"].tolist()}
            readings = self._step(still, poses, int(episode["noise_seed"]))
            error = compose(invert(episode["start"]), readings.pose[0])
            if max(np.hypot(*error[:2]), abs(math.remainder(error[2], math.tau))) < PLACING_TOLERANCE:
                return readings
            log.info("Gazebo did not put the robot at its start; trying again")
        raise JobError(f"Gazebo did not put the robot at its start in {PLACING_ATTEMPTS} attempts")

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        """The wheels follow the motor controller's ramp; friction decides what the body does."""
        robot = self.world.robot
        speed, turn_rate = limit_command(commands[0, 0], commands[0, 1], robot.drive)
        reach = robot.drive.max_acceleration * self._physics_step * np.arange(1, self._substeps + 1)
        speeds = self._speed + np.clip(speed - self._speed, -reach, reach)
        self._speed, self._clock = speeds[-1], self._clock + self.world.config.period
        wheels = speeds[:, None] + turn_rate * robot.drive.wheel_separation / 2 * np.array([-1, 1])
        return self._step(wheels / robot.wheel_radius, {})

    def look(self, robot: int) -> Glimpse:
        return Glimpse(self.episodes[0].copy(), self._clock, self._readings.pose[0], self._readings.ranges[0])

    def close(self) -> None:
        if self.server:
            self.server.close()
        self._folder.cleanup()

    def _serve(self, index: int) -> None:
        """Have a live server that holds this room."""
        room, config, folder = self.world.rooms[index], self.world.config, Path(self._folder.name)
        if self.server and self.server.close.alive and room is self._room:
            return
        if self.server:
            self.server.close()
        text = sdf.world_sdf(
            room, folder, self._physics_step, config.period, config.lidar_noise, config.goal_radius, self._gui
        )
        (folder / "world.sdf").write_text(text)
        self.server, self._room = (
            Server(self._gazebo, folder / "world.sdf", config.robot, self._substeps, self._gui),
            room,
        )

    def _step(self, wheels: np.ndarray, poses: dict[str, list[float]], seed: int | None = None) -> Readings:
        assert self.server
        episode, room = self.episodes[0], self._room
        movers = geometry.disc_centers(room.shapes, np.array([self._clock]))[0, room.moves]
        poses |= {f"mover{index}": [x, y, 0] for index, (x, y) in enumerate(movers.tolist())}
        answer = self.server.step(wheels, poses | {sdf.MARKER: [*episode["goal"].tolist(), 0]}, seed)
        pose, self.scan = answer[:3], answer[3:]
        ranges = resample_scan(self.scan, *SCAN_ANGLES, RANGE_MIN, RANGE_MAX, self.world.config.beams)
        _, clearance = self.world.scan_from(pose, self._clock, episode["room"], np.empty(0))
        self._readings = Readings(pose[None].copy(), ranges[None], np.array([clearance]))
        return self._readings

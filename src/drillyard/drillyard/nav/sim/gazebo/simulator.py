"""One robot in Gazebo, in lockstep, behind the embedded simulator's interface."""

import logging
import math
import tempfile
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError, JobError
from drillyard.nav.robot.beams import MANUAL_BEAMS
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import as_points, compose, invert
from drillyard.nav.robot.lidar import Lidar, RawScan
from drillyard.nav.robot.scans import robot_scan
from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim.crowd import Crowd, bodies
from drillyard.nav.sim.figures import leg_centers
from drillyard.nav.sim.gazebo import sdf
from drillyard.nav.sim.gazebo.install import find_gazebo
from drillyard.nav.sim.gazebo.server import GazeboServer
from drillyard.nav.sim.protocol import EPISODE, Glimpse, Readings
from drillyard.nav.world.world import World, WorldSet

PLACING_ATTEMPTS = 3
PLACING_TOLERANCE = 0.01  # metres and radians
FINE_STEP = 0.01  # s; physics takes steps of twice this where they fit the period
NO_ANGLES = np.empty(0)
OUT_OF_SIGHT = 2000 + 0j  # m, where people wait who are not there
log = logging.getLogger(__name__)


class GazeboSimulator:
    """The pose is the body's true one, and clearance comes from it and the world's shapes.

    `scan` is the lidar's own last one. An episode's varied period, delay, gains and noise are not applied.
    """

    count = 1

    def __init__(
        self, worlds: WorldSet, settings: SceneSettings, beams: int = MANUAL_BEAMS, gui: bool = False
    ) -> None:
        fine_steps = round(settings.step_period / FINE_STEP)
        if not math.isclose(fine_steps * FINE_STEP, settings.step_period):
            raise InputError(
                f"period: in Gazebo it is a multiple of {FINE_STEP} s, got {settings.step_period}"
            )
        self.worlds = worlds
        self.scenes = np.zeros(1, np.int64)
        self.crowd = Crowd(worlds, 1, settings.robot_model.shape.reach)
        self.episodes = np.zeros(1, EPISODE)
        self.server: GazeboServer | None = None
        self._settings = settings
        self._robot = settings.robot_model
        self._physics_step = FINE_STEP if fine_steps % 2 else 2 * FINE_STEP
        self._substeps = round(settings.step_period / self._physics_step)
        self._gazebo = find_gazebo()
        self._gui = gui
        self._beams = beams
        self._folder = tempfile.TemporaryDirectory(prefix="drillyard-gazebo-")
        self._world = worlds[0]  # the one that the server holds
        self._velocity = np.zeros(2)
        self._clock = 0.0

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        self.episodes[:] = episodes
        episode = self.episodes[0]
        self._velocity = np.zeros(2)
        self._clock = episode["clock"]
        self._serve(self.worlds[episode["world"]], episode["start"])
        self.crowd = Crowd(self.worlds, 1, self._robot.shape.reach)
        self.crowd.place(self.scenes, self.episodes["world"].copy(), self.clocks(robots))
        still = np.zeros((self._substeps, 2))
        for _ in range(PLACING_ATTEMPTS):
            self._step(still, {})  # a robot that is moved while it moves coasts on
            poses = {sdf.ROBOT: episode["start"].tolist()}
            readings = self._step(still, poses, int(episode["noise_seed"]))
            x, y, yaw = compose(invert(episode["start"]), readings.pose[0])
            if max(math.hypot(x, y), abs(math.remainder(yaw, math.tau))) < PLACING_TOLERANCE:
                return readings
            log.info("Gazebo did not put the robot at its start; trying again")
        raise JobError(f"Gazebo did not put the robot at its start in {PLACING_ATTEMPTS} attempts")

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        """The wheels follow the motor controller's ramp; friction decides what the body does."""
        robot = self._robot
        command = np.array(limit_command(commands[0, 0], commands[0, 1], robot.drive))
        accelerations = [robot.max_acceleration, self.episodes[0]["turn_acceleration"] or np.inf]
        most_changes = np.outer(self._physics_step * np.arange(1, self._substeps + 1), accelerations)
        velocities = self._velocity + np.clip(command - self._velocity, -most_changes, most_changes)
        self._velocity = velocities[-1]
        self._clock += self._settings.step_period
        robot_body = bodies(self._readings.pose, self._velocity[:1])[None]
        periods = np.array([self._settings.step_period])
        self.crowd.walk_on(
            self.scenes, self.episodes["world"].copy(), self.clocks(robots), periods, robot_body
        )
        rim_speeds = velocities @ [[1, 1], [-robot.wheel_separation / 2, robot.wheel_separation / 2]]
        return self._step(rim_speeds / robot.wheel_radius, {})

    def poses(self, robots: np.ndarray) -> np.ndarray:
        return self._readings.pose[robots]

    def velocities(self, robots: np.ndarray) -> np.ndarray:
        """As wheel odometry gives them."""
        return self._velocity[None].copy()

    def clocks(self, robots: np.ndarray) -> np.ndarray:
        return np.array([self._clock])

    def raw_scan(self, robot: int, rng: np.random.Generator, lidar: Lidar) -> RawScan:
        return self.scan

    def look(self, robot: int) -> Glimpse:
        lidar = self._robot.lidar
        returns = complex(*lidar.position) + robot_scan(self.scan, None, lidar).points
        return Glimpse(
            self.episodes[0].copy(), self._clock, self._readings.pose[0], returns, self.crowd.people(0)
        )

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
        self.server = GazeboServer(self._gazebo, file, sdf.ROBOT, self._substeps, self._gui)
        self._world = world

    def _step(self, wheels: np.ndarray, poses: dict[str, list[float]], seed: int | None = None) -> Readings:
        """One period, at (substeps, 2) wheel speeds in rad/s, after putting the named models at `poses`."""
        assert self.server
        episode = self.episodes[0]
        lidar = self._robot.lidar
        (movers,) = self._world.mover_centers(np.array([self._clock]))
        poses |= {sdf.mover_name(index): [x, y, 0] for index, (x, y) in enumerate(movers.tolist())}
        poses |= self._poses_of_people()
        poses[sdf.MARKER] = [*episode["goal"].tolist(), 0]
        answer = self.server.step(wheels, poses, seed)
        pose = answer[:3]
        self.scan = RawScan(answer[3:], *lidar.sweep(lidar.beams), *lidar.range)
        ranges = robot_scan(self.scan, None, lidar).resample(self._beams)
        _, clearance = self.worlds.cast_from(
            compose(pose, lidar.mount), NO_ANGLES, 0.0, self._clock, episode["world"]
        )
        people = self.crowd.people(0)
        gaps = np.abs(people["position"] - as_points(compose(pose, lidar.mount))) - people["radius"]
        clearance = max(gaps.min(initial=clearance), 0.0)
        self._readings = Readings(
            pose[None].copy(), ranges[None], np.array([clearance]), self._velocity[None].copy()
        )
        return self._readings

    def _poses_of_people(self) -> dict[str, list[float]]:
        poses = {}
        for index, figure in enumerate(self.crowd.figures[0, : len(self._world.walks.walkers)]):
            centers = (figure["position"], *leg_centers(figure)) if figure["radius"] else (OUT_OF_SIGHT,) * 3
            for name, center in zip(sdf.person_names(index), centers, strict=True):
                poses[name] = [center.real, center.imag, 0]
        return poses

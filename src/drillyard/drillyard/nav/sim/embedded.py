"""The embedded simulator: thousands of differential drives and lidars in one step."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy import float32

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.robot.beams import beam_angles
from drillyard.nav.robot.drive import Drive, limit_command
from drillyard.nav.robot.frames import compose
from drillyard.nav.robot.lidar import Lidar, RawScan
from drillyard.nav.robot.model import Robot
from drillyard.nav.sim.crowd import Crowd, bodies
from drillyard.nav.sim.figures import HIP_HEIGHT, cast_at_people
from drillyard.nav.sim.protocol import EPISODE, Glimpse, Readings
from drillyard.nav.world.rays import VIEWPOINT, beam_directions, one_viewpoint
from drillyard.nav.world.world import WorldSet

NOISE_WINDOWS = 2**16
SUBSTEPS = 4  # in which a robot with inertia follows a command
MOTION = np.dtype(
    [("pose", float, 3), ("speed", float), ("turn_rate", float), ("command", float, 2), ("steps", np.int64)]
)


class EmbeddedSimulator:
    """Each of its `count` robots has `beams` beams all round, or beams at those angles.

    `episodes`, `motion` and the crowd's figures are all of its state.
    """

    def __init__(self, worlds: WorldSet, robot: Robot, beams: int | np.ndarray, count: int) -> None:
        self.count = count
        self.scenes = np.arange(count)
        self._robot = robot
        self.worlds = worlds
        self.episodes = np.zeros(count, EPISODE)
        self.motion = np.zeros(count, MOTION)
        self._lidar = robot.lidar
        self._beams = beam_directions(beam_angles(beams) if isinstance(beams, int) else beams)
        self._drive = tuple(robot.drive)  # Numba takes a plain tuple far quicker than a named one

    @property
    def worlds(self) -> WorldSet:
        return self._worlds

    @worlds.setter
    def worlds(self, worlds: WorldSet) -> None:
        if worlds is not vars(self).get("_worlds"):
            self._worlds = worlds
            self.crowd = Crowd(worlds, self.count, self._robot.shape.reach)

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        motion = np.zeros(len(robots), MOTION)
        motion["pose"] = episodes["start"]
        self.episodes[robots] = episodes
        self.motion[robots] = motion
        if not self.crowd.is_empty:
            scenes, firsts = np.unique(self.scenes[robots], return_index=True)
            self.crowd.place(scenes, episodes["world"][firsts], episodes["clock"][firsts])
        return self.sense(robots)

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        _drive(self.motion, self.episodes, robots, commands, self._drive)
        if not self.crowd.is_empty:
            self._walk_on(robots)
        return self.sense(robots)

    def stop_at(self, robots: np.ndarray, poses: np.ndarray) -> Readings:
        """Put these robots at rest at (n, 3) poses, within their episodes."""
        self.motion["pose"][robots] = poses
        for field in ("speed", "turn_rate", "command"):
            self.motion[field][robots] = 0
        return self.sense(robots)

    def sense(self, robots: np.ndarray) -> Readings:
        """The readings of these robots now. Asking twice gives the same noise."""
        lidar = self._lidar
        poses, viewpoints = self._locate(robots)
        ranges, clearance = self._cast(robots, viewpoints, self._beams, lidar.range_max)
        _add_noise(self.motion, self.episodes, robots, _noise_table(ranges.shape[1]), lidar.range, ranges)
        return Readings(poses, ranges, clearance, self.velocities(robots))

    def standing_ranges(self, robots: np.ndarray, beams: np.ndarray) -> np.ndarray:
        """For some of the beams, by a mask: exact ranges to what stands still."""
        _, viewpoints = self._locate(robots)
        reach = self._lidar.range_max
        ranges, _ = self.worlds.without_movers.cast(
            viewpoints, np.ascontiguousarray(self._beams[:, beams]), reach
        )
        return np.minimum(ranges, reach)

    def poses(self, robots: np.ndarray) -> np.ndarray:
        return _poses(self.motion, robots)

    def velocities(self, robots: np.ndarray) -> np.ndarray:
        return _velocities(self.motion, robots)

    def clocks(self, robots: np.ndarray) -> np.ndarray:
        episodes = self.episodes
        return episodes["clock"][robots] + self.motion["steps"][robots] * episodes["period"][robots]

    def raw_scan(self, robot: int, rng: np.random.Generator, lidar: Lidar) -> RawScan:
        episode = self.episodes[robot]
        robots = np.array([robot])
        (clock,) = self.clocks(robots)
        viewpoints = one_viewpoint(compose(self.motion["pose"][robot], lidar.mount), clock, episode["world"])

        def cast(angles: np.ndarray) -> np.ndarray:
            ranges, _ = self._cast(robots, viewpoints, beam_directions(angles), lidar.range_max)
            return ranges[0]

        return lidar.scan(cast, episode["lidar_noise"], rng)

    def look(self, robot: int) -> Glimpse:
        episode = self.episodes[robot].copy()
        readings = self.sense(np.array([robot]))
        (clock,) = self.clocks(np.array([robot]))
        (ranges,) = readings.ranges
        returns = complex(*self._lidar.position) + ranges * (self._beams[0] + 1j * self._beams[1])
        people = self.crowd.people(self.scenes[robot])
        return Glimpse(episode, clock, readings.pose[0], returns[ranges < self._lidar.range_max], people)

    def close(self) -> None:
        pass

    def _locate(self, robots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their poses, and their lidars' viewpoints."""
        poses = np.empty((len(robots), 3))
        viewpoints = np.empty(len(robots), VIEWPOINT)
        _locate(self.motion, self.episodes, robots, self._lidar.position, poses, viewpoints)
        return poses, viewpoints

    def _walk_on(self, robots: np.ndarray) -> None:
        worlds = self.episodes["world"][robots]
        periods = self.episodes["period"][robots]
        each_alone = bodies(self.poses(robots), self.motion["speed"][robots])[:, None]
        self.crowd.walk_on(robots, worlds, self.clocks(robots), periods, each_alone)

    def _cast(
        self, robots: np.ndarray, viewpoints: np.ndarray, beams: np.ndarray, reach: float
    ) -> tuple[np.ndarray, np.ndarray]:
        ranges, clearance = self.worlds.cast(viewpoints, beams, reach)
        if not self.crowd.is_empty:
            sees_legs = self._lidar.height < HIP_HEIGHT
            scenes = self.scenes[robots]
            cast_at_people(self.crowd.figures, scenes, viewpoints, beams, reach, sees_legs, ranges, clearance)
        return ranges, clearance


_limit_command: Callable = fast_inline(limit_command)


@fast_kernel
def _drive(
    motions: np.ndarray, episodes: np.ndarray, robots: np.ndarray, commands: np.ndarray, limits: tuple
) -> None:
    """One period: the last command lasts until the delay is over, and the new one from then on."""
    drive = Drive(*limits)
    for i in range(len(robots)):
        motion = motions[robots[i]]
        episode = episodes[robots[i]]
        if episode.delay > 0:
            _follow_command(motion, episode, episode.delay, drive)
        speed, turn_rate = _limit_command(commands[i, 0], commands[i, 1], drive)
        motion.command[0] = speed
        motion.command[1] = turn_rate
        _follow_command(motion, episode, episode.period - episode.delay, drive)
        motion.steps += 1


@fast_inline
def _follow_command(motion: np.record, episode: np.record, duration: float, drive: Drive) -> None:
    """The speed ramps at the acceleration limit, along an arc."""
    acceleration = drive.max_acceleration
    separation = drive.wheel_separation
    # Uneven wheels turn some of the speed into a turn, and some of the turn into speed.
    mean_gain = (episode.wheel_gain[0] + episode.wheel_gain[1]) / 2
    skew = episode.wheel_gain[1] - episode.wheel_gain[0]
    speed = mean_gain * motion.command[0] + skew * motion.command[1] * separation / 4
    turn_rate = mean_gain * motion.command[1] + skew * motion.command[0] / separation
    if not episode.turn_acceleration:
        motion.speed, arc = _ramp(motion.speed, speed, acceleration, duration)
        motion.turn_rate = turn_rate
        _move(motion.pose, arc, turn_rate * duration)
        return
    substep = duration / SUBSTEPS
    response = 1 - math.exp(-substep / episode.lag) if episode.lag > 0 else 1.0
    for _ in range(SUBSTEPS):
        next_speed = motion.speed + response * (speed - motion.speed)
        next_turn_rate = motion.turn_rate + response * (turn_rate - motion.turn_rate)
        motion.speed, arc = _ramp(motion.speed, next_speed, acceleration, substep)
        motion.turn_rate, turn = _ramp(motion.turn_rate, next_turn_rate, episode.turn_acceleration, substep)
        _move(motion.pose, arc, turn)


@fast_inline
def _ramp(rate: float, target: float, acceleration: float, duration: float) -> tuple[float, float]:
    """The rate after moving towards its target for this long, and its integral over that time."""
    change = min(max(target - rate, -acceleration * duration), acceleration * duration)
    return rate + change, (rate + change) * duration - change * abs(change) / (2 * acceleration)


@fast_inline
def _move(pose: np.ndarray, arc: float, turn: float) -> None:
    # arc × sin(turn / 2) / (turn / 2), by its Taylor series, which needs no case for a straight line.
    chord = arc * (1 - turn * turn / 24 * (1 - turn * turn / 80))
    heading = float32(pose[2] + turn / 2)
    pose[0] += chord * math.cos(heading)
    pose[1] += chord * math.sin(heading)
    pose[2] += turn - math.tau * math.floor((pose[2] + turn) / math.tau + 0.5)  # within ±π


@fast_kernel
def _locate(
    motions: np.ndarray,
    episodes: np.ndarray,
    robots: np.ndarray,
    lidar_position: tuple[float, float],
    poses: np.ndarray,
    viewpoints: np.ndarray,
) -> None:
    """Fill `poses` (n, 3) and the lidars' `viewpoints` (n,)."""
    ahead, left = lidar_position
    for i in range(len(robots)):
        motion = motions[robots[i]]
        episode = episodes[robots[i]]
        x = motion.pose[0]
        y = motion.pose[1]
        yaw = motion.pose[2]
        cos = math.cos(float32(yaw))
        sin = math.sin(float32(yaw))
        poses[i, 0] = x
        poses[i, 1] = y
        poses[i, 2] = yaw
        view = viewpoints[i]
        view.x = x + ahead * cos
        view.y = y + ahead * sin
        if left:
            view.x -= left * sin
            view.y += left * cos
        view.cos = cos
        view.sin = sin
        view.clock = episode.clock + motion.steps * episode.period
        view.world = episode.world


@fast_kernel
def _poses(motions: np.ndarray, robots: np.ndarray) -> np.ndarray:
    """Every step needs these and the velocities, and NumPy is slow to gather a record's fields."""
    poses = np.empty((len(robots), 3))
    for i in range(len(robots)):
        for axis in range(3):
            poses[i, axis] = motions[robots[i]].pose[axis]
    return poses


@fast_kernel
def _velocities(motions: np.ndarray, robots: np.ndarray) -> np.ndarray:
    velocities = np.empty((len(robots), 2))
    for i in range(len(robots)):
        velocities[i, 0] = motions[robots[i]].speed
        velocities[i, 1] = motions[robots[i]].turn_rate
    return velocities


@functools.cache
def _noise_table(beams: int) -> np.ndarray:
    """Normal samples, and then uniform ones. Each scan reads a window of them, far cheaper than drawing its own."""
    rng = np.random.default_rng(0)
    return np.array([rng.standard_normal(NOISE_WINDOWS + beams), rng.random(NOISE_WINDOWS + beams)], float32)


@fast_inline
def _noise_window(seed: int, step: int) -> int:
    """A hash of the episode and the step, so that noise does not depend on the robot's place in the batch."""
    mixed = (seed + step * 0x3C6EF372) & 0x7FFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0x7FFFFFFF
    return (((mixed ^ (mixed >> 12)) * 0x297A2D39) >> 24) & (NOISE_WINDOWS - 1)


@fast_kernel
def _add_noise(
    motions: np.ndarray,
    episodes: np.ndarray,
    robots: np.ndarray,
    table: np.ndarray,
    lidar_range: tuple[float, float],
    ranges: np.ndarray,
) -> None:
    """Turn exact `ranges` (n, beams) into readings."""
    range_min = float32(lidar_range[0])
    range_max = float32(lidar_range[1])
    normal = table[0]
    uniform = table[1]
    for i in range(len(robots)):
        episode = episodes[robots[i]]
        window = np.uint64(_noise_window(episode.noise_seed, motions[robots[i]].steps))
        deviation = float32(episode.lidar_noise)
        dropout = float32(episode.dropout)
        for k in range(np.uint64(ranges.shape[1])):  # unsigned indices let the loop vectorise
            sample = window + np.uint64(k)
            noisy = min(max(ranges[i, k] + deviation * normal[sample], range_min), range_max)
            has_returned = (ranges[i, k] < range_max) & (uniform[sample] >= dropout)
            ranges[i, k] = noisy if has_returned else range_max

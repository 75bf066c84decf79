"""The embedded simulator: thousands of differential drives and lidars in one step."""

import functools
import math

import numpy as np
from numpy import float32

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.robot.beams import beam_angles
from drillyard.nav.robot.drive import Drive, limit_command
from drillyard.nav.robot.model import Robot
from drillyard.nav.sim.protocol import EPISODE, Glimpse, Readings
from drillyard.nav.world.rays import VIEWPOINT, beam_directions
from drillyard.nav.world.world import WorldSet

NOISE_WINDOWS = 2**16
MOTION = np.dtype([("pose", float, 3), ("speed", float), ("command", float, 2), ("steps", np.int64)])


class EmbeddedSimulator:
    """Each of its `count` robots has `beams` beams all round. `episodes` and `motion` are all of its state."""

    def __init__(self, worlds: WorldSet, robot: Robot, beams: int, count: int) -> None:
        self.worlds = worlds
        self.count = count
        self.episodes = np.zeros(count, EPISODE)
        self.motion = np.zeros(count, MOTION)
        self._lidar = robot.lidar
        self._beams = beam_directions(beam_angles(beams))
        self._drive = tuple(robot.drive)  # Numba takes a plain tuple far quicker than a named one

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        motion = np.zeros(len(robots), MOTION)
        motion["pose"] = episodes["start"]
        self.episodes[robots] = episodes
        self.motion[robots] = motion
        return self.sense(robots)

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        _drive(self.motion, self.episodes, robots, commands, self._drive)
        return self.sense(robots)

    def sense(self, robots: np.ndarray) -> Readings:
        """The readings of these robots now. Asking twice gives the same noise."""
        lidar = self._lidar
        poses = np.empty((len(robots), 3))
        viewpoints = np.empty(len(robots), VIEWPOINT)
        _locate(self.motion, self.episodes, robots, lidar.position, poses, viewpoints)
        ranges, clearance = self.worlds.cast(viewpoints, self._beams, lidar.range_max)
        _add_noise(self.motion, self.episodes, robots, _noise_table(ranges.shape[1]), lidar.range, ranges)
        return Readings(poses, ranges, clearance)

    def poses(self, robots: np.ndarray) -> np.ndarray:
        return self.motion["pose"][robots]

    def look(self, robot: int) -> Glimpse:
        episode = self.episodes[robot].copy()
        readings = self.sense(np.array([robot]))
        clock = episode["clock"] + self.motion["steps"][robot] * episode["period"]
        return Glimpse(episode, clock, readings.pose[0], readings.ranges[0])

    def close(self) -> None:
        pass


_limit_command = fast_inline(limit_command)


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
            _follow_command(motion, episode.wheel_gain, episode.delay, drive)
        speed, turn_rate = _limit_command(commands[i, 0], commands[i, 1], drive)
        motion.command[0] = speed
        motion.command[1] = turn_rate
        _follow_command(motion, episode.wheel_gain, episode.period - episode.delay, drive)
        motion.steps += 1


@fast_inline
def _follow_command(motion: np.record, wheel_gain: np.ndarray, duration: float, drive: Drive) -> None:
    """The speed ramps at the acceleration limit, along an arc."""
    acceleration = drive.max_acceleration
    separation = drive.wheel_separation
    # Uneven wheels turn some of the speed into a turn, and some of the turn into speed.
    mean_gain = (wheel_gain[0] + wheel_gain[1]) / 2
    skew = wheel_gain[1] - wheel_gain[0]
    speed = motion.command[0]
    turn_rate = motion.command[1]
    target = mean_gain * speed + skew * turn_rate * separation / 4
    turn = (mean_gain * turn_rate + skew * speed / separation) * duration

    change = min(max(target - motion.speed, -acceleration * duration), acceleration * duration)
    motion.speed += change
    arc = motion.speed * duration - change * abs(change) / (2 * acceleration)
    # arc × sin(turn / 2) / (turn / 2), by its Taylor series, which needs no case for a straight line.
    chord = arc * (1 - turn * turn / 24 * (1 - turn * turn / 80))
    pose = motion.pose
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

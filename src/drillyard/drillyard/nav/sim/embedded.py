"""The embedded simulator: thousands of differential drives and lidars in one step."""

import functools
import math

import numpy as np

from drillyard.nav.robot.model import RANGE_MAX, RANGE_MIN, Drive, beam_angles, limit_command
from drillyard.nav.sim.protocol import EPISODE, Glimpse, Readings
from drillyard.nav.world.shapes import f32, inlined, kernel
from drillyard.nav.world.world import World

NOISE_WINDOWS = 2**16
MOTION = np.dtype([("pose", float, 3), ("speed", float), ("command", float, 2), ("steps", np.int64)])


class EmbeddedSimulator:
    """`angles` are the beams' directions; by default those of the world's settings."""

    def __init__(self, world: World, count: int, angles: np.ndarray | None = None) -> None:
        self.world, self.count = world, count
        self.episodes, self.motion = np.zeros(count, EPISODE), np.zeros(count, MOTION)
        angles = beam_angles(world.config.beams) if angles is None else angles
        self._beams = np.array([np.cos(angles), np.sin(angles)], f32)
        self._drive = tuple(world.robot.drive)  # Numba takes a plain tuple far quicker than a named one

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        motion = np.zeros(len(robots), MOTION)
        motion["pose"] = episodes["start"]
        self.episodes[robots], self.motion[robots] = episodes, motion
        return self.sense(robots)

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        _drive(self.motion, self.episodes, robots, commands, self._drive)
        return self.sense(robots)

    def sense(self, robots: np.ndarray) -> Readings:
        """The readings of these robots now. Asking twice gives the same noise."""
        pose, lidars = np.empty((len(robots), 3)), np.empty((len(robots), 6))
        _locate(self.motion, self.episodes, robots, self.world.robot.lidar_x, pose, lidars)
        ranges, clearance = self.world.scan(lidars, self._beams)
        _add_noise(self.motion, self.episodes, robots, _noise_table(ranges.shape[1]), ranges)
        return Readings(pose, ranges, clearance)

    def look(self, robot: int) -> Glimpse:
        episode, readings = self.episodes[robot].copy(), self.sense(np.array([robot]))
        clock = episode["clock"] + self.motion["steps"][robot] * episode["period"]
        return Glimpse(episode, clock, readings.pose[0], readings.ranges[0])

    def close(self) -> None:
        pass


@functools.cache
def _noise_table(beams: int) -> np.ndarray:
    """Normal and uniform samples. Each scan reads a window of them, far cheaper than drawing its own."""
    rng = np.random.default_rng(0)
    return np.array([rng.standard_normal(NOISE_WINDOWS + beams), rng.random(NOISE_WINDOWS + beams)], f32)


_limit_command = inlined(limit_command)


@inlined
def _move(motion: np.void, gain: np.ndarray, duration: float, drive: Drive) -> None:
    """Follow the current command: the speed ramps at the acceleration limit, along an arc."""
    acceleration = drive.max_acceleration
    separation = drive.wheel_separation
    mean_gain, skew = (gain[0] + gain[1]) / 2, gain[1] - gain[0]
    speed, turn_rate = motion["command"][0], motion["command"][1]
    target = mean_gain * speed + skew * turn_rate * separation / 4
    turn = (mean_gain * turn_rate + skew * speed / separation) * duration
    change = min(max(target - motion["speed"], -acceleration * duration), acceleration * duration)
    motion["speed"] += change
    arc = motion["speed"] * duration - change * abs(change) / (2 * acceleration)
    chord = arc * (1 - turn * turn / 24 * (1 - turn * turn / 80))
    pose = motion["pose"]
    heading = f32(pose[2] + turn / 2)
    pose[0] += chord * math.cos(heading)
    pose[1] += chord * math.sin(heading)
    pose[2] += turn - math.tau * math.floor((pose[2] + turn) / math.tau + 0.5)


@kernel
def _drive(
    motions: np.ndarray,
    episodes: np.ndarray,
    robots: np.ndarray,
    commands: np.ndarray,
    limits: tuple[float, ...],
) -> None:
    drive = Drive(*limits)
    for i in range(len(robots)):
        motion, episode = motions[robots[i]], episodes[robots[i]]
        if episode["delay"] > 0:
            _move(motion, episode["wheel_gain"], episode["delay"], drive)
        motion["command"][0], motion["command"][1] = _limit_command(commands[i, 0], commands[i, 1], drive)
        _move(motion, episode["wheel_gain"], episode["period"] - episode["delay"], drive)
        motion["steps"] += 1


@kernel
def _locate(
    motions: np.ndarray,
    episodes: np.ndarray,
    robots: np.ndarray,
    lidar_x: float,
    poses: np.ndarray,
    lidars: np.ndarray,
) -> None:
    for i in range(len(robots)):
        motion, episode = motions[robots[i]], episodes[robots[i]]
        x, y, yaw = motion["pose"][0], motion["pose"][1], motion["pose"][2]
        cos, sin = math.cos(f32(yaw)), math.sin(f32(yaw))
        poses[i, 0], poses[i, 1], poses[i, 2] = x, y, yaw
        lidars[i, 0], lidars[i, 1], lidars[i, 2], lidars[i, 3] = (
            x + lidar_x * cos,
            y + lidar_x * sin,
            cos,
            sin,
        )
        lidars[i, 4], lidars[i, 5] = episode["clock"] + motion["steps"] * episode["period"], episode["room"]


@kernel
def _add_noise(
    motions: np.ndarray, episodes: np.ndarray, robots: np.ndarray, table: np.ndarray, ranges: np.ndarray
) -> None:
    for i in range(len(robots)):
        episode = episodes[robots[i]]
        # A hash of the episode and the step, so that noise does not depend on the robot's place in the batch.
        mixed = (episode["noise_seed"] + motions[robots[i]]["steps"] * 0x3C6EF372) & 0x7FFFFFFF
        mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & 0x7FFFFFFF
        window = np.uint64((((mixed ^ (mixed >> 12)) * 0x297A2D39) >> 24) & (NOISE_WINDOWS - 1))
        deviation, dropout = f32(episode["lidar_noise"]), f32(episode["dropout"])
        for k in range(np.uint64(ranges.shape[1])):
            at = window + np.uint64(k)
            noisy = min(max(ranges[i, k] + deviation * table[0, at], f32(RANGE_MIN)), f32(RANGE_MAX))
            returned = (ranges[i, k] < f32(RANGE_MAX)) & (table[1, at] >= dropout)
            ranges[i, k] = noisy if returned else f32(RANGE_MAX)

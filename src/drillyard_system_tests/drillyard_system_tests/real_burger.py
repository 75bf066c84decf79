"""A Burger with the real one's habits, for tests. Its motion is worked out apart from the product's simulators."""

import collections
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

WHEEL_SEPARATION = 0.16
MAX_WHEEL_SPEED = 0.2097
ACCELERATION = 1.0
BODY_X = -0.032  # the middle of the body, from the axle
STEP = 0.01
ODOMETRY_PERIOD = 0.05
ANGLES = np.radians(np.arange(360))
NOISE = 0.01
REACH = 3.5


class Reading(NamedTuple):
    stamp: float
    values: np.ndarray  # 360 ranges, or x, y and yaw


@dataclass
class Link:
    """Messages arrive `lag` seconds after they were sent, stamped by a clock that is `offset` ahead."""

    lag: float = 0.1
    offset: float = 0.0
    queue: collections.deque = field(default_factory=collections.deque)

    def send(self, time: float, values: np.ndarray) -> None:
        self.queue.append((time, values))

    def receive(self, now: float) -> list[Reading]:
        arrived = []
        while self.queue and self.queue[0][0] + self.lag <= now:
            time, values = self.queue.popleft()
            arrived.append(Reading(time + self.offset, values))
        return arrived


@dataclass
class RealBurger:
    """It starts at the origin, in a room from corner to corner. Posts are x, y and radius."""

    room: tuple[float, float, float, float] = (-1.0, -1.5, 4.5, 1.5)
    posts: list[tuple[float, float, float]] = field(default_factory=list)
    mount: tuple[float, float, float] = (BODY_X, 0.0, 0.0)
    scan_period: float = 0.2
    nearest_readable: float = 0.12
    lost_share: float = 0.1  # of the beams, in runs of five
    commands: Link = field(default_factory=Link)
    odometry: Link = field(default_factory=Link)
    scans: Link = field(default_factory=Link)
    seed: int = 0

    def __post_init__(self) -> None:
        self.pose = np.zeros(3)
        self.wheel_goals = np.zeros(2)  # they hold until the next command
        self.refused = 0
        self.least_clearance = math.inf
        self._speed = 0.0
        self._steps = 0
        self._rng = np.random.default_rng(self.seed)

    @property
    def time(self) -> float:
        return self._steps * STEP

    @property
    def stands(self) -> bool:
        return not self.wheel_goals.any() and not self._speed

    def command(self, speed: float, turn_rate: float) -> None:
        self.commands.send(self.time, speed + turn_rate * WHEEL_SEPARATION / 2 * np.array([-1, 1]))

    def step(self) -> None:
        self._steps += 1
        for _, goals in self.commands.receive(self.time):
            is_accepted = np.abs(goals) <= MAX_WHEEL_SPEED
            self.wheel_goals = np.where(is_accepted, goals, self.wheel_goals)
            self.refused += not is_accepted.all()
        left, right = self.wheel_goals
        self._speed += np.clip((left + right) / 2 - self._speed, -ACCELERATION * STEP, ACCELERATION * STEP)
        heading = self.pose[2]
        rates = (
            self._speed * math.cos(heading),
            self._speed * math.sin(heading),
            (right - left) / WHEEL_SEPARATION,
        )
        self.pose = self.pose + STEP * np.array(rates)
        self.least_clearance = min(self.least_clearance, self._clearance())
        if not self._steps % round(ODOMETRY_PERIOD / STEP):
            self.odometry.send(self.time, self.pose)
        if not self._steps % round(self.scan_period / STEP):
            self.scans.send(self.time, self._scan())

    def place_of(self, x: float, y: float) -> complex:
        """A point on the robot, in the room."""
        return complex(*self.pose[:2]) + complex(x, y) * np.exp(1j * self.pose[2])

    def _clearance(self) -> float:
        body = self.place_of(BODY_X, 0)
        low_x, low_y, high_x, high_y = self.room
        to_posts = [abs(complex(x, y) - body) - radius for x, y, radius in self.posts]
        return min(body.real - low_x, high_x - body.real, body.imag - low_y, high_y - body.imag, *to_posts)

    def _scan(self) -> np.ndarray:
        lidar = self.place_of(*self.mount[:2])
        rays = np.exp(1j * (ANGLES + self.pose[2] + self.mount[2] + 1e-9))
        low_x, low_y, high_x, high_y = self.room
        ranges = np.minimum(
            (np.where(rays.real > 0, high_x, low_x) - lidar.real) / rays.real,
            (np.where(rays.imag > 0, high_y, low_y) - lidar.imag) / rays.imag,
        )
        for x, y, radius in self.posts:
            center = (complex(x, y) - lidar) / rays
            is_hit = (np.abs(center.imag) < radius) & (center.real > 0)
            surface = center.real - np.sqrt(np.abs(radius**2 - center.imag**2))
            ranges = np.where(is_hit, np.minimum(ranges, surface), ranges)
        ranges += self._rng.normal(0, NOISE, len(ranges))
        is_lost = (self._rng.random(len(ranges) // 5) < self.lost_share).repeat(5)
        return np.where(is_lost | (ranges > REACH) | (ranges < self.nearest_readable), 0.0, ranges)

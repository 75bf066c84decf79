"""A Burger with the real one's habits, for tests. Its motion is worked out apart from the product's simulators."""

import collections
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

WHEEL_SEPARATION = 0.16  # m
MAX_WHEEL_SPEED = 0.2097  # m/s; a motor refuses a higher goal, and keeps its last one
ACCELERATION = 1.0  # m/s²
BODY_X = -0.032  # m, the middle of the body from the axle
HALF_LENGTH = 0.07  # m
HALF_WIDTH = 0.089  # m, with the wheels
STEP = 0.01  # s
ODOMETRY_PERIOD = 0.05  # s

BEAM_ANGLES = np.radians(np.arange(360))
RANGE_NOISE = 0.01  # m, a standard deviation
MAX_RANGE = 3.5  # m
LOST_RUN = 5  # neighbouring beams that are lost together
OFF_AXIS = 1e-9  # rad; it keeps every ray from being parallel to a wall


class Reading(NamedTuple):
    stamp: float
    values: np.ndarray  # 360 ranges; or x, y and yaw; or the two wheels' speeds


@dataclass
class Link:
    """Messages arrive `lag` seconds after they were sent, stamped by a clock that is `offset` ahead."""

    lag: float = 0.1
    offset: float = 0.0
    queue: collections.deque[Reading] = field(default_factory=collections.deque)

    def send(self, time: float, values: np.ndarray) -> None:
        self.queue.append(Reading(time, values))

    def receive(self, now: float) -> list[Reading]:
        """The messages that have arrived since the last call."""
        arrived = []
        while self.queue and self.queue[0].stamp + self.lag <= now:
            sent = self.queue.popleft()
            arrived.append(Reading(sent.stamp + self.offset, sent.values))
        return arrived


@dataclass
class RealBurger:
    """It starts at the origin, facing along x. Units are metres, radians and seconds.

    `room` is the x and y of its low corner and then of its high one. A post is x, y and radius, and the
    lidar's `mount` is x, y and yaw on the robot. Points in the plane are complex numbers, x + iy.
    """

    room: tuple[float, float, float, float] = (-1.0, -1.5, 4.5, 1.5)
    posts: list[tuple[float, float, float]] = field(default_factory=list)
    mount: tuple[float, float, float] = (BODY_X, 0.0, 0.0)
    scan_period: float = 0.2
    nearest_readable: float = 0.12
    lost_share: float = 0.1  # of the beams, in runs of LOST_RUN
    commands: Link = field(default_factory=Link)
    odometry: Link = field(default_factory=Link)
    scans: Link = field(default_factory=Link)
    seed: int = 0

    def __post_init__(self) -> None:
        self.pose = np.zeros(3)
        self.wheel_goals = np.zeros(2)  # left and right, in m/s; they hold until the next command
        self.refused = 0  # commands that a motor refused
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
        """Send a velocity, in m/s and rad/s, on its way to the motors."""
        difference = turn_rate * WHEEL_SEPARATION / 2
        self.commands.send(self.time, np.array([speed - difference, speed + difference]))

    def step(self) -> None:
        """Advance by STEP, and send what the sensors are due to send."""
        self._steps += 1
        self._take_commands()
        self._move()
        self.least_clearance = min(self.least_clearance, self._clearance())
        if self._is_due(ODOMETRY_PERIOD):
            self.odometry.send(self.time, self.pose)
        if self._is_due(self.scan_period):
            self.scans.send(self.time, self._scan())

    def place_of(self, x: float, y: float) -> complex:
        """A point on the robot, in the room."""
        robot_x, robot_y, heading = self.pose
        return complex(robot_x, robot_y) + complex(x, y) * np.exp(1j * heading)

    def _is_due(self, period: float) -> bool:
        return self._steps % round(period / STEP) == 0

    def _take_commands(self) -> None:
        for _, goals in self.commands.receive(self.time):
            is_accepted = np.abs(goals) <= MAX_WHEEL_SPEED
            self.wheel_goals = np.where(is_accepted, goals, self.wheel_goals)
            if not is_accepted.all():
                self.refused += 1

    def _move(self) -> None:
        """The speed ramps to its goal, and the turn rate follows at once."""
        left, right = self.wheel_goals
        most_change = ACCELERATION * STEP
        self._speed += np.clip((left + right) / 2 - self._speed, -most_change, most_change)
        turn_rate = (right - left) / WHEEL_SEPARATION
        _, _, heading = self.pose
        rates = np.array([self._speed * math.cos(heading), self._speed * math.sin(heading), turn_rate])
        self.pose = self.pose + STEP * rates

    def _clearance(self) -> float:
        """From the body's outline to the nearest surface."""
        corners = np.array(
            [self.place_of(BODY_X + x * HALF_LENGTH, y * HALF_WIDTH) for x in (-1, 1) for y in (-1, 1)]
        )
        low_x, low_y, high_x, high_y = self.room
        gaps = [
            *(corners.real - low_x),
            *(high_x - corners.real),
            *(corners.imag - low_y),
            *(high_y - corners.imag),
        ]
        for x, y, radius in self.posts:
            post = (complex(x, y) - self.place_of(BODY_X, 0)) * np.exp(-1j * self.pose[2])
            gaps.append(
                math.hypot(max(abs(post.real) - HALF_LENGTH, 0), max(abs(post.imag) - HALF_WIDTH, 0)) - radius
            )
        return min(gaps)

    def _scan(self) -> np.ndarray:
        """Noisy ranges, shape (360,). As an LDS-01 does, it gives 0 for whatever it cannot read."""
        ranges = self._true_ranges() + self._rng.normal(0, RANGE_NOISE, len(BEAM_ANGLES))
        is_run_lost = self._rng.random(len(ranges) // LOST_RUN) < self.lost_share
        is_unreadable = (ranges > MAX_RANGE) | (ranges < self.nearest_readable)
        return np.where(is_run_lost.repeat(LOST_RUN) | is_unreadable, 0.0, ranges)

    def _true_ranges(self) -> np.ndarray:
        mount_x, mount_y, mount_yaw = self.mount
        _, _, heading = self.pose
        lidar = self.place_of(mount_x, mount_y)
        rays = np.exp(1j * (BEAM_ANGLES + heading + mount_yaw + OFF_AXIS))

        low_x, low_y, high_x, high_y = self.room
        wall_x = np.where(rays.real > 0, high_x, low_x)
        wall_y = np.where(rays.imag > 0, high_y, low_y)
        ranges = np.minimum((wall_x - lidar.real) / rays.real, (wall_y - lidar.imag) / rays.imag)

        for x, y, radius in self.posts:
            center = (complex(x, y) - lidar) / rays  # in each ray's frame: along it, and to its left
            is_hit = (np.abs(center.imag) < radius) & (center.real > 0)
            half_chord = np.sqrt(np.abs(radius**2 - center.imag**2))
            ranges = np.where(is_hit, np.minimum(ranges, center.real - half_chord), ranges)
        return ranges

"""A world under construction. Lengths are in units of the robot's reach, so that one recipe suits every robot."""

import math

import numpy as np

from drillyard.nav.robot.model import Robot
from drillyard.nav.routes.atlas import SIDE_ROOM
from drillyard.nav.world.shapes import Disc, box, make_shapes
from drillyard.nav.world.world import GoalRule, World

WALL_THICKNESSES = (0.15, 0.8)
ASKEW_SHARE = 0.4  # of the furniture
CUPBOARD_SIZES = ((1.0, 0.8), (7.0, 3.0))
POST_RADII = (0.2, 1.3)
TABLE_SIZES = ((2.5, 2.5), (8.0, 5.0))
LEG_RADII = (0.012, 0.035)  # m
SPECK_SIDES = (0.02, 0.1)  # m; a map's cell or two
BUMPS_PER_LENGTH = 0.4
MOVER_RADII = (0.6, 1.4)
MOVER_SPEEDS = (0.15, 0.65)  # of the robot's top speed
FASTEST_MOVER = 0.6  # m/s
TRACK_POINTS = (2, 5)


class Site:
    """A rectangle from the origin to `corner`. Points are complex numbers."""

    def __init__(self, rng: np.random.Generator, robot: Robot, corner: complex) -> None:
        self.rng = rng
        self.corner = corner
        self.unit = robot.shape.reach  # m
        self.narrowest_gap = 2 * (robot.shape.half_width + SIDE_ROOM) / self.unit
        self._top_speed = robot.top_speed
        self._boxes: list[tuple] = []
        self._discs: list[Disc] = []

    def world(self) -> World:
        area = self.unit * np.array([[0, 0], [self.corner.real, self.corner.imag]])
        goals = GoalRule(area=area, clearance=0.0, min_distance=3 * self.unit)
        return World("random", make_shapes(self._boxes, self._discs), goals=goals)

    def anywhere(self) -> complex:
        return complex(self.rng.uniform(0, self.corner.real), self.rng.uniform(0, self.corner.imag))

    def some(self, most: float) -> range:
        """Up to that many, at random."""
        return range(int(self.rng.uniform(0, most + 1)))

    def add_box(self, center: complex, length: float, thickness: float, yaw: float) -> None:
        unit = self.unit
        self._boxes.append(
            box((unit * center.real, unit * center.imag), (unit * length, unit * thickness), yaw)
        )

    def add_post(self, center: complex, radius: float) -> None:
        self._discs.append(Disc(self.unit * radius, 0.0, self._in_metres([center])))

    def add_wall(self, start: complex, end: complex, thickness: float, is_ragged: bool = False) -> None:
        """A ragged one has the bumps that a SLAM map gives a wall."""
        along = end - start
        yaw = np.angle(along)
        self.add_box((start + end) / 2, abs(along), thickness, yaw)
        for _ in self.some(BUMPS_PER_LENGTH * abs(along) * is_ragged):
            side = self._speck_side()
            across = 1j * np.exp(1j * yaw) * self.rng.choice([-1, 1]) * thickness / 2
            self.add_box(
                start + self.rng.random() * along + across, side * self.rng.integers(1, 4), side, yaw
            )

    def add_outer_walls(self, is_ragged: bool = False) -> None:
        corners = [0j, self.corner.real + 0j, self.corner, 1j * self.corner.imag]
        for start, end in zip(corners, [*corners[1:], 0j], strict=True):
            self.add_wall(start, end, WALL_THICKNESSES[1], is_ragged)

    def add_furniture(self, cupboards: float, posts: float, tables: float) -> None:
        """Up to that many of each. A lidar sees only a table's legs."""
        rng = self.rng
        for _ in self.some(cupboards):
            length, depth = rng.uniform(*CUPBOARD_SIZES)
            self.add_box(self.anywhere(), length, depth, self._some_yaw())
        for _ in self.some(posts):
            self.add_post(self.anywhere(), rng.uniform(*POST_RADII))
        for _ in self.some(tables):
            center = self.anywhere()
            half = complex(*rng.uniform(*TABLE_SIZES)) / 2
            radius = rng.uniform(*LEG_RADII) / self.unit
            heading = np.exp(1j * self._some_yaw())
            for leg in (half, -half, half.conjugate(), -half.conjugate()):
                self.add_post(center + heading * leg, radius)

    def add_specks(self, most: float) -> None:
        for _ in self.some(most):
            side = self._speck_side()
            self.add_box(self.anywhere(), side, side, yaw=0.0)

    def add_movers(self, count: int) -> None:
        rng = self.rng
        for _ in range(count):
            path = [self.anywhere() for _ in range(rng.integers(*TRACK_POINTS, endpoint=True))]
            speed = rng.uniform(*MOVER_SPEEDS) * min(self._top_speed, FASTEST_MOVER / MOVER_SPEEDS[1])
            radius = self.unit * rng.uniform(*MOVER_RADII)
            self._discs.append(Disc(radius, speed, self._in_metres([*path, path[0]])))

    def _speck_side(self) -> float:
        return self.rng.uniform(*SPECK_SIDES) / self.unit

    def _some_yaw(self) -> float:
        if self.rng.random() < ASKEW_SHARE:
            return self.rng.uniform(0, math.pi)
        return self.rng.integers(2) * math.pi / 2

    def _in_metres(self, points: list[complex]) -> np.ndarray:
        return self.unit * np.array([[point.real, point.imag] for point in points])

"""One room: where a given robot fits, and the starts and goals that follow from that."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from drillyard.core.errors import InputError
from drillyard.nav.robot.model import Robot
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.world import shapes as geometry
from drillyard.nav.world.shapes import Shapes

if TYPE_CHECKING:
    from drillyard.nav.world.grid import Grid

CELL = 0.05
MAX_CELLS = 2_000_000
START_MARGIN = 0.15  # a robot that cannot stop needs this much room to turn away
MOVER_DISTANCE = 0.6
CLOCK_SPAN = 100_000.0  # so many laps that movers on different tracks get independent phases
ATTEMPTS = 200


@dataclass(frozen=True)
class GoalRule:
    """Goals come from `points` (g, 2), or else from `area` (low and high corner), or else from anywhere."""

    points: np.ndarray | None = None
    area: np.ndarray | None = None
    clearance: float = 0.25
    min_distance: float = 0.5


class Room:
    """Obstacles, a start (or None for anywhere) and a rule for goals."""

    grid: "Grid | None" = None  # a map has this in place of shapes

    def __init__(
        self, name: str, shapes: Shapes, robot: Robot, start: np.ndarray | None, goals: GoalRule
    ) -> None:
        self.name, self.shapes, self.robot, self.start, self.goals = name, shapes, robot, start, goals
        self.moves = shapes.discs[:, 1] > 0
        self._check_start()
        self._check_goal_points()

    @cached_property
    def bounds(self) -> np.ndarray:
        """The low and high corner around everything that stands still, the start and the goals."""
        centers, radii = self.posts[:, :2], self.posts[:, 2:]
        points = [geometry.box_corners(self.shapes.boxes), centers - radii, centers + radii]
        given = [self.goals.points, self.goals.area, None if self.start is None else self.start[:2]]
        everything = np.concatenate([part.reshape(-1, 2) for part in points + given if part is not None])
        return np.array([everything.min(axis=0), everything.max(axis=0)])

    @cached_property
    def cell(self) -> float:
        return max(CELL, float(np.sqrt(np.ptp(self.bounds, axis=0).prod() / MAX_CELLS)))

    @cached_property
    def origin(self) -> np.ndarray:
        """The middle of cell (0, 0). The grid overhangs, so that paths can round an open world's walls."""
        return self.bounds[0] - 2 * self.robot.collision_radius

    @cached_property
    def grid_clearance(self) -> np.ndarray:
        """The fixed clearance at the middle of each cell, indexed [x, y]."""
        shape = np.ceil((self.bounds.sum(axis=0) - 2 * self.origin) / self.cell).astype(int) + 1
        points = self.origin + self.cell * np.indices(shape).reshape(2, -1).T
        return self.clearance(points).reshape(shape).astype(np.float32)

    @cached_property
    def free(self) -> np.ndarray:
        return self.grid_clearance >= self.robot.collision_radius

    def cells(self, points: np.ndarray) -> np.ndarray:
        """The (n, 2) indices of the cells that hold these points."""
        return np.rint((points - self.origin) / self.cell).astype(np.int64)

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """The distance from each of (n, 2) points to the nearest surface that stands still."""
        lidars, clearance = np.zeros((len(points), 6)), np.empty(len(points))
        lidars[:, :2] = points
        no_beams, no_ranges = np.empty((2, 0), np.float32), np.empty((len(points), 0), np.float32)
        geometry.scan(self._fixed_shapes, lidars, no_beams, no_ranges, clearance)
        return clearance

    def connects(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether the robot can get from each point to the other."""
        return self._region(points) == self._region(others)

    def draw(
        self, rng: np.random.Generator, count: int, random_starts: float = 0.0, pool: np.ndarray | None = None
    ) -> np.ndarray:
        """Episodes with a free start, a free goal that it can reach, and no mover near the start.

        `pool` holds the goals to draw from, if not all may be.
        """
        episodes = np.zeros(count, EPISODE)
        anywhere = (rng.random(count) < random_starts) | (self.start is None)
        pending = np.arange(count)
        for _ in range(ATTEMPTS):
            # Several candidates an episode when few are left, so that rare goals are still found.
            wanted = np.resize(pending, max(len(pending), 256))
            starts = self._draw_starts(rng, anywhere[wanted])
            goals = self._draw_goals(rng, len(wanted)) if pool is None else rng.choice(pool, len(wanted))
            clocks = rng.uniform(0, CLOCK_SPAN, len(wanted))
            has_goal, is_calm = self._is_goal_for(goals, starts[:, :2]), self.is_calm(starts[:, :2], clocks)
            good = has_goal & is_calm
            for field, values in (("start", starts), ("goal", goals), ("clock", clocks)):
                episodes[field][wanted[good]] = values[good]
            pending = np.setdiff1d(pending, wanted[good])
            if not len(pending):
                return episodes
        if is_calm.mean() < has_goal.mean():
            raise InputError(f"{self.name}: no free start: a mover is always within {MOVER_DISTANCE} m of it")
        raise InputError(
            f"{self.name}: no goal is free, reachable and at least {self.goals.min_distance} m from the start"
        )

    @cached_property
    def posts(self) -> np.ndarray:
        """x, y and radius of each disc that stands still."""
        fixed = np.flatnonzero(~self.moves)
        return np.c_[self.shapes.tracks[self.shapes.first_point[fixed], :2], self.shapes.discs[fixed, 0]]

    @cached_property
    def _fixed_shapes(self) -> Shapes:
        return geometry.room_shapes(
            self.shapes.boxes, [(post[2], 0.0, post[None, :2]) for post in self.posts]
        )

    @cached_property
    def _regions(self) -> np.ndarray:
        """A label for each connected part of the free space, grown by a cell to forgive rounding."""
        return ndimage.grey_dilation(ndimage.label(self.free)[0], size=3)

    def _region(self, points: np.ndarray) -> np.ndarray:
        return self._regions[tuple(self.cells(points).T)]

    @cached_property
    def _start_points(self) -> np.ndarray:
        roomy = self.grid_clearance >= self.robot.collision_radius + START_MARGIN
        points = self.origin + self.cell * np.argwhere(roomy)
        points = points[((points >= self.bounds[0]) & (points <= self.bounds[1])).all(axis=1)]
        if self.start is not None:
            points = points[self.connects(points, self.start[None, :2])]
            return points if len(points) else self.start[None, :2]
        if not len(points):
            raise InputError(f"{self.name}: no free start: nowhere has room for the {self.robot.name}")
        return points

    def _draw_starts(self, rng: np.random.Generator, anywhere: np.ndarray) -> np.ndarray:
        starts = np.zeros((len(anywhere), 3))
        if self.start is not None:
            starts[:] = self.start
        if count := anywhere.sum():
            starts[anywhere] = np.c_[rng.choice(self._start_points, count), rng.uniform(-np.pi, np.pi, count)]
        return starts

    def _draw_goals(self, rng: np.random.Generator, count: int) -> np.ndarray:
        if self.goals.points is not None:
            return rng.choice(self.goals.points, count)
        low, high = self.bounds if self.goals.area is None else self.goals.area
        return rng.uniform(low, high, (count, 2))

    def _is_goal_for(self, goals: np.ndarray, starts: np.ndarray) -> np.ndarray:
        good = np.linalg.norm(goals - starts, axis=1) >= self.goals.min_distance
        if self.goals.points is None:
            good &= self.clearance(goals) >= max(self.goals.clearance, self.robot.collision_radius)
        return good & self.connects(goals, starts)

    def is_calm(self, starts: np.ndarray, clocks: np.ndarray) -> np.ndarray:
        centers = geometry.disc_centers(self.shapes, clocks)[:, self.moves]
        touching = self.shapes.discs[self.moves, 0] + self.robot.collision_radius
        distances = np.linalg.norm(centers - starts[:, None], axis=2)
        return (distances >= np.maximum(MOVER_DISTANCE, touching + START_MARGIN)).all(axis=1)

    def _check_start(self) -> None:
        if self.start is None:
            return
        x, y, yaw = self.start
        lidar = self.start[:2] + self.robot.lidar_x * np.array([np.cos(yaw), np.sin(yaw)])
        clearance = self.clearance(np.array([lidar, (x, y)])).min()
        if clearance < self.robot.collision_radius:
            raise InputError(
                f"{self.name}: no free start: ({x:g}, {y:g}) is {clearance:.2f} m from an obstacle, "
                f"and the {self.robot.name} needs {self.robot.collision_radius} m"
            )

    def _check_goal_points(self) -> None:
        points = self.goals.points
        if points is None:
            return
        problems = {"is too near an obstacle": self.clearance(points) < self.robot.collision_radius}
        if self.start is not None:
            problems["cannot be reached from the start"] = ~self.connects(points, self.start[None, :2])
        for problem, applies in problems.items():
            if applies.any():
                x, y = points[applies.argmax()]
                raise InputError(f"{self.name}: the goal ({x:g}, {y:g}) {problem} for the {self.robot.name}")

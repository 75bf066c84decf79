"""A world is geometry and whoever moves in it: shapes, a map, or both."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.world import contacts, rays
from drillyard.nav.world.grid import Grid
from drillyard.nav.world.shapes import Disc, Shapes, box_corners, disc_centers, join, make_shapes
from drillyard.nav.world.walks import Walks, join_walks

MAX_PEOPLE = 1000
NO_BEAMS = rays.beam_directions(np.empty(0))


@dataclasses.dataclass(frozen=True)
class GoalRule:
    """Goals come from `points` (g, 2), or else from `area` (low and high corner), or else from anywhere."""

    points: np.ndarray | None = None
    area: np.ndarray | None = None
    clearance: float = 0.25  # m from what stands still, for goals that are not given as points
    min_distance: float = 0.5  # m from the start


@dataclasses.dataclass(frozen=True)
class Strollers:
    """People whose walks are yet to be made."""

    count: int = 0
    give_way: float = 0.5  # the share of them who do, to robots
    speeds: tuple[float, float] = (0.7, 1.4)  # m/s
    radius: float = 0.25  # m


@dataclasses.dataclass(frozen=True, eq=False)
class World:
    """It may mark places for starts and goals. Whether a robot fits there is no concern of its own."""

    name: str
    shapes: Shapes = dataclasses.field(default_factory=make_shapes)
    grid: Grid | None = None
    start: np.ndarray | None = None  # x, y, yaw; None is anywhere
    goals: GoalRule = dataclasses.field(default_factory=GoalRule)
    strollers: Strollers = Strollers()
    walks: Walks = dataclasses.field(default_factory=Walks)
    openings: np.ndarray | None = None  # the times at which an episode may begin, if not any

    @property
    def has_people(self) -> bool:
        return bool(len(self.walks.walkers))

    @cached_property
    def posts(self) -> list[Disc]:
        """The discs that stand still."""
        return self._discs(~self._is_mover)

    @cached_property
    def movers(self) -> list[Disc]:
        return self._discs(self._is_mover)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The low and high corner (2, 2) around everything that stands still, the start and the goals."""
        parts: list[np.ndarray | None] = [box_corners(self.shapes.boxes), self.goals.points, self.goals.area]
        centers = disc_centers(self.shapes, np.zeros(1))[0, ~self._is_mover]
        parts += [centers + side * self.shapes.discs["radius"][~self._is_mover, None] for side in (-1, 1)]
        if self.start is not None:
            parts.append(self.start[:2])
        if self.grid:
            parts.append(self.grid.bounds)
        points = np.concatenate([part.reshape(-1, 2) for part in parts if part is not None])
        return np.array([points.min(axis=0), points.max(axis=0)])

    def mover_centers(self, clocks: np.ndarray) -> np.ndarray:
        """Where each mover is at each time: (times, movers, 2)."""
        return disc_centers(self.shapes, clocks)[:, self._is_mover]

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """The distance from each of (n, 2) points to the nearest surface that stands still."""
        if self.grid and self.fixed_shapes.is_empty:
            return self.grid.clearance(points)
        viewpoints = np.zeros(len(points), rays.VIEWPOINT)
        viewpoints["x"], viewpoints["y"] = points.T
        _, clearance = _cast(self.fixed_shapes, self.grid, viewpoints, NO_BEAMS, reach=0.0)
        return clearance

    @cached_property
    def _is_mover(self) -> np.ndarray:
        return self.shapes.discs["speed"] > 0

    @cached_property
    def fixed_shapes(self) -> Shapes:
        return make_shapes(self.shapes.boxes, self.posts) if self._is_mover.any() else self.shapes

    def _discs(self, is_chosen: np.ndarray) -> list[Disc]:
        discs = enumerate(self.shapes.discs.tolist())
        return [Disc(radius, speed, self.shapes.track(i)) for i, (radius, speed) in discs if is_chosen[i]]


class WorldSet(Sequence[World]):
    """Worlds side by side, so that one call casts the rays of robots in all of them."""

    def __init__(self, worlds: Sequence[World]) -> None:
        assert not any(world.grid for world in worlds[1:]), "only the first world may have a map"
        self._worlds = worlds
        self.shapes = join([world.shapes for world in worlds])
        self.walks = join_walks([world.walks for world in worlds])
        self._grid = worlds[0].grid

    def __len__(self) -> int:
        return len(self._worlds)

    def __getitem__(self, index: int) -> World:  # type: ignore[override]
        return self._worlds[index]

    @cached_property
    def without_movers(self) -> "WorldSet":
        return WorldSet(
            [dataclasses.replace(world, shapes=world.fixed_shapes, walks=Walks()) for world in self._worlds]
        )

    def cast(self, viewpoints: np.ndarray, beams: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """Ranges (n, beams) that are exact up to `reach` metres, and the distance (n,) to the nearest surface."""
        if not self._grid or len(self) == 1:
            return _cast(self.shapes, self._grid, viewpoints, beams, reach)
        ranges, clearance = _cast(self.shapes, None, viewpoints, beams, reach)
        is_on_map = viewpoints["world"] == 0
        ranges[is_on_map], clearance[is_on_map] = _cast(
            self.shapes, self._grid, viewpoints[is_on_map], beams, reach
        )
        return ranges, clearance

    def swept_clearance(self, footprint: Footprint, sweeps: np.ndarray) -> np.ndarray:
        """For each `contacts.SWEEP`, the metres that the footprint has to spare at its end, up to its reach.

        It is 0 if the footprint touched anything on the way.
        """
        blocked = self._grid.blocked if self._grid else contacts.NO_CELLS
        frame = self._grid.frame if self._grid else contacts.NO_FRAME
        return contacts.swept_clearance(
            self.shapes, blocked, tuple(frame), footprint.parts, sweeps, footprint.reach
        )

    def cast_from(
        self, lidar: np.ndarray, angles: np.ndarray, reach: float, clock: float = 0.0, world: int = 0
    ) -> tuple[np.ndarray, float]:
        """The same for one lidar's x, y and yaw, with beams at any angles."""
        viewpoints = rays.one_viewpoint(lidar, clock, world)
        ranges, clearance = self.cast(viewpoints, rays.beam_directions(angles), reach)
        return ranges[0], clearance[0]


def _cast(
    shapes: Shapes, grid: Grid | None, viewpoints: np.ndarray, beams: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    if not grid:
        ranges = np.empty((len(viewpoints), beams.shape[1]), np.float32)
        clearance = np.empty(len(viewpoints))
        rays.cast(shapes, viewpoints, beams, reach, ranges, clearance)
        return ranges, clearance
    ranges = grid.cast(viewpoints, beams, reach)
    clearance = grid.clearance(np.column_stack([viewpoints["x"], viewpoints["y"]]))
    if not shapes.is_empty:
        to_shapes, from_shapes = _cast(shapes, None, viewpoints, beams, reach)
        np.minimum(ranges, to_shapes, out=ranges)
        np.minimum(clearance, from_shapes, out=clearance)
    return ranges, clearance

"""A whole world's routes for one footprint."""

import functools
import math

import numpy as np

from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.robot.frames import as_pairs
from drillyard.nav.routes.free_space import FreeSpace
from drillyard.nav.routes.search import CostGrid, Tree, cell_costs, route_spacing
from drillyard.nav.world.world import World

MAX_CELLS = 1_000_000  # a larger world gets coarser cells,
COARSEST_CELL = 0.8  # but none above this share of the half width, which would lose doors and thin walls
SIDE_ROOM = 0.03  # m that an episode's route leaves on each side of the robot


class Atlas:
    """Points are complex numbers. `space` is where the robot has SIDE_ROOM to spare."""

    def __init__(self, world: World, footprint: Footprint, max_cells: int = MAX_CELLS) -> None:
        self.world = world
        self._footprint = footprint
        self._spacing = route_spacing(footprint)
        affordable = math.sqrt(np.ptp(world.bounds, axis=0).prod() / max_cells)
        cell = min(max(self._spacing, affordable), COARSEST_CELL * footprint.half_width)
        self.space = FreeSpace(world, footprint.half_width + SIDE_ROOM, cell, overhang=4 * footprint.reach)
        self._trees: dict[complex, Tree] = {}

    @functools.cached_property
    def grid(self) -> CostGrid:
        space = self.space
        return CostGrid(cell_costs(space.clearance, self._footprint), complex(*space.origin), space.cell)

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """Metres to the nearest surface that stands still, for points of any shape."""
        return self.world.clearance(as_pairs(points.ravel())).reshape(points.shape)

    def route(self, start: complex, goal: complex) -> np.ndarray | None:
        """Evenly spaced points from one to the other, or None if walls part them."""
        return self.grid.route(self.grid.search(goal, start), start, self._spacing)

    def route_to_regular_goal(self, start: complex, goal: complex) -> np.ndarray | None:
        """The same for a goal that comes again and again: its search is made once, and kept."""
        if goal not in self._trees:
            self._trees[goal] = self.grid.search(goal)
        return self.grid.route(self._trees[goal], start, self._spacing)

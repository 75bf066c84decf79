"""A* on a grid of costs, for a whole map and for a robot's surroundings alike. It needs no more than NumPy."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from drillyard.core.portable import portable_kernel
from drillyard.nav.robot.footprint import Footprint

CELLS_IN_HALF_WIDTH = 3
# A cell costs 1 in the open, and more the nearer it is to an obstacle.
COMFORT = 1.5  # of the footprint's reach; a cell with this clearance is in the open
NEARNESS_COST = 3.0
SQUEEZE_COST = 8.0  # where the robot could pass, but not turn
SQUEEZE_MARGIN = 0.02  # m
TOO_NARROW = 300.0  # finite, so that a robot or a goal that noise has put too near a wall still has a route
WALL_SHARE = 0.5  # of the half width; no route comes nearer than this

RIM = 2  # blocked cells round a grid, so that no move leaves it
# To the eight neighbours, and a knight's eight moves. With these, a route is at most 3% longer than a straight line.
MOVES = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) == 1])
GOAL = len(MOVES)  # in a tree, in the place of a move's number
UNREACHED = GOAL + 1
HEURISTIC_WEIGHT = 1.1  # above 1, the search is far quicker, and its routes hardly longer
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1]) / 16  # over points a cell apart
NO_LIMIT = 2**62


def route_spacing(footprint: Footprint) -> float:
    """The metres between a route's points, which is also the side of a search's cells."""
    return footprint.half_width / CELLS_IN_HALF_WIDTH


def cell_costs(clearance: np.ndarray, footprint: Footprint) -> np.ndarray:
    """The cost of a metre's drive, for the axle's middle at this many metres from the nearest obstacle."""
    half_width = footprint.half_width
    margin = (clearance - half_width).astype(np.float32)
    nearness = (1 - margin / (COMFORT * footprint.reach - half_width)).clip(0, 1)
    squeeze = (1 - margin / (footprint.reach - half_width + SQUEEZE_MARGIN)).clip(0, 1)
    costs = 1 + NEARNESS_COST * nearness**2 + SQUEEZE_COST * squeeze**2
    costs[margin < 0] = TOO_NARROW
    costs[clearance < WALL_SHARE * half_width] = np.inf
    return costs


def stamp_clearance(
    clearance: np.ndarray, origin: complex, cell: float, points: np.ndarray, radius: float
) -> None:
    """Lower a grid's clearances to the exact distances of these points, within `radius` of each."""
    width, height = clearance.shape
    places = (points - origin) / cell
    span = np.arange(-math.ceil(radius / cell), math.ceil(radius / cell) + 1)
    # A patch that overhangs the grid is folded onto its edge.
    x = (np.rint(places.real).astype(int)[:, None] + span).clip(0, width - 1)
    y = (np.rint(places.imag).astype(int)[:, None] + span).clip(0, height - 1)
    across_x = np.square((x - places.real[:, None]) * cell, dtype=np.float32)
    across_y = np.square((y - places.imag[:, None]) * cell, dtype=np.float32)
    distances = np.sqrt(across_x[:, :, None] + across_y[:, None])
    np.minimum.at(clearance.reshape(-1), (x[:, :, None] * height + y[:, None]).ravel(), distances.ravel())


class SearchTooLong(Exception):
    """It took more expansions than it was allowed."""


class Tree(NamedTuple):
    """For each cell that a search from the goal has reached, the number of the move that led to it."""

    moves: np.ndarray
    goal: complex


class CostGrid:
    """`costs[x, y]` is of the cell whose middle is at origin + cell × (x + iy). Points are complex numbers."""

    def __init__(self, costs: np.ndarray, origin: complex, cell: float) -> None:
        self.costs = np.pad(costs, RIM, constant_values=np.inf)
        self.origin = origin - RIM * cell * (1 + 1j)
        self.cell = cell
        self._height = self.costs.shape[1]
        self._offsets = MOVES @ [self._height, 1]

    def search(self, goal: complex, start: complex | None = None, limit: int = NO_LIMIT) -> Tree:
        """From the goal outwards, until it meets the start; with no start, everywhere."""
        totals = np.full(self.costs.size, np.inf, np.float32)
        moves = np.full(self.costs.size, UNREACHED, np.uint8)
        buffers = (self.costs.ravel(), totals, moves, self._offsets, np.hypot(*MOVES.T))
        target = -1 if start is None else self._index(start)
        if not _expand(*(array.data for array in buffers), self._height, self._index(goal), target, limit):
            raise SearchTooLong
        return Tree(moves, goal)

    def route(self, tree: Tree, start: complex, spacing: float) -> np.ndarray | None:
        """Smooth, evenly spaced points from the start to the tree's goal; None if it did not reach the start."""
        first = self._index(start)
        if tree.moves[first] == UNREACHED:
            return None
        x, y = np.divmod(_descend(tree.moves.data, self._offsets.data, first), self._height)
        between = self.origin + self.cell * (x + 1j * y)[1:-1]
        return evenly_spaced(smoothed(evenly_spaced(np.r_[start, between, tree.goal], self.cell)), spacing)

    def _index(self, point: complex) -> int:
        """Of the cell that holds the point, or else of the nearest one within the rim."""
        place = (point - self.origin) / self.cell
        x = min(max(round(place.real), RIM), len(self.costs) - RIM - 1)
        y = min(max(round(place.imag), RIM), self._height - RIM - 1)
        return x * self._height + y


def warm_up() -> None:
    """Compile the kernels now, and not while a robot moves."""
    grid = CostGrid(np.ones((2, 2), np.float32), 0j, cell=1.0)
    grid.route(grid.search(1j, start=0j), 0j, spacing=1.0)


def evenly_spaced(points: np.ndarray, spacing: float) -> np.ndarray:
    """Points `spacing` apart along the same line. They are counted from its end, so the first step may be short.

    >>> evenly_spaced(np.array([0, 1, 1 + 1.5j]), 1.0)
    array([0. +0.j , 0.5+0.j , 1. +0.5j, 1. +1.5j])
    """
    distances = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    steps = max(math.ceil(distances[-1] / spacing), 1)
    return np.interp(distances[-1] - spacing * np.arange(steps, -1, -1), distances, points)


def smoothed(points: np.ndarray) -> np.ndarray:
    """A moving average. The line is mirrored through its ends, so that these stay where they are."""
    half = len(SMOOTHING) // 2
    if len(points) <= half:
        return points
    mirrored = np.concatenate(
        [2 * points[0] - points[half:0:-1], points, 2 * points[-1] - points[-2 : -half - 2 : -1]]
    )
    return np.convolve(mirrored, SMOOTHING, "valid")


@portable_kernel
def _expand(
    costs: memoryview,
    totals: memoryview,
    moves: memoryview,
    offsets: memoryview,
    lengths: memoryview,
    height: int,
    goal: int,
    start: int,
    limit: int,
) -> bool:
    """A* from `goal`, or Dijkstra's algorithm if `start` is negative. False if it gave up after `limit` cells."""
    weight = HEURISTIC_WEIGHT if start >= 0 else 0.0
    start_x = start // height
    start_y = start % height
    totals[goal] = 0
    moves[goal] = GOAL
    frontier = [(0.0, goal)]
    while frontier:
        _, cell = heapq.heappop(frontier)
        total = totals[cell]
        if cell == start:
            break
        if total < 0:  # the mark of a cell that is done
            continue
        totals[cell] = -1
        limit -= 1
        if limit < 0:
            return False
        for move in range(GOAL):
            neighbour = cell + offsets[move]
            through_here = total + lengths[move] * costs[neighbour]
            if through_here < totals[neighbour]:
                totals[neighbour] = through_here
                moves[neighbour] = move
                left = math.sqrt((neighbour // height - start_x) ** 2 + (neighbour % height - start_y) ** 2)
                heapq.heappush(frontier, (through_here + weight * left, neighbour))
    return True


@portable_kernel
def _descend(moves: memoryview, offsets: memoryview, cell: int) -> np.ndarray:
    """The cells from this one to the goal."""
    cells = [cell]
    while moves[cell] != GOAL:
        cell -= offsets[moves[cell]]
        cells.append(cell)
    return np.array(cells)

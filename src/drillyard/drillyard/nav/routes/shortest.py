"""The length of the shortest path that a robot could take among the obstacles that stand still."""

import heapq
import math

import numpy as np

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.routes.free_space import FreeSpace, in_line_of_sight

UNREACHED = 1e30
NO_PATH = -1.0
LEAST_GAIN = 1e-3  # cells; a shortcut that gains less is not worth a look along its line
# The last bend on the way to a cell, and the length of the path up to that bend.
BEND = np.dtype([("x", np.float32), ("y", np.float32), ("length", np.float32)], align=True)


def shortest_lengths(space: FreeSpace, start: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Metres from one start to each of (n, 2) goals; negative where there is no way."""
    in_cells = (np.vstack([start, goals]) - space.origin) / space.cell
    bends = np.empty(space.is_free.shape, BEND)
    return space.cell * _theta_star(space.is_free, in_cells[0], in_cells[1:], bends)


@fast_inline
def _distance(x: float, y: float, other_x: float, other_y: float) -> float:
    return math.sqrt((x - other_x) ** 2 + (y - other_y) ** 2)


@fast_kernel
def _theta_star(is_free: np.ndarray, start: np.ndarray, goals: np.ndarray, bends: np.ndarray) -> np.ndarray:
    """Theta*, an A* whose paths run at any angle. Units are cells, and `bends` is room to work in."""
    width, height = is_free.shape
    lengths = np.full(is_free.shape, UNREACHED, np.float32)
    is_done = np.zeros(is_free.shape, np.bool_)
    is_goal = np.zeros(is_free.shape, np.bool_)
    for goal in goals:
        is_goal[round(goal[0]), round(goal[1])] = True
    goals_left = is_goal.sum()
    heuristic_weight = 1.0 if len(goals) == 1 else 0.0  # several goals lie in several directions

    x = round(start[0])
    y = round(start[1])
    lengths[x, y] = 0
    bends[x, y].x = start[0]
    bends[x, y].y = start[1]
    bends[x, y].length = 0
    frontier = [(0.0, x, y)]
    while frontier and goals_left:
        _, x, y = heapq.heappop(frontier)
        if is_done[x, y]:
            continue
        is_done[x, y] = True
        goals_left -= is_goal[x, y]
        last = bends[x, y]
        for u in range(max(x - 1, 0), min(x + 2, width)):
            for v in range(max(y - 1, 0), min(y + 2, height)):
                is_open = not is_done[u, v] and (is_free[u, v] or is_goal[u, v])
                if not is_open or last.length + _distance(u, v, last.x, last.y) >= lengths[u, v] - LEAST_GAIN:
                    continue
                # The path goes straight on from the last bend if it can, and else bends at this cell.
                is_straight = in_line_of_sight(is_free, last.x, last.y, u, v, 1)
                bend_x = last.x if is_straight else float(x)
                bend_y = last.y if is_straight else float(y)
                to_bend = last.length if is_straight else lengths[x, y]
                length = to_bend + _distance(u, v, bend_x, bend_y)
                if length < lengths[u, v]:
                    lengths[u, v] = length
                    bends[u, v].x = bend_x
                    bends[u, v].y = bend_y
                    bends[u, v].length = to_bend
                    estimate = length + heuristic_weight * _distance(u, v, goals[0, 0], goals[0, 1])
                    heapq.heappush(frontier, (estimate, u, v))

    to_goals = np.full(len(goals), NO_PATH)
    for i, goal in enumerate(goals):
        x = round(goal[0])
        y = round(goal[1])
        if is_done[x, y]:
            to_goals[i] = bends[x, y].length + _distance(goal[0], goal[1], bends[x, y].x, bends[x, y].y)
    return to_goals

"""The length of the shortest path that a robot could take among the obstacles that stand still."""

import heapq
import math

import numpy as np

from drillyard.nav.world.shapes import kernel, sees
from drillyard.nav.world.world import World

MAX_SEARCHED_CELLS = 10_000_000
MIN_SEARCHES = 20


def shortest_lengths(world: World, episodes: np.ndarray) -> np.ndarray:
    """Metres from each start to its goal's rim. Each new start is a search, so later ones are left NaN."""
    lengths, searched = np.full(len(episodes), np.nan), 0
    keys = np.c_[episodes["room"], episodes["start"][:, :2]]
    _, firsts, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    for count, group in enumerate(np.argsort(firsts)):
        if searched > MAX_SEARCHED_CELLS and count >= MIN_SEARCHES:
            break
        room, members = world.rooms[episodes["room"][firsts[group]]], np.flatnonzero(groups.ravel() == group)
        points = np.r_[keys[firsts[group], None, 1:], episodes["goal"][members]]
        lengths[members] = room.cell * _search(room.free, (points - room.origin) / room.cell)
        searched += room.free.size
    return np.where(lengths > world.config.goal_radius, lengths - world.config.goal_radius, np.nan)


@kernel
def _search(free: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Theta*, whose paths run at any angle, from points[0] to each of the others. Units are cells."""
    width, height = free.shape
    cost, done = np.full(free.shape, 1e30, np.float32), np.zeros(free.shape, np.bool_)
    corner = np.empty((width, height, 3), np.float32)  # the last bend before each cell: x, y, cost
    wanted = np.zeros(free.shape, np.bool_)
    for i in range(1, len(points)):
        wanted[round(points[i, 0]), round(points[i, 1])] = True
    remaining, pull = wanted.sum(), 1.0 if len(points) == 2 else 0.0
    x, y = round(points[0, 0]), round(points[0, 1])
    cost[x, y], corner[x, y, 0], corner[x, y, 1], corner[x, y, 2] = 0, points[0, 0], points[0, 1], 0
    frontier = [(0.0, x, y)]
    while frontier and remaining:
        _, x, y = heapq.heappop(frontier)
        if done[x, y]:
            continue
        done[x, y], remaining = True, remaining - wanted[x, y]
        from_x, from_y, before = corner[x, y, 0], corner[x, y, 1], corner[x, y, 2]
        for u in range(max(x - 1, 0), min(x + 2, width)):
            for v in range(max(y - 1, 0), min(y + 2, height)):
                direct = before + math.sqrt((u - from_x) ** 2 + (v - from_y) ** 2)
                if done[u, v] or not (free[u, v] or wanted[u, v]) or direct >= cost[u, v] - 1e-3:
                    continue
                bend = (
                    (from_x, from_y, before)
                    if sees(free, from_x, from_y, u, v, 1)
                    else (np.float32(x), np.float32(y), cost[x, y])
                )
                total = bend[2] + math.sqrt((u - bend[0]) ** 2 + (v - bend[1]) ** 2)
                if total < cost[u, v]:
                    cost[u, v], corner[u, v, 0], corner[u, v, 1], corner[u, v, 2] = (
                        total,
                        bend[0],
                        bend[1],
                        bend[2],
                    )
                    left = math.sqrt((u - points[1, 0]) ** 2 + (v - points[1, 1]) ** 2)
                    heapq.heappush(frontier, (total + pull * left, u, v))
    lengths = np.empty(len(points) - 1)
    for i in range(1, len(points)):
        x, y = round(points[i, 0]), round(points[i, 1])
        last_leg = math.sqrt((points[i, 0] - corner[x, y, 0]) ** 2 + (points[i, 1] - corner[x, y, 1]) ** 2)
        lengths[i - 1] = corner[x, y, 2] + last_leg if done[x, y] else -1.0
    return lengths

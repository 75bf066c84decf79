"""Worlds like the BARN challenge's: cylinders that a cellular automaton has scattered across a lane.

Perille, Truong, Xiao and Stone, Benchmarking Metric Ground Navigation (2020).
"""

import numpy as np
from scipy import ndimage

from drillyard.nav.world.shapes import make_posts
from drillyard.nav.world.world import GoalRule, World

CELL = 0.15  # m, and a cylinder's diameter
SIDE = 30  # cells
LANE = 34  # cells between the back wall and the field
FILL_SHARES = (0.15, 0.3)
SMOOTHING_ROUNDS = (2, 4)
BIRTH = 5  # a cell with this many filled neighbours fills,
DEATH = 1  # and one with no more than this many empties
PASSAGE = 5  # cells; the challenge keeps a field if a square of this side can slide through
START = np.array([-2.25, 3.0, np.pi / 2])
GOAL = np.array([-2.25, 13.0])
GOAL_RADIUS = 1.0  # m
TIME_LIMIT = 100.0  # s


def barn_field(rng: np.random.Generator, fill_shares: tuple[float, float] = FILL_SHARES) -> np.ndarray:
    """Which cells [across, along] hold a cylinder. The first and last rows are the lane's walls."""
    filled = rng.random((SIDE, SIDE)) < rng.uniform(*fill_shares)
    filled[[0, -1]] = True
    for _ in range(rng.integers(*SMOOTHING_ROUNDS, endpoint=True)):
        walled = np.pad(filled, [(1, 1), (0, 0)], constant_values=True).astype(int)
        neighbours = ndimage.convolve(walled, np.ones((3, 3), int), mode="constant")[1:-1] - filled
        filled = (neighbours >= BIRTH) | (filled & (neighbours > DEATH))
    filled[[0, -1]] = True
    return filled


def cylinder_centers(filled: np.ndarray, cell: float) -> np.ndarray:
    """The (n, 2) middles of the filled cells, less those that others enclose."""
    return (np.argwhere(filled & ~ndimage.binary_erosion(filled)) + 0.5) * cell


def barn_world(centers: np.ndarray, name: str = "barn") -> World:
    """The challenge's start and goal, among cylinders at these (n, 2) places."""
    return World(name, make_posts(centers, CELL / 2), start=START, goals=GoalRule(points=GOAL[None]))


def random_barn(rng: np.random.Generator) -> World:
    filled = barn_field(rng)
    while not _has_passage(filled):
        filled = barn_field(rng)
    lane = np.zeros((SIDE, LANE), bool)
    lane[[0, -1]] = True
    lane[:, 0] = True
    return barn_world(cylinder_centers(np.hstack([lane, filled]), CELL) - [SIDE * CELL, 0])


def _has_passage(filled: np.ndarray) -> bool:
    labels, _ = ndimage.label(~ndimage.maximum_filter(filled, PASSAGE, mode="constant"))
    return bool(np.intersect1d(labels[:, 0], labels[:, -1]).any())

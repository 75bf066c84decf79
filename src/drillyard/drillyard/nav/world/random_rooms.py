"""The furnished rooms of `--world random`. Each is a rectangle round the origin, given by its `half` sides."""

import numpy as np

from drillyard.nav.world.shapes import Disc, box, make_shapes
from drillyard.nav.world.world import GoalRule, World

# Sizes are in metres and speeds in m/s, from the least to the most. Counts are the most in REFERENCE_AREA.
REFERENCE_AREA = 25  # m²
SIDES = (4.0, 7.0)
WALL = 0.15
ASKEW_SHARE = 0.25  # of the furniture; the rest stands square to the walls

PARTITIONS = 4
PARTITION_LENGTHS = (0.7, 1.5)
PARTITION_THICKNESSES = (0.05, WALL)

CUPBOARDS = 3
CUPBOARD_SIZES = ((0.4, 0.3), (1.4, 0.7))

TABLES = 1.5
TABLE_SIZES = ((0.4, 0.4), (1.4, 0.9))
TABLE_MARGIN = 0.85  # from its middle to a wall
LEG_RADII = (0.015, 0.035)

POSTS = 3
POST_RADII = (0.06, 0.25)

MOVERS = 2.5
MOVER_RADII = (0.1, 0.18)
MOVER_SPEEDS = (0.04, 0.12)
MOVER_MARGIN = 0.3  # from its track to a wall
TRACK_POINTS = (3, 6)
HALL_MOVERS = 9
HALL_MOVER_SPEEDS = (0.08, 0.13)


def random_room(rng: np.random.Generator, is_hall: bool = False) -> World:
    """A hall has movers in place of furniture. Rooms alone never teach a policy to give a mover a wide berth."""
    half = rng.uniform(*SIDES, 2) / 2
    boxes = _walls(half)
    if is_hall:
        discs = _movers(rng, half, HALL_MOVERS, HALL_MOVER_SPEEDS)
    else:
        boxes += _partitions(rng, half) + _cupboards(rng, half)
        discs = _posts(rng, half) + _table_legs(rng, half) + _movers(rng, half, MOVERS, MOVER_SPEEDS)
    return World("random", make_shapes(boxes, discs), goals=GoalRule(area=np.array([-half, half])))


def _walls(half: np.ndarray) -> list[tuple]:
    length, width = 2 * half + WALL
    along = [box(half * [0, side], (length, WALL), yaw=0) for side in (-1, 1)]
    across = [box(half * [side, 0], (WALL, width), yaw=0) for side in (-1, 1)]
    return along + across


def _partitions(rng: np.random.Generator, half: np.ndarray) -> list[tuple]:
    boxes = []
    for _ in _some(rng, half, PARTITIONS):
        size = (rng.uniform(*PARTITION_LENGTHS), rng.uniform(*PARTITION_THICKNESSES))
        boxes.append(box(rng.uniform(-half, half), size, _some_yaw(rng)))
    return boxes


def _cupboards(rng: np.random.Generator, half: np.ndarray) -> list[tuple]:
    return [
        box(rng.uniform(-half, half), rng.uniform(*CUPBOARD_SIZES), _some_yaw(rng))
        for _ in _some(rng, half, CUPBOARDS)
    ]


def _posts(rng: np.random.Generator, half: np.ndarray) -> list[Disc]:
    return [
        Disc(rng.uniform(*POST_RADII), speed=0.0, track=rng.uniform(-half, half, (1, 2)))
        for _ in _some(rng, half, POSTS)
    ]


def _table_legs(rng: np.random.Generator, half: np.ndarray) -> list[Disc]:
    discs = []
    corners = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) / 2
    for _ in _some(rng, half, TABLES):
        length, width = rng.uniform(*TABLE_SIZES)
        legs = (corners.real * length + 1j * corners.imag * width) * np.exp(1j * _some_yaw(rng))
        center = rng.uniform(TABLE_MARGIN - half, half - TABLE_MARGIN)
        radius = rng.uniform(*LEG_RADII)
        discs += [Disc(radius, speed=0.0, track=center + np.array([[leg.real, leg.imag]])) for leg in legs]
    return discs


def _movers(
    rng: np.random.Generator, half: np.ndarray, most: float, speeds: tuple[float, float]
) -> list[Disc]:
    discs = []
    for _ in _some(rng, half, most):
        points = rng.integers(*TRACK_POINTS, endpoint=True)
        path = rng.uniform(MOVER_MARGIN - half, half - MOVER_MARGIN, (points, 2))
        discs.append(Disc(rng.uniform(*MOVER_RADII), rng.uniform(*speeds), track=np.r_[path, path[:1]]))
    return discs


def _some(rng: np.random.Generator, half: np.ndarray, most: float) -> range:
    """A random number of things, up to `most` for each REFERENCE_AREA of the room."""
    return range(int(rng.uniform(0, most * half.prod() * 4 / REFERENCE_AREA + 1)))


def _some_yaw(rng: np.random.Generator) -> float:
    if rng.random() < ASKEW_SHARE:
        return rng.uniform(0, np.pi)
    return rng.integers(2) * np.pi / 2

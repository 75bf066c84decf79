"""`--world random`: furnished rooms, and robots that are not quite as specified."""

import numpy as np

from drillyard.nav.robot.model import Robot
from drillyard.nav.routes.free_space import GoalRule, Room
from drillyard.nav.world.shapes import room_shapes

SIDES = (4.0, 7.0)
WALL = 0.15
# How many of each stand in 25 m², at most, and their sizes in metres.
PARTITIONS, PARTITION_LENGTHS = 4, (0.7, 1.5)
CUPBOARDS, CUPBOARD_SIZES = 3, ((0.4, 0.3), (1.4, 0.7))
TABLES, TABLE_SIZES, LEG_RADII = 1.5, ((0.4, 0.4), (1.4, 0.9)), (0.015, 0.035)
POSTS, POST_RADII = 3, (0.06, 0.25)
MOVERS, MOVER_RADII, MOVER_SPEEDS = 2.5, (0.1, 0.18), (0.04, 0.12)
HALL_MOVERS, HALL_MOVER_SPEEDS = 9, (0.08, 0.13)

WHEEL_GAINS = (0.93, 1.07)
PERIOD_FACTORS = (0.5, 1.25)
MAX_DELAY = 0.15
MAX_NOISE_FACTOR = 2.5
MAX_DROPOUT = 0.05


Box = tuple[float, ...]
Disc = tuple[float, float, np.ndarray]


def random_room(rng: np.random.Generator, robot: Robot, is_hall: bool = False) -> Room:
    """A hall has movers in place of furniture. Rooms alone never teach a policy to give a mover a wide berth."""
    half = rng.uniform(*SIDES, 2) / 2
    boxes = [_box(half * [0, side], np.array([2 * half[0] + WALL, WALL]), 0) for side in (-1, 1)]
    boxes += [_box(half * [side, 0], np.array([WALL, 2 * half[1] + WALL]), 0) for side in (-1, 1)]
    if is_hall:
        discs = _movers(rng, half, HALL_MOVERS, HALL_MOVER_SPEEDS)
    else:
        boxes += _partitions_and_cupboards(rng, half)
        discs = _posts_and_tables(rng, half) + _movers(rng, half, MOVERS, MOVER_SPEEDS)
    return Room(
        "random", room_shapes(np.array(boxes), discs), robot, None, GoalRule(area=np.array([-half, half]))
    )


def _partitions_and_cupboards(rng: np.random.Generator, half: np.ndarray) -> list[Box]:
    boxes = []
    for _ in _some(rng, half, PARTITIONS):
        size = np.array([rng.uniform(*PARTITION_LENGTHS), rng.uniform(0.05, WALL)])
        boxes.append(_box(rng.uniform(-half, half), size, _some_yaw(rng)))
    for _ in _some(rng, half, CUPBOARDS):
        boxes.append(_box(rng.uniform(-half, half), rng.uniform(*CUPBOARD_SIZES), _some_yaw(rng)))
    return boxes


def _posts_and_tables(rng: np.random.Generator, half: np.ndarray) -> list[Disc]:
    discs = [
        (rng.uniform(*POST_RADII), 0.0, rng.uniform(-half, half, (1, 2))) for _ in _some(rng, half, POSTS)
    ]
    for _ in _some(rng, half, TABLES):
        corners = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) / 2
        length, width = rng.uniform(*TABLE_SIZES)
        legs = (corners.real * length + 1j * corners.imag * width) * np.exp(1j * _some_yaw(rng))
        center, radius = rng.uniform(0.85 - half, half - 0.85), rng.uniform(*LEG_RADII)
        discs += [(radius, 0.0, center + np.array([[leg.real, leg.imag]])) for leg in legs]
    return discs


def _movers(
    rng: np.random.Generator, half: np.ndarray, most: float, speeds: tuple[float, float]
) -> list[Disc]:
    discs = []
    for _ in _some(rng, half, most):
        path = rng.uniform(0.3 - half, half - 0.3, (rng.integers(3, 7), 2))
        discs.append((rng.uniform(*MOVER_RADII), rng.uniform(*speeds), np.r_[path, path[:1]]))
    return discs


def _some(rng: np.random.Generator, half: np.ndarray, most: float) -> range:
    """Up to `most` things for each 25 m² of a room with these half sides."""
    return range(int(rng.uniform(0, most * half.prod() * 4 / 25 + 1)))


def _some_yaw(rng: np.random.Generator) -> float:
    return rng.uniform(0, np.pi) if rng.random() < 0.25 else rng.integers(2) * np.pi / 2


def _box(center: np.ndarray, size: np.ndarray, yaw: float) -> Box:
    return (*center, np.cos(yaw), np.sin(yaw), *(size / 2))


def vary_robots(rng: np.random.Generator, episodes: np.ndarray) -> None:
    count = len(episodes)
    episodes["wheel_gain"] = rng.uniform(*WHEEL_GAINS, (count, 2))
    episodes["period"] *= rng.uniform(*PERIOD_FACTORS, count)
    episodes["delay"] = np.minimum(rng.uniform(0, MAX_DELAY, count), episodes["period"])
    episodes["lidar_noise"] *= rng.uniform(0, MAX_NOISE_FACTOR, count)
    episodes["dropout"] = rng.uniform(0, MAX_DROPOUT, count)

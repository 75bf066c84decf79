"""A goal in which the robot has no room to turn, such as a corner. It must be entered at its heading."""

import cmath
import itertools
from typing import NamedTuple

import numpy as np

from drillyard.nav.drive.stop_rule import MARGIN
from drillyard.nav.robot.footprint import Footprint

# In units of the footprint's reach: how far an entry lies along the goal's axis, and how far beside it.
DISTANCES = (1.5, 2.5, 3.5)
SIDE_STEPS = (0.0, 0.15, -0.15, 0.35, -0.35)
MAX_SLANT = 0.15  # the side step over the distance
TURNING_MARGIN = 0.03  # m
CHECKS = 20


class Entry(NamedTuple):
    """Where to take up the goal's heading, and which way to drive from there: 1 is forwards and -1 backwards."""

    position: complex
    direction: int


def has_turning_room(position: complex, points: np.ndarray, shape: Footprint, margin: float = MARGIN) -> bool:
    return bool(np.abs(points - position).min(initial=np.inf) > shape.reach + margin)


def find_entry(
    goal: complex, heading: float, points: np.ndarray, shape: Footprint, can_reverse: bool
) -> Entry | None:
    """The nearest place with room to turn, from which the way into the goal is free."""
    axis = cmath.rect(shape.reach, heading)
    directions = (1, -1) if can_reverse else (1,)
    for direction, distance, side_step in itertools.product(directions, DISTANCES, SIDE_STEPS):
        position = goal + axis * complex(-direction * distance, side_step)
        if abs(side_step) > MAX_SLANT * distance or not has_turning_room(
            position, points, shape, TURNING_MARGIN
        ):
            continue
        if _least_gap(position, goal, heading, points, shape) > 0:
            return Entry(position, direction)
    return None


def is_still_needed(
    entry: Entry, goal: complex, heading: float, points: np.ndarray, shape: Footprint
) -> bool:
    """Not if the goal has turned out to have room, or the way in to be blocked. Noise must not decide that."""
    if has_turning_room(goal, points, shape, 2 * TURNING_MARGIN):
        return False
    return _least_gap(entry.position, goal, heading, points, shape) > -TURNING_MARGIN


def _least_gap(
    position: complex, goal: complex, heading: float, points: np.ndarray, shape: Footprint
) -> float:
    """On the straight way from there into the goal, at its heading."""
    points = points[np.abs(points - goal) < abs(position - goal) + shape.reach]
    way = np.linspace(position - goal, 0, CHECKS)
    return float(shape.gaps_along(way, np.full(CHECKS, heading), points - goal).min(initial=np.inf))

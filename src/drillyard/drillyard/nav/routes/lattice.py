"""A short manoeuvre through a tight place, by a best-first search over poses with the exact footprint.

This is hybrid A* (Dolgov and others 2008). Many poses are expanded at once, so that NumPy alone is quick enough.
Points are complex numbers in the robot's frame.
"""

from typing import NamedTuple

import numpy as np

from drillyard.nav.robot.footprint import Footprint

# A move is a length, in units of the reach, and a turn in radians.
FORWARD_MOVES = [(0.22, turn) for turn in (-0.2, -0.06, -0.02, 0.0, 0.02, 0.06, 0.2)]
TURNS = [(0.0, turn) for turn in (-0.2, -0.05, 0.05, 0.2)]
REVERSE_MOVES = [(-0.22, turn) for turn in (-0.15, 0.0, 0.15)]
BATCH = 24  # poses in a round
ROUNDS = 150
# Poses count as one within these.
SAME_POSITION = 0.2  # of the half width
SAME_HEADING = 0.05  # rad

# Costs are in units of the reach.
TURN_COST = 0.5  # a radian
REVERSE_COST = 2.0  # times the length
SWITCH_COST = 0.25  # between driving forwards, turning and reversing
TIGHTNESS_COST = 0.5  # of a move that ends with no room to spare
ROOMY = 0.05  # m
HEURISTIC_WEIGHT = 2.5
OFF_ROUTE_COST = 1.5
MISALIGNMENT_COST = 0.4  # a radian
ARRIVAL = 0.5

POSE = np.dtype(
    [
        ("position", complex),
        ("heading", float),
        ("direction", float),  # of the move that led here: 1, 0 or -1
        ("parent", int),
        ("cost", float),
        ("left", float),  # the estimate of what is still to do
        ("is_open", bool),
    ]
)


class Manoeuvre(NamedTuple):
    """The poses after each move, and whether that move drives forwards (1), turns on the spot (0) or reverses (-1)."""

    positions: np.ndarray
    headings: np.ndarray
    directions: np.ndarray


def find_manoeuvre(
    shape: Footprint, points: np.ndarray, route: np.ndarray, margin: float, may_reverse: bool
) -> Manoeuvre | None:
    """To the end of this stretch of route, keeping `margin` metres from the points; None if none was found."""
    lengths, turns = np.array(FORWARD_MOVES + TURNS + (REVERSE_MOVES if may_reverse else [])).T
    move_costs = np.abs(lengths) * np.where(lengths < 0, REVERSE_COST, 1) + TURN_COST * np.abs(turns)
    steps = shape.reach * lengths * np.exp(0.5j * turns)
    least_gaps = np.minimum(shape.quick_distance(points), margin)  # as in the stop rule

    poses = np.zeros(1, POSE)
    poses["is_open"] = True
    visited: set[int] = set()
    for _ in range(ROUNDS):
        (unexpanded,) = poses["is_open"].nonzero()
        estimates = poses["cost"][unexpanded] + HEURISTIC_WEIGHT * poses["left"][unexpanded]
        chosen = unexpanded[estimates.argsort()[:BATCH]]
        poses["is_open"][chosen] = False
        parents = poses[chosen, None]

        new = np.zeros((len(chosen), len(steps)), POSE)
        new["position"] = parents["position"] + steps * np.exp(1j * parents["heading"])
        new["heading"] = parents["heading"] + turns
        new["direction"] = np.sign(lengths)
        new["parent"] = chosen[:, None]
        new["cost"] = parents["cost"] + move_costs + SWITCH_COST * (new["direction"] != parents["direction"])
        new["is_open"] = True
        new = _unvisited(new.ravel(), visited, shape)
        gaps = _least_gaps(shape, poses[new["parent"]], new, points)
        new["cost"] += TIGHTNESS_COST * (1 - gaps.min(axis=1, initial=ROOMY) / ROOMY)
        new = new[(gaps >= least_gaps).all(axis=1)]
        visited.update(_cells(new, shape).tolist())
        new["left"] = _left_to_do(new, route, shape.reach)

        poses = np.concatenate([poses, new])
        if len(new) and new["left"].min() < ARRIVAL:
            return _way_to(len(poses) - len(new) + int(new["left"].argmin()), poses)
        if not poses["is_open"].any():
            break
    return None


def _least_gaps(shape: Footprint, starts: np.ndarray, ends: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(moves, points): the lesser gap of those half way through each move and at its end."""
    positions = np.array([(starts["position"] + ends["position"]) / 2, ends["position"]])
    headings = np.array([(starts["heading"] + ends["heading"]) / 2, ends["heading"]])
    return shape.gaps_along(positions, headings, points).min(axis=0)


def _cells(poses: np.ndarray, shape: Footprint) -> np.ndarray:
    """A number for each pose, which poses that count as one share."""
    places = poses["position"] / (SAME_POSITION * shape.half_width)
    headings = poses["heading"] % (2 * np.pi) / SAME_HEADING
    return np.rint([places.real, places.imag, headings]).astype(int).T @ [2**32, 2**16, 1]


def _unvisited(poses: np.ndarray, visited: set[int], shape: Footprint) -> np.ndarray:
    cells, firsts = np.unique(_cells(poses, shape), return_index=True)
    return poses[firsts[[cell not in visited for cell in cells.tolist()]]]


def _left_to_do(poses: np.ndarray, route: np.ndarray, reach: float) -> np.ndarray:
    """By way of the route's nearest point, in units of the reach."""
    steps = np.diff(route)
    to_end = np.r_[np.abs(steps)[::-1].cumsum()[::-1], 0]
    distances = np.abs(poses["position"][:, None] - route)
    nearest = distances.argmin(axis=1)
    misalignment = np.abs(np.angle(np.r_[steps, steps[-1]][nearest] * np.exp(-1j * poses["heading"])))
    return (
        to_end[nearest] + OFF_ROUTE_COST * distances.min(axis=1)
    ) / reach + MISALIGNMENT_COST * misalignment


def _way_to(index: int, poses: np.ndarray) -> Manoeuvre:
    indices = []
    while index:
        indices.append(index)
        index = poses["parent"][index]
    way = poses[indices[::-1]]
    return Manoeuvre(way["position"], way["heading"], way["direction"])

"""Compiled distances, in metres, from an arm to obstacles, to the table and to itself.

`place_capsules` puts the arm in a posture, and the other kernels measure it there. Each returns its `horizon`
where nothing is nearer than that. The base is checked only against the arm itself.
"""

from typing import NamedTuple

import numpy as np

from drillyard.arm.collision.model import CollisionModel
from drillyard.arm.geometry.capsules import CAPSULE_COLUMNS, END, RADIUS, START
from drillyard.arm.geometry.distances import between_capsules, capsule_at, to_balls, to_boxes
from drillyard.arm.geometry.frames import ORIGIN, rotation_row
from drillyard.arm.geometry.hulls import ACCURACY, between_links
from drillyard.arm.geometry.vectors import Z, along, dot, minus, norm, vector_at
from drillyard.core.kernels import fused_kernel

EXACT_BELOW = 0.015  # m; links whose capsules are nearer than this are measured by their own shapes

# A placed capsule has one more column: the radius of the ball around it.
_BOUNDING_RADIUS = CAPSULE_COLUMNS

# The rows that `measure_batch` fills.
OBSTACLES_ROW = 0
TABLE_ROW = 1
ITSELF_ROW = 2


class ClearanceQuery(NamedTuple):
    """What to measure against, and how closely; see `Arm.clearance`."""

    tree: np.ndarray  # the obstacles' ball tree
    boxes: np.ndarray  # their boxes, by half sides
    table: float  # its height; minus infinity for none
    horizon: float
    self_horizon: float
    slack: float


@fused_kernel
def new_placed_capsules(model: CollisionModel) -> np.ndarray:
    """Room (count, 8) for `place_capsules`, with the columns that no posture changes filled in."""
    placed = np.empty((len(model.capsules), CAPSULE_COLUMNS + 1))
    for row in range(len(placed)):
        capsule = capsule_at(model.capsules, row)
        placed[row, RADIUS] = capsule.radius
        placed[row, _BOUNDING_RADIUS] = capsule.radius + norm(capsule.axis) / 2
    return placed


@fused_kernel
def place_capsules(model: CollisionModel, frames: np.ndarray, placed: np.ndarray) -> None:
    """Move the ends of the `placed` capsules to where they are, in the base's frame, at `frames` (n + 2, 3, 4)."""
    capsules = model.capsules
    first = model.first
    for link in range(len(first) - 1):
        for row in range(first[link], first[link + 1]):
            for axis in range(3):
                rotation = rotation_row(frames, link, axis)
                origin = frames[link, axis, ORIGIN]
                placed[row, START + axis] = dot(rotation, vector_at(capsules, row, START)) + origin
                placed[row, END + axis] = dot(rotation, vector_at(capsules, row, END)) + origin


@fused_kernel
def from_table(model: CollisionModel, placed: np.ndarray, table: float, horizon: float) -> float:
    """The arm's least height above a table at the height `table`."""
    nearest = horizon
    for row in range(len(placed)):
        lowest = min(placed[row, START + Z], placed[row, END + Z]) - placed[row, RADIUS]
        nearest = min(nearest, lowest + model.lifts[row] - table)
    return nearest


@fused_kernel
def from_obstacles(model: CollisionModel, placed: np.ndarray, query: ClearanceQuery) -> float:
    """The least distance from a moving link to a ball or a box."""
    first = model.first
    tree = query.tree
    boxes = query.boxes
    last_link = len(first) - 2
    nearest = query.horizon
    # From the tool inwards: the hand is most often the nearest, and then the other links can be skipped.
    for link in range(last_link, 0, -1):
        shell = capsule_at(placed, first[link])
        if to_balls(shell, tree, to_boxes(shell, boxes, nearest), query.slack) < nearest:
            for row in range(first[link] + 1, first[link + 1]):
                capsule = capsule_at(placed, row)
                nearest = to_balls(capsule, tree, to_boxes(capsule, boxes, nearest), query.slack)
    return nearest


@fused_kernel
def from_itself(model: CollisionModel, placed: np.ndarray, frames: np.ndarray, horizon: float) -> float:
    """The least distance between two links that are not adjacent."""
    first = model.first
    counts_below = model.counts_below
    hulls = model.hulls
    last_link = len(first) - 2
    nearest = horizon
    for link in range(last_link, 0, -1):
        shell = capsule_at(placed, first[link])
        for other_link in range(link - 1):
            other_shell = capsule_at(placed, first[other_link])
            if between_capsules(shell, other_shell) >= nearest:
                continue
            enough = min(nearest, EXACT_BELOW)
            for row in range(first[link] + 1, first[link + 1]):
                if between_capsules(capsule_at(placed, row), other_shell) < nearest:
                    for other_row in range(first[other_link] + 1, first[other_link + 1]):
                        nearest = _between_pair(placed, row, other_row, counts_below[row, other_row], nearest)
            # Capsules understate a gap, so where they come close the shapes themselves are measured.
            if nearest < enough and len(hulls.shapes):
                gap = between_links(hulls, frames, link, other_link, max(enough, ACCURACY))
                if gap > 0:
                    nearest = max(nearest, min(gap, enough))
    return nearest


@fused_kernel
def _between_pair(placed: np.ndarray, row: int, other_row: int, counts_below: float, nearest: float) -> float:
    """`nearest`, or the distance between two capsules if that counts and is less."""
    one = capsule_at(placed, row)
    other = capsule_at(placed, other_row)
    # The balls around the capsules settle most pairs, with no square root.
    between_middles = minus(along(one.start, one.axis, 0.5), along(other.start, other.axis, 0.5))
    bound = min(nearest, counts_below) + placed[row, _BOUNDING_RADIUS] + placed[other_row, _BOUNDING_RADIUS]
    if dot(between_middles, between_middles) > bound * abs(bound):
        return nearest
    distance = between_capsules(one, other)
    if distance < counts_below:
        return min(nearest, distance - min(counts_below, 0.0))
    return nearest


@fused_kernel
def measure_batch(model: CollisionModel, frames: np.ndarray, query: ClearanceQuery, out: np.ndarray) -> None:
    """Fill `out` (3, batch) with the distances from the obstacles, the table and itself.

    `frames` is (batch, n + 2, 3, 4).
    """
    placed = new_placed_capsules(model)
    for posture in range(len(frames)):
        place_capsules(model, frames[posture], placed)
        out[OBSTACLES_ROW, posture] = from_obstacles(model, placed, query)
        out[TABLE_ROW, posture] = from_table(model, placed, query.table, query.horizon)
        out[ITSELF_ROW, posture] = from_itself(model, placed, frames[posture], query.self_horizon)

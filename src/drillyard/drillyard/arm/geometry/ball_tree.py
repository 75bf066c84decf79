"""A bounding volume hierarchy of balls, with which a search for the nearest skips most of a cloud.

A ball is a row (x, y, z, radius). A tree lists its nodes depth first. Each is a ball that encloses all those
below it, followed by the number of the row after its subtree: a search skips a subtree by jumping there.
"""

import math

import numpy as np

from drillyard.arm.geometry.vectors import Vector, X, Y, Z, minus, vector_at
from drillyard.core.kernels import kernel

# The columns at which a row's parts begin.
BALL_CENTRE = 0
BALL_RADIUS = 3
BALL_COLUMNS = 4
AFTER_SUBTREE = 4
NODE_COLUMNS = 5

# While a tree grows, its stack holds ranges (begin, end) of balls to split, and entries (_FINISH, node).
_FINISH = -1


def ball_tree(balls: np.ndarray, grain: float) -> np.ndarray:
    """The tree (nodes, 5) over `balls` (count, 4), which it reorders. Those within a `grain` become one leaf."""
    tree = np.empty((2 * len(balls), NODE_COLUMNS))
    if not len(balls):
        return tree
    nodes = _grow(balls, float(grain), tree)
    return tree[:nodes].copy()


def leaves(tree: np.ndarray) -> np.ndarray:
    """The balls (count, 4) that have no others below them."""
    next_rows = np.arange(1, len(tree) + 1)
    return tree[tree[:, AFTER_SUBTREE] == next_rows, :BALL_COLUMNS]


@kernel
def _grow(balls: np.ndarray, grain: float, tree: np.ndarray) -> int:
    """Halve the longest side of the balls' box until one ball or a grain is left. Counts the nodes."""
    stack = np.empty((2 * len(balls) + 1, 2), np.int64)
    depth = _push(stack, 0, 0, len(balls))
    nodes = 0
    while depth:
        depth -= 1
        begin = stack[depth, 0]
        end = stack[depth, 1]
        if begin == _FINISH:
            _finish(tree, end, nodes)
            continue
        node = nodes
        nodes += 1
        centre, longest_axis = _bounding_box(balls, begin, end)
        middle, radius = _partition(balls, begin, end, centre, longest_axis)
        for axis in range(3):
            tree[node, BALL_CENTRE + axis] = centre[axis]
        tree[node, BALL_RADIUS] = radius
        tree[node, AFTER_SUBTREE] = node + 1
        if radius > grain and begin < middle < end:
            depth = _push(stack, depth, _FINISH, node)
            depth = _push(stack, depth, middle, end)
            depth = _push(stack, depth, begin, middle)
    return nodes


@kernel
def _push(stack: np.ndarray, depth: int, begin: int, end: int) -> int:
    """Returns the stack's new depth."""
    stack[depth, 0] = begin
    stack[depth, 1] = end
    return depth + 1


@kernel
def _bounding_box(balls: np.ndarray, begin: int, end: int) -> tuple[Vector, int]:
    """The middle of the box around the centres of a range of balls, and the axis of its longest side."""
    low = (math.inf, math.inf, math.inf)
    high = (-math.inf, -math.inf, -math.inf)
    for ball in range(begin, end):
        x, y, z = vector_at(balls, ball, BALL_CENTRE)
        low = (min(low[X], x), min(low[Y], y), min(low[Z], z))
        high = (max(high[X], x), max(high[Y], y), max(high[Z], z))
    middle = ((low[X] + high[X]) / 2, (low[Y] + high[Y]) / 2, (low[Z] + high[Z]) / 2)
    sides = minus(high, low)
    longest = max(sides[X], sides[Y], sides[Z])
    if longest == sides[X]:
        return middle, X
    if longest == sides[Y]:
        return middle, Y
    return middle, Z


@kernel
def _partition(balls: np.ndarray, begin: int, end: int, centre: Vector, axis: int) -> tuple[int, float]:
    """Move the balls that lie below `centre` along `axis` to the front of their range.

    Returns the row at which the others begin, and the radius around `centre` that encloses the whole range.
    """
    cut = centre[axis]
    middle = begin
    radius = 0.0
    for ball in range(begin, end):
        radius = max(radius, _radius_to_enclose(balls, ball, centre))
        is_below = balls[ball, BALL_CENTRE + axis] < cut
        # Always swapping is quicker than a branch that cannot be predicted.
        for column in range(BALL_COLUMNS):
            displaced = balls[middle, column]
            balls[middle, column] = balls[ball, column]
            balls[ball, column] = displaced
        middle += is_below
    return middle, radius


@kernel
def _finish(tree: np.ndarray, node: int, after_subtree: int) -> None:
    """Close a node whose subtree is complete."""
    centre = vector_at(tree, node, BALL_CENTRE)
    radius = tree[node, BALL_RADIUS]
    # Enclose the thinned balls, not only their points, or distances would vary with the horizon.
    for below in range(node + 1, after_subtree):
        is_leaf = tree[below, AFTER_SUBTREE] == below + 1
        if is_leaf:
            radius = max(radius, _radius_to_enclose(tree, below, centre))
    tree[node, BALL_RADIUS] = radius
    tree[node, AFTER_SUBTREE] = after_subtree


@kernel
def _radius_to_enclose(balls: np.ndarray, ball: int, centre: Vector) -> float:
    dx, dy, dz = minus(vector_at(balls, ball, BALL_CENTRE), centre)
    return math.sqrt(dx * dx + dy * dy + dz * dz) + balls[ball, BALL_RADIUS]

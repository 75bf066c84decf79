"""Compiled distances from a capsule to capsules, boxes and balls, in metres. Negative distances are overlaps.

A search is given the `nearest` distance so far. It skips whatever is farther, and returns that distance again
if nothing is nearer.
"""

import math
from typing import NamedTuple

import numpy as np

from drillyard.arm.geometry.ball_tree import AFTER_SUBTREE, BALL_CENTRE, BALL_RADIUS
from drillyard.arm.geometry.capsules import END, RADIUS, START
from drillyard.arm.geometry.vectors import (
    TINY,
    Vector,
    X,
    Y,
    Z,
    along,
    dot,
    minus,
    norm,
    unit_interval,
    vector_at,
)
from drillyard.core.kernels import fused_kernel

# A box is parallel to the axes. Its row holds its centre, then half of each side.
BOX_CENTRE = 0
BOX_HALF_SIDES = 3
BOX_COLUMNS = 6

BOX_BISECTIONS = 24
_PARALLEL = 1e-14  # the squared sine of the angle below which two axes count as parallel


class Capsule(NamedTuple):
    start: Vector
    axis: Vector  # the step from the start to the other end
    radius: float


@fused_kernel
def capsule_at(capsules: np.ndarray, row: int) -> Capsule:
    start = vector_at(capsules, row, START)
    end = vector_at(capsules, row, END)
    return Capsule(start, minus(end, start), capsules[row, RADIUS])


@fused_kernel
def between_capsules(one: Capsule, other: Capsule) -> float:
    """The axes' nearest points are one.start + s u and other.start + t v, with s and t in [0, 1]."""
    u = one.axis
    v = other.axis
    w = minus(one.start, other.start)
    uu = dot(u, u) + TINY
    uv = dot(u, v)
    vv = dot(v, v) + TINY
    uw = dot(u, w)
    vw = dot(v, w)
    # The best s for endless lines, then the best t for that s, then the best s for that t.
    s = unit_interval((uv * vw - vv * uw) / max(uu * vv - uv * uv, _PARALLEL * uu * vv))
    t = unit_interval((uv * s + vw) / vv)
    s = unit_interval((uv * t - uw) / uu)
    gap = along(along(w, u, s), v, -t)
    return norm(gap) - one.radius - other.radius


@fused_kernel
def _box_field(point: Vector, direction: Vector, half_sides: Vector) -> tuple[float, float]:
    """The signed distance from a box at the origin, and a number with the sign of its slope along `direction`."""
    # By symmetry, only the faces on the point's own side matter.
    beyond_faces = minus((abs(point[X]), abs(point[Y]), abs(point[Z])), half_sides)
    outward = (
        math.copysign(1.0, point[X]) * direction[X],
        math.copysign(1.0, point[Y]) * direction[Y],
        math.copysign(1.0, point[Z]) * direction[Z],
    )
    x, y, z = beyond_faces
    farthest = max(x, y, z)
    if farthest <= 0:  # inside, where the nearest face decides
        if farthest == x:
            return farthest, outward[X]
        if farthest == y:
            return farthest, outward[Y]
        return farthest, outward[Z]
    gap = (max(x, 0.0), max(y, 0.0), max(z, 0.0))
    return norm(gap), dot(gap, outward)


@fused_kernel
def to_boxes(capsule: Capsule, boxes: np.ndarray, nearest: float) -> float:
    """Distance from a box is convex along the axis: bisect on its slope, and err on the near side."""
    length = norm(capsule.axis)
    for box in range(len(boxes)):
        start = minus(capsule.start, vector_at(boxes, box, BOX_CENTRE))
        half_sides = vector_at(boxes, box, BOX_HALF_SIDES)
        # The nearest point lies within `span` of `share`, both as shares of the axis.
        share = 0.5
        span = 0.5
        lower_bound = 0.0
        for _ in range(BOX_BISECTIONS):
            distance, slope = _box_field(along(start, capsule.axis, share), capsule.axis, half_sides)
            lower_bound = distance - span * length - capsule.radius
            if lower_bound >= nearest:
                break
            span /= 2
            share -= math.copysign(span, slope)
        nearest = min(nearest, lower_bound)
    return nearest


@fused_kernel
def to_balls(capsule: Capsule, tree: np.ndarray, nearest: float, slack: float) -> float:
    """Walk a `ball_tree`. The result may be up to `slack` too large."""
    inverse_squared_length = 1 / (dot(capsule.axis, capsule.axis) + TINY)
    node = 0
    while node < len(tree):
        start = minus(capsule.start, vector_at(tree, node, BALL_CENTRE))
        share = unit_interval(-dot(start, capsule.axis) * inverse_squared_length)
        distance = norm(along(start, capsule.axis, share)) - capsule.radius - tree[node, BALL_RADIUS]
        after_subtree = int(tree[node, AFTER_SUBTREE])
        is_leaf = after_subtree == node + 1
        if is_leaf:
            nearest = min(nearest, distance)
        node = after_subtree if distance >= nearest - slack else node + 1
    return nearest


@fused_kernel
def to_obstacles(
    capsules: np.ndarray, tree: np.ndarray, boxes: np.ndarray, horizon: float, slack: float, out: np.ndarray
) -> None:
    """Fill `out` (count,) with the distance from each of `capsules` (count, 7) to the nearest ball or box."""
    for row in range(len(capsules)):
        capsule = capsule_at(capsules, row)
        out[row] = to_balls(capsule, tree, to_boxes(capsule, boxes, horizon), slack)


@fused_kernel
def between_all(capsules: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (count, count) with the distances between `capsules` (count, 7)."""
    for one in range(len(capsules)):
        for other in range(one + 1):
            distance = between_capsules(capsule_at(capsules, one), capsule_at(capsules, other))
            out[one, other] = distance
            out[other, one] = distance

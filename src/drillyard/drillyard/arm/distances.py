"""Compiled distances between capsules, balls and boxes. Negative distances are overlaps.

A capsule is seven numbers: the two ends of its axis, and its radius. An arm's `capsules` are sorted by
link: link i owns rows first[i] to first[i + 1], of which the first encloses the rest and serves only to
skip them. Each search returns `horizon` where nothing is nearer than that.
"""

import math

import numpy as np

from drillyard.arm.hulls import ACCURACY, Hulls, between_links
from drillyard.arm.vectors import Vector, along, dot, kernel, unit_interval

Capsule = tuple[Vector, Vector, float]  # One end, the step from it to the other, and the radius.

BOX_BISECTIONS = 24
EXACT_BELOW = 0.015  # m; links whose capsules are nearer than this are measured by their own shapes


@kernel
def _capsule(rows: np.ndarray, i: int) -> Capsule:
    start = rows[i, 0], rows[i, 1], rows[i, 2]
    return start, along((rows[i, 3], rows[i, 4], rows[i, 5]), start, -1.0), rows[i, 6]


@kernel
def _between_capsules(one: Capsule, other: Capsule) -> float:
    (start, u, radius), (other_start, v, other_radius) = one, other
    w = along(start, other_start, -1.0)
    uu, uv, vv, uw, vw = dot(u, u) + 1e-30, dot(u, v), dot(v, v) + 1e-30, dot(u, w), dot(v, w)
    s = unit_interval((uv * vw - vv * uw) / max(uu * vv - uv * uv, 1e-14 * uu * vv))
    t = unit_interval((uv * s + vw) / vv)
    gap = along(along(w, u, unit_interval((uv * t - uw) / uu)), v, -t)
    return math.sqrt(dot(gap, gap)) - radius - other_radius


@kernel
def _box_field(point: Vector, step: Vector, half: Vector) -> tuple[float, float]:
    """The signed distance from a box at the origin, and a number with the sign of its slope along `step`."""
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    outward = (
        math.copysign(1.0, point[0]) * step[0],
        math.copysign(1.0, point[1]) * step[1],
        math.copysign(1.0, point[2]) * step[2],
    )
    depth = max(x, y, z)
    if depth <= 0:
        return depth, outward[0] if depth == x else outward[1] if depth == y else outward[2]
    outside = max(x, 0.0), max(y, 0.0), max(z, 0.0)
    return math.sqrt(dot(outside, outside)), dot(outside, outward)


@kernel
def _to_boxes(capsule: Capsule, boxes: np.ndarray, nearest: float) -> float:
    """Distance is convex along the axis: bisect on its slope, and err on the near side."""
    start, step, radius = capsule
    length = math.sqrt(dot(step, step))
    for i in range(len(boxes)):
        offset = along(start, (boxes[i, 0], boxes[i, 1], boxes[i, 2]), -1.0)
        share, span, bound = 0.5, 0.5, 0.0
        for _ in range(BOX_BISECTIONS):
            value, slope = _box_field(
                along(offset, step, share), step, (boxes[i, 3], boxes[i, 4], boxes[i, 5])
            )
            bound = value - span * length - radius
            if bound >= nearest:
                break
            span /= 2
            share -= math.copysign(span, slope)
        nearest = min(nearest, bound)
    return nearest


@kernel
def _to_balls(capsule: Capsule, tree: np.ndarray, nearest: float, slack: float) -> float:
    """Walk a ball tree (see `obstacles`). The result may be up to `slack` too large."""
    start, step, radius = capsule
    inverse = 1 / (dot(step, step) + 1e-30)
    node = 0
    while node < len(tree):
        offset = along(start, (tree[node, 0], tree[node, 1], tree[node, 2]), -1.0)
        gap = along(offset, step, unit_interval(-dot(offset, step) * inverse))
        distance = math.sqrt(dot(gap, gap)) - radius - tree[node, 3]
        after = int(tree[node, 4])
        if after == node + 1:
            nearest = min(nearest, distance)
        node = after if distance >= nearest - slack else node + 1
    return nearest


@kernel
def to_obstacles(
    capsules: np.ndarray, tree: np.ndarray, boxes: np.ndarray, horizon: float, slack: float, out: np.ndarray
) -> None:
    """Fill `out` (count,) with the distance from each of `capsules` (count, 7) to the nearest obstacle."""
    for i in range(len(capsules)):
        capsule = _capsule(capsules, i)
        out[i] = _to_balls(capsule, tree, _to_boxes(capsule, boxes, horizon), slack)


@kernel
def _place(frames: np.ndarray, b: int, link: int, local: np.ndarray, i: int, placed: np.ndarray) -> None:
    for row in range(3):
        axes = frames[b, link, row, 0], frames[b, link, row, 1], frames[b, link, row, 2]
        placed[i, row] = dot(axes, (local[i, 0], local[i, 1], local[i, 2])) + frames[b, link, row, 3]
        placed[i, 3 + row] = dot(axes, (local[i, 3], local[i, 4], local[i, 5])) + frames[b, link, row, 3]
    placed[i, 6] = local[i, 6]


@kernel
def _between_pair(placed: np.ndarray, i: int, j: int, counts_below: float, nearest: float) -> float:
    """Column 7 of `placed` is the radius of a ball round each capsule, which settles most pairs."""
    one, other = _capsule(placed, i), _capsule(placed, j)
    gap = along(along(one[0], one[1], 0.5), along(other[0], other[1], 0.5), -1.0)
    bound = min(nearest, counts_below) + placed[i, 7] + placed[j, 7]
    if dot(gap, gap) > bound * abs(bound):
        return nearest
    distance = _between_capsules(one, other)
    return min(nearest, distance - min(counts_below, 0.0)) if distance < counts_below else nearest


@kernel
def arm_clearance(
    frames: np.ndarray,
    capsules: np.ndarray,
    first: np.ndarray,
    pairs: np.ndarray,
    lifts: np.ndarray,
    hulls: Hulls,
    table: float,
    tree: np.ndarray,
    boxes: np.ndarray,
    horizon: float,
    self_horizon: float,
    slack: float,
    out: np.ndarray,
) -> None:
    """Fill `out` (3, batch) with the arm's distance from the obstacles, the table and itself.

    `pairs` (capsules, capsules) holds the distance below which two capsules count: infinity for most, minus
    infinity for those never checked, and zero or a little less for neighbours that are close by design, whose
    overlap is measured from there. `lifts` (capsules,) is added to heights above the table: infinity for
    those never checked. The base is checked only against the arm itself.
    """
    placed = np.empty((len(capsules), 8))
    for i in range(len(capsules)):
        _, step, radius = _capsule(capsules, i)
        placed[i, 7] = radius + math.sqrt(dot(step, step)) / 2
    for b in range(len(frames)):
        obstacle, height, itself = horizon, horizon, self_horizon
        for link in range(len(first) - 1):
            for i in range(first[link], first[link + 1]):
                _place(frames, b, link, capsules, i, placed)
                height = min(height, min(placed[i, 2], placed[i, 5]) - placed[i, 6] + lifts[i] - table)
        for link in range(len(first) - 2, 0, -1):
            shell = _capsule(placed, first[link])
            if _to_balls(shell, tree, _to_boxes(shell, boxes, obstacle), slack) < obstacle:
                for i in range(first[link] + 1, first[link + 1]):
                    capsule = _capsule(placed, i)
                    obstacle = _to_balls(capsule, tree, _to_boxes(capsule, boxes, obstacle), slack)
            for other in range(link - 1):
                other_shell = _capsule(placed, first[other])
                if _between_capsules(shell, other_shell) >= itself:
                    continue
                enough = min(itself, EXACT_BELOW)
                for i in range(first[link] + 1, first[link + 1]):
                    if _between_capsules(_capsule(placed, i), other_shell) < itself:
                        for j in range(first[other] + 1, first[other + 1]):
                            itself = _between_pair(placed, i, j, pairs[i, j], itself)
                if itself < enough and len(hulls.shapes):
                    gap = between_links(hulls, frames[b], link, other, max(enough, ACCURACY))
                    if gap > 0:
                        itself = max(itself, min(gap, enough))
        out[0, b], out[1, b], out[2, b] = obstacle, height, itself


@kernel
def between_all(placed: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (count, count) with the distances between `placed` capsules (count, 7)."""
    for i in range(len(placed)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = _between_capsules(_capsule(placed, i), _capsule(placed, j))

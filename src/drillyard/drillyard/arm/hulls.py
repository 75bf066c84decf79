"""The exact gap between two links' convex shapes, by the GJK algorithm (Gilbert, Johnson and Keerthi).

Capsules stand out from a link, by more than some arms leave between their own links. So where capsules
come close, the shapes themselves are measured.
"""

import math
from typing import NamedTuple

import numpy as np

from drillyard.arm.vectors import Vector, along, dot, kernel, unit_interval

MAX_ITERATIONS = 32
ACCURACY = 1e-6  # m


class Hulls(NamedTuple):
    """The links' shapes, each the convex hull of some corners, widened by a radius."""

    corners: np.ndarray  # (count, 3), in their link's frame
    shapes: np.ndarray  # (shapes, 4): the link, the first corner, the one after the last, and the radius

    @classmethod
    def of(cls, links: list[list[tuple[np.ndarray, float]]]) -> "Hulls":
        """From each link's shapes, as pairs of corners (count, 3) and a radius."""
        corners = np.empty((0, 3))
        shapes = []
        for link, outlines in enumerate(links):
            for points, radius in outlines:
                shapes.append([link, len(corners), len(corners) + len(points), radius])
                corners = np.vstack([corners, points])
        return cls(corners, np.array(shapes, float).reshape(-1, 4))


@kernel
def between_links(hulls: Hulls, frames: np.ndarray, one: int, other: int, enough: float) -> float:
    """A lower bound on the gap between two links at `frames` (links, 3, 4), exact from 0 to `enough`."""
    gap = enough
    for link, first, last, radius in hulls.shapes:
        if link != one:
            continue
        corners = hulls.corners[int(first) : int(last)]
        for other_link, other_first, other_last, other_radius in hulls.shapes:
            if other_link != other:
                continue
            others = hulls.corners[int(other_first) : int(other_last)]
            radii = radius + other_radius
            gap = min(gap, _between_hulls(corners, frames[one], others, frames[other], gap + radii) - radii)
            if gap <= 0:
                return gap
    return gap


@kernel
def _between_hulls(
    corners: np.ndarray, frame: np.ndarray, others: np.ndarray, other_frame: np.ndarray, enough: float
) -> float:
    """The gap is the distance from the origin to the set of all differences of the two hulls' points."""
    nearest = _minus(_placed(frame, corners, 0), _placed(other_frame, others, 0))
    a = b = c = nearest  # the corners of the triangle of differences that `nearest` lies in
    bound = 0.0
    for _ in range(MAX_ITERATIONS):
        distance = math.sqrt(dot(nearest, nearest))
        if distance - bound < ACCURACY:
            break
        away = -nearest[0], -nearest[1], -nearest[2]
        new = _minus(_farthest(frame, corners, away), _farthest(other_frame, others, nearest))
        bound = max(bound, dot(new, nearest) / distance)  # a plane at this distance parts the hulls
        if bound >= enough:
            break
        kept = a, b
        nearest = _nearest_in_triangle(new, a, b)
        for side in ((b, c), (c, a)):
            candidate = _nearest_in_triangle(new, side[0], side[1])
            if dot(candidate, candidate) < dot(nearest, nearest):
                nearest = candidate
                kept = side
        if dot(nearest, nearest) >= distance * distance:  # no progress: the hulls overlap
            break
        a, b = kept
        c = new
    return bound


@kernel
def _farthest(frame: np.ndarray, corners: np.ndarray, direction: Vector) -> Vector:
    """The corner that lies farthest along `direction`; both are in the base's frame."""
    local = (
        dot(direction, (frame[0, 0], frame[1, 0], frame[2, 0])),
        dot(direction, (frame[0, 1], frame[1, 1], frame[2, 1])),
        dot(direction, (frame[0, 2], frame[1, 2], frame[2, 2])),
    )
    best = 0
    most = -math.inf
    for i in range(len(corners)):
        extent = dot(local, (corners[i, 0], corners[i, 1], corners[i, 2]))
        if extent > most:
            best = i
            most = extent
    return _placed(frame, corners, best)


@kernel
def _placed(frame: np.ndarray, corners: np.ndarray, i: int) -> Vector:
    corner = corners[i, 0], corners[i, 1], corners[i, 2]
    return (
        dot((frame[0, 0], frame[0, 1], frame[0, 2]), corner) + frame[0, 3],
        dot((frame[1, 0], frame[1, 1], frame[1, 2]), corner) + frame[1, 3],
        dot((frame[2, 0], frame[2, 1], frame[2, 2]), corner) + frame[2, 3],
    )


@kernel
def _nearest_in_triangle(new: Vector, a: Vector, b: Vector) -> Vector:
    """The point nearest to the origin, leaving out the side from `a` to `b`, which has been tried."""
    u = _minus(a, new)
    v = _minus(b, new)
    determinant = dot(u, u) * dot(v, v) - dot(u, v) ** 2
    if determinant > 1e-12 * dot(u, u) * dot(v, v):
        s = (dot(u, v) * dot(v, new) - dot(v, v) * dot(u, new)) / determinant
        t = (dot(u, v) * dot(u, new) - dot(u, u) * dot(v, new)) / determinant
        if s >= 0 and t >= 0 and s + t <= 1:
            return along(along(new, u, s), v, t)
    on_u = along(new, u, unit_interval(-dot(u, new) / (dot(u, u) + 1e-30)))
    on_v = along(new, v, unit_interval(-dot(v, new) / (dot(v, v) + 1e-30)))
    return on_u if dot(on_u, on_u) <= dot(on_v, on_v) else on_v


@kernel
def _minus(a: Vector, b: Vector) -> Vector:
    return along(a, b, -1.0)

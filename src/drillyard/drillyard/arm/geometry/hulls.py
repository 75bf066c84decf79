"""The exact gap between two links' convex shapes, by the GJK algorithm (Gilbert, Johnson and Keerthi).

Capsules stand out from a link, by more than some arms leave between their own links. So where capsules
come close, the shapes themselves are measured.
"""

import math
from typing import NamedTuple

import numpy as np

from drillyard.arm.geometry.frames import direction_in_frame, point_in_parent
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

MAX_ITERATIONS = 32
ACCURACY = 1e-6  # m
_FLAT = 1e-12  # the squared sine of the angle below which a triangle counts as a line

# The columns of `Hulls.shapes`.
_LINK = 0
_FIRST_CORNER = 1
_AFTER_LAST_CORNER = 2
_RADIUS = 3
_SHAPE_COLUMNS = 4


class RoundedHull(NamedTuple):
    """The convex hull of `corners` (count, 3), widened by `radius`."""

    corners: np.ndarray
    radius: float


class Hulls(NamedTuple):
    """All the links' rounded hulls, in two arrays that a kernel can take."""

    corners: np.ndarray  # (count, 3), each in its link's frame
    shapes: np.ndarray  # (shapes, 4): the link, the range of its rows in `corners`, and the radius

    @classmethod
    def of(cls, links: list[list[RoundedHull]]) -> "Hulls":
        """From each link's shapes."""
        corners = np.empty((0, 3))
        shapes = []
        for link, hulls in enumerate(links):
            for hull in hulls:
                shapes.append([link, len(corners), len(corners) + len(hull.corners), hull.radius])
                corners = np.vstack([corners, hull.corners])
        return cls(corners, np.array(shapes, float).reshape(-1, _SHAPE_COLUMNS))


@fused_kernel
def between_links(hulls: Hulls, frames: np.ndarray, link: int, other_link: int, enough: float) -> float:
    """A lower bound on the gap between two links at `frames` (links, 3, 4), exact from 0 to `enough`."""
    shapes = hulls.shapes
    gap = enough
    for shape in range(len(shapes)):
        if shapes[shape, _LINK] != link:
            continue
        for other_shape in range(len(shapes)):
            if shapes[other_shape, _LINK] != other_link:
                continue
            radii = shapes[shape, _RADIUS] + shapes[other_shape, _RADIUS]
            gap = min(gap, _between_shapes(hulls, frames, shape, other_shape, gap + radii) - radii)
            if gap <= 0:
                return gap
    return gap


@fused_kernel
def _between_shapes(hulls: Hulls, frames: np.ndarray, shape: int, other_shape: int, enough: float) -> float:
    """A lower bound on the gap between two hulls, without their radii.

    The gap is the distance from the origin to their Minkowski difference, the set of all differences of their
    points. A triangle of such differences, the simplex, walks towards the origin.
    """
    nearest = minus(_first_corner(hulls, frames, shape), _first_corner(hulls, frames, other_shape))
    # The corners of the simplex, in which `nearest` lies.
    a = nearest
    b = nearest
    c = nearest
    lower_bound = 0.0
    for _ in range(MAX_ITERATIONS):
        distance = norm(nearest)
        if distance - lower_bound < ACCURACY:
            break
        to_origin = (-nearest[X], -nearest[Y], -nearest[Z])
        new = minus(_support(hulls, frames, shape, to_origin), _support(hulls, frames, other_shape, nearest))
        # A plane at this distance parts the hulls.
        lower_bound = max(lower_bound, dot(new, nearest) / distance)
        if lower_bound >= enough:
            break
        # The new corner makes a triangle with each side of the simplex. The nearest is the next simplex.
        kept_side = (a, b)
        nearest = _nearest_in_triangle(new, a, b)
        for side in ((b, c), (c, a)):
            start, end = side
            candidate = _nearest_in_triangle(new, start, end)
            if dot(candidate, candidate) < dot(nearest, nearest):
                nearest = candidate
                kept_side = side
        if dot(nearest, nearest) >= distance * distance:  # no progress: the hulls overlap
            break
        a, b = kept_side
        c = new
    return lower_bound


@fused_kernel
def _first_corner(hulls: Hulls, frames: np.ndarray, shape: int) -> Vector:
    """In the base's frame."""
    link = int(hulls.shapes[shape, _LINK])
    corner = int(hulls.shapes[shape, _FIRST_CORNER])
    return point_in_parent(frames, link, vector_at(hulls.corners, corner, X))


@fused_kernel
def _support(hulls: Hulls, frames: np.ndarray, shape: int, direction: Vector) -> Vector:
    """The shape's corner that lies farthest along `direction`; both are in the base's frame."""
    link = int(hulls.shapes[shape, _LINK])
    first = int(hulls.shapes[shape, _FIRST_CORNER])
    after_last = int(hulls.shapes[shape, _AFTER_LAST_CORNER])
    corners = hulls.corners[first:after_last]
    local_direction = direction_in_frame(frames, link, direction)
    best = 0
    greatest_extent = -math.inf
    for corner in range(len(corners)):
        extent = dot(local_direction, vector_at(corners, corner, X))
        if extent > greatest_extent:
            best = corner
            greatest_extent = extent
    return point_in_parent(frames, link, vector_at(corners, best, X))


@fused_kernel
def _nearest_in_triangle(new: Vector, a: Vector, b: Vector) -> Vector:
    """The point nearest to the origin, leaving out the side from `a` to `b`, which has been tried."""
    u = minus(a, new)
    v = minus(b, new)
    determinant = dot(u, u) * dot(v, v) - dot(u, v) ** 2
    if determinant > _FLAT * dot(u, u) * dot(v, v):
        # The origin's projection on the triangle's plane is new + s u + t v.
        s = (dot(u, v) * dot(v, new) - dot(v, v) * dot(u, new)) / determinant
        t = (dot(u, v) * dot(u, new) - dot(u, u) * dot(v, new)) / determinant
        if s >= 0 and t >= 0 and s + t <= 1:
            return along(along(new, u, s), v, t)
    on_u = along(new, u, unit_interval(-dot(u, new) / (dot(u, u) + TINY)))
    on_v = along(new, v, unit_interval(-dot(v, new) / (dot(v, v) + TINY)))
    return on_u if dot(on_u, on_u) <= dot(on_v, on_v) else on_v

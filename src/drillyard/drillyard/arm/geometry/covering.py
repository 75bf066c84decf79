"""Encloses a convex shape in a few capsules."""

import numpy as np
from scipy.spatial import ConvexHull

from drillyard.arm.geometry.capsules import RADIUS, outside
from drillyard.arm.geometry.vectors import TINY

SURFACE_SAMPLES = 6000
INNER_SAMPLES = 200
SCORED_SAMPLES = 400  # of those still bare, by which a capsule is judged
CANDIDATES = 48  # in each round of the search for a capsule
# A Dirichlet distribution's parameter. Below 1, most samples fall near edges, which are the hardest to enclose.
_EDGE_CONCENTRATION = 0.4
_NEAR_MISS_WEIGHT = 0.5  # the most that all near misses add to a score, where one enclosed sample adds 1
_MOVE_PROBABILITY = 0.7  # that a candidate moves a given end


def cover(points: np.ndarray, tolerance: float, rounds: int = 16) -> np.ndarray:
    """Capsules (count, 7) that enclose the convex hull of `points` (p, 3), standing out by about `tolerance`.

    A capsule whose ends lie at least d deep in a convex shape, and whose radius is d + tolerance, stands out
    by at most the tolerance. Such capsules are chosen greedily, each by `rounds` of random search.
    """
    rng = np.random.default_rng(0)
    hull = ConvexHull(points, qhull_options="QJ")  # joggled, so that a flat shape has a hull too
    triangles = points[hull.simplices]
    corners = points[hull.vertices]
    centre = corners.mean(axis=0)
    surface = _sample_surface(triangles, rng)
    inner = (surface[:INNER_SAMPLES] + centre) / 2
    bare = rng.permutation(np.vstack([surface, corners, inner, centre]))

    allowance = tolerance / 10  # a sample this near counts as enclosed, since the capsules grow at the end
    capsules = []
    while len(bare):
        capsule = _best_capsule(bare[:SCORED_SAMPLES], centre, hull, tolerance, rounds, rng)
        capsules.append(capsule)
        bare = bare[outside(capsule[None], bare)[0] > allowance]
    return _grow_over(np.array(capsules), triangles, allowance)


def _sample_surface(triangles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points (SURFACE_SAMPLES, 3) on `triangles` (count, 3, 3), each of which is chosen by its area."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1) + TINY
    chosen = triangles[rng.choice(len(areas), SURFACE_SAMPLES, p=areas / areas.sum())]
    corner_weights = rng.dirichlet([_EDGE_CONCENTRATION] * 3, SURFACE_SAMPLES)
    return np.einsum("sv,svx->sx", corner_weights, chosen)


def _best_capsule(
    bare: np.ndarray,
    centre: np.ndarray,
    hull: ConvexHull,
    tolerance: float,
    rounds: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The capsule (7,) that encloses most of `bare` (count, 3), by hill climbing with shrinking steps."""
    normals = hull.equations[:, :-1]
    offsets = hull.equations[:, -1]
    ends = bare[rng.integers(len(bare), size=(2 * CANDIDATES, 2))]
    # The first candidate stays on a bare point, so every capsule gains at least one. The others move inwards.
    ends[1:] += rng.random((len(ends) - 1, 1, 1)) ** 2 * (centre - ends[1:])
    for spread in np.geomspace(3 * tolerance, tolerance / 5, rounds):
        depths = -(ends @ normals.T + offsets).max(axis=(1, 2))
        capsules = np.column_stack([ends.reshape(len(ends), -1), depths + tolerance])
        is_in_hull = depths > -tolerance / 100
        best = np.where(is_in_hull, _scores(capsules, bare, tolerance), -1).argmax()

        moves = spread * rng.normal(size=(CANDIDATES, 2, 3))
        moves *= rng.random((CANDIDATES, 2, 1)) < _MOVE_PROBABILITY
        moves[0] = 0  # the best so far stays a candidate
        ends = ends[best] + moves
    return capsules[best]


def _scores(capsules: np.ndarray, bare: np.ndarray, tolerance: float) -> np.ndarray:
    """How many of the `bare` points each capsule encloses. Near misses break ties."""
    gaps = outside(capsules, bare)
    nearness = (1 - gaps.clip(0) / tolerance).clip(0)
    return (gaps <= 0).sum(axis=1) + _NEAR_MISS_WEIGHT * nearness.mean(axis=1)


def _grow_over(capsules: np.ndarray, triangles: np.ndarray, allowance: float) -> np.ndarray:
    """Widen capsules until each piece of each triangle lies within one: a proof, where samples are not.

    A capsule is convex, so it holds a triangle if it holds the corners. Other triangles are halved until they do
    lie in one, or are so small that the nearest capsule can grow over them.
    """
    while len(triangles):
        corner_gaps = outside(capsules, triangles.reshape(-1, 3))
        gaps = corner_gaps.reshape(len(capsules), -1, 3).max(axis=2)
        nearest = gaps.argmin(axis=0)
        least_gaps = gaps.min(axis=0)
        sides = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        settled = (least_gaps <= 0) | (sides.max(axis=1) < 2 * allowance)

        growth = np.zeros(len(capsules))
        np.maximum.at(growth, nearest[settled], least_gaps[settled])
        capsules[:, RADIUS] += growth
        triangles = _halved(triangles[~settled], longest_sides=sides[~settled].argmax(axis=1))
    return capsules


def _halved(triangles: np.ndarray, longest_sides: np.ndarray) -> np.ndarray:
    """Twice as many triangles, each cut at the middle of its longest side. Side i runs from corner i to i + 1."""
    order = (longest_sides[:, None] + np.arange(3)) % 3
    start, end, apex = np.take_along_axis(triangles, order[..., None], axis=1).swapaxes(0, 1)
    middle = (start + end) / 2
    return np.vstack([np.stack([start, middle, apex], axis=1), np.stack([middle, end, apex], axis=1)])

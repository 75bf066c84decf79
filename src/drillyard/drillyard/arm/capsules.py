"""Encloses convex shapes in a few capsules, which are far quicker to measure against than meshes.

A capsule is a row of seven numbers: the two ends of its axis, and its radius.
"""

import numpy as np
from scipy.spatial import ConvexHull

SURFACE_SAMPLES = 6000
SCORED_SAMPLES = 400
CANDIDATES = 48


def cover(points: np.ndarray, tolerance: float, rounds: int = 16) -> np.ndarray:
    """Capsules (count, 7) that enclose the convex hull of `points`, standing out by about `tolerance`.

    A capsule whose ends lie at least d deep in a convex shape, and whose radius is d + tolerance, stands out
    by at most the tolerance. Such capsules are chosen greedily, each by `rounds` of random search.
    """
    rng = np.random.default_rng(0)
    hull = ConvexHull(points, qhull_options="QJ")
    triangles, centre = points[hull.simplices], points[hull.vertices].mean(axis=0)
    areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1) + 1e-30
    chosen = triangles[rng.choice(len(areas), SURFACE_SAMPLES, p=areas / areas.sum())]
    # Most samples fall near edges, which are the hardest to enclose.
    surface = np.einsum("sv,svx->sx", rng.dirichlet([0.4] * 3, SURFACE_SAMPLES), chosen)
    bare = rng.permutation(np.vstack([surface, points[hull.vertices], (surface[:200] + centre) / 2, centre]))
    capsules = []
    while len(bare):
        capsules.append(_best_capsule(bare[:SCORED_SAMPLES], centre, hull.equations, tolerance, rounds, rng))
        bare = bare[outside(capsules[-1][None], bare)[0] > tolerance / 10]
    return _grow_over(np.array(capsules), triangles, tolerance / 10)


def enclose(capsules: np.ndarray) -> np.ndarray:
    """One capsule (7,) around all of `capsules`, along their principal axis."""
    ends, radii = capsules[:, :6].reshape(-1, 3), capsules[:, 6].repeat(2)
    axis = np.linalg.svd(ends - ends.mean(axis=0), full_matrices=False)[2]
    local = ends @ axis.T
    low, high = (local - radii[:, None]).min(axis=0), (local + radii[:, None]).max(axis=0)
    half = max((high - low)[0] - 0.8 * (high - low)[1:].max(), 0) / 2 * axis[0]
    centre = (low + high) / 2 @ axis
    shell = np.array([*(centre - half), *(centre + half), 0])
    shell[6] = (outside(shell[None], ends)[0] + radii).max()
    return shell


def outside(capsules: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each of `points` (p, 3) lies outside each of `capsules` (c, 7), as (c, p)."""
    starts, steps = capsules[:, :3], capsules[:, 3:6] - capsules[:, :3]
    lengths = (steps**2).sum(axis=1)[:, None] + 1e-30
    along = steps @ points.T - (steps * starts).sum(axis=1)[:, None]
    share = (along / lengths).clip(0, 1)
    squares = (points**2).sum(axis=1) - 2 * starts @ points.T + (starts**2).sum(axis=1)[:, None]
    return np.sqrt((squares + share * (share * lengths - 2 * along)).clip(0)) - capsules[:, 6:]


def _best_capsule(
    bare: np.ndarray,
    centre: np.ndarray,
    planes: np.ndarray,
    tolerance: float,
    rounds: int,
    rng: np.random.Generator,
) -> np.ndarray:
    ends = bare[rng.integers(len(bare), size=(2 * CANDIDATES, 2))]
    # The first candidate stays on a bare point, so every capsule gains at least one.
    ends[1:] += rng.random((len(ends) - 1, 1, 1)) ** 2 * (centre - ends[1:])
    for spread in np.geomspace(3 * tolerance, tolerance / 5, rounds):
        depths = -(ends @ planes[:, :3].T + planes[:, 3]).max(axis=(1, 2))
        capsules = np.column_stack([ends.reshape(-1, 6), depths + tolerance])
        gaps = outside(capsules, bare)
        scores = (gaps <= 0).sum(axis=1) + 0.5 * (1 - gaps.clip(0) / tolerance).clip(0).mean(axis=1)
        best = np.where(depths > -tolerance / 100, scores, -1).argmax()
        moves = spread * rng.normal(size=(CANDIDATES, 2, 3)) * (rng.random((CANDIDATES, 2, 1)) < 0.7)
        moves[0] = 0
        ends = ends[best] + moves
    return capsules[best]


def _grow_over(capsules: np.ndarray, triangles: np.ndarray, allowance: float) -> np.ndarray:
    """Widen capsules until each piece of each triangle lies within one: a proof, where samples are not."""
    while len(triangles):
        gaps = outside(capsules, triangles.reshape(-1, 3)).reshape(len(capsules), -1, 3).max(axis=2)
        sides = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        settled = (gaps.min(axis=0) <= 0) | (sides.max(axis=1) < 2 * allowance)
        growth = np.zeros(len(capsules))
        np.maximum.at(growth, gaps.argmin(axis=0)[settled], gaps.min(axis=0)[settled])
        capsules[:, 6] += growth
        order = (sides[~settled].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[~settled], order[..., None], axis=1).swapaxes(0, 1)
        triangles = np.vstack([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    return capsules

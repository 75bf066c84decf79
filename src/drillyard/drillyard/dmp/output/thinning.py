"""Cuts clouds and meshes down to as many points as can be drawn."""

from collections.abc import Collection

import numpy as np

from drillyard.dmp.files.clouds import Cloud
from drillyard.dmp.primitive.trajectory import in_space, thinned


def preview_points(points: np.ndarray, files: Collection[Cloud], most: int) -> np.ndarray:
    """At most `most` finite points (count, 3) that show a cloud of `points` and what `files` hold."""
    file_points = [file.points for file in files]
    face_points = [_scattered_on(file.triangles, most - 1) for file in files]
    # Each is thinned by itself first, so that a large cloud does not crowd out a small one.
    parts = [in_space(thinned(cloud, most)) for cloud in (points, *file_points, *face_points)]
    shown = thinned(np.vstack(parts), most)
    return shown[np.isfinite(shown).all(axis=1)]


def _scattered_on(triangles: np.ndarray, count: int) -> np.ndarray:
    """Points (count, 3) on random `triangles` (faces, 3 corners, 3), or none if there are no faces."""
    if not len(triangles):
        return np.empty((0, 3))
    rng = np.random.default_rng(0)
    chosen = triangles[rng.integers(len(triangles), size=count)]
    corner_weights = rng.dirichlet(np.ones(3), count)
    return np.einsum("pc,pcx->px", corner_weights, chosen)

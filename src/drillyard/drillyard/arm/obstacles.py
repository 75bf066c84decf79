"""Spheres, boxes, point clouds and meshes, arranged for quick distance queries."""

import math
from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm import distances
from drillyard.arm.surfaces import Mesh
from drillyard.core.errors import InputError


class Obstacles:
    """What must not be touched, in metres in the arm's base frame.

    `spheres` has rows (x, y, z, radius); `boxes`, which are parallel to the axes, rows (x, y, z of the
    centre, then the three side lengths); `points` rows (x, y, z). Points are thinned into balls of radius
    `grain` or less that enclose them, so thinning can only make a distance smaller.

    Each of the `meshes` adds the balls that cover its faces. Distances are from those faces, on either side,
    so a motion is clear of a mesh only if it also begins outside it: see `meshes_enclose`.

    >>> Obstacles(spheres=[[0, 0, 0, 1]], points=[[0, 5, 0]]).distance([[3, 0, 0], [0, 4.5, 0]])
    array([2. , 0.5])
    """

    def __init__(
        self,
        spheres: ArrayLike = (),
        boxes: ArrayLike = (),
        points: ArrayLike = (),
        grain: float = 0.003,
        meshes: Sequence[Mesh] = (),
    ) -> None:
        self.spheres = _rows(spheres, 4, "spheres")
        self.boxes = _rows(boxes, 6, "boxes")
        self.points = _rows(points, 3, "points")
        if (self.spheres[:, 3] < 0).any() or (self.boxes[:, 3:] < 0).any():
            raise InputError("an obstacle has a negative size")
        self.grain = grain
        self.meshes = tuple(meshes)
        self.half_boxes = self.boxes * [1, 1, 1, 0.5, 0.5, 0.5]
        point_balls = np.zeros((len(self.points), 4))
        point_balls[:, :3] = self.points
        balls = np.vstack([self.spheres, point_balls, *(mesh.balls for mesh in self.meshes)])
        # Depth first, each row a ball (x, y, z, radius) and the row that follows all the balls inside it.
        self.tree = np.empty((2 * len(balls), 5))
        if len(balls):
            self.tree = self.tree[: _grow_tree(balls, float(grain), self.tree)].copy()

    def __bool__(self) -> bool:
        return bool(len(self.tree) or len(self.boxes))

    def with_points(self, points: np.ndarray) -> "Obstacles":
        """These obstacles and more `points` (count, 3)."""
        return Obstacles(self.spheres, self.boxes, np.vstack([self.points, points]), self.grain, self.meshes)

    def meshes_enclose(self, point: ArrayLike) -> bool:
        """Whether `point` (3,) lies inside one of the meshes."""
        return any(mesh.encloses(point) for mesh in self.meshes)

    @property
    def balls(self) -> np.ndarray:
        """The spheres, the thinned points and the meshes' covers, as rows (x, y, z, radius)."""
        return self.tree[self.tree[:, 4] == np.arange(1, len(self.tree) + 1), :4]

    def distance(
        self, starts: ArrayLike, ends: ArrayLike | None = None, horizon: float = math.inf, slack: float = 0.0
    ) -> np.ndarray:
        """The least signed distance from points (..., 3), or from the segments that join them to `ends`.

        Distances beyond `horizon` read as `horizon`. One from a cloud may be up to `slack` too large.
        Both make the search quicker.
        """
        capsules = np.zeros((*np.shape(starts)[:-1], 7))
        capsules[..., :3], capsules[..., 3:6] = starts, starts if ends is None else ends
        out = np.empty(capsules.shape[:-1])
        distances.to_obstacles(
            capsules.reshape(-1, 7), self.tree, self.half_boxes, float(horizon), float(slack), out.reshape(-1)
        )
        return out


def _rows(values: ArrayLike, width: int, name: str) -> np.ndarray:
    rows = np.asarray(values, dtype=float)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != width or not np.isfinite(rows).all()):
        raise InputError(f"{name} must be rows of {width} finite numbers")
    return rows.reshape(-1, width)


@numba.njit(cache=True, nogil=True)
def _grow_tree(balls: np.ndarray, grain: float, tree: np.ndarray) -> int:
    """Halve the longest side until one ball or a grain is left. Reorders `balls`; counts the nodes."""
    # Ranges of balls still to split. A range that begins at -1 stands for a node whose subtree is complete.
    pending = np.empty((2 * len(balls) + 1, 2), np.int64)
    pending[0, 0], pending[0, 1] = 0, len(balls)
    waiting, nodes = 1, 0
    while waiting:
        waiting -= 1
        begin, end = pending[waiting, 0], pending[waiting, 1]
        if begin < 0:
            # Enclose the thinned balls, not only their points, or distances would vary with the horizon.
            for leaf in range(end + 1, nodes):
                if tree[leaf, 4] == leaf + 1:
                    dx, dy, dz = (
                        tree[leaf, 0] - tree[end, 0],
                        tree[leaf, 1] - tree[end, 1],
                        tree[leaf, 2] - tree[end, 2],
                    )
                    tree[end, 3] = max(tree[end, 3], math.sqrt(dx * dx + dy * dy + dz * dz) + tree[leaf, 3])
            tree[end, 4] = nodes
            continue
        x0 = y0 = z0 = math.inf
        x1 = y1 = z1 = -math.inf
        for i in range(begin, end):
            x0, y0, z0 = min(x0, balls[i, 0]), min(y0, balls[i, 1]), min(z0, balls[i, 2])
            x1, y1, z1 = max(x1, balls[i, 0]), max(y1, balls[i, 1]), max(z1, balls[i, 2])
        x, y, z = (x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2
        tree[nodes, 0], tree[nodes, 1], tree[nodes, 2] = x, y, z
        side = max(x1 - x0, y1 - y0, z1 - z0)
        axis = 0 if side == x1 - x0 else 1 if side == y1 - y0 else 2
        radius, middle, cut = 0.0, begin, tree[nodes, axis]
        for i in range(begin, end):
            dx, dy, dz = balls[i, 0] - x, balls[i, 1] - y, balls[i, 2] - z
            radius = max(radius, math.sqrt(dx * dx + dy * dy + dz * dz) + balls[i, 3])
            # Always swapping is quicker than a branch that cannot be predicted.
            below = balls[i, axis] < cut
            for column in range(4):
                balls[i, column], balls[middle, column] = balls[middle, column], balls[i, column]
            middle += below
        tree[nodes, 3], tree[nodes, 4] = radius, nodes + 1
        if radius > grain and begin < middle < end:
            pending[waiting, 0], pending[waiting, 1] = -1, nodes
            pending[waiting + 1, 0], pending[waiting + 1, 1] = middle, end
            pending[waiting + 2, 0], pending[waiting + 2, 1] = begin, middle
            waiting += 3
        nodes += 1
    return nodes

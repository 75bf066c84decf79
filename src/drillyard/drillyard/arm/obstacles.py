"""Spheres, boxes, point clouds and meshes, arranged for quick distance queries."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm.geometry.ball_tree import BALL_COLUMNS, BALL_RADIUS, ball_tree, leaves
from drillyard.arm.geometry.capsules import CAPSULE_COLUMNS, END_POINT, START_POINT
from drillyard.arm.geometry.distances import BOX_COLUMNS, BOX_HALF_SIDES, to_obstacles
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
        self.spheres = _rows(spheres, BALL_COLUMNS, "spheres")
        self.boxes = _rows(boxes, BOX_COLUMNS, "boxes")
        self.points = _rows(points, 3, "points")
        self.grain = grain
        self.meshes = tuple(meshes)

        # What the kernels search: boxes by their half sides, and everything else as one tree of balls.
        self.half_boxes = self.boxes.copy()
        self.half_boxes[:, BOX_HALF_SIDES:] /= 2
        if (self.spheres[:, BALL_RADIUS] < 0).any() or (self.half_boxes[:, BOX_HALF_SIDES:] < 0).any():
            raise InputError("an obstacle has a negative size")
        point_balls = np.zeros((len(self.points), BALL_COLUMNS))
        point_balls[:, :BALL_RADIUS] = self.points
        mesh_balls = [mesh.balls for mesh in self.meshes]
        self.tree = ball_tree(np.vstack([self.spheres, point_balls, *mesh_balls]), grain)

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
        return leaves(self.tree)

    def distance(
        self, starts: ArrayLike, ends: ArrayLike | None = None, horizon: float = math.inf, slack: float = 0.0
    ) -> np.ndarray:
        """The least signed distance from points (..., 3), or from the segments that join them to `ends`.

        Distances beyond `horizon` read as `horizon`. One from a cloud may be up to `slack` too large.
        Both make the search quicker.
        """
        shape = np.shape(starts)[:-1]
        segments = np.zeros((*shape, CAPSULE_COLUMNS))  # capsules of no radius
        segments[..., START_POINT] = starts
        segments[..., END_POINT] = starts if ends is None else ends
        distances = np.empty(shape)
        to_obstacles(
            segments.reshape(-1, CAPSULE_COLUMNS),
            self.tree,
            self.half_boxes,
            float(horizon),
            float(slack),
            distances.reshape(-1),
        )
        return distances


def _rows(values: ArrayLike, width: int, name: str) -> np.ndarray:
    """`values` as a checked array (count, width). They may be empty."""
    rows = np.asarray(values, dtype=float)
    if rows.size and (rows.ndim != 2 or rows.shape[1] != width or not np.isfinite(rows).all()):
        raise InputError(f"{name} must be rows of {width} finite numbers")
    return rows.reshape(-1, width)

"""An occupancy grid. Rays and distances on it are exact, at a cost that does not depend on its area."""

import numpy as np
from scipy import ndimage

from drillyard.nav.robot.frames import compose
from drillyard.nav.world import grid_rays
from drillyard.nav.world.shapes import BOX


class Grid:
    """`blocked[x, y]` is a square cell; `origin` is the pose of cell (0, 0)'s low corner. Outside is blocked."""

    def __init__(self, blocked: np.ndarray, resolution: float, origin: np.ndarray) -> None:
        self.blocked = np.pad(blocked, 1, constant_values=True)
        self.resolution = resolution
        self.origin = compose(origin, np.array([-resolution, -resolution, 0]))
        self.frame = grid_rays.grid_frame(self.origin, resolution, self.blocked.shape)
        self._squares = grid_rays.free_squares(self.blocked)
        nearest = ndimage.distance_transform_edt(~self.blocked, return_distances=False, return_indices=True)
        self._nearest_blocked = np.stack(nearest, axis=2, dtype=np.int32)

    @property
    def bounds(self) -> np.ndarray:
        """The low and the high corner (2, 2) round the free cells and one more on each side."""
        columns = np.flatnonzero(~self.blocked.all(axis=1))
        rows = np.flatnonzero(~self.blocked.all(axis=0))
        edges_x = (columns[0] - 1, columns[-1] + 2)
        edges_y = (rows[0] - 1, rows[-1] + 2)
        corners = self.to_world(np.array([(x, y) for x in edges_x for y in edges_y]))
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def to_world(self, cells: np.ndarray) -> np.ndarray:
        """(n, 2) points from cell units."""
        frame = self.frame
        rotation = [[frame.cos, frame.sin], [-frame.sin, frame.cos]]
        return cells * frame.resolution @ rotation + [frame.x, frame.y]

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """The distance from each of (n, 2) points to the nearest blocked cell."""
        return grid_rays.clearance(self._nearest_blocked, tuple(self.frame), np.ascontiguousarray(points))

    def cast(self, viewpoints: np.ndarray, beams: np.ndarray, reach: float) -> np.ndarray:
        """Ranges (n, beams), as `rays.cast` gives them; beyond `reach` metres there is no return."""
        ranges = np.empty((len(viewpoints), beams.shape[1]), np.float32)
        grid_rays.cast(self._squares, tuple(self.frame), viewpoints, beams, reach, ranges)
        return ranges

    def boxes(self) -> np.ndarray:
        """The blocked cells as few rectangles, each a BOX."""
        # Runs of blocked cells along y, sorted so that equal runs in neighbouring columns follow each other.
        edges = np.diff(np.pad(self.blocked, ((0, 0), (1, 1))).view(np.int8), axis=1)
        x, low = np.nonzero(edges > 0)
        _, high = np.nonzero(edges < 0)
        x, low, high = np.array([x, low, high])[:, np.lexsort((x, high, low))]
        begins_box = np.r_[True, (np.diff(x) != 1) | (np.diff(low) != 0) | (np.diff(high) != 0)]
        first = np.flatnonzero(begins_box)
        halves = np.c_[np.diff(np.r_[first, len(x)]), high[first] - low[first]] / 2
        boxes = np.empty(len(first), BOX)
        boxes["x"], boxes["y"] = self.to_world(np.c_[x[first], low[first]] + halves).T
        boxes["cos"] = self.frame.cos
        boxes["sin"] = self.frame.sin
        boxes["half_length"], boxes["half_thickness"] = (halves * self.resolution).T
        return boxes

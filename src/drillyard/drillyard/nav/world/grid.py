"""Exact rays and distances on an occupancy grid, at a cost that does not depend on its area."""

import math

import numpy as np
from scipy import ndimage

from drillyard.nav.robot.frames import compose
from drillyard.nav.world.shapes import NO_RETURN, inlined, kernel

NUDGE = 1e-6  # cells; it carries a ray across the edge that it has reached
RAYS_AT_ONCE = 400


class Grid:
    """`blocked[x, y]` is a square cell; `origin` is the pose of cell (0, 0)'s low corner. Outside is blocked."""

    def __init__(self, blocked: np.ndarray, resolution: float, origin: np.ndarray) -> None:
        self.blocked, self.resolution = np.pad(blocked, 1, constant_values=True), resolution
        self.origin = compose(origin, np.array([-resolution, -resolution, 0]))
        self._frame = (*self.origin[:2], math.cos(origin[2]), math.sin(origin[2]), resolution)
        self._squares = _in_patches(_free_squares(self.blocked))
        nearest = ndimage.distance_transform_edt(~self.blocked, return_distances=False, return_indices=True)
        self._nearest = np.stack(nearest, axis=2, dtype=np.int32)

    def to_world(self, cells: np.ndarray) -> np.ndarray:
        """(n, 2) points from cell units."""
        x, y, cos, sin, resolution = self._frame
        return cells * resolution @ [[cos, sin], [-sin, cos]] + [x, y]

    def clearance(self, points: np.ndarray) -> np.ndarray:
        return _clearance(self._nearest, self._frame, points)

    def scan(self, lidars: np.ndarray, beams: np.ndarray, reach: float, ranges: np.ndarray) -> None:
        """As `shapes.scan`; beyond `reach` there is no return."""
        _cast(self._squares, self.blocked.shape, self._frame, lidars, beams, reach, ranges)

    def boxes(self) -> np.ndarray:
        """The blocked cells as few rectangles, in the form of `Shapes.boxes`."""
        edges = np.diff(np.pad(self.blocked, ((0, 0), (1, 1))).view(np.int8), axis=1)
        (x, low), high = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
        x, low, high = np.array([x, low, high])[:, np.lexsort((x, high, low))]
        first = np.flatnonzero(np.r_[True, (np.diff(x) != 1) | (np.diff(low) != 0) | (np.diff(high) != 0)])
        halves = np.c_[np.diff(np.r_[first, len(x)]), high[first] - low[first]] / 2
        centers = self.to_world(np.c_[x[first], low[first]] + halves)
        return np.c_[centers, np.tile(self._frame[2:4], (len(first), 1)), halves * self.resolution]


@kernel
def _free_squares(blocked: np.ndarray) -> np.ndarray:
    """For each cell and quadrant, the side of the largest free square that has the cell in its near corner."""
    width, height = blocked.shape
    squares = np.zeros((width, height, 4), np.uint8)
    for quadrant in range(4):
        step_x, step_y = 1 - 2 * (quadrant >> 1), 1 - 2 * (quadrant & 1)
        for i in range(1, width - 1):
            x = width - 1 - i if step_x > 0 else i
            for j in range(1, height - 1):
                y = height - 1 - j if step_y > 0 else j
                beside = min(squares[x + step_x, y, quadrant], squares[x, y + step_y, quadrant])
                side = min(beside, squares[x + step_x, y + step_y, quadrant], 254) + 1
                squares[x, y, quadrant] = 0 if blocked[x, y] else side
    return squares


def _in_patches(squares: np.ndarray) -> np.ndarray:
    """[x // 8, y // 8, quadrant, x % 8, y % 8]: a cache line then holds a patch that several rays cross."""
    padded = np.pad(squares, [(0, -side % 8) for side in squares.shape[:2]] + [(0, 0)])
    return padded.reshape(-1, 8, padded.shape[1] // 8, 8, 4).transpose(0, 2, 4, 1, 3).copy()


@inlined
def _to_cells(frame: tuple, shape: tuple, x: float, y: float) -> tuple[float, float]:
    """A point outside comes to lie in the blocked rim."""
    low_x, low_y, cos, sin, resolution = frame
    u, v = (
        (cos * (x - low_x) + sin * (y - low_y)) / resolution,
        (cos * (y - low_y) - sin * (x - low_x)) / resolution,
    )
    return min(max(u, 0.5), shape[0] - 0.5), min(max(v, 0.5), shape[1] - 0.5)


@kernel
def _clearance(nearest: np.ndarray, frame: tuple, points: np.ndarray) -> np.ndarray:
    distances = np.empty(len(points))
    for i in range(len(points)):
        u, v = _to_cells(frame, nearest.shape, points[i, 0], points[i, 1])
        best = 1e30
        # The blocked cells nearest to the four cell centres around the point.
        for corner in range(4):
            x = min(int(u - 0.5) + (corner >> 1), nearest.shape[0] - 1)
            y = min(int(v - 0.5) + (corner & 1), nearest.shape[1] - 1)
            gap_u, gap_v = abs(nearest[x, y, 0] + 0.5 - u) - 0.5, abs(nearest[x, y, 1] + 0.5 - v) - 0.5
            best = min(best, max(gap_u, 0.0) ** 2 + max(gap_v, 0.0) ** 2)
        distances[i] = math.sqrt(best) * frame[4]
    return distances


@inlined
def _not_zero(value: float) -> float:
    return value + math.copysign(1e-12, value)


@kernel
def _cast(
    squares: np.ndarray,
    shape: tuple,
    frame: tuple,
    lidars: np.ndarray,
    beams: np.ndarray,
    reach: float,
    ranges: np.ndarray,
) -> None:
    """Rays leap from free square to free square.

    Hundreds go together, through loops that each do one thing. The sums then vectorise, and the reads, which on
    a large map miss the cache, overlap.
    """
    count, limit, height = beams.shape[1], reach / frame[4], squares.shape[1]
    group = min(RAYS_AT_ONCE // max(count, 1) + 1, len(lidars))
    size, all_sides, all_ranges = group * count, squares.ravel(), ranges.ravel()
    # Of each ray under way: its origin, direction, distance so far, cell, and place in `ranges`.
    u, v, du, dv, distance = np.empty(size), np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    x, y, places = np.empty(size), np.empty(size), np.empty(size, np.uint64)
    cells, sides = np.empty(size, np.uint32), np.empty(size, np.uint8)
    for first in range(0, len(lidars), max(group, 1)):
        left = 0
        for i in range(first, min(first + group, len(lidars))):
            from_u, from_v = _to_cells(frame, shape, lidars[i, 0], lidars[i, 1])
            cos = lidars[i, 2] * frame[2] + lidars[i, 3] * frame[3]
            sin = lidars[i, 3] * frame[2] - lidars[i, 2] * frame[3]
            for k in range(count):
                ray = np.uint64(left + k)
                u[ray], v[ray], distance[ray], places[ray] = from_u, from_v, 0.0, i * count + k
                du[ray] = _not_zero(cos * beams[0, k] - sin * beams[1, k])
                dv[ray] = _not_zero(sin * beams[0, k] + cos * beams[1, k])
            left += count
        while left:
            for j in range(left):
                x[j] = np.floor(u[j] + distance[j] * du[j] + math.copysign(NUDGE, du[j]))
                y[j] = np.floor(v[j] + distance[j] * dv[j] + math.copysign(NUDGE, dv[j]))
                quadrant = (2.0 if du[j] < 0 else 0.0) + (1.0 if dv[j] < 0 else 0.0)
                patch_x, patch_y = np.floor(x[j] / 8), np.floor(y[j] / 8)
                patch = 4 * (patch_x * height + patch_y) + quadrant
                cells[j] = np.int32(64 * patch + 8 * (x[j] - 8 * patch_x) + y[j] - 8 * patch_y)
            for j in range(left):
                sides[j] = all_sides[cells[j]]
            for j in range(left):
                to_u = (x[j] + 0.5 + (sides[j] - 0.5) * math.copysign(1.0, du[j]) - u[j]) / du[j]
                to_v = (y[j] + 0.5 + (sides[j] - 0.5) * math.copysign(1.0, dv[j]) - v[j]) / dv[j]
                distance[j] = max(distance[j], min(to_u, to_v))  # with no side, those lie behind
            kept = 0
            for j in range(left):
                so_far, to = distance[j], np.uint64(kept)
                all_ranges[places[j]] = so_far * frame[4] if so_far < limit else NO_RETURN
                u[to], v[to], du[to], dv[to], distance[to], places[to] = (
                    u[j],
                    v[j],
                    du[j],
                    dv[j],
                    so_far,
                    places[j],
                )
                kept += (sides[j] > 0) & (so_far < limit)
            left = kept

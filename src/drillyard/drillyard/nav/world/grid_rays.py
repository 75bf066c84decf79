"""The compiled part of `Grid`. Here u and v are coordinates along the grid's axes, in cells."""

import math
from typing import NamedTuple

import numpy as np

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.world.rays import HUGE, NO_RETURN, TINY

NUDGE = 1e-6  # cells; it carries a ray across the edge that it has reached
RAYS_AT_ONCE = 400
QUADRANTS = 4  # of a ray's direction: 2 if it goes against u, plus 1 if it goes against v
MAX_SIDE = 255  # cells, so that a side fits a byte
PATCH = 8  # cells a side; a patch then fills a cache line


class GridFrame(NamedTuple):
    """Where a grid lies. Kernels are given it as a plain tuple, which Numba takes far quicker."""

    x: float  # the low corner of cell (0, 0)
    y: float
    cos: float  # of its yaw
    sin: float
    resolution: float
    width: int  # cells
    height: int


def grid_frame(origin: np.ndarray, resolution: float, shape: tuple[int, ...]) -> GridFrame:
    x, y, yaw = origin.tolist()
    width, height = shape
    return GridFrame(x, y, math.cos(yaw), math.sin(yaw), float(resolution), width, height)


def free_squares(blocked: np.ndarray) -> np.ndarray:
    """For each cell and quadrant, the side of the largest free square that has the cell in its near corner.

    It is indexed [x // PATCH, y // PATCH, quadrant, x % PATCH, y % PATCH], so that rays share cache lines.
    """
    padding = [(0, -side % PATCH) for side in blocked.shape]
    sides = np.pad(_square_sides(blocked), [*padding, (0, 0)])
    patches = sides.reshape(-1, PATCH, sides.shape[1] // PATCH, PATCH, QUADRANTS)
    return patches.transpose(0, 2, 4, 1, 3).copy()


@fast_kernel
def _square_sides(blocked: np.ndarray) -> np.ndarray:
    """By dynamic programming, from each quadrant's far corner."""
    width, height = blocked.shape
    sides = np.zeros((width, height, QUADRANTS), np.uint8)
    for quadrant in range(QUADRANTS):
        step_x = -1 if quadrant >= 2 else 1
        step_y = -1 if quadrant % 2 else 1
        for i in range(1, width - 1):
            x = width - 1 - i if step_x > 0 else i
            for j in range(1, height - 1):
                y = height - 1 - j if step_y > 0 else j
                beside = min(sides[x + step_x, y, quadrant], sides[x, y + step_y, quadrant])
                side = min(beside, sides[x + step_x, y + step_y, quadrant], MAX_SIDE - 1) + 1
                sides[x, y, quadrant] = 0 if blocked[x, y] else side
    return sides


@fast_inline
def _to_cells(frame: GridFrame, x: float, y: float) -> tuple[float, float]:
    """u and v of a point. One outside comes to lie in the blocked rim."""
    u = (frame.cos * (x - frame.x) + frame.sin * (y - frame.y)) / frame.resolution
    v = (frame.cos * (y - frame.y) - frame.sin * (x - frame.x)) / frame.resolution
    return min(max(u, 0.5), frame.width - 0.5), min(max(v, 0.5), frame.height - 0.5)


@fast_kernel
def clearance(nearest_blocked: np.ndarray, frame_values: tuple, points: np.ndarray) -> np.ndarray:
    """Metres from each point to a blocked cell. `nearest_blocked[x, y]` is the one nearest to that cell."""
    frame = GridFrame(*frame_values)
    distances = np.empty(len(points))
    for i in range(len(points)):
        u, v = _to_cells(frame, points[i, 0], points[i, 1])
        least_squared = HUGE
        for corner in range(4):  # the four cell centres around the point
            x = min(int(u - 0.5) + (corner >> 1), frame.width - 1)
            y = min(int(v - 0.5) + (corner & 1), frame.height - 1)
            gap_u = abs(nearest_blocked[x, y, 0] + 0.5 - u) - 0.5
            gap_v = abs(nearest_blocked[x, y, 1] + 0.5 - v) - 0.5
            least_squared = min(least_squared, max(gap_u, 0.0) ** 2 + max(gap_v, 0.0) ** 2)
        distances[i] = math.sqrt(least_squared) * frame.resolution
    return distances


@fast_inline
def _not_zero(value: float) -> float:
    return value + math.copysign(TINY, value)


@fast_kernel
def cast(
    squares: np.ndarray,
    frame_values: tuple,
    viewpoints: np.ndarray,
    beams: np.ndarray,
    reach: float,
    ranges: np.ndarray,
) -> None:
    """Fill `ranges` (n, beams). Rays leap from free square to free square.

    Hundreds go together, through loops that each do one thing. The sums then vectorise, and the reads, which on
    a large map miss the cache, overlap.
    """
    frame = GridFrame(*frame_values)
    count = beams.shape[1]
    limit = reach / frame.resolution
    patch_rows = squares.shape[1]
    all_sides = squares.ravel()
    all_ranges = ranges.ravel()
    group = min(RAYS_AT_ONCE // max(count, 1) + 1, len(viewpoints))
    size = group * count
    # Of each ray under way:
    u = np.empty(size)  # its origin
    v = np.empty(size)
    du = np.empty(size)  # its direction
    dv = np.empty(size)
    distance = np.empty(size)  # how far it has come
    x = np.empty(size)  # the cell that it is in
    y = np.empty(size)
    cells = np.empty(size, np.uint32)  # that cell's place in `all_sides`
    sides = np.empty(size, np.uint8)  # the free square before it
    places = np.empty(size, np.uint64)  # its place in `all_ranges`

    for first in range(0, len(viewpoints), max(group, 1)):
        rays = 0
        for i in range(first, min(first + group, len(viewpoints))):
            view = viewpoints[i]
            from_u, from_v = _to_cells(frame, view.x, view.y)
            cos = view.cos * frame.cos + view.sin * frame.sin
            sin = view.sin * frame.cos - view.cos * frame.sin
            for k in range(count):
                ray = np.uint64(rays + k)  # an unsigned index needs no check for counting from the end
                u[ray] = from_u
                v[ray] = from_v
                distance[ray] = 0.0
                places[ray] = i * count + k
                du[ray] = _not_zero(cos * beams[0, k] - sin * beams[1, k])
                dv[ray] = _not_zero(sin * beams[0, k] + cos * beams[1, k])
            rays += count

        while rays:
            for j in range(rays):  # find each ray's cell
                x[j] = np.floor(u[j] + distance[j] * du[j] + math.copysign(NUDGE, du[j]))
                y[j] = np.floor(v[j] + distance[j] * dv[j] + math.copysign(NUDGE, dv[j]))
                quadrant = (2.0 if du[j] < 0 else 0.0) + (1.0 if dv[j] < 0 else 0.0)
                patch_x = np.floor(x[j] / PATCH)
                patch_y = np.floor(y[j] / PATCH)
                patch = QUADRANTS * (patch_x * patch_rows + patch_y) + quadrant
                cells[j] = np.int32(
                    PATCH * PATCH * patch + PATCH * (x[j] - PATCH * patch_x) + y[j] - PATCH * patch_y
                )
            for j in range(rays):
                sides[j] = all_sides[cells[j]]
            for j in range(rays):  # leap to where it leaves the square
                to_u = (x[j] + 0.5 + (sides[j] - 0.5) * math.copysign(1.0, du[j]) - u[j]) / du[j]
                to_v = (y[j] + 0.5 + (sides[j] - 0.5) * math.copysign(1.0, dv[j]) - v[j]) / dv[j]
                distance[j] = max(distance[j], min(to_u, to_v))  # in a blocked cell, those lie behind
            kept = 0
            for j in range(rays):  # write its range so far, and keep it if it goes on
                so_far = distance[j]
                all_ranges[places[j]] = so_far * frame.resolution if so_far < limit else NO_RETURN
                slot = np.uint64(kept)
                u[slot] = u[j]
                v[slot] = v[j]
                du[slot] = du[j]
                dv[slot] = dv[j]
                distance[slot] = so_far
                places[slot] = places[j]
                kept += (sides[j] > 0) & (so_far < limit)
            rays = kept

"""Where a round robot fits among the things that stand still."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from drillyard.core.kernels import fast_inline
from drillyard.nav.world.world import World

CELL = 0.05  # m
MAX_CELLS = 2_000_000  # a larger world of shapes gets coarser cells; a map's size has its own limit


class FreeSpace:
    """The world on a grid of cells that is indexed [x, y], for a robot of this radius."""

    def __init__(self, world: World, radius: float, cell: float = 0.0, overhang: float = 0.0) -> None:
        """The grid overhangs the world, by default by the robot's width, so that paths can round an open one."""
        self.world = world
        self.radius = radius
        self.cell = cell or _usual_cell(world)  # its side, in metres
        self.origin = world.bounds[0] - (overhang or 2 * radius)  # the middle of cell (0, 0)

    @cached_property
    def clearance(self) -> np.ndarray:
        """Metres from the middle of each cell to the nearest surface."""
        extent = self.world.bounds.sum(axis=0) - 2 * self.origin
        width, height = np.ceil(extent / self.cell).astype(int) + 1
        middles = np.empty((width, height, 2))
        middles[..., 0] = self.origin[0] + self.cell * np.arange(width)[:, None]
        middles[..., 1] = self.origin[1] + self.cell * np.arange(height)
        return self.world.clearance(middles.reshape(-1, 2)).reshape(width, height).astype(np.float32)

    @cached_property
    def is_free(self) -> np.ndarray:
        return self.clearance >= self.radius

    def cells(self, points: np.ndarray) -> np.ndarray:
        """The (n, 2) indices of the cells that hold these points."""
        return np.rint((points - self.origin) / self.cell).astype(np.int64)

    def points(self, cells: np.ndarray) -> np.ndarray:
        """The (n, 2) middles of these cells."""
        return self.origin + self.cell * cells

    def connects(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Whether the robot can get from each point to the other."""
        return self.region(points) == self.region(others)

    @cached_property
    def _regions(self) -> np.ndarray:
        """A label for each connected part of the free space, grown by a cell to forgive rounding."""
        labels, _ = ndimage.label(self.is_free)
        return ndimage.grey_dilation(labels, size=3)

    def region(self, points: np.ndarray) -> np.ndarray:
        """For each point, the number of the connected part that it lies in; 0 for none."""
        x, y = self.cells(points).T
        return self._regions[x, y]


def _usual_cell(world: World) -> float:
    if world.grid:
        return CELL
    area = np.ptp(world.bounds, axis=0).prod()
    return max(CELL, float(np.sqrt(area / MAX_CELLS)))


@fast_inline
def in_line_of_sight(
    is_clear: np.ndarray, x: float, y: float, to_x: float, to_y: float, stride: float
) -> bool:
    """Whether the line between two points, in cell units, meets only clear cells, sampled every `stride`."""
    steps = int(max(abs(to_x - x), abs(to_y - y)) / stride)
    for step in range(1, steps):
        if not is_clear[int(x + 0.5 + (to_x - x) * step / steps), int(y + 0.5 + (to_y - y) * step / steps)]:
            return False
    return True

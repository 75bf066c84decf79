"""A robot's outline, and the distances of points from it. Points are complex numbers in the robot's frame."""

import functools

import numpy as np

TABLE_CELLS = 100  # in the footprint's reach
TABLE_BORDER = 1.0  # of the reach; the table says no more of a point than that it is at least so far away
EXTENT_SAMPLES = 1000


class Footprint:
    """A polygon, grown by `rounding` metres. A disc is a polygon of one corner."""

    def __init__(self, corners: np.ndarray, rounding: float) -> None:
        self.corners = corners
        self.rounding = rounding
        self.reach = float(
            np.abs(corners).max() + rounding
        )  # the radius that it sweeps in a turn on the spot
        self.half_width = float(np.abs(corners.imag).max() + rounding)  # what it needs beside a straight path
        self.front = float(corners.real.max() + rounding)
        self.rear = float(corners.real.min() - rounding)
        self.center = complex(_middle(corners.real), _middle(corners.imag))

    @property
    def parts(self) -> tuple[np.ndarray, float, float]:
        """The corners, the rounding and the reach, for compiled code."""
        return self.corners, self.rounding, self.reach

    def outline(self, count: int = 32) -> np.ndarray:
        """Its corners, or for a disc that many points on its rim."""
        if not self.rounding:
            return self.corners
        return self.rounding * np.exp(1j * np.linspace(0, 2 * np.pi, count, endpoint=False))

    def distance(self, points: np.ndarray) -> np.ndarray:
        """Metres from the outline, exactly; negative inside it.

        >>> square = Footprint(np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]), rounding=0.0)
        >>> square.distance(np.array([4 + 5j, 1.5, 0.25j]))
        array([ 5.  ,  0.5 , -0.75])
        """
        nearest = np.abs(points - self.corners[0])
        is_inside = np.zeros(points.shape, bool)
        for start, end in zip(self.corners, np.roll(self.corners, -1), strict=True):
            if start == end:
                continue
            along_edge = (points - start) / (end - start)  # the edge now runs from 0 to 1
            nearest = np.minimum(nearest, np.abs(along_edge - along_edge.real.clip(0, 1)) * abs(end - start))
            # A ray from an inner point towards +x crosses an odd number of edges.
            is_level = (start.imag > points.imag) != (end.imag > points.imag)
            is_inside ^= is_level & ((along_edge.imag > 0) == (end.imag > start.imag))
        return np.where(is_inside, -nearest, nearest) - self.rounding

    def quick_distance(self, points: np.ndarray) -> np.ndarray:
        """The same from a table, to within a hundredth of the reach."""
        table = self._table
        middle = len(table) // 2
        cells = points * (TABLE_CELLS / self.reach) + (middle + 0.5) * (1 + 1j)
        indices = np.minimum(np.maximum(cells.view(cells.real.dtype), 0), len(table) - 1).astype(np.int32)
        return table.ravel().take(indices[..., 0::2] * len(table) + indices[..., 1::2])

    def gaps_along(self, positions: np.ndarray, headings: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(..., points): each point's `quick_distance`, when the robot is at each pose."""
        to_robot = np.exp(-1j * headings).astype(np.complex64)[..., None]
        offsets = points.astype(np.complex64) - positions.astype(np.complex64)[..., None]
        return self.quick_distance(offsets * to_robot)

    @functools.lru_cache  # noqa: B019, footprints are few and are kept anyway
    def extents(self, origin: complex, count: int, first_angle: float = 0.0) -> np.ndarray:
        """How far it stretches from `origin` in each of `count` directions, evenly spaced round the circle."""
        directions = np.exp(1j * (first_angle + np.linspace(0, 2 * np.pi, count, endpoint=False)))
        lengths = np.linspace(0, self.reach + abs(origin), EXTENT_SAMPLES)
        is_inside = self.quick_distance(origin + directions[:, None] * lengths) <= 0
        return (is_inside * lengths).max(axis=1)

    @functools.cached_property
    def _table(self) -> np.ndarray:
        half = round((1 + TABLE_BORDER) * TABLE_CELLS)
        axis = np.arange(-half, half + 1) * self.reach / TABLE_CELLS
        distances = self.distance(axis[:, None] + 1j * axis)
        return np.minimum(distances, TABLE_BORDER * self.reach).astype(np.float32)


def crosses_itself(corners: np.ndarray) -> bool:
    """Whether two edges of the polygon cross, as when its corners are not listed in their order."""
    edges = np.roll(corners, -1) - corners

    def side(points: np.ndarray) -> np.ndarray:
        """(edges, points): positive to the left of the edge."""
        return ((points - corners[:, None]) * edges[:, None].conj()).imag

    straddles = side(corners) * side(np.roll(corners, -1)) < -1e-18
    return bool((straddles & straddles.T).any())


def _middle(values: np.ndarray) -> float:
    return float(values.min() + values.max()) / 2

"""A sparse graph of the free space, on which routes are searched."""

import numpy as np
from scipy import ndimage, sparse

from drillyard.nav.routes.free_space import FreeSpace

TILE = 10  # cells a side
NO_NODE = -1
SIGHT_MARGIN = 0.05  # m beyond the robot's radius, along a line of sight
STRAY_CELLS = 2  # a robot that is so much too near a wall still belongs to the node beside it
CENTERING = 0.001  # m of margin that are worth being one cell nearer to a tile's middle

# An edge's tightness goes from 0, with COMFORT metres beyond the robot's radius, to 1 with none.
COMFORT = 0.35
TIGHTNESS_COST = 2  # times its length and its tightness squared, so that routes keep to the middle
SQUEEZE_COST = 30  # metres of detour that are better than a gap with nothing to spare
SQUEEZE_EXPONENT = 12  # so high that only the narrowest gaps pay that


class Roadmap:
    """A node for each connected piece of free space within a tile, so that no door is lost, however narrow."""

    def __init__(self, space: FreeSpace) -> None:
        margin = (space.clearance - space.radius).astype(np.float32)
        margin = np.pad(margin, [(0, -side % TILE) for side in margin.shape], constant_values=-1)
        labels, count = _pieces_of_tiles(margin >= 0)
        cells = _roomiest_cells(labels, margin, count)
        self.space = space
        self.points = space.points(cells)  # (nodes, 2)
        self.graph = _graph(labels, margin, self.points, margin[tuple(cells.T)])
        grown = ndimage.grey_dilation(labels, size=2 * STRAY_CELLS + 1)
        self.node_at = np.where(labels != NO_NODE, labels, grown)  # of each cell
        self.is_clear = margin >= SIGHT_MARGIN

    def nodes(self, points: np.ndarray) -> np.ndarray:
        """The node of each of (n, 2) points, or NO_NODE."""
        x, y = self.space.cells(points).clip(0, np.array(self.node_at.shape) - 1).T
        return self.node_at[x, y]


def _pieces_of_tiles(is_free: np.ndarray) -> tuple[np.ndarray, int]:
    """Each cell's node, and how many there are."""
    tiles = is_free.reshape(-1, TILE, is_free.shape[1] // TILE, TILE)
    neighbours_within_tile = np.zeros((3, 3, 3, 3), bool)
    neighbours_within_tile[1, :, 1, :] = ndimage.generate_binary_structure(2, 1)
    labels, count = ndimage.label(tiles, neighbours_within_tile)
    return labels.reshape(is_free.shape) - 1, count


def _roomiest_cells(labels: np.ndarray, margin: np.ndarray, count: int) -> np.ndarray:
    """For each node its cell that is farthest from walls, or among comfortable ones nearest the tile's middle."""
    off_x, off_y = (
        np.abs(np.arange(side) % TILE - (TILE - 1) / 2).astype(np.float32) for side in labels.shape
    )
    free = np.flatnonzero(labels != NO_NODE)
    nodes = labels.ravel()[free]
    merit = (np.minimum(margin, COMFORT) - CENTERING * (off_x[:, None] + off_y)).ravel()[free]
    best = np.full(count, -1, np.float32)
    np.maximum.at(best, nodes, merit)
    is_best = merit == best[nodes]
    chosen = np.zeros(count, np.int64)
    chosen[nodes[is_best]] = free[is_best]
    return np.column_stack(np.unravel_index(chosen, labels.shape))


def _graph(
    labels: np.ndarray, margin: np.ndarray, points: np.ndarray, node_margins: np.ndarray
) -> sparse.csr_matrix:
    """Edges between touching nodes: their distance, and more where the widest way between them is narrow."""
    one, other, widest = _touching_nodes(labels, margin, len(points))
    narrowest = np.minimum.reduce([widest, node_margins[one], node_margins[other]])
    tightness = 1 - narrowest.clip(0, COMFORT) / COMFORT
    lengths = np.linalg.norm(points[one] - points[other], axis=1)
    costs = lengths * (1 + TIGHTNESS_COST * tightness**2) + SQUEEZE_COST * tightness**SQUEEZE_EXPONENT
    both_ways = (np.r_[one, other], np.r_[other, one])
    return sparse.csr_matrix((np.r_[costs, costs], both_ways), shape=(len(points), len(points)))


def _touching_nodes(
    labels: np.ndarray, margin: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of nodes that have neighbouring cells, and the largest margin on a step between them."""
    nodes = labels.ravel()
    margins = margin.ravel()
    height = labels.shape[1]
    pair_numbers = []
    step_margins = []
    for shift in (1, height - 1, height, height + 1):  # to four of a cell's eight neighbours
        near = nodes[:-shift]
        far = nodes[shift:]
        here = np.flatnonzero((near != far) & (near != NO_NODE) & (far != NO_NODE))
        here = here[np.abs(here % height - (here + shift) % height) <= 1]  # not round the grid's edge
        lower, higher = np.sort([nodes[here], nodes[here + shift]], axis=0).astype(np.int64)
        pair_numbers.append(lower * count + higher)
        step_margins.append(np.minimum(margins[here], margins[here + shift]))
    pairs, pair_of_step = np.unique(np.concatenate(pair_numbers), return_inverse=True)
    widest = np.zeros(len(pairs), np.float32)
    np.maximum.at(widest, pair_of_step, np.concatenate(step_margins))
    one, other = np.divmod(pairs, count)
    return one, other, widest

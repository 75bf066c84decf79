"""Feeds a policy nearer goals along the shortest route, where the real one lies rooms away."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from drillyard.nav.world.shapes import kernel, sees

if TYPE_CHECKING:
    from drillyard.nav.routes.free_space import Room

TILE = 10  # cells
COMFORT = 0.35  # metres beyond the collision radius; a route pays for each one that it lacks
SIGHT_MARGIN = 0.05
LOOKAHEAD = 1.5
MAX_HOPS = 6


class Roadmap:
    """A node for each connected piece of free space within a tile, so that no door is lost, however narrow."""

    def __init__(self, room: "Room") -> None:
        margin = (room.grid_clearance - room.robot.collision_radius).astype(np.float32)
        margin = np.pad(margin, [(0, -side % TILE) for side in margin.shape], constant_values=-1)
        within_tile = np.zeros((3, 3, 3, 3), bool)
        within_tile[1, :, 1, :] = ndimage.generate_binary_structure(2, 1)
        labels, count = ndimage.label(
            (margin >= 0).reshape(-1, TILE, margin.shape[1] // TILE, TILE), within_tile
        )
        labels = labels.reshape(margin.shape) - 1
        cells = _roomiest_cells(labels, margin, count)
        self.room, self.points = room, room.origin + room.cell * cells
        self.graph = _graph(labels, margin, self.points, margin[tuple(cells.T)])
        # A robot a little too near a wall still belongs to the node beside it.
        self.node_at = np.where(labels >= 0, labels, ndimage.grey_dilation(labels, size=5))
        self.in_sight = margin >= SIGHT_MARGIN

    def nodes(self, points: np.ndarray) -> np.ndarray:
        """The node of each point, or -1."""
        return self.node_at[tuple(self.room.cells(points).clip(0, np.array(self.node_at.shape) - 1).T)]


class Guide:
    """Knows, for each robot's goal, the next node from every other; so a robot that strays needs no new plan."""

    def __init__(self, roadmap: Roadmap, count: int) -> None:
        self._roadmap, self._rows = roadmap, np.zeros(count, np.int64)
        self._row_of_node = np.full(len(roadmap.points), -1)
        self._next_nodes, self._filled = np.empty((1, len(roadmap.points)), np.int32), 0

    def set_goals(self, robots: np.ndarray, positions: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Returns each route's length, which is infinite if there is none."""
        starts, ends = self._roadmap.nodes(positions), self._roadmap.nodes(goals)
        if len(new := np.unique(ends[self._row_of_node[ends] < 0])):
            self._add_trees(new % len(self._row_of_node))
        self._rows[robots] = self._row_of_node[ends]
        return _lengths(self._next_nodes, self._rows[robots], self._roadmap.points, starts, ends)

    def aims(self, robots: np.ndarray, positions: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """For each robot, the farthest point in plain sight within `LOOKAHEAD` along its route."""
        roadmap, room = self._roadmap, self._roadmap.room
        grid = (roadmap.node_at, roadmap.in_sight, room.origin, room.cell)
        return _aims(self._next_nodes, self._rows[robots], roadmap.points, grid, positions.copy(), goals)

    def _add_trees(self, nodes: np.ndarray) -> None:
        rows = np.arange(self._filled, self._filled + len(nodes))
        if rows[-1] >= len(self._next_nodes):
            grown = np.empty((2 * rows[-1] + 1, len(self._row_of_node)), np.int32)
            grown[: self._filled], self._next_nodes = self._next_nodes[: self._filled], grown
        for row, node in zip(rows, nodes, strict=True):
            self._next_nodes[row] = dijkstra(self._roadmap.graph, indices=node, return_predecessors=True)[1]
        self._row_of_node[nodes], self._filled = rows, rows[-1] + 1


def _roomiest_cells(labels: np.ndarray, margin: np.ndarray, count: int) -> np.ndarray:
    """For each node its cell that is farthest from walls, or among comfortable ones nearest the tile's middle."""
    x, y = (np.abs(np.arange(side) % TILE - (TILE - 1) / 2).astype(np.float32) for side in labels.shape)
    free = np.flatnonzero(labels >= 0)
    merit = (np.minimum(margin, COMFORT) - 0.001 * (x[:, None] + y)).ravel()[free]
    nodes, best = labels.ravel()[free], np.full(count, -1, np.float32)
    np.maximum.at(best, nodes, merit)
    chosen, is_best = np.zeros(count, np.int64), merit == best[nodes]
    chosen[nodes[is_best]] = free[is_best]
    return np.column_stack(np.unravel_index(chosen, labels.shape))


def _graph(
    labels: np.ndarray, margin: np.ndarray, points: np.ndarray, margins: np.ndarray
) -> sparse.csr_matrix:
    """Edges between touching nodes: their distance, and more where the widest way between them is narrow."""
    flat, height, pairs, widths = labels.ravel(), labels.shape[1], [], []
    for shift in (1, height - 1, height, height + 1):
        here = np.flatnonzero((flat[:-shift] != flat[shift:]) & (flat[:-shift] >= 0) & (flat[shift:] >= 0))
        here = here[np.abs(here % height - (here + shift) % height) <= 1]
        pairs.append(np.sort([flat[here], flat[here + shift]], axis=0).T @ [len(points), 1])
        widths.append(np.minimum(margin.ravel()[here], margin.ravel()[here + shift]))
    edges, which = np.unique(np.concatenate(pairs), return_inverse=True)
    widest = np.zeros(len(edges), np.float32)
    np.maximum.at(widest, which, np.concatenate(widths))
    a, b = np.divmod(edges, len(points))
    lack = 1 - np.minimum.reduce([widest, margins[a], margins[b]]).clip(0, COMFORT) / COMFORT
    costs = np.linalg.norm(points[a] - points[b], axis=1) * (1 + 2 * lack**2) + 30 * lack**12
    return sparse.csr_matrix((np.r_[costs, costs], (np.r_[a, b], np.r_[b, a])), shape=(len(points),) * 2)


@kernel
def _lengths(
    next_nodes: np.ndarray, rows: np.ndarray, points: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """All routes are walked at once, so that their memory reads overlap."""
    lengths, nodes, walking = np.zeros(len(rows)), starts.copy(), len(rows)
    while walking:
        walking = 0
        for i in range(len(rows)):
            node = nodes[i]
            after = next_nodes[rows[i], node] if node >= 0 else -1
            if after >= 0:
                lengths[i] += math.sqrt(
                    (points[after, 0] - points[node, 0]) ** 2 + (points[after, 1] - points[node, 1]) ** 2
                )
                nodes[i], walking = after, walking + 1
            elif node < 0 or node != ends[i]:
                lengths[i] = np.inf
    return lengths


@kernel
def _aims(
    next_nodes: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
    grid: tuple,
    positions: np.ndarray,
    goals: np.ndarray,
) -> np.ndarray:
    """All robots take each hop together, so that their memory reads overlap."""
    node_at, in_sight, origin, cell = grid
    count, aims = len(rows), goals.copy()
    u, v, distances, ahead = np.empty(count), np.empty(count), np.zeros(count), np.empty((count, 2))
    nodes, going, left = np.empty(count, np.int32), np.empty(count, np.int64), 0
    for i in range(count):
        u[i] = min(max((positions[i, 0] - origin[0]) / cell, 0.0), node_at.shape[0] - 1.0)
        v[i] = min(max((positions[i, 1] - origin[1]) / cell, 0.0), node_at.shape[1] - 1.0)
        nodes[i], going[left] = node_at[int(u[i] + 0.5), int(v[i] + 0.5)], i
        left += nodes[i] >= 0
    for _ in range(MAX_HOPS):
        hopping, left = going[:left], 0
        for i in hopping:
            nodes[i] = next_nodes[rows[i], nodes[i]]
        for i in hopping:
            ahead[i, 0], ahead[i, 1] = points[max(nodes[i], 0), 0], points[max(nodes[i], 0), 1]
        for i in hopping:
            x, y = (ahead[i, 0], ahead[i, 1]) if nodes[i] >= 0 else (goals[i, 0], goals[i, 1])
            # An aim so near that it would count as reached is passed over, even for one out of sight.
            if distances[i] <= 0.35 or sees(
                in_sight, u[i], v[i], (x - origin[0]) / cell, (y - origin[1]) / cell, 3
            ):
                aims[i, 0], aims[i, 1], going[left] = x, y, i
                distances[i] = math.sqrt((x - positions[i, 0]) ** 2 + (y - positions[i, 1]) ** 2)
                left += nodes[i] >= 0 and distances[i] < LOOKAHEAD
    return aims

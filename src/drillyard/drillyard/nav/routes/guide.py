"""Feeds a policy nearer goals along the shortest route, where the real one lies rooms away."""

import math

import numpy as np
from scipy.sparse.csgraph import dijkstra

from drillyard.core.kernels import fast_kernel
from drillyard.nav.routes.free_space import in_line_of_sight
from drillyard.nav.routes.roadmap import Roadmap

LOOKAHEAD = 1.5  # m
TOO_NEAR = 0.35  # m; such an aim would count as reached, so it is passed over, even for one out of sight
MAX_HOPS = 6
SIGHT_STRIDE = 3  # cells
MAX_TREE_ENTRIES = 100_000_000  # beyond this, the trees that no robot follows are forgotten
NO_TREE = -1


class Guide:
    """Keeps a shortest-path tree for each robot's goal, so a robot that strays needs no new plan.

    A tree holds, for every node, the next one towards the goal. It is negative at the goal and where no way leads.
    """

    def __init__(self, roadmap: Roadmap, count: int) -> None:
        nodes = len(roadmap.points)
        space = roadmap.space
        self._roadmap = roadmap
        # Numba takes a plain tuple far quicker than a named one.
        self._arrays = (roadmap.points, roadmap.node_at, roadmap.is_clear, space.origin, space.cell)
        self._trees = np.empty((1, nodes), np.int32)
        self._tree_count = 0
        self._tree_of_node = np.full(nodes, NO_TREE)
        self._tree_of_robot = np.zeros(count, np.int64)

    def set_goals(self, robots: np.ndarray, positions: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Returns each route's length in metres, which is infinite if there is none."""
        roadmap = self._roadmap
        starts = roadmap.nodes(positions)
        ends = roadmap.nodes(goals)
        if self._tree_count > max(MAX_TREE_ENTRIES // len(roadmap.points), 2 * len(self._tree_of_robot)):
            self._forget_unused_trees()
        new_ends = np.unique(ends[self._tree_of_node[ends] == NO_TREE])
        if len(new_ends):
            self._add_trees(new_ends % len(roadmap.points))  # a goal with no node gets the last one's, unused
        self._tree_of_robot[robots] = self._tree_of_node[ends]
        return _route_lengths(self._trees, self._tree_of_robot[robots], roadmap.points, starts, ends)

    def aims(self, robots: np.ndarray, positions: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """For each robot, the farthest point (n, 2) in plain sight within `LOOKAHEAD` along its route."""
        return _aims(self._trees, self._tree_of_robot[robots], self._arrays, positions.copy(), goals)

    def _add_trees(self, nodes: np.ndarray) -> None:
        first = self._tree_count
        self._tree_count += len(nodes)
        if self._tree_count > len(self._trees):
            grown = np.empty((2 * self._tree_count, self._trees.shape[1]), np.int32)
            grown[:first] = self._trees[:first]
            self._trees = grown
        for tree, node in enumerate(nodes, start=first):
            _, self._trees[tree] = dijkstra(self._roadmap.graph, indices=node, return_predecessors=True)
            self._tree_of_node[node] = tree

    def _forget_unused_trees(self) -> None:
        kept, self._tree_of_robot = np.unique(self._tree_of_robot, return_inverse=True)
        renumbered = np.full(self._tree_count + 1, NO_TREE)  # its last entry keeps NO_TREE as it is
        renumbered[kept] = np.arange(len(kept))
        self._tree_of_node = renumbered[self._tree_of_node]
        self._trees[: len(kept)] = self._trees[kept]
        self._tree_count = len(kept)


def most_robots(roadmap: Roadmap) -> int:
    """How many robots one guide can serve within its memory."""
    return max(MAX_TREE_ENTRIES // len(roadmap.points), 1)


@fast_kernel
def _route_lengths(
    trees: np.ndarray, tree_of: np.ndarray, points: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """All routes are walked at once, so that their memory reads overlap."""
    lengths = np.zeros(len(starts))
    nodes = starts.copy()
    walking = len(starts)
    while walking:
        walking = 0
        for i in range(len(starts)):
            node = nodes[i]
            following = trees[tree_of[i], node] if node >= 0 else -1
            if following >= 0:
                dx = points[following, 0] - points[node, 0]
                dy = points[following, 1] - points[node, 1]
                lengths[i] += math.sqrt(dx**2 + dy**2)
                nodes[i] = following
                walking += 1
            elif node < 0 or node != ends[i]:
                lengths[i] = np.inf
    return lengths


@fast_kernel
def _aims(
    trees: np.ndarray, tree_of: np.ndarray, roadmap: tuple, positions: np.ndarray, goals: np.ndarray
) -> np.ndarray:
    """All robots take each hop together, so that their memory reads overlap."""
    points, node_at, is_clear, origin, cell = roadmap
    count = len(goals)
    aims = goals.copy()
    u = np.empty(count)  # each robot's position, in cells
    v = np.empty(count)
    nodes = np.empty(count, np.int32)  # the node that it has hopped to
    ahead = np.empty((count, 2))  # that node's point
    distances = np.zeros(count)  # to its aim so far
    going = np.empty(count, np.int64)  # the first `left` entries are the robots that hop on
    left = 0
    for i in range(count):
        u[i] = min(max((positions[i, 0] - origin[0]) / cell, 0.0), node_at.shape[0] - 1.0)
        v[i] = min(max((positions[i, 1] - origin[1]) / cell, 0.0), node_at.shape[1] - 1.0)
        nodes[i] = node_at[int(u[i] + 0.5), int(v[i] + 0.5)]
        going[left] = i
        left += nodes[i] >= 0
    for _ in range(MAX_HOPS):
        hopping = going[:left]
        left = 0
        for i in hopping:
            nodes[i] = trees[tree_of[i], nodes[i]]
        for i in hopping:
            node = max(nodes[i], 0)
            ahead[i, 0] = points[node, 0]
            ahead[i, 1] = points[node, 1]
        for i in hopping:
            is_on_route = nodes[i] >= 0
            x = ahead[i, 0] if is_on_route else goals[i, 0]
            y = ahead[i, 1] if is_on_route else goals[i, 1]
            to_u = (x - origin[0]) / cell
            to_v = (y - origin[1]) / cell
            if distances[i] <= TOO_NEAR or in_line_of_sight(is_clear, u[i], v[i], to_u, to_v, SIGHT_STRIDE):
                aims[i, 0] = x
                aims[i, 1] = y
                distances[i] = math.sqrt((x - positions[i, 0]) ** 2 + (y - positions[i, 1]) ** 2)
                going[left] = i
                left += is_on_route and distances[i] < LOOKAHEAD
    return aims

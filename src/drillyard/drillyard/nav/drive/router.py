"""Keeps a route to the goal, and mends it when the local map shows it to be blocked. Points are complex numbers."""

import math
from typing import TYPE_CHECKING

import numpy as np

from drillyard.core.portable import HAS_NUMBA
from drillyard.envs.task import FIRST_ROBOT
from drillyard.nav.perception.local_map import LocalMap
from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.routes.courses import Courses
from drillyard.nav.routes.search import (
    COMFORT,
    NO_LIMIT,
    CostGrid,
    cell_costs,
    evenly_spaced,
    route_spacing,
    stamp_clearance,
)

if TYPE_CHECKING:
    from drillyard.nav.routes.atlas import Atlas

# In units of the footprint's reach.
WATCHED = 16.0  # of the route ahead, which each scan is checked against
WATCHED_OF_PATH = 7.0  # a user's path is left as late as may be
CRAMPED = 1.2  # a route with more clearance than this is never blocked
STRAYED = 1.2
REJOINING = 6.0  # beyond a blockage, where a detour meets the route again
SHUNNING_RANGE = 3.5
DETOUR_ROOM = 12.0  # to each side
# In units of its half width.
NOISE = 0.3  # by which a route may lose clearance before it counts as blocked
SHUNNED_RADIUS = 1.5
SHUNNED_COST = 100.0

SLOW_SEARCH_LIMIT = 3000  # cells
CHECK_INTERVAL = 0.15  # s between checks of the route
RETRY_INTERVAL = 1.0  # s, while no way is open
REVIEW_INTERVAL = 2.0  # s; a route with no map is then searched anew, as obstacles may have gone


class Router:
    """A route begins as a user's path, a map's route or a straight line. The unknown counts as free.

    So does what moves: the policy gives way to that, and a route round it would be out of date at once.
    """

    def __init__(self, footprint: Footprint, longest_step: float, atlas: "Atlas | None") -> None:
        self._shape = footprint
        self._atlas = atlas
        self._spacing = route_spacing(footprint)
        self.courses = Courses(1, self._spacing, longest_step)
        self.set_goal(0j)

    def set_goal(self, goal: complex, path: np.ndarray | None = None) -> None:
        """The route is found at the next `update`, which says where the robot is."""
        self._shunned: list[complex] = []
        self._shuns_anew = False
        self.renew(goal, path)

    def renew(self, goal: complex, path: np.ndarray | None) -> None:
        """As `set_goal`, but the places where the robot got stuck are still shunned."""
        self.goal = goal
        self.is_blocked = False  # the last search found no way that is wide enough
        self.has_route = False
        self._path = path
        self._is_on_local_map_alone = path is None and self._atlas is None
        self._checked_at = -math.inf
        self._searched_at = -math.inf
        self._is_search_due = False
        self._refused_at = complex(math.inf)  # where the map had no route from

    @property
    def route(self) -> np.ndarray:
        """What is left of it."""
        return self.courses.ahead(0) if self.has_route else np.empty(0, complex)

    @property
    def remaining(self) -> float:
        return float(self.courses.remaining(FIRST_ROBOT)[0])

    def update(self, position: complex, local_map: LocalMap, time: float, is_moving: bool) -> None:
        """Afterwards `has_route` is false only if the map has none.

        Without Numba, a long search would leave a moving robot unwatched, so it raises `SearchTooLong` instead.
        """
        self._search_limit = SLOW_SEARCH_LIMIT if is_moving and not HAS_NUMBA else NO_LIMIT
        if not self.has_route and not self._begin(position, local_map):
            return
        (straying,) = self.courses.advance(FIRST_ROBOT, np.array([position]))
        waited = time - self._searched_at
        if time - self._checked_at < (RETRY_INTERVAL if self.is_blocked else CHECK_INTERVAL):
            return
        self._checked_at = time
        blockage = self._last_blockage(local_map.fresh)
        is_stale = self.is_blocked or (waited > REVIEW_INTERVAL and self._is_on_local_map_alone)
        if blockage or is_stale or self._is_search_due or straying > STRAYED * self._shape.reach:
            self._mend(position, local_map, blockage)
            self._searched_at = time
            self._is_search_due = False

    def reconsider(self, shun: bool) -> None:
        """Search again soon. To shun is to avoid the narrowest place just ahead, if there is another way."""
        self._is_search_due = True
        ahead = self.route[: self._points_in(SHUNNING_RANGE)]
        if shun and len(ahead) < len(self.route):
            self._shuns_anew = True
            self._shunned.append(ahead[self._planned[-len(self.route) :][: len(ahead)].argmin()])

    def _begin(self, position: complex, local_map: LocalMap) -> bool:
        route: np.ndarray | None
        if self._path is not None:
            route = _joined_at_nearest(position, evenly_spaced(self._path, self._spacing), self._shape.reach)
            ahead = route[: self._points_in(SHUNNING_RANGE)]
            self._is_search_due = any(
                np.abs(ahead - place).min() < self._shape.reach for place in self._shunned
            )
        elif self._atlas:
            if abs(position - self._refused_at) < self._shape.reach:
                return False
            route = self._atlas.route(position, self.goal)
            if route is None or self._is_too_narrow(self._atlas.clearance(route), self._atlas.space.cell):
                self._refused_at = position
                return False
        else:
            route = np.array([position, self._goal_in_reach(position, local_map)])
            self._is_search_due = True
        self._set_route(evenly_spaced(route, self._spacing))
        return True

    def _set_route(self, route: np.ndarray, planned: np.ndarray | None = None) -> None:
        """`planned` is the clearance that each point was known to have."""
        if planned is None:
            planned = self._atlas.clearance(route) if self._atlas else np.full(len(route), np.inf)
        self._planned = planned
        self.courses.set_route(0, route)
        self.has_route = True

    def _last_blockage(self, points: np.ndarray) -> int:
        """How many points ahead the route has lost room since it was planned; 0 if nowhere."""
        route = self.route
        watched = slice(1, self._points_in(WATCHED if self._path is None else WATCHED_OF_PATH), 2)
        if len(route) < 2:
            return 0
        least = self._planned[-len(route) :][watched] - NOISE * self._shape.half_width
        least = np.minimum(least, CRAMPED * self._shape.reach)
        checked = route[watched] - route[0]
        points = points - route[0]
        points = points[
            np.abs(points - checked[-1] / 2) < np.abs(checked - checked[-1] / 2).max() + least.max()
        ]
        distances = np.abs(checked.astype(np.complex64)[:, None] - points.astype(np.complex64))
        (blocked,) = (distances.min(axis=1, initial=np.inf) < least).nonzero()
        return 2 * int(blocked[-1]) + 1 if len(blocked) else 0

    def _mend(self, position: complex, local_map: LocalMap, blockage: int) -> None:
        """Search for a way to the goal, or back onto the route. If there is none, the old route stays."""
        reach = self._shape.reach
        is_whole_route_in_doubt = self._shuns_anew and self._atlas and self._path is None
        self._shuns_anew = False
        if is_whole_route_in_doubt:
            self._reroute_on_map(position, local_map)
            return
        if self._is_on_local_map_alone:
            onward = np.array([self._goal_in_reach(position, local_map)])
            covered = np.concatenate([[position], onward, local_map.fixed])
            border = 2 * COMFORT * reach
        else:
            route = self.route
            rejoining = self._rejoining_point(route, blockage, local_map.fixed)
            onward = route[rejoining:]
            covered = np.r_[position, route[: rejoining + 1]]
            border = DETOUR_ROOM * reach

        origin, clearance = self._clearance_round(covered, border, local_map.fixed)
        detour = self._search(clearance, origin, self._spacing, position, onward[0])
        if detour is not None:
            kept = self._planned[len(self._planned) - len(onward) + 1 :]
            planned = np.concatenate([_at(clearance, origin, self._spacing, detour), kept])
            self._set_route(np.concatenate([detour, onward[1:]]), planned)
        elif self._atlas and self._path is None:
            self._reroute_on_map(position, local_map)

    def _reroute_on_map(self, position: complex, local_map: LocalMap) -> None:
        """For a blockage that no detour close by gets round, such as a closed door."""
        assert self._atlas
        space = self._atlas.space
        origin = complex(*space.origin)
        clearance = space.clearance.copy()
        stamp_clearance(clearance, origin, space.cell, local_map.fixed, COMFORT * self._shape.reach)
        route = self._search(clearance, origin, space.cell, position, self.goal)
        if route is not None:
            self._set_route(route, _at(clearance, origin, space.cell, route))

    def _search(
        self, clearance: np.ndarray, origin: complex, cell: float, start: complex, goal: complex
    ) -> np.ndarray | None:
        """A route on which at most the goal itself is blocked. It also sets `is_blocked`."""
        costs = cell_costs(clearance, self._shape)
        if self._shunned:
            from_shunned = np.full(clearance.shape, np.inf, np.float32)
            radius = SHUNNED_RADIUS * self._shape.half_width
            stamp_clearance(from_shunned, origin, cell, np.array(self._shunned), radius)
            costs[from_shunned < radius] += SHUNNED_COST
        grid = CostGrid(costs, origin, cell)
        route = grid.route(grid.search(goal, start, self._search_limit), start, self._spacing)
        if route is None:
            self.is_blocked = True
            return None
        clearances = _at(clearance, origin, cell, route)
        self.is_blocked = self._is_too_narrow(clearances, cell)
        return None if self._is_too_narrow(clearances[: -self._points_in(1.0)], cell) else route

    def _is_too_narrow(self, clearances: np.ndarray, cell: float) -> bool:
        """For the points of a route. Those under the robot do not count, and cells are forgiven their size."""
        return bool(clearances[self._points_in(1.0) :].min(initial=np.inf) < self._shape.half_width - cell)

    def _clearance_round(
        self, covered: np.ndarray, border: float, points: np.ndarray
    ) -> tuple[complex, np.ndarray]:
        """The origin and the clearances of a grid that holds `covered`, from the local map and the map."""
        cell = self._spacing
        pairs = np.array([covered.real, covered.imag])
        low = np.floor((pairs.min(axis=1) - border) / cell)
        width, height = (np.ceil((pairs.max(axis=1) + border) / cell) - low).astype(int) + 1
        origin = cell * complex(*low)
        if self._atlas:
            middles = origin + cell * (np.arange(width)[:, None] + 1j * np.arange(height))
            clearance = self._atlas.clearance(middles).astype(np.float32)
        else:
            clearance = np.full((width, height), np.inf, np.float32)
        stamp_clearance(clearance, origin, cell, points, COMFORT * self._shape.reach)
        return origin, clearance

    def _rejoining_point(self, route: np.ndarray, blockage: int, points: np.ndarray) -> int:
        """The first place well past the blockage where the route is as free as was planned, or else its end."""
        planned = self._planned[-len(route) :]
        for index in range(blockage + self._points_in(REJOINING), len(route), self._points_in(1.0)):
            needed = min(planned[index] - NOISE * self._shape.half_width, CRAMPED * self._shape.reach)
            if np.abs(points - route[index]).min(initial=np.inf) >= needed:
                return index
        return len(route) - 1

    def _goal_in_reach(self, position: complex, local_map: LocalMap) -> complex:
        """The goal, or if it is far off, the point towards it just beyond the local map."""
        offset = self.goal - position
        farthest = local_map.radius + 2 * COMFORT * self._shape.reach
        return self.goal if abs(offset) <= farthest else position + offset * farthest / abs(offset)

    def _points_in(self, reaches: float) -> int:
        return math.ceil(reaches * self._shape.reach / self._spacing)


def _joined_at_nearest(position: complex, path: np.ndarray, slack: float) -> np.ndarray:
    """The path from where it first comes about as near to the robot as it ever does, so that a loop is driven whole."""
    distances = np.abs(path - position)
    first = int((distances <= distances.min() + slack).argmax())
    while first + 1 < len(path) and distances[first + 1] < distances[first]:
        first += 1
    return np.r_[position, path[first:]]


def _at(values: np.ndarray, origin: complex, cell: float, points: np.ndarray) -> np.ndarray:
    """A grid's values in the cells that hold these points."""
    places = (points - origin) / cell
    x = np.rint(places.real).astype(int).clip(0, values.shape[0] - 1)
    y = np.rint(places.imag).astype(int).clip(0, values.shape[1] - 1)
    return values[x, y]

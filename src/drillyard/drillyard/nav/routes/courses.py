"""The routes that a batch of robots follow, and how far along each robot is. It needs NumPy alone."""

import math

import numpy as np

WINDOW_FACTOR = 1.5  # a robot that cuts a corner gains more of its route than it drives
WINDOW_SLACK = 3  # points


class Courses:
    """A route is complex points, `spacing` metres apart. `places` count points, with fractions, from its start."""

    def __init__(self, count: int, spacing: float, longest_step: float) -> None:
        """`longest_step` is the most metres that a robot drives between two calls of `advance`."""
        self.spacing = spacing
        self.places = np.zeros(count)
        self._points = np.zeros((count, 2), complex)
        self._last = np.ones(count, int)
        half_window = math.ceil(WINDOW_FACTOR * longest_step / spacing) + WINDOW_SLACK
        self._window = np.arange(-half_window, half_window + 1)

    def set_route(self, robot: int, route: np.ndarray) -> None:
        """It has two points or more, and begins where the robot is."""
        missing = len(route) - self._points.shape[1]
        if missing > 0:
            self._points = np.pad(self._points, [(0, 0), (0, missing + len(route) // 2)])
        self._points[robot, : len(route)] = route
        # The first step is lengthened to the others', so that distances along the route stay true.
        first_step = route[1] - route[0]
        self._points[robot, 0] = route[1] - self.spacing * np.exp(1j * np.angle(first_step))
        self._last[robot] = len(route) - 1
        self.places[robot] = max(1 - abs(first_step) / self.spacing, 0)

    def ahead(self, robot: int) -> np.ndarray:
        """The points that the robot has not passed."""
        return self._points[robot, math.ceil(self.places[robot]) : self._last[robot] + 1]

    def advance(self, robots: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Move each robot's place to the nearest one close by. Returns its metres from there."""
        rows = robots[:, None]
        firsts = np.minimum(np.maximum(self.places[rows].astype(int) + self._window, 0), self._last[rows] - 1)
        starts = self._points[rows, firsts]
        edges = self._points[rows, firsts + 1] - starts
        offsets = positions[:, None] - starts
        shares = np.minimum(np.maximum((offsets * edges.conj()).real / self.spacing**2, 0), 1)
        distances = np.abs(offsets - shares * edges)
        nearest = (np.arange(len(robots)), distances.argmin(axis=1))
        self.places[robots] = firsts[nearest] + shares[nearest]
        return distances[nearest]

    def remaining(self, robots: np.ndarray) -> np.ndarray:
        """The metres from each robot's place to its route's end."""
        return (self._last[robots] - self.places[robots]) * self.spacing

    def look_ahead(self, robots: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """(robots, distances): the points that many metres further on, or the route's end."""
        rows = robots[:, None]
        places = np.minimum(self.places[rows] + distances / self.spacing, self._last[rows])
        firsts = np.minimum(places.astype(int), self._last[rows] - 1)
        starts = self._points[rows, firsts]
        return starts + (places - firsts) * (self._points[rows, firsts + 1] - starts)

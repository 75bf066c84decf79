"""A robot's recent poses, as odometry told them or as its commands should have made them."""

import collections
import math

import numpy as np

from drillyard.nav.robot.frames import compose

KEPT_SECONDS = 6.0
MIN_SPACING = 0.01  # s; so that a fast stream costs no more than a slow one

# The columns of a track's rows.
TIME = 0
POSE = slice(1, 4)
DISTANCE = 4


class Track:
    """Rows of time, x, y, heading, and the signed distance driven. The heading does not wrap."""

    def __init__(self) -> None:
        self._rows: collections.deque[tuple[float, ...]] = collections.deque()

    def __bool__(self) -> bool:
        return bool(self._rows)

    @property
    def rows(self) -> np.ndarray:
        return np.array(self._rows)

    @property
    def last_time(self) -> float:
        return self._rows[-1][TIME]

    @property
    def last_pose(self) -> np.ndarray:
        return np.array(self._rows[-1][POSE])

    def add(self, time: float, pose: np.ndarray) -> None:
        x, y, heading = pose.tolist()
        distance = 0.0
        if self._rows:
            _, last_x, last_y, last_heading, distance = self._rows[-1]
            heading = last_heading + math.remainder(heading - last_heading, math.tau)
            distance += (x - last_x) * math.cos(heading) + (y - last_y) * math.sin(heading)
        if len(self._rows) > 1 and self._rows[-1][TIME] - self._rows[-2][TIME] < MIN_SPACING:
            self._rows.pop()
        self._rows.append((time, x, y, heading, distance))
        while len(self._rows) > 2 and self._rows[1][TIME] < time - KEPT_SECONDS:
            self._rows.popleft()


class CommandTrack(Track):
    """Where a robot would be that obeyed each command at once."""

    def __init__(self) -> None:
        super().__init__()
        self._speed = 0.0
        self._turn_rate = 0.0

    def command(self, speed: float, turn_rate: float, now: float) -> None:
        self.advance(now)
        self._speed = speed
        self._turn_rate = turn_rate

    def advance(self, now: float) -> None:
        """Follow the last command until now."""
        if not self:
            self.add(now, np.zeros(3))
        duration = now - self.last_time
        turn = self._turn_rate * duration
        length = self._speed * duration
        step = np.array([length * math.cos(turn / 2), length * math.sin(turn / 2), turn])
        self.add(now, compose(self.last_pose, step))


def poses_at(rows: np.ndarray, times: np.ndarray | float) -> np.ndarray:
    """x, y and heading, as `at_times` gives them."""
    return at_times(rows, times)[:3]


def at_times(rows: np.ndarray, times: np.ndarray | float) -> np.ndarray:
    """x, y, heading and distance along a first axis, at any shape of times. The track's ends hold beyond them."""
    return np.array([np.interp(times, rows[:, TIME], column) for column in rows.T[1:]])

"""A robot's earlier scans, which tell what moves and what space has been seen. Points are complex numbers."""

import collections
import math
from typing import NamedTuple

import numpy as np

from drillyard.nav.perception.movers import SURFACE_JUMP
from drillyard.nav.perception.profiles import degree_of
from drillyard.nav.robot.beams import DEGREES
from drillyard.nav.robot.frames import compose, placed, seen_after
from drillyard.nav.robot.model import Robot

RECENT_SECONDS = 1.5  # of scans are all kept; a thing counts as moving if it came within that time
SPACED_VIEWS = 16  # are kept beyond that,
SPACING = 0.3  # so many radians or reaches apart,
OLDEST_SECONDS = 30.0  # and for no longer than this
RETRIES = 3  # recent scans, since a lidar loses some beams of each

INTRUSION = 0.06  # m into what was free, well above noise
NEARBY_DEGREES = (np.arange(DEGREES) + np.arange(-2, 3)[:, None]) % DEGREES  # for errors in the heading
LARGEST_MOVER = 1.5  # m of surface,
LARGEST_IN_REACHES = 5.0  # or for a large robot this
MOVING_SHARE = 0.25  # of a thing's returns

PROBES_ACROSS = 7
PROBE_DEPTHS = np.array([[0.3], [1.0]])  # of the strip behind the robot


class View(NamedTuple):
    number: int
    pose: np.ndarray  # the robot's
    profile: np.ndarray  # a range for each degree round the lidar; NaN where it read nothing


class Views:
    def __init__(self, robot: Robot) -> None:
        self._shape = robot.shape
        self._lidar = complex(*robot.lidar.position)
        self._range = robot.lidar.range_max
        rate = min(robot.lidar.rate, 1 / robot.period)
        self._recent: collections.deque[View] = collections.deque(maxlen=math.ceil(RECENT_SECONDS * rate))
        self._spaced: collections.deque[View] = collections.deque(maxlen=SPACED_VIEWS)
        self._oldest_age = OLDEST_SECONDS * robot.lidar.rate
        self._count = 0
        self._rear_edge = self._shape.rear + 1j * self._shape.half_width * np.linspace(-1, 1, PROBES_ACROSS)

    def add(self, pose: np.ndarray, profile: np.ndarray) -> None:
        view = View(self._count, pose, profile)
        self._count += 1
        self._recent.append(view)
        if self._spaced and self._count - self._spaced[0].number > self._oldest_age:
            self._spaced.popleft()
        if not self._spaced or self._is_apart(pose, self._spaced[-1].pose):
            self._spaced.append(view)

    def shift(self, change: np.ndarray) -> None:
        """Into a frame in which the present one has the pose `change`."""
        for views in (self._recent, self._spaced):
            for index, view in enumerate(list(views)):
                views[index] = view._replace(pose=compose(change, view.pose))

    def are_moving(self, returns: np.ndarray, was_moving: np.ndarray) -> np.ndarray:
        """For a scan's returns in their order: whether each is of a small thing that stands where all was free.

        A thing also counts if its returns are marked in `was_moving`, as one that turns back goes where it has been.
        """
        if not self._recent or not len(returns):
            return np.zeros(len(returns), bool)
        view = self._recent[0]
        from_lidar = seen_after(returns, view.pose) - self._lidar
        free = np.minimum.reduce(view.profile.take(NEARBY_DEGREES))
        intrudes = np.minimum(free, self._range)[degree_of(from_lidar)] > np.abs(from_lidar) + INTRUSION
        intrudes |= was_moving
        if not intrudes.any():
            return intrudes
        steps = np.abs(np.diff(returns, prepend=returns[0]))
        things = (steps > SURFACE_JUMP).cumsum()
        firsts = np.searchsorted(things, np.arange(things[-1] + 1))
        lasts = np.append(firsts[1:], len(returns)) - 1
        middles = returns[(firsts + lasts) // 2]
        is_small = np.abs(middles - returns[firsts]) + np.abs(returns[lasts] - middles) < max(
            LARGEST_MOVER, LARGEST_IN_REACHES * self._shape.reach
        )
        shares = np.bincount(things, intrudes) / (lasts - firsts + 1)
        return (is_small & (shares > MOVING_SHARE))[things]

    def has_seen_behind(self, pose: np.ndarray, depth: float) -> bool:
        """Whether the strip of that depth behind the robot was lately in the lidar's sight, or under the robot."""
        probes = placed(self._rear_edge - depth * PROBE_DEPTHS, pose).ravel()
        for view in self._likeliest_first():
            seen_from_there = seen_after(probes, view.pose)
            from_lidar = seen_from_there - self._lidar
            # A ray that ends within the strip has shown what is there, and the stop rule keeps clear of that.
            probes_left = ~(view.profile[degree_of(from_lidar)] > np.abs(from_lidar) - depth)
            if probes_left.any():
                probes_left &= self._shape.quick_distance(seen_from_there) > 0
            if not probes_left.any():
                return True
            probes = probes[probes_left]
        return False

    def _likeliest_first(self) -> list[View]:
        """The latest, then those from some way back, which faced what is now behind."""
        latest, *recent = list(reversed(self._recent))[:RETRIES]
        spaced = list(reversed(self._spaced))
        return [latest, *spaced[4:], *spaced[:4], *recent]

    def _is_apart(self, pose: np.ndarray, other: np.ndarray) -> bool:
        x, y, yaw = (pose - other).tolist()
        return max(math.hypot(x, y) / self._shape.reach, abs(math.remainder(yaw, math.tau))) >= SPACING

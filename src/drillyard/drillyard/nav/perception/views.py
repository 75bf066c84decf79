"""A robot's earlier scans, which tell what moves and what space has been seen. Points are complex numbers."""

import collections
import math
from typing import NamedTuple

import numpy as np

from drillyard.nav.perception.lookout import SURE_SHARE
from drillyard.nav.perception.profiles import degree_of
from drillyard.nav.perception.tracks import pace_of
from drillyard.nav.robot.beams import DEGREES
from drillyard.nav.robot.frames import compose, placed, seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.robot.scans import Scan

RECENT_SECONDS = 1.5  # of scans are all kept; a thing counts as moving if it came within that time
LATELY = 0.3  # s; a scan of this age shows what is fast
SPACED_VIEWS = 16  # are kept beyond that,
SPACING = 0.3  # so many radians or reaches apart,
OLDEST_SECONDS = 30.0  # and for no longer than this
RETRIES = 3  # recent scans, since a lidar loses some beams of each

INTRUSION = 0.06  # m into what was free, well above noise
FASTEST = 2.0  # m/s, of a mover
NEARBY_DEGREES = (np.arange(DEGREES) + np.arange(-2, 3)[:, None]) % DEGREES  # for errors in the heading

PROBES_ACROSS = 7
PROBE_DEPTHS = np.array([[0.3], [1.0]])  # of the strip behind the robot


class View(NamedTuple):
    number: int
    pose: np.ndarray  # the robot's
    profile: np.ndarray  # a range for each degree round the lidar; NaN where it read nothing
    free: np.ndarray  # for each degree, how far it is sure that all was free


class Views:
    def __init__(self, robot: Robot) -> None:
        self._shape = robot.shape
        self._lidar = complex(*robot.lidar.position)
        self._range = robot.lidar.range_max
        rate = min(robot.lidar.rate, 1 / robot.period)
        recent_seconds = RECENT_SECONDS / math.sqrt(pace_of(robot))
        self._recent: collections.deque[View] = collections.deque(maxlen=math.ceil(recent_seconds * rate))
        self._scans_lately = math.ceil(LATELY * rate)
        self._spaced: collections.deque[View] = collections.deque(maxlen=SPACED_VIEWS)
        self._oldest_age = OLDEST_SECONDS * robot.lidar.rate
        self._count = 0
        self._rear_edge = self._shape.rear + 1j * self._shape.half_width * np.linspace(-1, 1, PROBES_ACROSS)

    def view_of(self, scan: Scan, pose: np.ndarray) -> View:
        """A wide patch of invalid readings counts as free, since that is how most lidars report open space."""
        profile = scan.by_degree()
        if scan.valid.all():
            free = np.minimum.reduce(profile.take(NEARBY_DEGREES))
        else:
            free = np.fmin.reduce(profile.take(NEARBY_DEGREES))
            free[np.isnan(free) & scan.scanned_degrees()] = SURE_SHARE * scan.reach
        return View(self._count, pose, profile, np.minimum(free, self._range))

    def add(self, view: View) -> None:
        self._count += 1
        self._recent.append(view)
        if self._spaced and self._count - self._spaced[0].number > self._oldest_age:
            self._spaced.popleft()
        if not self._spaced or self._is_apart(view.pose, self._spaced[-1].pose):
            self._spaced.append(view)

    def shift(self, change: np.ndarray) -> None:
        """Into a frame in which the present one has the pose `change`."""
        for views in (self._recent, self._spaced):
            for index, view in enumerate(list(views)):
                views[index] = view._replace(pose=compose(change, view.pose))

    def have_changed(self, returns: np.ndarray, now: View) -> np.ndarray:
        """Whether each lies where all was free, or just behind a surface that is now gone, as a person's back does."""
        if not self._recent or not len(returns):
            return np.zeros(len(returns), bool)
        lately = self._recent[max(len(self._recent) - self._scans_lately, 0)]
        from_lidar = seen_after(returns, lately.pose) - self._lidar
        ranges = np.abs(from_lidar)
        degrees = degree_of(from_lidar)
        has_changed = lately.free[degrees] > ranges + INTRUSION
        depths = ranges - lately.profile[degrees]
        (behind,) = ((depths > INTRUSION) & (depths < FASTEST * LATELY)).nonzero()
        if len(behind):
            surfaces = from_lidar[behind] * (1 - depths[behind] / ranges[behind]) + self._lidar
            has_changed[behind] = self._are_free(placed(surfaces, lately.pose), now)
        return has_changed | self._are_free(returns, self._recent[0])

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

    def _are_free(self, points: np.ndarray, view: View) -> np.ndarray:
        from_lidar = seen_after(points, view.pose) - self._lidar
        return view.free[degree_of(from_lidar)] > np.abs(from_lidar) + INTRUSION

    def _likeliest_first(self) -> list[View]:
        """The latest, then those from some way back, which faced what is now behind."""
        latest, *recent = list(reversed(self._recent))[:RETRIES]
        spaced = list(reversed(self._spaced))
        return [latest, *spaced[4:], *spaced[:4], *recent]

    def _is_apart(self, pose: np.ndarray, other: np.ndarray) -> bool:
        x, y, yaw = (pose - other).tolist()
        return max(math.hypot(x, y) / self._shape.reach, abs(math.remainder(yaw, math.tau))) >= SPACING

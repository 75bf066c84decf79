"""Tells from earlier scans what an invalid reading means.

A real lidar sends the same 0 or NaN for open space as for a thing that is too near to read. Only what it saw there
a moment ago tells the two apart.
"""

import collections

import numpy as np

from drillyard.nav.perception.profiles import (
    DIRECTIONS,
    degree_of,
    has_point_near,
    in_runs,
    points_of,
    profile_of,
)
from drillyard.nav.robot.beams import DEGREES
from drillyard.nav.robot.frames import seen_after
from drillyard.nav.robot.scans import Scan

UNREADABLE = 0.17  # m; an LDS-02 reads from 0.16
BARELY_READABLE = 0.19  # m; a thing that is too near gives such readings now and then, by noise
NEAR = 0.35  # m; from here, a thing can come too near to read before the next scan
SAME_PLACE = 0.06  # m, for noise and odometry
STRIDE = 0.7  # m that a person's leg may move in a few scans
KEPT_SCANS = 3

AHEAD = np.abs(np.angle(DIRECTIONS)) <= np.radians(35)
NARROW_PATCH = 8  # degrees: a rod of 2 cm. Lidars drop such runs by chance, so it must be there twice
WIDE_PATCH = 30  # degrees; once is enough
SURE_SHARE = 0.95  # of the lidar's reach

TURN_ERRORS = np.arange(-20, 21)  # degrees by which odometry, which is taken at another moment, may be off
TURNED_DEGREES = (np.arange(DEGREES) + TURN_ERRORS[:, None]) % DEGREES
TURN_ERROR_COST = 2e-4  # m a degree, so that odometry decides where the scans cannot
MAX_RANGE_ERROR = 0.1  # m; beyond it, two readings are of different things
MIN_AGREEMENT = 0.4  # if less of a scan agrees with the last, the robot was carried elsewhere

NO_POINTS = np.empty(0, complex)


class Lookout:
    """Follows one lidar's scans. All its points are in the frame of the latest."""

    def __init__(self) -> None:
        self.is_covered = False  # something that was not seen coming hides the view dead ahead
        self._earlier: collections.deque[np.ndarray] = collections.deque(maxlen=KEPT_SCANS)  # newest first
        self._too_near = NO_POINTS
        self._hidden = NO_POINTS
        self._specks = NO_POINTS

    def complete(self, scan: Scan, motion: np.ndarray) -> Scan:
        """The scan without false specks, and with the near things that have turned invalid.

        `motion` is the lidar's x, y and yaw since the last scan.
        """
        self._move(motion)
        scan = self._without_specks(scan)
        profile = scan.by_degree()
        if self._earlier:
            self._recall(scan, profile)
        self._earlier.appendleft(points_of(profile))
        return scan.with_points(self._too_near)

    def _move(self, motion: np.ndarray) -> None:
        def moved(points: np.ndarray) -> np.ndarray:
            return seen_after(points, motion) if len(points) else points

        self._earlier = collections.deque(map(moved, self._earlier), maxlen=KEPT_SCANS)
        self._too_near = moved(self._too_near)
        self._hidden = moved(self._hidden)
        self._specks = moved(self._specks)

    def _without_specks(self, scan: Scan) -> Scan:
        """An LDS-01 garbles a single reading now and then. A thin wire is there in the next scan too."""
        lone = scan.lone_readings()
        if not len(lone) or not self._earlier:
            self._specks = NO_POINTS
            return scan
        specks = scan.ranges[lone] * np.exp(1j * scan.angles[lone])
        is_real = has_point_near(specks, np.r_[self._specks, self._earlier[0]], 2 * SAME_PLACE)
        self._specks = specks
        return scan.without(lone[~is_real])

    def _recall(self, scan: Scan, profile: np.ndarray) -> None:
        if not scan.valid.all() and not self._align(profile):
            self._earlier.clear()
            self._too_near = NO_POINTS
            self._hidden = NO_POINTS
            self.is_covered = False
            return
        self._too_near = self._find_too_near(profile, scan)
        self._hidden = self._find_hidden(profile, scan) if np.isnan(profile[AHEAD]).any() else NO_POINTS
        self.is_covered = bool(len(self._hidden))

    def _align(self, profile: np.ndarray) -> bool:
        """Turn what we remember to fit the scan. Returns whether the two show the same place."""
        turned = profile_of(self._earlier[0]).astype(np.float32).take(TURNED_DEGREES)
        errors = np.abs(turned - profile.astype(np.float32))
        costs = np.fmin(errors, MAX_RANGE_ERROR).mean(axis=1) + TURN_ERROR_COST * np.abs(TURN_ERRORS)
        best = costs.argmin()
        self._move(np.array([0, 0, np.radians(TURN_ERRORS[best])]))
        compared = np.isfinite(errors[best])
        agreeing = errors[best, compared] < 2 * MAX_RANGE_ERROR
        return bool(agreeing.sum() >= MIN_AGREEMENT * compared.sum())

    def _find_too_near(self, profile: np.ndarray, scan: Scan) -> np.ndarray:
        """The near points in whose direction the lidar now reads nothing."""
        points = np.concatenate([self._too_near, self._earlier[0]])
        points = points[np.abs(points) < NEAR]
        if not len(points):
            return points
        degrees = degree_of(points)
        readings = profile[degrees]
        if np.isfinite(readings).all():
            return NO_POINTS
        is_invalid = np.isnan(readings) & scan.scanned_degrees()[degrees]
        # Some lidars send +inf, not an invalid reading, for what is too near.
        points = points[is_invalid | (np.isinf(readings) & (np.abs(points) < scan.range_min))]
        if not len(points):
            return points
        seen = points_of(profile)
        seen = seen[np.abs(seen) < NEAR + STRIDE]
        appeared = seen[~has_point_near(seen, np.concatenate(self._earlier), SAME_PLACE)]
        has_moved = has_point_near(points, seen, SAME_PLACE) | has_point_near(points, appeared, STRIDE)
        return points[(np.abs(points) < UNREADABLE) | ~has_moved]

    def _find_hidden(self, profile: np.ndarray, scan: Scan) -> np.ndarray:
        """The points ahead that should be in plain sight, and lie in a patch of invalid readings."""
        is_barely_read = profile < BARELY_READABLE
        # An LDS-02's scans begin late.
        is_invalid = (np.isnan(profile) | is_barely_read) & AHEAD & scan.scanned_degrees()
        earlier = [profile_of(points) for points in self._earlier]
        last, *older = earlier
        hidden = profile_of(self._hidden)
        known = np.where(np.isnan(hidden), np.fmin.reduce(earlier), hidden)
        # Near things cross the view too quickly to tell, and the farthest ones fade.
        lost = is_invalid & (known >= NEAR) & (known < SURE_SHARE * scan.reach)
        if not in_runs(lost, NARROW_PATCH).any():
            return NO_POINTS
        if not self.is_covered and _has_walked_off(lost, known, profile, np.fmin.reduce(older or earlier)):
            for index, points in enumerate(list(self._earlier)):
                self._earlier[index] = points[~lost[degree_of(points)]]
            return NO_POINTS
        is_no_chance = self.is_covered or (lost & is_barely_read).any()
        lost_before = lost if is_no_chance else lost & np.isnan(last)
        patch = in_runs(lost_before, NARROW_PATCH) | in_runs(lost, WIDE_PATCH)
        return points_of(np.where(patch, known, np.nan))


def _has_walked_off(lost: np.ndarray, known: np.ndarray, profile: np.ndarray, before: np.ndarray) -> bool:
    """Whether what was lost has turned up nearby, as a person's legs do. It then left open space behind."""
    vanished = points_of(np.where(in_runs(lost, NARROW_PATCH), known, np.nan))
    is_new = np.isnan(before) | (profile < before - MAX_RANGE_ERROR)
    appeared = points_of(np.where(is_new, profile, np.nan))
    # Lengths of surface are compared, since a thing covers fewer degrees as it draws away.
    appeared_length = np.abs(appeared[has_point_near(appeared, vanished, STRIDE)]).sum()
    return bool(appeared_length >= np.abs(vanished).sum() / 2)

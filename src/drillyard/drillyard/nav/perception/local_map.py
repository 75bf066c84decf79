"""What a robot has seen of its surroundings. Points are complex numbers, in the goal's frame unless said otherwise."""

import numpy as np

from drillyard.nav.perception.lookout import NO_POINTS, UNREADABLE
from drillyard.nav.perception.movers import Movers
from drillyard.nav.perception.profiles import DIRECTIONS, degree_of
from drillyard.nav.perception.views import Views
from drillyard.nav.robot.frames import placed, seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.robot.scans import Scan

LEAST_RADIUS = 5.0  # m within which things are remembered,
RADIUS = 25.0  # or this many times the robot's reach, if that is more
MOST_HALF_WIDTHS = 60  # in the least radius, so that a tiny robot's searches stay small
CELLS = 128  # from the robot to that radius; each keeps one point
NEAR = 3.0  # of the reach; within this, cells are finer by
FINENESS = 4
SAME_SURFACE = 0.04  # m; a reading that ends this much before a point still shows where that point is
NOISE_BAND = 0.015  # m beyond the lidar's nearest range
MISSES = 3  # scans with no reading in its direction, after which a point is forgotten
TOUCHING_GAP = 0.002  # m
LANE_POINTS = 7


class LocalMap:
    """The latest scan's returns, and earlier ones that the lidar cannot check now.

    Those are hidden behind something, outside its view, or too near to read. A point that it can check is replaced
    by what it reads there, so whatever has moved away is forgotten.
    """

    def __init__(self, robot: Robot) -> None:
        self._shape = robot.shape
        self._lidar = complex(*robot.lidar.position)
        self.radius = max(
            min(LEAST_RADIUS, MOST_HALF_WIDTHS * self._shape.half_width), RADIUS * self._shape.reach
        )
        self.views = Views(robot)
        self.movers = Movers(robot)
        self.points = NO_POINTS  # all that it knows of
        self.fixed = NO_POINTS  # those that are sure to stand still, which a route must avoid
        self.fresh = NO_POINTS  # those of these that are from the latest scan
        self._remembered = NO_POINTS  # one to a cell: the fixed ones, and those that may move or have gone
        self._is_doubted = np.empty(0, bool)  # for each of them
        self._misses = np.empty(0, np.int8)
        self._cell = self.radius / CELLS
        self._owners = np.zeros(2 * (2 * CELLS) ** 2, np.int32)  # room to work in

    def update(self, scan: Scan, pose: np.ndarray, interval: float) -> None:
        """`pose` is the robot's when the scan was taken, `interval` seconds after the last."""
        view = self.views.view_of(scan, pose)
        profile = view.profile
        from_lidar = seen_after(self._remembered, pose) - self._lidar
        distances = np.abs(from_lidar)
        misses = self._count_misses(distances, degree_of(from_lidar), scan, profile)
        (kept,) = (misses < MISSES).nonzero()

        returns = scan.denoised_points(self.radius)
        ranges = np.abs(returns)
        seen = placed(returns + self._lidar, pose)
        has_changed = self.views.have_changed(seen, view)
        is_moving = self.movers.pick_out(seen, has_changed)
        # A wall beside a mover may be taken for a part of it, so only what has plainly moved is left out. Even that
        # is remembered if it is so close that it may soon be too near to read.
        (added,) = (~(is_moving & has_changed) | (ranges < UNREADABLE)).nonzero()
        candidates = np.concatenate([self._remembered[kept], seen[added]])
        is_owner = self._one_to_a_cell(candidates, np.concatenate([distances[kept], ranges[added]]))
        kept, added = kept[is_owner[: len(kept)]], added[is_owner[len(kept) :]]
        earlier = self._remembered[kept]
        self._remembered = candidates[is_owner]
        self._misses = np.concatenate([misses[kept], np.zeros(len(added), np.int8)])
        may_move = is_moving[added]
        if may_move.any():  # but for the legs of those who stand, which routes go round
            may_move &= self.movers.hold(seen[added]) | ~self.movers.hold(seen[added], if_standing=True)
        self._is_doubted = np.concatenate([self._is_doubted[kept] | self.movers.hold(earlier), may_move])
        self.fixed = self._remembered[~self._is_doubted]
        self.fresh = seen[added[~may_move]]
        self.movers.update(seen[is_moving], has_changed[is_moving], pose, scan, interval)
        self.movers.look_for_standing(seen, pose, scan, interval)
        parts = [earlier, seen]
        if not profile.all():
            too_near = self._too_near(profile, scan.range_min, np.concatenate([from_lidar[kept], returns]))
            parts.append(placed(too_near, pose))
        self.points = np.concatenate(parts)
        self.views.add(view)

    def doubt_distant(self, position: complex) -> None:
        """What has been out of sight may have gone, so routes may try there. The stop rule still keeps clear of it."""
        self._is_doubted |= np.abs(self._remembered - position) > NEAR * self._shape.reach
        self.fixed = np.concatenate([self._remembered[~self._is_doubted], self.fresh])

    def shift(self, change: np.ndarray) -> None:
        """Move it all into a frame in which the present one has the pose `change`."""
        self.points = placed(self.points, change)
        self.fixed = placed(self.fixed, change)
        self.fresh = placed(self.fresh, change)
        self._remembered = placed(self._remembered, change)
        self.views.shift(change)
        self.movers.shift(change)

    def _count_misses(
        self, distances: np.ndarray, degrees: np.ndarray, scan: Scan, profile: np.ndarray
    ) -> np.ndarray:
        """For each remembered point, by its place from the lidar; MISSES if it is to be forgotten."""
        readings = profile[degrees]
        is_readable = distances > max(scan.range_min, UNREADABLE)
        is_in_range = distances < scan.reach
        # Some lidars send +inf, and others an invalid reading, both for open space and for what is too near.
        is_checked = (readings > distances - SAME_SURFACE) & (is_readable | (readings < np.inf)) & is_in_range
        # At the lidar's nearest range, only the readings that noise has lengthened are valid.
        is_checked &= (distances > scan.range_min + NOISE_BAND) | (readings > distances + SAME_SURFACE)
        misses = self._misses.copy()
        if not scan.valid.all():
            misses += np.isnan(readings) & is_readable & is_in_range & scan.scanned_degrees()[degrees]
        misses[is_checked | (distances > self.radius)] = MISSES
        return misses

    def _one_to_a_cell(self, points: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Which points are the last in their cells. The cells wrap round, so that they move with the robot."""
        side = 2 * CELLS
        is_near = distances < NEAR * self._shape.reach
        scaled = points * np.where(is_near, FINENESS / self._cell, 1 / self._cell)
        cells = np.floor(scaled.view(float)).astype(int) & (side - 1)
        places = (is_near * side + cells[0::2]) * side + cells[1::2]
        numbers = np.arange(len(points), dtype=np.int32)
        self._owners[places] = numbers
        return self._owners[places] == numbers

    def _too_near(self, profile: np.ndarray, range_min: float, known: np.ndarray) -> np.ndarray:
        """Points in the robot's frame for readings of "too near" that no known point, seen from the lidar, explains.

        Ahead or behind, such a thing is taken to touch the whole front or rear. Beside the robot, that would keep
        it from ever moving, so there it is as far off as it can be.
        """
        shape = self._shape
        degrees = np.flatnonzero(profile == 0)
        close = known[np.abs(known) < range_min + SAME_SURFACE]
        off_ray = np.abs(close * DIRECTIONS[degrees, None].conj() - np.abs(close))
        degrees = degrees[~(off_ray < SAME_SURFACE).any(axis=1)]
        outline = shape.extents(self._lidar, len(DIRECTIONS))[degrees]
        points = self._lidar + np.maximum(outline + TOUCHING_GAP, range_min) * DIRECTIONS[degrees]
        is_in_lane = np.abs(points.imag) < shape.half_width
        ends = np.where(
            points[is_in_lane].real > shape.center.real, shape.front + TOUCHING_GAP, shape.rear - TOUCHING_GAP
        )
        across = 1j * shape.half_width * np.linspace(-1, 1, LANE_POINTS)
        return np.concatenate([points[~is_in_lane], (np.unique(ends)[:, None] + across).ravel()])

"""The one way from any LaserScan to the policy's beams. NumPy only."""

import copy
import functools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from drillyard.core.errors import InputError
from drillyard.nav.robot.beams import DEGREES, MANUAL_BEAMS, Directions, beam_angles, closest_angles
from drillyard.nav.robot.lidar import MAX_READINGS, Lidar, RawScan
from drillyard.nav.robot.model import built_in_robots

FLOAT32_SLACK = 1e-6  # limits arrive as float32, so a reading at the limit may round to either side of it
SMALLEST_RANGE = 1e-300  # above 0, which means no reading
SAME_MOUNT = 1e-6
HALF_SECTOR = 0.501  # a little over half, so that rounding leaves no direction between two sectors
THIN_DEPTH = 0.06  # how far an obstacle stands out of what is behind it, well above the noise
FADING = 0.75  # a return beyond this share of the lidar's reach is a surface going out of range
MIN_VALID_ARC = np.radians(18)  # a dead or covered lidar still sends a few stray readings
SPECK_WIDTH = 0.01  # m; a single reading that stands for less than this may be false
MAX_DISTANCE = 1e6  # m, in the place of infinity
NOISE_DEPTH = 0.04  # m; neighbours that differ by more are of another surface
SPECK_DEPTH = 0.05  # m by which it stands apart from its neighbours


class Scan:
    """A LaserScan's readings by direction, in the order of their angles.

    `valid` is false for 0, NaN and anything below `range_min`, which real lidars send for no return. +inf and
    anything above `range_max` are valid and far; -inf is valid and touching (REP 117).

    `message` is any object with a `RawScan`'s fields. `lidar` is the one that the policy was trained with, to
    whose range `resample` keeps.
    """

    def __init__(self, message: Any, lidar: Lidar) -> None:
        readings = np.asarray(message.ranges, float)
        angle_min = message.angle_min
        angle_increment = message.angle_increment
        range_min = message.range_min
        range_max = message.range_max
        if readings.ndim != 1 or len(readings) > MAX_READINGS:
            raise InputError(
                f"a scan is one row of at most {MAX_READINGS:,} ranges, got shape {readings.shape}"
            )
        if not math.isfinite(angle_min + angle_increment) or (len(readings) > 1 and not angle_increment):
            raise InputError(f"the scan's angles make no sense: {angle_min}, in steps of {angle_increment}")
        if len(readings) and not range_min < range_max:
            raise InputError(f"the scan's range_min, {range_min}, is not below its range_max, {range_max}")
        self._directions, order = _sorted_directions(angle_min, angle_increment, len(readings))
        readings = readings[order]
        self.increment = abs(angle_increment)
        self.range_min = range_min
        self.reach = min(range_max, lidar.range_max)
        self._lidar = lidar
        touching = readings == -np.inf
        is_far_enough = readings >= max(range_min * (1 - FLOAT32_SLACK), SMALLEST_RANGE)
        self.valid = touching | is_far_enough
        self.ranges = np.where(
            is_far_enough & (readings <= range_max * (1 + FLOAT32_SLACK)), readings, np.inf
        )
        self.ranges[touching] = 0.0
        self._profile: np.ndarray | None = None

    @property
    def angles(self) -> np.ndarray:
        return self._directions.angles

    @property
    def nearest(self) -> float:
        """The shortest range, in any direction."""
        return float(self.ranges.min(initial=np.inf))

    @property
    def points(self) -> np.ndarray:
        """The returns, as complex numbers."""
        returned = np.isfinite(self.ranges)
        return self.ranges[returned] * self._directions.units[returned]

    def denoised_points(self, radius: float) -> np.ndarray:
        """The returns within `radius`, each averaged with its neighbours on the same surface.

        Otherwise the nearest of many noisy readings would close a door that has a few centimetres to spare.
        """
        ranges = np.minimum(self.ranges, 2 * radius)
        differences = ranges.take(self._directions.neighbours) - ranges
        is_alike = np.abs(differences) < NOISE_DEPTH
        averaged = ranges + np.add.reduce(differences * is_alike) / (1 + np.add.reduce(is_alike, dtype=float))
        return (averaged * self._directions.units)[(ranges > 0) & (ranges < radius)]

    def scanned_degrees(self) -> np.ndarray:
        """(360,): whether the scan has a reading in that degree, valid or not."""
        return self._directions.degree_offsets <= HALF_SECTOR * max(self.increment, math.radians(1))

    @property
    def is_dark(self) -> bool:
        """Whether next to nothing is valid, in any direction."""
        return bool(np.count_nonzero(self.valid) * self.increment < MIN_VALID_ARC)

    def mounted(self, mount: np.ndarray) -> "Scan":
        """As seen from the origin of a frame in which the lidar has the (4, 4) pose `mount`.

        The lidar may be shifted, turned, tilted or upside down. What touches it stays at a range of 0.
        """
        along_x, along_y, _, shift = mount[0] + 1j * mount[1]
        return self._seen_from(shift, along_x * np.cos(self.angles) + along_y * np.sin(self.angles))

    def moved(self, motion: np.ndarray) -> "Scan":
        """As seen once the lidar has moved by x, y and yaw."""
        x, y, yaw = motion
        return self._seen_from(-(x + 1j * y) * np.exp(-1j * yaw), np.exp(1j * (self.angles - yaw)))

    def with_points(self, points: np.ndarray) -> "Scan":
        """With further returns, given as complex numbers."""
        if not len(points):
            return self
        valid = np.r_[self.valid, np.ones(len(points), bool)]
        return self._changed(np.r_[self.angles, np.angle(points)], np.r_[self.ranges, np.abs(points)], valid)

    def without(self, indices: np.ndarray) -> "Scan":
        """These readings made invalid."""
        if not len(indices):
            return self
        ranges = self.ranges.copy()
        valid = self.valid.copy()
        ranges[indices] = np.inf
        valid[indices] = False
        return self._changed(self.angles, ranges, valid)

    def lone_readings(self) -> np.ndarray:
        """The indices of near readings that stand for a speck, with no like reading beside them."""
        ranges = np.minimum(self.ranges, MAX_DISTANCE)
        is_apart = np.logical_and.reduce(
            np.abs(ranges.take(self._directions.neighbours) - ranges) > SPECK_DEPTH
        )
        return np.flatnonzero(is_apart & (ranges > 0) & (ranges * self.increment < SPECK_WIDTH))

    def by_degree(self) -> np.ndarray:
        """(360,): the nearest range in each degree; +inf for no return, and NaN if invalid or not scanned."""
        if self._profile is None:
            directions = self._directions
            readings = np.where(self.valid, self.ranges, np.nan)
            self._profile = np.full(DEGREES, np.nan)
            if self.increment > math.radians(1.001) and len(readings):
                is_covered = directions.degree_offsets <= HALF_SECTOR * self.increment
                self._profile[is_covered] = readings[directions.closest_to_degrees[is_covered]]
            np.fmin.at(self._profile, directions.degrees, readings)
        return self._profile

    def resample(self, beams: int = MANUAL_BEAMS) -> np.ndarray:
        """Each beam takes the valid reading nearest to it in angle, or a nearer thin obstacle beside it."""
        directions = beam_angles(beams)
        spacing = directions[1]
        ranges = np.minimum(self.ranges, self._lidar.range_max)
        resampled = np.full(beams, self._lidar.range_max)
        if self.valid.any():
            closest, offsets = closest_angles(self.angles[self.valid], directions)
            in_sector = offsets <= HALF_SECTOR * max(spacing, self.increment)
            resampled[in_sector] = ranges[self.valid][closest[in_sector]]
            thin = ranges < _closed(ranges, spacing / max(self.increment, 1e-9)) - THIN_DEPTH
            nearest_beams = np.rint(self.angles[thin] / spacing).astype(int).clip(0, beams - 1)
            np.minimum.at(resampled, nearest_beams, ranges[thin])
        return np.maximum(resampled, self._lidar.range_min).astype(np.float32)

    def blind_share(self, half_angle: float) -> float:
        """The share of the view within `half_angle` of ahead that is not scanned, or invalid.

        A gap beside a surface that is going out of range is open space, and does not count.
        """
        if not self.valid.any():
            return 1.0
        known = np.flatnonzero(self.valid)
        after = np.searchsorted(known, np.arange(len(self.valid)))
        fading = self.ranges[known] >= FADING * self.reach
        is_beside_fading = fading[after - 1] | fading.take(after, mode="wrap")
        return self._share_without(self.valid | is_beside_fading, half_angle)

    def unscanned_share(self, half_angle: float) -> float:
        """The share of the view within `half_angle` of ahead that has no readings at all."""
        return self._share_without(True, half_angle)

    def _share_without(self, counted: np.ndarray | bool, half_angle: float) -> float:
        ahead = self._directions.from_ahead <= half_angle
        return max(1 - np.count_nonzero(counted & ahead) * self.increment / (2 * half_angle), 0.0)

    def _seen_from(self, lidar: complex, directions: np.ndarray) -> "Scan":
        is_point = np.isfinite(self.ranges) & (self.ranges > 0)
        points = np.where(is_point, lidar + np.where(is_point, self.ranges, 0) * directions, directions)
        return self._changed(np.angle(points), np.where(is_point, np.abs(points), self.ranges), self.valid)

    def _changed(self, angles: np.ndarray, ranges: np.ndarray, valid: np.ndarray) -> "Scan":
        angles = angles % (2 * np.pi)
        order = np.argsort(angles, kind="stable")
        changed = copy.copy(self)
        changed._directions = Directions(angles[order])
        changed._profile = None
        changed.ranges = ranges[order]
        changed.valid = valid[order]
        return changed


def robot_scan(message: Any, mount: np.ndarray | None, lidar: Lidar) -> Scan:
    """A LaserScan as seen from where `lidar` sits, facing ahead.

    `mount` is the (4, 4) pose on the robot of the lidar that took it. None is `lidar`'s own.
    """
    scan = Scan(message, lidar)
    if mount is None:
        return scan.moved(np.array([0, 0, -lidar.yaw])) if lidar.yaw else scan
    from_model = mount.copy()
    from_model[:2, 3] -= lidar.position
    is_as_modelled = np.abs(from_model - np.eye(4))[:2].max() < SAME_MOUNT
    return scan if is_as_modelled else scan.mounted(from_model)


def resample_scan(
    ranges: Any,
    angle_min: float,
    angle_increment: float,
    range_min: float,
    range_max: float,
    beams: int = MANUAL_BEAMS,
) -> np.ndarray:
    """The ranges at `linspace(0, 6.28, beams)`, counter-clockwise from ahead, within the manual's range.

    No return reads 3.5, and too near reads 0.12. Here is a thin post at 42°, between two of our beams:

    >>> ranges = np.zeros(360)
    >>> ranges[42] = 1.0
    >>> resample_scan(ranges, 0.0, np.radians(1), 0.12, 3.5)[4:8]
    array([3.5, 1. , 3.5, 3.5], dtype=float32)
    """
    message = RawScan(ranges, angle_min, angle_increment, range_min, range_max)
    return Scan(message, built_in_robots()["burger"].lidar).resample(beams)


@functools.lru_cache(maxsize=4)
def _sorted_directions(angle_min: float, increment: float, count: int) -> tuple[Directions, np.ndarray]:
    """With the order that sorts the readings. Most lidars have the same in every scan, so they are kept."""
    angles = (angle_min + increment * np.arange(count)) % (2 * np.pi)
    order = np.argsort(angles, kind="stable")
    return Directions(angles[order]), order


def _closed(ranges: np.ndarray, width: float) -> np.ndarray:
    """The ranges with every dip narrower than `width` readings filled in: a morphological closing."""
    half = min(int(np.ceil(width / 2)), len(ranges) // 2)
    padded = ranges.take(np.arange(-2 * half, len(ranges) + 2 * half), mode="wrap")
    farthest = sliding_window_view(padded, len(padded) - 2 * half).max(axis=0)
    return sliding_window_view(farthest, len(ranges)).min(axis=0)

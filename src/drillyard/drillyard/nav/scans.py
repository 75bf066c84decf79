"""The one way from any LaserScan to the policy's beams. NumPy only."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from drillyard.errors import InputError
from drillyard.nav.robots import RANGE_MAX, RANGE_MIN, beam_angles

MAX_READINGS = 100_000
THIN_DEPTH = 0.06  # how far an obstacle stands out of what is behind it, well above the noise
FADING = 0.93  # a return beyond this share of the lidar's reach is a surface going out of range


class Scan:
    """A LaserScan's readings by direction, in the order of their angles.

    `valid` is false for 0, NaN and anything below `range_min`, which real lidars send for no return. +inf and
    anything above `range_max` are valid and far; -inf is valid and touching (REP 117).
    """

    def __init__(
        self, ranges: Any, angle_min: float, angle_increment: float, range_min: float, range_max: float
    ) -> None:
        readings = np.asarray(ranges, float)
        if readings.ndim != 1 or len(readings) > MAX_READINGS:
            raise InputError(
                f"a scan is one row of at most {MAX_READINGS:,} ranges, got shape {readings.shape}"
            )
        if not np.isfinite([angle_min, angle_increment]).all() or (len(readings) > 1 and not angle_increment):
            raise InputError(f"the scan's angles make no sense: {angle_min}, in steps of {angle_increment}")
        if len(readings) and not range_min < range_max:
            raise InputError(f"the scan's range_min, {range_min}, is not below its range_max, {range_max}")
        angles = (angle_min + angle_increment * np.arange(len(readings))) % (2 * np.pi)
        order = np.argsort(angles, kind="stable")
        self.angles, self.increment, self.reach, readings = (
            angles[order],
            abs(angle_increment),
            range_max,
            readings[order],
        )
        touching = np.isneginf(readings)
        # Limits arrive as float32, so a reading at the limit may round to either side of it.
        self.valid = touching | ((readings > 0) & (readings >= range_min * (1 - 1e-6)))
        returned = self.valid & (readings <= range_max * (1 + 1e-6))
        self.ranges = np.where(touching, 0.0, np.where(returned, readings, np.inf))

    @property
    def nearest(self) -> float:
        """The shortest range, in any direction."""
        return float(self.ranges.min(initial=np.inf))

    def resample(self, beams: int = 48) -> np.ndarray:
        """Each beam takes the valid reading nearest to it in angle, or a nearer thin obstacle beside it."""
        directions = beam_angles(beams)
        spacing, ranges = directions[1], np.minimum(self.ranges, RANGE_MAX)
        resampled = np.full(beams, RANGE_MAX)
        if self.valid.any():
            angles, values = self.angles[self.valid], ranges[self.valid]
            around = np.searchsorted(angles, directions) - np.array([[1], [0]])
            offsets = np.abs((angles.take(around, mode="wrap") - directions + np.pi) % (2 * np.pi) - np.pi)
            chosen = around[offsets.argmin(axis=0), np.arange(beams)]
            in_sector = offsets.min(axis=0) <= 0.501 * max(spacing, self.increment)
            resampled[in_sector] = values.take(chosen, mode="wrap")[in_sector]
            thin = ranges < _closed(ranges, spacing / max(self.increment, 1e-9)) - THIN_DEPTH
            np.minimum.at(
                resampled, np.rint(self.angles[thin] / spacing).astype(int).clip(0, beams - 1), ranges[thin]
            )
        return np.maximum(resampled, RANGE_MIN).astype(np.float32)

    def blind_share(self, half_angle: float) -> float:
        """The share of the view within `half_angle` of ahead that is not scanned, or invalid.

        A gap beside a surface that is going out of range is open space, and does not count.
        """
        if not self.valid.any():
            return 1.0
        known, index = np.flatnonzero(self.valid), np.arange(len(self.valid))
        after = np.searchsorted(known, index)
        fading = (self.ranges[known] >= FADING * self.reach) & np.isfinite(self.ranges[known])
        seen = self.valid | fading[after - 1] | fading.take(after, mode="wrap")
        ahead = np.abs((self.angles + np.pi) % (2 * np.pi) - np.pi) <= half_angle
        return max(1 - np.count_nonzero(seen & ahead) * self.increment / (2 * half_angle), 0.0)


def resample_scan(
    ranges: Any, angle_min: float, angle_increment: float, range_min: float, range_max: float, beams: int = 48
) -> np.ndarray:
    """The ranges at `linspace(0, 6.28, beams)`, counter-clockwise from ahead, within 0.12 to 3.5 m.

    No return reads 3.5, and too near reads 0.12. Here is a thin post at 42°, between two of our beams:

    >>> ranges = np.zeros(360)
    >>> ranges[42] = 1.0
    >>> resample_scan(ranges, 0.0, np.radians(1), 0.12, 3.5)[4:8]
    array([3.5, 1. , 3.5, 3.5], dtype=float32)
    """
    return Scan(ranges, angle_min, angle_increment, range_min, range_max).resample(beams)


def _closed(ranges: np.ndarray, width: float) -> np.ndarray:
    """The ranges with every dip narrower than `width` readings filled in: a morphological closing."""
    half = min(int(np.ceil(width / 2)), len(ranges) // 2)
    padded = ranges.take(np.arange(-2 * half, len(ranges) + 2 * half), mode="wrap")
    farthest = sliding_window_view(padded, len(padded) - 2 * half).max(axis=0)
    return sliding_window_view(farthest, len(ranges)).min(axis=0)

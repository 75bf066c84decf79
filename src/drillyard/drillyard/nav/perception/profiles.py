"""Scans as points, which are complex numbers in the lidar's frame, and as one range for each degree."""

import numpy as np

from drillyard.nav.robot.beams import DEGREES

DIRECTIONS = np.exp(1j * np.radians(np.arange(DEGREES)))


def degree_of(points: np.ndarray) -> np.ndarray:
    """The whole degree, from 0 to 359, in which each point lies."""
    return (np.arctan2(points.imag, points.real, dtype=np.float32) * (180 / np.pi) + (DEGREES + 0.5)).astype(
        int
    ) % DEGREES


def points_of(profile: np.ndarray) -> np.ndarray:
    """A point for each degree that has a return."""
    returned = (profile > 0) & (profile < np.inf)
    return profile[returned] * DIRECTIONS[returned]


def profile_of(points: np.ndarray) -> np.ndarray:
    """(360,): the nearest point's range in each degree, or NaN."""
    profile = np.full(DEGREES, np.nan)
    np.fmin.at(profile, degree_of(points), np.abs(points))
    # Points that were a degree apart leave holes when they are seen from nearer by.
    beside = np.maximum(np.roll(profile, 1), np.roll(profile, -1))
    return np.where(np.isnan(profile), beside, profile)


def has_point_near(points: np.ndarray, others: np.ndarray, distance: float) -> np.ndarray:
    """For each of `points`, whether one of `others` is within `distance`."""
    return np.abs(points[:, None] - others).min(axis=1, initial=np.inf) <= distance


def in_runs(mask: np.ndarray, length: int) -> np.ndarray:
    """The mask without its runs of fewer than `length` degrees.

    >>> in_runs(np.array([1, 0, 1, 0, 1], bool), 2).astype(int)
    array([1, 0, 0, 0, 1])
    """
    index = np.arange(len(mask))[:, None]
    offsets = np.arange(length)
    begins_run = mask.take(index + offsets, mode="wrap").all(axis=1)
    return np.asarray(begins_run.take(index - offsets, mode="wrap").any(axis=1))

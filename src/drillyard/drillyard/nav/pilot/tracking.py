"""Stands in for a driver's tracker in training: the true movers, with the gaps and errors that tracks have."""

import functools

import numpy as np

from drillyard.nav.perception.tracks import SURE_SIGHTINGS
from drillyard.nav.robot.lidar import Lidar
from drillyard.nav.sim.figures import FAR

FOLLOWED_MOVERS = 10
# Standard deviations.
POSITION_ERROR = 0.03  # m
VELOCITY_ERROR = 0.08  # of the speed
ERROR_STEPS = 3  # for which an error lasts
ERROR_WINDOWS = 4096


def as_tracked(movers: np.ndarray, lidar: Lidar, noise_seeds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(n, FOLLOWED_MOVERS) of `moving.MOVER`, in the frames of n robots that have taken that many steps."""
    offsets = movers["center"] - np.complex64(complex(*lidar.position))
    is_seen = (np.abs(offsets) < lidar.range_max) & lidar.faces(np.angle(offsets))
    is_seen &= steps[:, None] >= SURE_SIGHTINGS - 1
    errors = _errors()[(noise_seeds + steps // ERROR_STEPS) % ERROR_WINDOWS]
    tracked = movers.copy()
    tracked["center"] = np.where(is_seen, movers["center"] + POSITION_ERROR * errors[:, 0], FAR)
    tracked["velocity"] *= 1 + VELOCITY_ERROR * errors[:, 1]
    tracked["radius"] *= is_seen
    return tracked


@functools.cache
def _errors() -> np.ndarray:
    """(windows, 2, movers) complex normal samples. A table keeps each episode's errors apart from the batch's."""
    samples = np.random.default_rng(0).standard_normal((ERROR_WINDOWS, 2, 2 * FOLLOWED_MOVERS), np.float32)
    return samples.view(np.complex64)

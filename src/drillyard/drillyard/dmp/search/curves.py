"""Smooth functions of a share from 0 to 1, with which paths are read and bent."""

import numpy as np
from scipy.interpolate import BSpline

from drillyard.dmp.primitive.trajectory import ease

CUBIC = 3
# The longest that a path takes to leave for a via point or to come back, as a share of the duration.
VIA_WIDTH = 0.3


def b_splines(shares: np.ndarray, count: int) -> np.ndarray:
    """`count` clamped cubic B-splines (samples, count) at `shares` (samples,)."""
    knots = np.pad(np.linspace(0, 1, count - CUBIC + 1), CUBIC, mode="edge")
    return BSpline.design_matrix(shares.clip(0, 1), knots, CUBIC).toarray()


def interpolation_weights(times: np.ndarray, share: float) -> np.ndarray:
    """Weights (samples,) that read samples at `times` at `share`, by the cubic through the four nearest."""
    used = CUBIC + 1
    first = int(np.clip(np.searchsorted(times, share) - used // 2, 0, len(times) - used))
    nearest = slice(first, first + used)
    offsets = (times[nearest] - share) * len(times)
    weights = np.zeros(len(times))
    # The last row gives the cubic's constant term, which is its value at `share`.
    weights[nearest] = np.linalg.inv(np.vander(offsets))[-1]
    return weights


def knot_bumps(times: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """For each knot but the first, a smooth bump (samples, knots - 1) that is 1 there and 0 at all others."""
    widths = np.minimum(np.diff(knots, append=np.inf), VIA_WIDTH)
    offsets = times[:, None] - knots[1:]
    rise = ease(1 + offsets / widths[:-1])
    fall = ease(1 - offsets / widths[1:])
    return rise * fall

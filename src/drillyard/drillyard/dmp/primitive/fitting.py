"""Fits a DMP's weights to a path, with as few bases as follow it well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from drillyard.core.errors import InputError
from drillyard.dmp.primitive.basis import basis_of
from drillyard.dmp.primitive.trajectory import size_of

MIN_BASES = 5
MAX_BASES = 500
BASIS_COUNTS = (15, 25, 40, 60, 100, 200, MAX_BASES)
# Fewer bases than samples, so that noise is smoothed rather than learned.
MIN_SAMPLES_PER_BASIS = 3

FIT_TOLERANCE = 0.002  # Root-mean-square error, as a share of the motion's size.
# Multiples of that: the most bases are slow, so only a poor fit tries them, and a useless one is refused.
POOR_FIT = 2
USELESS_FIT = 25
# No fit to a noisy path is within the tolerance. There, this many times the least error is good enough.
NEARLY_BEST = 1.25


class _Fit(NamedTuple):
    error: float  # Root mean square, in the path's units.
    weights: np.ndarray


def basis_counts_for(samples: int) -> list[int]:
    """The numbers of bases that are worth trying on a demonstration of so many samples."""
    most = max(samples // MIN_SAMPLES_PER_BASIS, BASIS_COUNTS[0])
    return [count for count in BASIS_COUNTS if count <= most]


def fit_weights(positions: np.ndarray, counts: Sequence[int], least_size: float = 0.0) -> np.ndarray:
    """Weights (bases, dimensions) for `positions` (samples, dimensions), which are evenly spaced in time.

    Of the rising `counts` of bases, the first that fits well enough is taken. The tolerance is a share of the
    path's size or, if that is greater, of `least_size`.
    """
    tolerance = FIT_TOLERANCE * max(size_of(positions), least_size)
    offsets = CubicSpline(np.linspace(0, 1, len(positions)), positions - positions[0])
    fits: list[_Fit] = []
    for count in counts:
        if count == MAX_BASES and fits and fits[-1].error < POOR_FIT * tolerance:
            break
        fits.append(_fit(offsets, count))
        if fits[-1].error <= tolerance:
            break

    largest = fits[-1]
    if len(fits) == len(BASIS_COUNTS) and largest.error > USELESS_FIT * tolerance:
        raise InputError(
            f"the demonstration is too intricate or too noisy for the limit of {MAX_BASES} bases, which miss it "
            f"by {largest.error:.2g} on average; split it, or smooth it by giving fewer bases"
        )
    if largest.error <= tolerance:
        return largest.weights
    good_enough = NEARLY_BEST * min(fit.error for fit in fits)
    return next(fit.weights for fit in fits if fit.error <= good_enough)


def _fit(offsets: CubicSpline, count: int) -> _Fit:
    basis = basis_of(count)
    path = offsets(basis.times)
    goal_and_weights = basis.fit(path)
    squared_errors = ((basis.paths @ goal_and_weights - path) ** 2).sum(axis=1)
    return _Fit(error=np.sqrt(squared_errors.mean()), weights=goal_and_weights[1:])

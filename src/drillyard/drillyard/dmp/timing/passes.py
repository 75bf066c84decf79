"""The quickest way along a path of joints within their acceleration limits (time-optimal parameterisation).

A path is a function q(u) of the demonstration's own clock u, in seconds, and u̇ is that clock's rate. Then
q̇ = q' u̇ and q̈ = q' ü + q'' u̇², so the limits are linear in u̇² and ü. One pass backwards, for braking in time,
and one forwards, for speeding up, find the highest rates that keep them.
"""

import math
from typing import NamedTuple

import numpy as np

from drillyard.core.kernels import kernel

_TINY = 1e-30  # Keeps a division finite where the path is straight or a joint stands still.


class PathDerivatives(NamedTuple):
    """A path between the points of an even grid. Each joint's values are divided by its acceleration limit."""

    slopes: np.ndarray  # (points - 1, n): q'
    bends: np.ndarray  # (points - 1, n): q''
    spacing: float  # Between the points, in u.


@kernel
def earliest_times(path: PathDerivatives, max_squared_rates: np.ndarray) -> np.ndarray:
    """When (points,) each point is passed, from rest to rest, with |q̈| ≤ 1 and u̇² ≤ `max_squared_rates`."""
    intervals, joint_count = path.slopes.shape
    squared_rates = max_squared_rates.copy()
    squared_rates[0] = 0.0
    squared_rates[-1] = 0.0

    # Even at a steady rate, a bend takes the acceleration q'' u̇².
    for i in range(intervals):
        sharpest = _TINY
        for j in range(joint_count):
            sharpest = max(sharpest, abs(path.bends[i, j]))
        squared_rates[i] = min(squared_rates[i], 1 / sharpest)
        squared_rates[i + 1] = min(squared_rates[i + 1], 1 / sharpest)

    for i in range(intervals - 1, -1, -1):
        can_brake_from = _reachable(path.slopes[i], path.bends[i], squared_rates[i + 1], -path.spacing)
        squared_rates[i] = min(squared_rates[i], can_brake_from)

    times = np.zeros(intervals + 1)
    for i in range(intervals):
        can_speed_up_to = _reachable(path.slopes[i], path.bends[i], squared_rates[i], path.spacing)
        squared_rates[i + 1] = min(squared_rates[i + 1], can_speed_up_to)
        mean_rate = (math.sqrt(squared_rates[i]) + math.sqrt(squared_rates[i + 1])) / 2
        times[i + 1] = times[i] + path.spacing / mean_rate
    return times


@kernel
def _reachable(slopes: np.ndarray, bends: np.ndarray, squared_rate: float, step: float) -> float:
    """The highest u̇² that can be reached from `squared_rate` in a `step` of u, forwards or backwards."""
    highest = math.inf
    for j in range(len(slopes)):
        # The acceleration is `gain` times the change in u̇², plus what the bend takes as it is.
        gain = slopes[j] / (2 * step) + bends[j] / 2
        spare = 1 - math.copysign(1.0, gain) * bends[j] * squared_rate
        highest = min(highest, squared_rate + max(spare, 0.0) / (abs(gain) + _TINY))
    return highest

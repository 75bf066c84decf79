"""Times a path of joints so that it keeps the arm's limits, and as much of the demonstrated rhythm as it can.

A path is a function q(u) of the demonstration's own clock u, in seconds. A timing is that clock's rate
du/dt along it: 1 as shown, less where the arm must slow down, and a little more where it makes up time.
Then q̇ = q' u̇ and q̈ = q' ü + q'' u̇², so the limits are linear in u̇² and ü, and one pass backwards and one
forwards find the highest rates that keep them. A moving average of the clock then
rounds off the jumps in acceleration, and wherever a limit is still passed, the next round goes slower.
"""

import math

import numba
import numpy as np
from scipy import ndimage
from scipy.interpolate import BSpline, CubicSpline, PchipInterpolator

from drillyard.dmp.joint_motion import JointMotion
from drillyard.dmp.primitive import even_shares
from drillyard.dmp.trajectory import MAX_DURATION

# The shares of the speed, acceleration and jerk limits that the passes use. Rounding off takes the rest.
USED_SHARES = (0.97, 0.85, 0.5)
MIN_ROUNDING = 0.05  # s
MAX_ROUNDS = 12
# A place that passed a limit is slowed by this much more than it needs, so that few rounds suffice.
EXTRA_SLOWING = 1.02
RATE_BISECTIONS = 16
MIN_RATE = 1e-4


class Timer:
    """Times `path`, whose joints are a function of the share of the demonstration's `duration`.

    `grid` (points,) holds evenly spaced shares that resolve the path, `limits` is (3, n), and `step` is the
    longest time between the result's samples.
    """

    def __init__(self, path: BSpline, grid: np.ndarray, duration: float, limits: np.ndarray, step: float):
        self._path = path
        self._grid = grid
        self._duration = duration
        self._limits = limits
        self._step = step
        self._spacing = duration * grid[1]
        # The time that the slowest joint needs to turn its full acceleration round.
        self._rounding = max(MIN_ROUNDING, 2 * float((limits[1] / limits[2]).max()))
        speed, acceleration, jerk = limits * np.array(USED_SHARES)[:, None]
        middles = (grid[1:] + grid[:-1]) / 2
        self._slopes = path(middles, 1) / duration / acceleration
        self._bends = path(middles, 2) / duration**2 / acceleration
        haste = np.maximum(
            np.abs(path(grid, 1) / speed).max(axis=1), np.cbrt(np.abs(path(grid, 3) / jerk).max(axis=1))
        )
        self._ceilings = duration / haste.clip(1e-9)

    def timed(self, knots: np.ndarray, top_rate: float) -> JointMotion:
        """A motion within the limits that reaches the shares `knots` (rising, to 1) on time, if it can.

        No part runs more than `top_rate` times as fast as shown. If that is not enough, the motion takes
        longer than the demonstration, and the times of all the knots are stretched alike.
        """
        ceilings = self._ceilings
        for _ in range(MAX_ROUNDS):
            times, duration = self._schedule(ceilings, knots, top_rate)
            motion = self._sampled(times, knots, duration)
            haste = motion.haste(self._limits).max(axis=(0, 2))
            if haste.max() <= 1:
                return motion
            ceilings = np.minimum(ceilings, self._lowered(times, motion, haste))
        while haste.max() > 1 and duration < MAX_DURATION:
            duration = self._whole_steps(duration * haste.max() * EXTRA_SLOWING)
            motion = self._sampled(times, knots, duration)
            haste = motion.haste(self._limits)
        return motion

    def _schedule(self, ceilings: np.ndarray, knots: np.ndarray, top_rate: float) -> tuple[np.ndarray, float]:
        """When each point of the grid is passed, and the whole duration.

        Each stretch between knots gets the one rate that, where the limits allow it, brings it in on time.
        """
        stretch_of_point = np.searchsorted(knots, self._grid).clip(max=len(knots) - 1)
        spans = np.diff(knots, prepend=0)

        def passing_times(rates: np.ndarray) -> np.ndarray:
            allowed = np.minimum(ceilings, rates[stretch_of_point]).clip(MIN_RATE)
            return _passing_times(self._slopes, self._bends, allowed**2, self._spacing)

        def taken(times: np.ndarray) -> np.ndarray:
            # The moving average adds half its width at each end.
            arrivals = np.interp(knots, self._grid, times) + self._rounding / 2
            arrivals[-1] += self._rounding / 2
            return np.diff(arrivals, prepend=0)

        high = np.full(len(knots), top_rate)
        needed = float((taken(passing_times(high)) / spans).max())
        duration = self._duration if needed <= self._duration else self._whole_steps(needed)
        low = np.zeros(len(knots))
        for _ in range(RATE_BISECTIONS):
            middle = (low + high) / 2
            is_late = taken(passing_times(middle)) > spans * duration
            low = np.where(is_late, middle, low)
            high = np.where(is_late, high, middle)
        return passing_times(high), duration

    def _sampled(self, times: np.ndarray, knots: np.ndarray, duration: float) -> JointMotion:
        """The motion that passes the grid at about `times`, rounded off, and meets the knots exactly."""
        moments = even_shares(duration, self._step)
        # The mean of the clock over a window is a difference of its integral. It rests beyond its ends.
        integral = PchipInterpolator(times, self._grid).antiderivative()
        end = times[-1]

        def rounded(at: np.ndarray) -> np.ndarray:
            ahead = integral(at.clip(0, end)) + (at - end).clip(0)
            behind = integral((at - self._rounding).clip(0, end))
            return ((ahead - behind) / self._rounding).clip(0, 1)

        whole = end + self._rounding
        at = moments * whole
        if len(knots) > 1:
            near = np.interp(knots[:-1], self._grid, times)[:, None] + np.linspace(0, self._rounding, 50)
            arrivals = [np.interp(knot, rounded(row), row) for knot, row in zip(knots, near, strict=False)]
            at = CubicSpline([0, *knots], [0, *arrivals, whole], bc_type="natural")(moments)
        shares = rounded(at)
        shares[[0, -1]] = 0, 1
        return JointMotion.through(moments * duration, shares, self._path(shares))

    def _lowered(self, times: np.ndarray, motion: JointMotion, haste: np.ndarray) -> np.ndarray:
        """Ceilings (points,) on the rate that slow the steps whose `haste` (samples - 1,) is above 1."""
        reach = math.ceil(self._rounding / motion.times[1])
        nearby = ndimage.maximum_filter1d(haste, reach + 1)
        slowing = np.interp(self._grid, (motion.shares[1:] + motion.shares[:-1]) / 2, nearby)
        rates = self._duration * np.gradient(self._grid, times)
        return np.where(slowing > 1, rates / (slowing * EXTRA_SLOWING), np.inf)

    def _whole_steps(self, duration: float) -> float:
        return min(math.ceil(duration / self._step) * self._step, MAX_DURATION)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _passing_times(slopes: np.ndarray, bends: np.ndarray, ceilings: np.ndarray, spacing: float) -> np.ndarray:
    """The earliest times (points,) from rest to rest with |q' ü + q'' u̇²| ≤ 1 and u̇² ≤ `ceilings` (points,).

    `slopes` and `bends` (points - 1, n) are q' and q'' between the points, in acceleration limits.
    """
    squares = ceilings.copy()
    squares[0] = 0.0
    squares[-1] = 0.0
    for i in range(len(slopes)):
        bend = 1e-30
        for j in range(slopes.shape[1]):
            bend = max(bend, abs(bends[i, j]))
        squares[i] = min(squares[i], 1 / bend)
        squares[i + 1] = min(squares[i + 1], 1 / bend)
    for i in range(len(slopes) - 1, -1, -1):
        squares[i] = min(squares[i], _reachable(slopes[i], bends[i], squares[i + 1], -spacing))
    times = np.zeros(len(squares))
    for i in range(len(slopes)):
        squares[i + 1] = min(squares[i + 1], _reachable(slopes[i], bends[i], squares[i], spacing))
        times[i + 1] = times[i] + 2 * spacing / (math.sqrt(squares[i]) + math.sqrt(squares[i + 1]))
    return times


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _reachable(slopes: np.ndarray, bends: np.ndarray, square: float, step: float) -> float:
    """The highest u̇² that can be reached from `square` in a `step` of u, forwards or backwards."""
    highest = math.inf
    for j in range(len(slopes)):
        # The acceleration is `gain` times the change in u̇², plus what the bend takes as it is.
        gain = slopes[j] / (2 * step) + bends[j] / 2
        spare = 1 - math.copysign(1.0, gain) * bends[j] * square
        highest = min(highest, square + max(spare, 0.0) / (abs(gain) + 1e-30))
    return highest

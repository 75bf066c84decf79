"""Times a path of joints so that it keeps the arm's limits, and as much of the demonstrated rhythm as it can.

A timing is the rate of the demonstration's own clock along the path: 1 as shown, less where the arm must slow
down, and a little more where it makes up time. `passes` finds the highest rates that keep the limits. A moving
average of the clock then rounds off the jumps in acceleration, and wherever a limit is still passed, the next
round goes slower.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import BSpline, CubicSpline, PchipInterpolator

from drillyard.dmp.primitive.trajectory import MAX_DURATION, even_shares
from drillyard.dmp.safety.joint_motion import Derivatives, JointMotion
from drillyard.dmp.timing.passes import PathDerivatives, earliest_times

# The shares of the limits that the passes use. Rounding off takes the rest.
SPEED_SHARE = 0.97
ACCELERATION_SHARE = 0.85
JERK_SHARE = 0.5
MIN_WINDOW = 0.05  # s, of the moving average
WINDOW_PROBES = 50  # Times within a window at which to look for the rounded clock's arrival at a knot.
MAX_ROUNDS = 12
# A place that passed a limit is slowed by this much more than it needs, so that few rounds suffice.
EXTRA_SLOWING = 1.02
RATE_BISECTIONS = 16
MIN_RATE = 1e-4
_SHORTEST_DURATION = 1e-9  # s; keeps the rates finite where the arm stands still.


class TimedMotion(NamedTuple):
    motion: JointMotion
    shares: np.ndarray  # (samples,): how far through the demonstration each sample is, from 0 to 1


class PathTimer:
    """Times `path`, whose joints are a function of the share of the demonstration's `duration`.

    `grid` (points,) holds evenly spaced shares that resolve the path, and `step` is the longest time between
    the result's samples, in seconds.
    """

    def __init__(
        self, path: BSpline, grid: np.ndarray, duration: float, limits: Derivatives, step: float
    ) -> None:
        self._path = path
        self._grid = grid
        self._duration = duration
        self._limits = limits
        self._step = step
        # The time that the slowest joint needs to turn its full acceleration round.
        self._window = max(MIN_WINDOW, 2 * float((limits.acceleration / limits.jerk).max()))

        middles = (grid[1:] + grid[:-1]) / 2
        acceleration = limits.acceleration * ACCELERATION_SHARE
        self._derivatives = PathDerivatives(
            slopes=path(middles, nu=1) / duration / acceleration,
            bends=path(middles, nu=2) / duration**2 / acceleration,
            spacing=duration * grid[1],
        )

        # At each point, the least duration of the whole motion at which a steady pace keeps a limit.
        for_speed = np.abs(path(grid, nu=1) / (limits.speed * SPEED_SHARE)).max(axis=1)
        for_jerk = np.cbrt(np.abs(path(grid, nu=3) / (limits.jerk * JERK_SHARE)).max(axis=1))
        self._max_rates = duration / np.maximum(for_speed, for_jerk).clip(min=_SHORTEST_DURATION)

    def timed(self, knots: np.ndarray, top_rate: float) -> TimedMotion:
        """A motion within the limits that reaches the shares `knots` (rising, to 1) on time, if it can.

        No part runs more than `top_rate` times as fast as shown. If that is not enough, the motion takes
        longer than the demonstration, and the times of all the knots are stretched alike.
        """
        max_rates = self._max_rates
        for _ in range(MAX_ROUNDS):
            times, duration = self._schedule(max_rates, knots, top_rate)
            timed = self._sampled(times, knots, duration)
            slowdowns = self._slowdowns(timed)
            if slowdowns.max() <= 1:
                return timed
            max_rates = np.minimum(max_rates, self._lowered_rates(times, timed, slowdowns))

        # Slowing it in places has not been enough, so slow all of it.
        while slowdowns.max() > 1 and duration < MAX_DURATION:
            duration = self._whole_steps(duration * slowdowns.max() * EXTRA_SLOWING)
            timed = self._sampled(times, knots, duration)
            slowdowns = self._slowdowns(timed)
        return timed

    def _slowdowns(self, timed: TimedMotion) -> np.ndarray:
        """How many times slower (samples - 1,) each step must be to keep every limit of every joint."""
        return timed.motion.slowdowns(self._limits).max(axis=(0, 2))

    def _schedule(
        self, max_rates: np.ndarray, knots: np.ndarray, top_rate: float
    ) -> tuple[np.ndarray, float]:
        """When (points,) each point of the grid is passed, and the whole duration, in seconds.

        Each stretch between knots gets the one rate that, where the limits allow it, brings it in on time.
        """
        stretch_of_point = np.searchsorted(knots, self._grid).clip(max=len(knots) - 1)
        stretch_shares = np.diff(knots, prepend=0)

        def passing_times(stretch_rates: np.ndarray) -> np.ndarray:
            allowed = np.minimum(max_rates, stretch_rates[stretch_of_point]).clip(min=MIN_RATE)
            return earliest_times(self._derivatives, allowed**2)

        def stretch_durations(stretch_rates: np.ndarray) -> np.ndarray:
            # The moving average adds half its width at each end.
            arrivals = np.interp(knots, self._grid, passing_times(stretch_rates)) + self._window / 2
            arrivals[-1] += self._window / 2
            return np.diff(arrivals, prepend=0)

        high = np.full(len(knots), top_rate)
        needed = float((stretch_durations(high) / stretch_shares).max())
        duration = self._duration if needed <= self._duration else self._whole_steps(needed)

        low = np.zeros(len(knots))
        for _ in range(RATE_BISECTIONS):
            middle = (low + high) / 2
            is_late = stretch_durations(middle) > stretch_shares * duration
            low = np.where(is_late, middle, low)
            high = np.where(is_late, high, middle)
        return passing_times(high), duration

    def _sampled(self, times: np.ndarray, knots: np.ndarray, duration: float) -> TimedMotion:
        """The motion that passes the grid at about `times`, rounded off, and meets the knots exactly."""
        # The mean of the clock over a window is a difference of its integral. It rests beyond its ends.
        integral = PchipInterpolator(times, self._grid).antiderivative()
        end = times[-1]

        def rounded_clock(moments: np.ndarray) -> np.ndarray:
            until_now = integral(moments.clip(0, end)) + (moments - end).clip(min=0)
            until_window = integral((moments - self._window).clip(0, end))
            return ((until_now - until_window) / self._window).clip(0, 1)

        time_shares = even_shares(duration, self._step)
        rounded_end = end + self._window
        via_knots = knots[:-1]
        if len(via_knots):
            # Warp time slightly, so that the rounded clock reaches each knot exactly when it is due.
            arrivals = []
            for knot in via_knots:
                probes = np.interp(knot, self._grid, times) + np.linspace(0, self._window, WINDOW_PROBES)
                arrivals.append(np.interp(knot, rounded_clock(probes), probes))
            warp = CubicSpline([0, *knots], [0, *arrivals, rounded_end], bc_type="natural")
            shares = rounded_clock(warp(time_shares))
        else:
            shares = rounded_clock(time_shares * rounded_end)
        shares[0] = 0
        shares[-1] = 1
        return TimedMotion(JointMotion.through(time_shares * duration, self._path(shares)), shares)

    def _lowered_rates(self, times: np.ndarray, timed: TimedMotion, slowdowns: np.ndarray) -> np.ndarray:
        """Bounds (points,) on the rate that slow the steps whose `slowdowns` (samples - 1,) are above 1."""
        # The moving average lets a step feel the rates a whole window round it.
        window_steps = math.ceil(self._window / timed.motion.step)
        nearby = ndimage.maximum_filter1d(slowdowns, window_steps + 1)
        step_middles = (timed.shares[1:] + timed.shares[:-1]) / 2
        at_points = np.interp(self._grid, step_middles, nearby)
        rates = self._duration * np.gradient(self._grid, times)
        return np.where(at_points > 1, rates / (at_points * EXTRA_SLOWING), np.inf)

    def _whole_steps(self, duration: float) -> float:
        return min(math.ceil(duration / self._step) * self._step, MAX_DURATION)

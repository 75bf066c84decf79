"""Joints in time as a controller follows them, and how much of the arm's limits that takes."""

import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import BSpline, make_interp_spline

from drillyard.arm import Arm

QUINTIC = 5


class Derivatives(NamedTuple):
    """An array (..., n) for each derivative of the joints that an arm limits."""

    speed: np.ndarray
    acceleration: np.ndarray
    jerk: np.ndarray


def limits_of(arm: Arm) -> Derivatives:
    """Each joint's limits (n,), in rad/s, rad/s² and rad/s³."""
    return Derivatives(arm.max_speed, arm.acceleration_limits, arm.jerk_limits)


def resting_spline(times: np.ndarray, values: np.ndarray) -> BSpline:
    """The quintic spline through `values` (samples, n) with no velocity or acceleration at its ends."""
    zeros = np.zeros(values.shape[1])
    at_rest = [(1, zeros), (2, zeros)]  # The first and the second derivative.
    return make_interp_spline(times, values, k=QUINTIC, bc_type=(at_rest, at_rest))


@dataclasses.dataclass(frozen=True, eq=False)
class JointMotion:
    """The smooth motion from rest to rest through samples of the joints, which are evenly spaced in time.

    A controller that is given positions, velocities and accelerations joins the samples by quintics, which
    are the pieces of `curve`. `peaks` bounds those in each step, and so also what finite differences show.
    """

    times: np.ndarray  # (samples,), in seconds from zero
    joints: np.ndarray  # (samples, n)
    curve: BSpline
    peaks: Derivatives  # Each (samples - 1, n).

    @classmethod
    def through(cls, times: np.ndarray, joints: np.ndarray) -> "JointMotion":
        """The motion that passes `joints` at `times`."""
        curve = resting_spline(times, joints)
        steps = len(times) - 1
        velocity = curve.derivative()
        acceleration = velocity.derivative()
        jerk = acceleration.derivative()
        peaks = Derivatives(_peaks(velocity, steps), _peaks(acceleration, steps), _peaks(jerk, steps))
        return cls(times, joints, curve, peaks)

    @property
    def step(self) -> float:
        """The seconds between samples."""
        return self.times[1]

    def velocities(self) -> np.ndarray:
        """(samples, n), in rad/s."""
        return self._sampled_derivative(order=1)

    def accelerations(self) -> np.ndarray:
        """(samples, n), in rad/s²."""
        return self._sampled_derivative(order=2)

    def bulges(self) -> np.ndarray:
        """Bounds (samples - 1, n) on how far a cubic or a quintic leaves the straight line in each step.

        A curve whose acceleration is at most a keeps within a h² / 8 of its chord over a time h.
        """
        return self.peaks.acceleration * self.step**2 / 8

    def slowdowns(self, limits: Derivatives) -> np.ndarray:
        """How many times slower (derivatives, samples - 1, n) each step must be to keep each of `limits`.

        Going k times slower divides speed by k, acceleration by k² and jerk by k³.
        """
        for_speed = self.peaks.speed / limits.speed
        for_acceleration = np.sqrt(self.peaks.acceleration / limits.acceleration)
        for_jerk = np.cbrt(self.peaks.jerk / limits.jerk)
        return np.array([for_speed, for_acceleration, for_jerk])

    def keeps(self, limits: Derivatives) -> bool:
        """Whether every joint is within `limits` all along."""
        return all((peaks <= limit).all() for peaks, limit in zip(self.peaks, limits, strict=True))

    def broken_limit(self, arm: Arm) -> str:
        """Of a motion that is too fast: the lowest derivative that it takes too far, and the worst joint."""
        slowdowns = self.slowdowns(limits_of(arm)).max(axis=1)
        derivative = int((slowdowns > 1).any(axis=1).argmax())
        joint_name = arm.joint_names[slowdowns[derivative].argmax()]
        return f"{joint_name} would break its {Derivatives._fields[derivative]} limit"

    def _sampled_derivative(self, order: int) -> np.ndarray:
        values = self.curve(self.times, order)
        # Exactly: joint_trajectory_controller rejects a trajectory that ends in motion.
        values[[0, -1]] = 0
        return values


def _peaks(curve: BSpline, steps: int) -> np.ndarray:
    """Bounds (steps, n) on the curve's size: in each step it is a weighted mean of a few coefficients."""
    coefficients = np.abs(curve.c[: steps + curve.k])
    return sliding_window_view(coefficients, steps, axis=0).max(axis=0).T

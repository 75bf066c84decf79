"""Joints in time as a controller follows them, and how much of the arm's limits that takes."""

import dataclasses

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import BSpline, make_interp_spline

from drillyard.arm import Arm

LIMIT_NAMES = ("speed", "acceleration", "jerk")
DEGREE = 5


def limits_of(arm: Arm) -> np.ndarray:
    """The limits (3, n) in the order of `LIMIT_NAMES`."""
    return np.array([arm.max_speed, arm.acceleration_limits, arm.jerk_limits])


def resting_spline(times: np.ndarray, values: np.ndarray) -> BSpline:
    """The quintic spline through `values` (samples, n) with no velocity or acceleration at its ends."""
    at_rest = [(order, np.zeros(values.shape[1])) for order in (1, 2)]
    return make_interp_spline(times, values, k=DEGREE, bc_type=(at_rest, at_rest))


@dataclasses.dataclass(frozen=True, eq=False)
class JointMotion:
    """`joints`, `velocities` and `accelerations` (samples, n) at evenly spaced `times` (samples,).

    A controller that is given all three joins the samples by quintics. `peaks` (3, samples - 1, n) bounds
    their speed, acceleration and jerk in each step, and so also what finite differences of `joints` show.
    `shares` (samples,) says how far through the demonstration each sample is, from 0 to 1.
    """

    times: np.ndarray
    shares: np.ndarray
    joints: np.ndarray
    velocities: np.ndarray
    accelerations: np.ndarray
    peaks: np.ndarray

    @classmethod
    def through(cls, times: np.ndarray, shares: np.ndarray, joints: np.ndarray) -> "JointMotion":
        """The smooth motion from rest to rest that passes `joints` at `times`."""
        curve = resting_spline(times, joints)
        velocities = curve(times, 1)
        accelerations = curve(times, 2)
        # Exactly: joint_trajectory_controller rejects a trajectory that ends in motion.
        velocities[[0, -1]] = 0
        accelerations[[0, -1]] = 0
        peaks = np.array([_peaks(curve.derivative(order), len(times) - 1) for order in (1, 2, 3)])
        return cls(times, shares, joints, velocities, accelerations, peaks)

    @property
    def bulges(self) -> np.ndarray:
        """Bounds (samples - 1, n) on how far a cubic or a quintic leaves the straight line in each step."""
        return self.peaks[1] * self.times[1] ** 2 / 8

    def haste(self, limits: np.ndarray) -> np.ndarray:
        """How many times slower (3, samples - 1, n) each step must be to keep `limits` (3, n).

        Going k times slower divides speed by k, acceleration by k² and jerk by k³.
        """
        speed, acceleration, jerk = self.peaks / limits[:, None]
        return np.array([speed, np.sqrt(acceleration), np.cbrt(jerk)])


def _peaks(curve: BSpline, steps: int) -> np.ndarray:
    """Bounds (steps, n) on the curve's size: in each step it is a weighted mean of a few coefficients."""
    coefficients = np.abs(curve.c[: steps + curve.k])
    return sliding_window_view(coefficients, steps, axis=0).max(axis=0).T

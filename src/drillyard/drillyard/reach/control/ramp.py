"""Turns the steps in a policy's joint speeds into commands within the acceleration and jerk limits."""

import math

import numpy as np

from drillyard.arm import Arm

LIMIT_SHARE = 0.8  # of the arm's acceleration and jerk limits
# A controller that misses a command sees no acceleration for a cycle. A Franka faults if even that breaks its
# jerk limit, so the acceleration is cut to fit wherever this share of it would be left.
LEAST_SHARE = 0.35
MAX_SMOOTHING = 0.05  # s


class Ramp:
    """Gives one command for each `tick` of the controller, in two stages.

    The first moves the speeds towards the wanted ones at a bounded acceleration, all joints in proportion,
    so that the arm brakes along a straight line. The second averages the first over `smoothing` seconds,
    which bounds the jerk. A stop therefore ends at exactly zero.
    """

    def __init__(self, arm: Arm, tick: float) -> None:
        self.tick = tick
        jerk = LIMIT_SHARE * arm.jerk_limits
        acceleration = LIMIT_SHARE * arm.acceleration_limits
        can_miss_a_cycle = jerk * tick >= LEAST_SHARE * arm.acceleration_limits
        acceleration = np.where(can_miss_a_cycle, np.minimum(acceleration, jerk * tick), acceleration)
        # The first stage's acceleration can swing from one limit to the other within a tick.
        self.acceleration = np.minimum(acceleration, jerk * MAX_SMOOTHING / 2)
        ticks = math.ceil((2 * self.acceleration / jerk).max() / tick)
        self.smoothing = ticks * tick
        self.speeds = np.zeros(arm.dof)  # of the first stage
        self._recent = np.zeros((ticks, arm.dof))
        self._count = 0

    @property
    def is_at_rest(self) -> bool:
        return not self._recent.any()

    def step(self, wanted: np.ndarray) -> np.ndarray:
        """The next command (n,) on the way to the speeds `wanted`."""
        self.speeds = self.speeds_after(wanted, self.tick)
        self._recent[self._count % len(self._recent)] = self.speeds
        self._count += 1
        return self._recent.sum(axis=0) / len(self._recent)

    def speeds_after(self, wanted: np.ndarray, seconds: float) -> np.ndarray:
        """Where the first stage will be after heading for `wanted` for this long."""
        change = wanted - self.speeds
        needed = self.time_for(change)
        return wanted.copy() if needed <= seconds else self.speeds + change * (seconds / needed)

    def time_for(self, change: np.ndarray) -> float:
        """The seconds that the first stage takes for this change of the speeds."""
        return float((np.abs(change) / self.acceleration).max())

    def braking_move(self, speeds: np.ndarray) -> np.ndarray:
        """How far each joint goes while it brakes from `speeds`."""
        return speeds * (self.time_for(speeds) + self.smoothing) / 2

    def top_speeds(self, braking_time: float) -> np.ndarray:
        """The speeds from which each joint stops within this many seconds."""
        return self.acceleration * (braking_time - min(self.smoothing, braking_time / 2))

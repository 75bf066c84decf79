"""Finds out where the arm rests, from joint states that may be late, frozen or silent."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm
from drillyard.core.errors import JobError

PATIENCE = 1.5  # s, for the next message.
WATCH = 0.05  # s, for which the arm must be seen at rest.
MAX_RESTING_SPEED = 0.05  # As a share of the joint's limit.
# Stamps this far behind our clock may be late. Any further behind, they are taken to be from another clock.
MIN_LAG = 0.2  # s
MAX_LAG = 10.0  # s

# Waits for up to so many seconds until a condition holds, while readings arrive, and says whether it does.
WaitUntil = Callable[[Callable[[], bool], float], bool]


class NoStartState(JobError):
    """It is not known where the arm rests."""


class JointReading(NamedTuple):
    position: float  # rad
    speed: float  # rad/s; 0 if the message has none
    stamp: float  # s, on the sender's clock; 0 if the message has none
    arrival: float  # s, on our monotonic clock


class RestWatch:
    """Keeps each joint's latest reading. `warn` is told of a lag before it is waited for."""

    def __init__(self, arm: Arm, wait_until: WaitUntil, warn: Callable[[str], object]) -> None:
        self._arm = arm
        self._wait_until = wait_until
        self._warn = warn
        # By name, since a gripper's joints often come in messages of their own.
        self._readings: dict[str, JointReading] = {}

    def note(self, name: str, reading: JointReading) -> None:
        """Keep a reading, unless it is of some other joint or has no valid position."""
        if name in self._arm.joint_names and math.isfinite(reading.position):
            self._readings[name] = reading

    def latest(self) -> np.ndarray | None:
        """The joints (n,) as last heard, however long ago."""
        if self._missing():
            return None
        return np.array(self._positions())

    def resting(self, now: float) -> list[float]:
        """Where the arm is at the time `now`, on the stamps' clock, or a NoStartState that says why not.

        An earlier reading would not do: the arm may have moved since it was sent.
        """
        self._readings = {}
        if not self._wait_until(lambda: not self._missing(), PATIENCE):
            raise NoStartState(
                f"joint_states gives no position for {', '.join(self._missing())}; "
                "give start_state, or set from_demonstrated_start"
            )
        lateness = self._catch_up(now)

        before = dict(self._readings)
        if not self._wait_until(lambda: self._is_renewed(before), PATIENCE):
            raise NoStartState("joint_states is frozen: its stamps have stopped moving on")
        for name, limit in zip(self._arm.joint_names, self._arm.max_speed, strict=True):
            if _speed(before[name], self._readings[name]) > MAX_RESTING_SPEED * limit:
                raise NoStartState(f"{name} is moving, and a plan begins at rest{lateness}")
        return self._positions()

    def _catch_up(self, asked: float) -> str:
        """Wait for readings stamped after the time `asked`, if they lag. Returns words on the lag, if any.

        One stream cannot tell a late link from a clock that is a little behind; waiting is right for both.
        """
        oldest_stamp = self._oldest_stamp()
        lag = asked - oldest_stamp
        if not oldest_stamp or not MIN_LAG < lag <= MAX_LAG:
            return ""
        lateness = f"joint_states lags by {lag:.1f} s"
        self._warn(f"{lateness}; waiting for it to show where the arm is now.")
        if not self._wait_until(lambda: self._oldest_stamp() >= asked, lag + PATIENCE):
            raise NoStartState(f"{lateness} and does not catch up, so it is frozen or ever later")
        return f"; {lateness}"

    def _positions(self) -> list[float]:
        return [self._readings[name].position for name in self._arm.joint_names]

    def _missing(self) -> list[str]:
        return [name for name in self._arm.joint_names if name not in self._readings]

    def _oldest_stamp(self) -> float:
        return min(reading.stamp for reading in self._readings.values())

    def _is_renewed(self, before: dict[str, JointReading]) -> bool:
        """Whether every joint has been heard again, long enough after `before` to show any motion."""
        for name, reading in self._readings.items():
            is_too_soon = reading.arrival < before[name].arrival + WATCH
            is_repeated = reading.stamp and reading.stamp == before[name].stamp
            if is_too_soon or is_repeated:
                return False
        return True


def _speed(earlier: JointReading, later: JointReading) -> float:
    """What the positions show or, if greater, what the message says. Many drivers send no speeds, or NaN."""
    has_stamps = later.stamp > earlier.stamp
    interval = later.stamp - earlier.stamp if has_stamps else later.arrival - earlier.arrival
    measured = abs(later.position - earlier.position) / max(interval, WATCH)
    return float(np.fmax(measured, abs(later.speed)))

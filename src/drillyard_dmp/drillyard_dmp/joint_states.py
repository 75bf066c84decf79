"""Finds out where the arm rests, from joint states that may be late, frozen or silent."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from drillyard.arm import Arm
from drillyard.core.errors import JobError
from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node, PeerError

PATIENCE = 1.5  # s, for the next message.
WATCH = 0.05  # s, for which the arm must be seen at rest.
MAX_RESTING_SPEED = 0.05  # As a share of the joint's limit.
# Stamps this far behind our clock may be late. Any further behind, they are taken to be from another clock.
MIN_LAG = 0.2  # s
MAX_LAG = 10.0  # s


class NoStartState(JobError):
    """It is not known where the arm rests."""


class _Reading(NamedTuple):
    position: float
    speed: float  # 0 if the message has none.
    stamp: float  # 0 if the message has none.
    arrival: float


class JointStates:
    def __init__(self, node: Node, arm: Arm) -> None:
        self._node = node
        self._arm = arm
        # By name, since a gripper's joints often come in messages of their own.
        self._readings: dict[str, _Reading] = {}
        node.create_subscription(JointState, "joint_states", self._note, qos_profile_sensor_data)

    def latest(self) -> np.ndarray | None:
        """The joints (n,) as last heard, however long ago."""
        if self._missing():
            return None
        return np.array([self._readings[name].position for name in self._arm.joint_names])

    def resting(self) -> list[float]:
        """Where the arm is now. An earlier message would not do: the arm may have moved since it was sent."""
        asked = self._node.get_clock().now().nanoseconds * 1e-9
        self._readings = {}
        if not self._await(lambda: not self._missing(), PATIENCE):
            raise NoStartState(
                f"joint_states gives no position for {', '.join(self._missing())}; "
                "give start_state, or set from_demonstrated_start"
            )
        lateness = self._catch_up(asked)
        before = dict(self._readings)
        if not self._await(lambda: self._is_renewed(before), PATIENCE):
            raise NoStartState("joint_states is frozen: its stamps have stopped moving on")
        for name, limit in zip(self._arm.joint_names, self._arm.max_speed, strict=True):
            if _speed(before[name], self._readings[name]) > MAX_RESTING_SPEED * limit:
                raise NoStartState(f"{name} is moving, and a plan begins at rest{lateness}")
        return [self._readings[name].position for name in self._arm.joint_names]

    def _catch_up(self, asked: float) -> str:
        """Wait for readings stamped after the time `asked`, if they lag. Returns words on the lag, if any.

        One stream cannot tell a late link from a clock that is a little behind; waiting is right for both.
        """
        lag = asked - self._oldest_stamp()
        if not self._oldest_stamp() or not MIN_LAG < lag <= MAX_LAG:
            return ""
        lateness = f"joint_states lags by {lag:.1f} s"
        self._node.log.warning(f"{lateness}; waiting for it to show where the arm is now.")
        if not self._await(lambda: self._oldest_stamp() >= asked, lag + PATIENCE):
            raise NoStartState(f"{lateness} and does not catch up, so it is frozen or ever later")
        return f"; {lateness}"

    def _missing(self) -> list[str]:
        return [name for name in self._arm.joint_names if name not in self._readings]

    def _oldest_stamp(self) -> float:
        return min(reading.stamp for reading in self._readings.values())

    def _is_renewed(self, before: dict[str, _Reading]) -> bool:
        return all(
            now.arrival >= before[name].arrival + WATCH and (not now.stamp or now.stamp != before[name].stamp)
            for name, now in self._readings.items()
        )

    def _await(self, is_ready: Callable[[], bool], timeout: float) -> bool:
        try:
            self._node.wait_for("joint_states", is_ready, timeout)
        except PeerError:
            return False
        return True

    def _note(self, state: JointState) -> None:
        stamp = seconds_of(state.header.stamp)
        speeds = dict(zip(state.name, state.velocity, strict=False))
        for name, position in zip(state.name, state.position, strict=False):
            if name in self._arm.joint_names and math.isfinite(position):
                self._readings[name] = _Reading(position, speeds.get(name, 0.0), stamp, time.monotonic())


def _speed(before: _Reading, now: _Reading) -> float:
    """What the positions show or, if greater, what the message says. Many drivers send no speeds, or NaN."""
    interval = now.stamp - before.stamp if now.stamp > before.stamp else now.arrival - before.arrival
    return float(np.fmax(abs(now.position - before.position) / max(interval, WATCH), abs(now.speed)))

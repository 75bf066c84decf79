"""Replay memory for a batch of robots, with n-step returns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

# How a stored step ended.
CONTINUES = 0
TERMINATED = 1
CUT = 2  # by a time limit, or because the episode was lost


class Batch(NamedTuple):
    """The learning target is `returns + discounts * value(next_observations)`."""

    observations: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    next_observations: np.ndarray
    weights: np.ndarray  # 0 for a step that must not be learned from, else up to 1


class Replay:
    """A ring with a row for each step. An observation is stored once; its successor is a row on.

    A step that a time limit cut is never learned from, and earlier returns bootstrap just before it. So
    neither its reward, which may be a penalty, nor the end of its episode can be learned as a crash.
    """

    def __init__(self, capacity: int, robots: int, width: int, action: np.ndarray, return_steps: int) -> None:
        """`action` is an example, which gives the shape and type of one."""
        self.robots = robots
        self.return_steps = return_steps
        self.added = 0  # rows, ever
        self.rows = max(capacity // robots, 2 * return_steps + 2)
        self.capacity = self.rows * robots
        self._arrays = {
            "observations": np.zeros((self.capacity, width), np.float32),
            "actions": np.zeros((self.capacity, *action.shape), action.dtype),
            "rewards": np.zeros(self.capacity, np.float32),
            "ends": np.zeros(self.capacity, np.uint8),
        }

    def __len__(self) -> int:
        return min(self.added, self.rows) * self.robots

    def bytes_after(self, steps: int) -> int:
        """The memory in use once that many transitions were added; pages never written cost nothing."""
        filled = min(steps, self.capacity)
        return sum(array[:filled].nbytes for array in self._arrays.values())

    @property
    def can_sample(self) -> bool:
        return self.added > self.return_steps

    @property
    def usable(self) -> range:
        """The transitions that are still kept and whose returns are whole, numbered from the first ever added."""
        oldest = max(self.added - self.rows, 0)
        return range(oldest * self.robots, (self.added - self.return_steps) * self.robots)

    def add(
        self,
        observations: np.ndarray,
        actions: np.ndarray,
        rewards: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
    ) -> None:
        """One step of every robot; `observations` are those that the actions were chosen on."""
        ends = np.where(terminated, TERMINATED, CUT * truncated)
        for array, values in zip(self._arrays.values(), (observations, actions, rewards, ends), strict=True):
            array[self._row(self.added)] = values
        self.added += 1

    def cut(self) -> None:
        """Say that the next step added does not follow from the last."""
        ends = self._arrays["ends"][self._row(self.added - 1)]
        ends[ends == CONTINUES] = CUT

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...], discount: float) -> Batch:
        """Uniformly drawn transitions; each array begins with the dimensions `shape`."""
        return self.batch(rng.integers(self.usable.start, self.usable.stop, shape), discount)

    def batch(self, transitions: np.ndarray, discount: float) -> Batch:
        """Those with these numbers."""
        observations, actions, rewards, ends = self._arrays.values()
        shape = transitions.shape
        first = transitions % self.capacity
        returns = np.zeros(shape, np.float32)
        discounts = np.ones(shape, np.float32)
        last = first.copy()
        is_running = np.ones(shape, bool)
        for _ in range(self.return_steps):
            end = ends.take(last, mode="wrap")
            is_counted = is_running & (end != CUT)
            is_running &= end == CONTINUES
            returns += discounts * rewards.take(last, mode="wrap") * is_counted
            # γ while the episode goes on, 0 at a terminal state, and 1 once the sum has stopped.
            discounts *= ~is_counted + is_running * np.float32(discount)
            last += is_running * self.robots
        return Batch(
            observations=observations.take(first, axis=0),
            actions=actions.take(first, axis=0),
            returns=returns,
            discounts=discounts,
            next_observations=observations.take(last, axis=0, mode="wrap"),
            weights=(ends.take(first) != CUT).astype(np.float32),
        )

    def snapshot(self) -> dict[str, np.ndarray]:
        filled = {name: array[: len(self)] for name, array in self._arrays.items()}
        return {"added": np.array(self.added), **filled}

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        self.added = int(snapshot["added"])
        for name, array in self._arrays.items():
            array[: len(self)] = snapshot[name]

    def _row(self, index: int) -> slice:
        start = index % self.rows * self.robots
        return slice(start, start + self.robots)

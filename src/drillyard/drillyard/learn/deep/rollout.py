"""The steps that a batch of robots took with one policy, and their advantages."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from drillyard.core.archive import Arrays
from drillyard.core.memory import require_memory
from drillyard.learn.learner import Transition


class Steps(NamedTuple):
    """As in the replay, a step that a time limit cut has no weight, and those before it bootstrap from its value."""

    features: np.ndarray
    actions: np.ndarray
    log_chances: np.ndarray
    values: np.ndarray
    rewards: np.ndarray
    continues: np.ndarray  # 0 at a terminal state, else 1
    weights: np.ndarray


def generalized_advantages(
    steps: Steps, last_values: np.ndarray, discount: float, decay: float
) -> np.ndarray:
    """GAE (Schulman et al. 2016), for steps of (time, robots): A = δ + γ λ A', where δ = r + γ V' - V."""
    discounts = np.float32(discount) * steps.continues
    next_values = np.vstack([steps.values[1:], last_values])
    advantages = steps.weights * (steps.rewards + discounts * next_values - steps.values)
    carried = steps.weights * discounts * np.float32(decay)
    for time in reversed(range(len(advantages) - 1)):
        advantages[time] += carried[time] * advantages[time + 1]
    return advantages


class Rollout:
    """Arrays of (horizon, robots, ...). Once it is full, the next step begins it anew."""

    def __init__(self, horizon: int, robots: int, width: int, action: np.ndarray) -> None:
        """`action` is an example, which gives the shape and type of one."""
        self.robots = robots
        self.added = 0  # rows, ever
        self._horizon = horizon
        features = np.zeros((horizon, robots, width), np.float32)
        actions = np.zeros((horizon, robots, *action.shape), action.dtype)
        numbers = np.zeros((len(Steps._fields) - 2, horizon, robots), np.float32)
        self._steps = Steps(features, actions, *numbers)

    @property
    def is_full(self) -> bool:
        return self.added % self._horizon == 0

    def require_memory(self, copies: int) -> None:
        require_memory(copies * sum(array.nbytes for array in self._steps))

    def add(
        self,
        features: np.ndarray,
        actions: np.ndarray,
        log_chances: np.ndarray,
        values: np.ndarray,
        step: Transition,
    ) -> None:
        weights = step.terminated | ~step.truncated
        row = Steps(features, actions, log_chances, values, step.rewards, ~step.terminated, weights)
        for array, part in zip(self._steps, row, strict=True):
            array[self.added % self._horizon] = part
        self.added += 1

    def cut(self) -> None:
        """Say that the next step added does not follow from the last."""
        last = (self.added - 1) % self._horizon
        self._steps.weights[last] = 1 - self._steps.continues[last]

    def advantages(self, last_values: np.ndarray, discount: float, decay: float) -> np.ndarray:
        return generalized_advantages(self._steps, last_values, discount, decay)

    def flat(self) -> Steps:
        """Arrays of (horizon × robots, ...)."""
        return Steps(*(array.reshape(-1, *array.shape[2:]) for array in self._steps))

    def snapshot(self) -> Arrays:
        rows = self.added % self._horizon
        filled = {name: array[:rows].copy() for name, array in self._steps._asdict().items()}
        return {"added": np.array(self.added), **filled}

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        self.added = int(snapshot["added"])
        for name, array in self._steps._asdict().items():
            array[: self.added % self._horizon] = snapshot[name]

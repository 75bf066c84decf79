"""What the training loop asks of an algorithm. A learner sees arrays only."""

import abc
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from gymnasium.spaces import Space

from drillyard.core.archive import Arrays
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy


class Spaces(NamedTuple):
    """The kinds of space that a skill has, or that an algorithm takes."""

    observations: Literal["discrete", "continuous"]
    actions: Literal["discrete", "continuous"]

    def __str__(self) -> str:
        return f"{self.observations} observations and {self.actions} actions"


class Problem(NamedTuple):
    """What a learner is told of its task."""

    observations: Space  # of one robot
    actions: Space
    robots: int = 1
    encoder: Sequence[Layer] = ()  # frozen layers that a new network may begin with
    start: Policy | None = None  # a policy to go on from, which is known to fit


class Transition(NamedTuple):
    """One step of every robot. Where an episode ended, `next_observations` begins the next one."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    next_observations: np.ndarray
    info: dict[str, Any]


class Learner(abc.ABC):
    """A subclass is an algorithm. `config` is an instance of its `settings`."""

    settings: ClassVar[type]
    takes: ClassVar[tuple[Spaces, ...]]

    def __init__(self, config: Any, loop: LoopSettings, problem: Problem) -> None:
        self.config = config
        self.loop = loop
        self.values = np.zeros(problem.robots)  # its estimate of each robot's return at the last `act`

    @abc.abstractmethod
    def act(self, observations: np.ndarray) -> np.ndarray:
        """Actions for training, with exploration."""

    @abc.abstractmethod
    def observe(self, step: Transition) -> None:
        """Learn from what the last actions led to."""

    @abc.abstractmethod
    def policy(self) -> Policy:
        """The greedy policy now, which later learning does not change."""

    @abc.abstractmethod
    def snapshot(self) -> Arrays:
        """All of its state, random state included."""

    @abc.abstractmethod
    def restore(self, snapshot: Arrays) -> None:
        """The inverse of `snapshot`."""

    def forget_episodes(self) -> None:
        """The episodes under way were lost; the next observations begin new ones."""

    def metrics(self) -> dict[str, float]:
        """Figures to log, with the same keys each time."""
        return {}

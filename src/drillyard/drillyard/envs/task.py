"""What a skill's task offers: the rules of an episode, on a simulator that holds a batch of robots."""

import abc
import enum
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from drillyard.core.archive import Arrays
from drillyard.envs.episodes import Draw, EpisodeStream, Purpose, StreamPosition
from drillyard.policy.interface import Interface

FIRST_ROBOT = np.zeros(1, int)  # `robots`, for a batch of one


class Outcome(enum.IntEnum):
    """A time limit truncates an episode; the goal and a collision terminate it.

    The last two are for other people's environments, which need not end as ours do.
    """

    RUNNING = 0
    GOAL = 1
    COLLISION = 2
    TIME_LIMIT = 3
    TERMINATED = 4  # with no success
    GOAL_AT_TIME_LIMIT = 5

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


# The same, for comparing with arrays: NumPy takes these far quicker than an enum's members.
RUNNING, GOAL, COLLISION, TIME_LIMIT, *_ = (np.array(outcome, np.uint8) for outcome in Outcome)
# An entry for each outcome, so that `IS_SUCCESS[outcomes]` has one for each robot.
IS_SUCCESS = np.isin(list(Outcome), [Outcome.GOAL, Outcome.GOAL_AT_TIME_LIMIT])
IS_TRUNCATION = np.isin(list(Outcome), [Outcome.TIME_LIMIT, Outcome.GOAL_AT_TIME_LIMIT])


class StepResult(NamedTuple):
    """What one step of n robots led to."""

    observations: np.ndarray
    rewards: np.ndarray  # (n,)
    outcomes: np.ndarray  # (n,) uint8, of Outcome


def outcomes_of(
    reached: np.ndarray, out_of_time: np.ndarray, collided: np.ndarray | None = None
) -> np.ndarray:
    """From (n,) booleans. A collision wins over the goal, and either wins over the time limit.

    >>> outcomes_of(np.array([False, True, False]), out_of_time=np.array([False, True, True]))
    array([0, 1, 3], dtype=uint8)
    """
    outcomes = out_of_time.view(np.uint8) * TIME_LIMIT
    outcomes[reached] = GOAL
    if collided is not None:
        outcomes[collided] = COLLISION
    return outcomes


class Task(abc.ABC):
    """Follows the episodes of `count` robots. `robots` is always an array of indices, in rising order."""

    count: int
    interface: Interface
    retries = 0.0  # the chance that training repeats an episode that failed
    can_restore = False  # whether it has `snapshot` and `restore`
    reset_options: ClassVar[Mapping[str, Any]] = {}  # those that Gymnasium's `reset` takes, with defaults
    render_fps: ClassVar[int] = 20

    @abc.abstractmethod
    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        """Start these robots' episodes, and return their first observations."""

    @abc.abstractmethod
    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        """Let these robots act. One whose episode has ended waits for `begin`."""

    def episode_source(self, seed: int, purpose: Purpose) -> Draw:
        """How this seed's episodes are drawn. From now on, `begin` is given those."""
        raise NotImplementedError(f"{type(self).__name__} gets its episodes from elsewhere")

    def stream(self, position: StreamPosition) -> EpisodeStream:
        return EpisodeStream(self.episode_source(position.seed, Purpose(position.purpose)), position)

    def episodes(self, seed: int, purpose: Purpose, count: int) -> np.ndarray:
        """The first episodes of a seed."""
        return self.stream(StreamPosition(seed, purpose)).take(count)

    def apply_reset(self, episodes: np.ndarray, seed: int | None, options: Mapping[str, Any]) -> None:
        """Change the episodes that a `reset` begins, as its arguments ask."""

    def info(self) -> dict[str, np.ndarray]:
        """Entries for Gymnasium's `info` that describe each robot now. Later steps must not change them."""
        return {}

    def render(self) -> tuple[np.ndarray, ...]:
        """An RGB image of each robot."""
        raise NotImplementedError(f"{type(self).__name__} has no picture")

    def snapshot(self) -> Arrays:
        """All that `restore` needs to go on exactly from here."""
        raise NotImplementedError

    def restore(self, snapshot: Arrays) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Stop the robots, and release whatever the simulator holds."""

"""Plays given episodes to their ends, on any task."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from drillyard.core.rates import rate_scores
from drillyard.core.score import Scores
from drillyard.envs.task import IS_SUCCESS, RUNNING, StepResult, Task
from drillyard.policy.policy import Policy

MAX_BATCH = 2048  # robots; more are no quicker

# From observations, and whose they are, to actions.
Controller = Callable[[np.ndarray, np.ndarray], np.ndarray]
OnEnded = Callable[[int], object]  # is told how many more episodes have ended


class Rollouts(NamedTuple):
    """One entry an episode."""

    outcomes: np.ndarray
    steps: np.ndarray
    returns: np.ndarray

    @property
    def successes(self) -> np.ndarray:
        return IS_SUCCESS[self.outcomes]

    def one(self, number: int) -> "Rollouts":
        """That episode alone."""
        return Rollouts(*(values[[number]] for values in self))

    def scores(self) -> Scores:
        """What every skill's evaluation reports."""
        count = len(self.outcomes)
        return {
            "episodes": count,
            **rate_scores("success", self.successes.sum(), count),
            "mean_steps": float(self.steps.mean()),
            "mean_return": float(self.returns.mean()),
        }


class Recorder:
    """Watches rollouts; override what you need. `numbers` says which episode each of `robots` plays."""

    def began(self, robots: np.ndarray, numbers: np.ndarray) -> None: ...

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None: ...


class EndCounter(Recorder):
    """Reports progress."""

    def __init__(self, on_ended: OnEnded) -> None:
        self._on_ended = on_ended

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        ended = np.count_nonzero(result.outcomes)
        if ended:
            self._on_ended(int(ended))


class Paths(Recorder):
    """Where each episode's robot was at its start and after each step. `locate` gives a row for each robot."""

    def __init__(self, locate: Callable[[np.ndarray], np.ndarray]) -> None:
        self._locate = locate
        self._places: dict[int, list[np.ndarray]] = {}

    def began(self, robots: np.ndarray, numbers: np.ndarray) -> None:
        for number, place in zip(numbers.tolist(), self._locate(robots), strict=True):
            self._places.setdefault(number, []).append(place)

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        self.began(robots, numbers)

    def arrays(self) -> list[np.ndarray]:
        """(steps + 1, ...) for each episode."""
        return [np.array(places) for places in self._places.values()]


def greedy(policy: Policy) -> Controller:
    return lambda observations, robots: policy.act(observations)


def play(
    act: Controller,
    task: Task,
    episodes: np.ndarray,
    recorders: Sequence[Recorder] = (),
    until: int | None = None,
) -> Rollouts:
    """A robot whose episode ends takes the next that nobody has played, and rests once there is none.

    With `until`, all stop once the episode of that number has ended.
    """
    total = len(episodes)
    played = Rollouts(np.zeros(total, np.uint8), np.zeros(total, int), np.zeros(total))

    def begin(robots: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        observations = task.begin(robots, episodes[numbers])
        for recorder in recorders:
            recorder.began(robots, numbers)
        return observations

    begun = min(task.count, total)
    robots = np.arange(begun)
    numbers = np.arange(begun)
    observations = begin(robots, numbers)
    while len(robots):
        result = task.step(robots, act(observations, robots))
        played.steps[numbers] += 1
        played.returns[numbers] += result.rewards
        for recorder in recorders:
            recorder.stepped(robots, numbers, result)
        observations = result.observations
        (ended,) = result.outcomes.nonzero()
        if not len(ended):
            continue
        played.outcomes[numbers[ended]] = result.outcomes[ended]
        if until is not None and played.outcomes[until] != RUNNING:
            break
        is_playing = result.outcomes == RUNNING
        restarting = ended[: total - begun]
        if len(restarting):
            numbers[restarting] = begun + np.arange(len(restarting))
            observations[restarting] = begin(robots[restarting], numbers[restarting])
            is_playing[restarting] = True
            begun += len(restarting)
        (playing,) = is_playing.nonzero()
        robots = robots.take(playing)
        numbers = numbers.take(playing)
        observations = observations.take(playing, axis=0)
    return played

"""Scores the policies of one training against each other."""

from drillyard.core.score import Score
from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import greedy, play
from drillyard.envs.task import Task
from drillyard.policy.policy import Policy


class Validator:
    """Plays the same validation episodes each time, so that two scores differ by their policies alone."""

    def __init__(self, task: Task, seed: int, episodes: int, score: Score) -> None:
        self._task = task
        self._episodes = task.episodes(seed, Purpose.VALIDATION, episodes)
        self._score = score

    def __call__(self, policy: Policy) -> float:
        policy.require_fit(self._task.interface)
        played = play(greedy(policy), self._task, self._episodes)
        return self._score.of(float(played.successes.mean()), float(played.returns.mean()))

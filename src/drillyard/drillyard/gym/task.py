"""Copies of a Gymnasium environment, as a task. An episode is the seed of its reset."""

from typing import Any

import gymnasium
import numpy as np

from drillyard.core.archive import Arrays
from drillyard.core.errors import EpisodesLost, InputError
from drillyard.envs.episodes import Draw, Purpose
from drillyard.envs.replay import Viewer
from drillyard.envs.task import Outcome, StepResult, Task
from drillyard.gym.making import interface_of, make_env, naming_failures
from drillyard.gym.settings import GymSettings
from drillyard.gym.translation import ActionTranslator, ObservationTranslator

EPISODE = np.dtype([("seed", np.int64)])
BLOCK = 256  # episodes
SEEDS = 2**30  # for each purpose; some environments take no seed above 2³²


class GymTask(Task):
    """An environment's state cannot be saved, so a snapshot holds each episode's seed and actions so far."""

    can_restore = True

    def __init__(self, settings: GymSettings, count: int) -> None:
        self.count = count
        self._settings = settings
        self._envs = [self._make() for _ in range(count)]
        self._observed = ObservationTranslator(self._envs[0].observation_space)
        self._commanded = ActionTranslator(self._envs[0].action_space)
        self.interface = interface_of(settings.env, self._envs[0])
        self._observations = np.zeros((count, self._observed.terms.size), np.float32)
        self._episodes = np.zeros(count, EPISODE)
        self._actions: list[list[Any]] = [[] for _ in range(count)]  # each episode's so far

    def episode_source(self, seed: int, purpose: Purpose) -> Draw:
        return lambda rng, block: (purpose * SEEDS + rng.integers(SEEDS, size=BLOCK)).astype(EPISODE)

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self._episodes[robots] = episodes
        with naming_failures(self._settings.env):
            for robot, seed in zip(robots.tolist(), episodes["seed"].tolist(), strict=True):
                observation, _ = self._envs[robot].reset(seed=seed)
                self._observations[robot] = self._observed.row(observation)
                self._actions[robot] = []
        return self._finite(self._observations.take(robots, axis=0), "an observation")

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        commands = self._commanded.native(actions)
        rewards = np.zeros(len(robots))
        outcomes = np.zeros(len(robots), np.uint8)
        with naming_failures(self._settings.env):
            for index, (robot, action) in enumerate(zip(robots.tolist(), actions.tolist(), strict=True)):
                observation, reward, terminated, truncated, info = self._envs[robot].step(commands[index])
                rewards[index] = reward
                self._observations[robot] = self._observed.row(observation)
                self._actions[robot].append(action)
                if terminated or truncated:
                    outcomes[index] = _outcome(terminated, bool(info.get("is_success")))
        observations = self._finite(self._observations.take(robots, axis=0), "an observation")
        return StepResult(observations, self._finite(rewards, "a reward"), outcomes)

    def viewer(self) -> Viewer:
        """Makes the first copy anew as one that draws, so it comes before that copy's episode begins."""
        name = self._settings.env
        if "rgb_array" not in self._envs[0].metadata.get("render_modes", ()):
            raise InputError(f"{name} has no render mode rgb_array")
        self._envs[0].close()
        self._envs[0] = self._make(render_mode="rgb_array")

        def picture() -> np.ndarray:
            with naming_failures(name):
                return np.asarray(self._envs[0].render())

        return picture

    def snapshot(self) -> Arrays:
        return {
            "episodes": self._episodes.copy(),
            "lengths": np.array(list(map(len, self._actions))),
            "actions": np.array([action for actions in self._actions for action in actions]),
            "observations": self._observations.copy(),
        }

    def restore(self, snapshot: Arrays) -> None:
        if not self._plays_again(snapshot):
            raise EpisodesLost(f"{self._settings.env} does not repeat an episode from its seed")

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _plays_again(self, snapshot: Arrays) -> bool:
        """Whether the episodes' seeds and actions lead to where they were."""
        lengths = snapshot["lengths"]
        firsts = lengths.cumsum() - lengths
        self.begin(np.arange(self.count), snapshot["episodes"])
        for time in range(lengths.max()):
            robots = np.flatnonzero(lengths > time)
            if self.step(robots, snapshot["actions"][firsts[robots] + time]).outcomes.any():
                return False
        return np.array_equal(self._observations, snapshot["observations"])

    def _make(self, **options: Any) -> gymnasium.Env:
        settings = self._settings
        return make_env(settings.env, settings.env_kwargs, max_episode_steps=settings.max_steps, **options)

    def _finite(self, values: np.ndarray, what: str) -> np.ndarray:
        if not np.isfinite(values).all():
            raise InputError(f"env: {self._settings.env} gave {what} that is not finite")
        return values


def _outcome(terminated: bool, is_success: bool) -> Outcome:
    if terminated:
        return Outcome.GOAL if is_success else Outcome.TERMINATED
    return Outcome.GOAL_AT_TIME_LIMIT if is_success else Outcome.TIME_LIMIT

"""Evaluates a policy in a vector environment that draws its own episodes, such as another process's."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import EpisodesLost
from drillyard.envs.rollouts import Recorder, Rollouts, play
from drillyard.envs.task import Outcome, StepResult, Task
from drillyard.envs.vector_env import InterfaceVectorEnv
from drillyard.learn.tally import EndedEpisodes, Tally
from drillyard.policy.policy import Policy

log = logging.getLogger(__name__)


class HostedTask(Task):
    """`envs` as a task. They restart a robot as soon as its episode ends, so `begin` only has to look."""

    def __init__(self, envs: InterfaceVectorEnv, seed: int) -> None:
        self.count = envs.num_envs
        self.interface = envs.interface
        self._envs = envs
        self._observations, _ = envs.reset(seed=seed, options={"evaluation": True})
        self._actions = np.zeros(self.count, int)  # a robot that is not needed repeats its last

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        return self._observations[robots]

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        self._actions[robots] = actions
        self._observations, rewards, _, _, info = self._envs.step(self._actions)
        observations = info.get("final_obs", self._observations)
        return StepResult(observations[robots], rewards[robots], info["outcome"][robots])


class HostedStep(NamedTuple):
    """One step of the robots that still play, for those who show it."""

    actions: np.ndarray
    rewards: np.ndarray
    first_return: float  # the first robot's, so far
    ended: EndedEpisodes | None


class HostedEvaluation(Recorder):
    """For a discrete policy. It keeps the episodes that have ended, whatever interrupts it."""

    def __init__(self, policy: Policy, envs: InterfaceVectorEnv) -> None:
        policy.require_fit(envs.interface)
        self.outcomes: list[Outcome] = []
        self._steps: list[int] = []
        self._returns: list[float] = []
        self._policy = policy
        self._envs = envs

    @property
    def rollouts(self) -> Rollouts:
        return Rollouts(np.array(self.outcomes, np.uint8), np.array(self._steps), np.array(self._returns))

    def run(self, episodes: int, seed: int, on_step: Callable[[HostedStep], None]) -> None:
        """Play until that many episodes have ended. If the environment loses some, others replace them."""
        self._on_step = on_step
        while len(self.outcomes) < episodes:
            done = len(self.outcomes)
            self._tally = Tally(self._envs.num_envs)
            try:
                play(self._act, HostedTask(self._envs, seed + done), np.arange(done, episodes), [self])
            except EpisodesLost as error:
                log.warning("%s. The episodes under way do not count.", error)

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        self._tally.add(result.rewards, self._q_values.max(axis=1), robots)
        first_return = self._tally.returns[robots[0]]
        has_ended = result.outcomes != Outcome.RUNNING
        ended = None
        if has_ended.any():
            outcomes = result.outcomes[has_ended]
            ended = self._tally.end(robots[has_ended], outcomes == Outcome.GOAL)
            self.outcomes += map(Outcome, outcomes)
            self._steps += ended.lengths.astype(int).tolist()
            self._returns += ended.returns.tolist()
        self._on_step(HostedStep(self._q_values.argmax(axis=1), result.rewards, first_return, ended))

    def _act(self, observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        self._q_values = self._policy.outputs(observations)
        return self._q_values.argmax(axis=1)

"""Tabular Sarsa(λ), after Sutton and Barto. After each step, for every state and action:

    δ = r + γ Q(s', a') − Q(s, a);    Q += α δ e;    e *= γ λ

where the trace e(s, a) was first raised by one (accumulating) or set to one (replacing).
"""

from typing import Any, Literal

import numpy as np
from gymnasium.spaces import flatdim

from drillyard.core.archive import Arrays, generator_array, restore_generator
from drillyard.core.errors import InputError
from drillyard.learn.learner import Learner, Problem, Spaces, Transition
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy
from drillyard.settings import setting, settings

MAX_TABLE_SIZE = 50_000_000
# Fainter traces are dropped, so that a step's cost does not grow with the table or the episode.
FAINTEST_TRACE = 1e-9
NOT_CHOSEN = -1
OWN_STREAM = 1  # so that the learner does not draw the same numbers as an environment with the same seed


@settings
class SarsaSettings:
    """ε falls linearly from the first episode to the last."""

    learning_rate: float = setting(0.1, "α, the share of each error that is corrected.", gt=0, le=1)
    discount_factor: float = setting(0.9, "γ, the weight of the next step's value.", ge=0, le=1)
    trace_decay: float = setting(0.9, "λ; 0 is one-step Sarsa.", ge=0, le=1)
    traces: Literal["replacing", "accumulating"] = setting(
        "replacing", "A revisit sets a trace to 1 and clears the state's others, or adds 1 to it."
    )
    epsilon: float = setting(0.9, "The first chance of a random action.", ge=0, le=1)
    epsilon_min: float = setting(0.0, "The last chance of a random action.", ge=0, le=1)


class Sarsa(Learner):
    """A learner for one environment, whose states and actions are numbered from 0."""

    settings = SarsaSettings
    takes = (Spaces(observations="discrete", actions="discrete"),)
    config: SarsaSettings

    # The state-action pairs that have a trace, as indices into the flat table, and their traces.
    _pairs: np.ndarray
    _traces: np.ndarray

    def __init__(self, config: SarsaSettings, loop: LoopSettings, problem: Problem) -> None:
        super().__init__(config, loop, problem)
        states = flatdim(problem.observations)
        actions = flatdim(problem.actions)
        if problem.robots != 1:
            raise InputError(f"Sarsa learns from one robot, got {problem.robots}")
        if states * actions > MAX_TABLE_SIZE:
            raise InputError(
                f"{states:,} states × {actions:,} actions is over the limit of {MAX_TABLE_SIZE:,}"
            )
        self.rng = np.random.default_rng([loop.seed, OWN_STREAM])
        self.table = np.zeros((states, actions))
        if problem.start:
            self.table[:] = problem.start.outputs(np.arange(states))
        self.steps = 0
        self.episodes = loop.earlier_episodes
        self.forget_episodes()

    @property
    def epsilon(self) -> float:
        """The chance of a random action now."""
        share_done = self.steps / self.loop.steps
        if self.loop.max_episodes:
            share_done = max(share_done, self.episodes / max(self.loop.max_episodes - 1, 1))
        return self.config.epsilon + min(share_done, 1) * (self.config.epsilon_min - self.config.epsilon)

    def choose(self, state: int) -> int:
        """An ε-greedy action; ties are broken at random."""
        row = self.table[state]
        is_exploring = self.rng.random() < self.epsilon
        candidates = np.flatnonzero((row == row.max()) | is_exploring)
        return int(candidates[self.rng.integers(len(candidates))])

    def update(self, state: int, action: int, reward: float, next_value: float) -> None:
        """One step of the rule above; `next_value` is Q(s', a'), or 0 at a terminal state."""
        config = self.config
        self._raise_trace(state, action)
        error = reward + config.discount_factor * next_value - self.table[state, action]
        self.table.reshape(-1)[self._pairs] += config.learning_rate * error * self._traces
        self._traces *= config.discount_factor * config.trace_decay
        is_alive = self._traces > FAINTEST_TRACE
        self._pairs = self._pairs[is_alive]
        self._traces = self._traces[is_alive]

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, truncated: bool
    ) -> None:
        """Choose the next action, and learn from the step. A time limit is not a terminal state."""
        self._next_action = self.choose(next_state)
        next_value = 0.0 if terminated else self.table[next_state, self._next_action]
        self.update(state, action, reward, next_value)
        self.steps += 1
        if terminated or truncated:
            self.episodes += 1
            self.forget_episodes()

    def act(self, observations: Any) -> np.ndarray:
        """The action that the last update counted on, which is what makes Sarsa on-policy."""
        state = int(observations[0])
        self.values = self.table[state].max(keepdims=True)
        action = self.choose(state) if self._next_action == NOT_CHOSEN else self._next_action
        return np.array([action])

    def observe(self, step: Transition) -> None:
        terminated = step.terminated[0]
        truncated = step.truncated[0]
        reached = step.info["final_obs"] if terminated or truncated else step.next_observations
        self.learn(step.observations[0], step.actions[0], step.rewards[0], reached[0], terminated, truncated)

    def forget_episodes(self) -> None:
        self._pairs = np.empty(0, int)
        self._traces = np.empty(0)
        self._next_action = NOT_CHOSEN

    def policy(self) -> Policy:
        bias = np.zeros(self.table.shape[1], np.float32)
        return Policy([Layer(self.table.astype(np.float32), bias, "linear")], "table")

    def metrics(self) -> dict[str, float]:
        return {"epsilon": self.epsilon}

    def snapshot(self) -> Arrays:
        return {
            "table": self.table.copy(),
            "pairs": self._pairs.copy(),
            "traces": self._traces.copy(),
            "counts": np.array([self.steps, self.episodes, self._next_action]),
            "rng": generator_array(self.rng),
        }

    def restore(self, snapshot: Arrays) -> None:
        self.table = snapshot["table"].copy()
        self._pairs = snapshot["pairs"].copy()
        self._traces = snapshot["traces"].copy()
        self.steps, self.episodes, self._next_action = snapshot["counts"].tolist()
        restore_generator(self.rng, snapshot["rng"])

    def _raise_trace(self, state: int, action: int) -> None:
        action_count = self.table.shape[1]
        pair = state * action_count + action
        if self.config.traces == "replacing":
            self._traces[self._pairs // action_count == state] = 0
        if pair not in self._pairs:
            self._pairs = np.append(self._pairs, pair)
            self._traces = np.append(self._traces, 0)
        self._traces[self._pairs == pair] += 1

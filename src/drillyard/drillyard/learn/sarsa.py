"""Tabular Sarsa(λ), after Sutton and Barto. After each step, for every state and action:

    δ = r + γ Q(s', a') − Q(s, a);    Q += α δ e;    e *= γ λ

where the trace e(s, a) was first raised by one (accumulating) or set to one (replacing).
"""

import json
from typing import TYPE_CHECKING, Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from drillyard.core.errors import InputError
from drillyard.learn.settings import LoopSettings
from drillyard.policy.policy import Layer, Policy
from drillyard.settings import build, setting, settings

if TYPE_CHECKING:
    from drillyard.learn.loop import Transition

MAX_TABLE_SIZE = 50_000_000
# Fainter traces are dropped, so that a step's cost does not grow with the table or the episode.
FAINTEST_TRACE = 1e-9


@settings
class SarsaSettings(LoopSettings):
    """ε falls linearly from the first episode to the last."""

    max_episodes: int = setting(50, "Training ends after this episode; 0 is no limit.", ge=0)
    learning_rate: float = setting(0.1, "α, the share of each error that is corrected.", gt=0, le=1)
    discount_factor: float = setting(0.9, "γ, the weight of the next step's value.", ge=0, le=1)
    trace_decay: float = setting(0.9, "λ; 0 is one-step Sarsa.", ge=0, le=1)
    traces: Literal["replacing", "accumulating"] = setting(
        "replacing", "A revisit sets a trace to 1 and clears the state's others, or adds 1 to it."
    )
    epsilon: float = setting(0.9, "The first chance of a random action.", ge=0, le=1)
    epsilon_min: float = setting(0.0, "The last chance of a random action.", ge=0, le=1)


class Sarsa:
    """A learner for one environment, whose states and actions are numbered from 0."""

    # The state-action pairs that have a trace, as indices into the flat table, and their traces.
    _pairs: np.ndarray
    _traces: np.ndarray

    def __init__(self, config: SarsaSettings, states: int, actions: int, start: Policy | None = None) -> None:
        if states * actions > MAX_TABLE_SIZE:
            raise InputError(
                f"{states:,} states × {actions:,} actions is over the limit of {MAX_TABLE_SIZE:,}"
            )
        self.config, self.rng = config, np.random.default_rng([config.seed, 1])
        self.table, self.values = np.zeros((states, actions)), np.zeros(1)
        if start:
            start.require_sizes(states, actions)
            self.table[:] = start.outputs(np.arange(states))
        self.steps, self.episodes = 0, config.earlier_episodes
        self.forget_episodes()

    @property
    def epsilon(self) -> float:
        config = self.config
        by_episodes = self.episodes / max(config.max_episodes - 1, 1) if config.max_episodes else 0
        share = min(max(by_episodes, self.steps / config.steps), 1)
        return config.epsilon + share * (config.epsilon_min - config.epsilon)

    def choose(self, state: int) -> int:
        """An ε-greedy action; ties are broken at random."""
        row = self.table[state]
        choices = np.flatnonzero((row == row.max()) | (self.rng.random() < self.epsilon))
        return int(choices[self.rng.integers(len(choices))])

    def update(self, state: int, action: int, reward: float, next_value: float) -> None:
        """One step of the rule above; `next_value` is Q(s', a'), or 0 at a terminal state."""
        config, width = self.config, self.table.shape[1]
        pair = state * width + action
        if config.traces == "replacing":
            self._traces[self._pairs // width == state] = 0
        if pair not in self._pairs:
            self._pairs, self._traces = np.append(self._pairs, pair), np.append(self._traces, 0)
        self._traces[self._pairs == pair] += 1
        error = reward + config.discount_factor * next_value - self.table[state, action]
        self.table.reshape(-1)[self._pairs] += config.learning_rate * error * self._traces
        self._traces *= config.discount_factor * config.trace_decay
        alive = self._traces > FAINTEST_TRACE
        self._pairs, self._traces = self._pairs[alive], self._traces[alive]

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool, truncated: bool
    ) -> None:
        """Choose the next action, and learn from the step. A time limit is not a terminal state."""
        self._next_action = self.choose(next_state)
        self.update(state, action, reward, 0.0 if terminated else self.table[next_state, self._next_action])
        self.steps += 1
        if terminated or truncated:
            self.episodes += 1
            self.forget_episodes()

    def act(self, observations: Any) -> np.ndarray:
        """The action that the last update counted on, which is what makes Sarsa on-policy."""
        state = int(observations[0])
        self.values = self.table[state].max(keepdims=True)
        return np.array([self.choose(state) if self._next_action < 0 else self._next_action])

    def observe(self, step: "Transition") -> None:
        terminated, truncated = step.terminated[0], step.truncated[0]
        reached = step.info["final_obs"] if terminated or truncated else step.next_observations
        self.learn(step.observations[0], step.actions[0], step.rewards[0], reached[0], terminated, truncated)

    def forget_episodes(self) -> None:
        self._pairs, self._traces, self._next_action = np.empty(0, int), np.empty(0), -1

    def policy(self) -> Policy:
        bias = np.zeros(self.table.shape[1], np.float32)
        return Policy([Layer(self.table.astype(np.float32), bias, "linear")], "table")

    def metrics(self) -> dict[str, float]:
        return {"epsilon": self.epsilon}

    def snapshot(self) -> dict[str, np.ndarray]:
        return {
            "table": self.table.copy(),
            "pairs": self._pairs.copy(),
            "traces": self._traces.copy(),
            "counts": np.array([self.steps, self.episodes, self._next_action]),
            "rng": np.array(json.dumps(self.rng.bit_generator.state)),
        }

    def restore(self, snapshot: dict[str, np.ndarray]) -> None:
        self.table, self._pairs, self._traces = (
            snapshot[name].copy() for name in ("table", "pairs", "traces")
        )
        self.steps, self.episodes, self._next_action = snapshot["counts"].tolist()
        self.rng.bit_generator.state = json.loads(str(snapshot["rng"]))


def numbered(env: gymnasium.Env) -> gymnasium.Env:
    """`env` with its observations and actions numbered from 0, as a table needs them."""
    if not isinstance(env.action_space, spaces.Discrete):
        raise InputError(f"a table needs Discrete actions, got {env.action_space}")
    (sizes, starts), first = _digits(env.observation_space), int(env.action_space.start)
    env = gymnasium.wrappers.TransformAction(
        env, lambda action: first + action, spaces.Discrete(env.action_space.n)
    )
    return gymnasium.wrappers.TransformObservation(
        env,
        lambda seen: int(np.ravel_multi_index(tuple(np.ravel(seen) - starts), sizes)),
        spaces.Discrete(int(np.prod(sizes))),
    )


def solve(env: gymnasium.Env, **values: Any) -> tuple[Policy, np.ndarray]:
    """Learn any discrete environment; `values` are `SarsaSettings`. Returns the greedy policy, which acts in
    `numbered(env)`, and each episode's return.

    >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    >>> solve(lake)[0].act([0, 1])  # 2 is to the right
    array([2, 2])
    """
    config, env = build(SarsaSettings, values), numbered(env)
    learner = Sarsa(config, int(env.observation_space.n), int(env.action_space.n))  # type: ignore[attr-defined]
    state, returns = env.reset(seed=config.seed)[0], [0.0]
    while learner.steps < config.steps and learner.episodes < (config.max_episodes or np.inf):
        action = int(learner.act([state])[0])
        reached, reward, terminated, truncated, _ = env.step(action)
        learner.learn(state, action, float(reward), reached, terminated, truncated)
        state, returns[-1] = reached, returns[-1] + float(reward)
        if terminated or truncated:
            state = env.reset()[0]
            returns.append(0.0)
    return learner.policy(), np.array(returns[:-1])


def _digits(space: spaces.Space) -> tuple[list[int], list[int]]:
    """The number of values, and the first value, of each part of an observation."""
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().tolist(), space.start.ravel().tolist()
    parts: Any = space.spaces if isinstance(space, spaces.Tuple) else [space]
    if not all(isinstance(part, spaces.Discrete) for part in parts):
        raise InputError(
            f"a table needs Discrete observations, a Tuple of them or MultiDiscrete; got {space}"
        )
    return [int(part.n) for part in parts], [int(part.start) for part in parts]

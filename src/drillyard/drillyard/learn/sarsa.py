"""Runs Sarsa(λ) on any discrete Gymnasium environment, with no run folder."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from drillyard.core.errors import InputError
from drillyard.learn.algorithms.sarsa import Sarsa, SarsaSettings
from drillyard.learn.learner import Problem
from drillyard.learn.settings import LoopSettings
from drillyard.policy.policy import Policy
from drillyard.settings import build_parts

DEFAULTS = {"max_episodes": 50}


def solve(env: gymnasium.Env, **values: Any) -> tuple[Policy, np.ndarray]:
    """The greedy policy, which acts in `numbered(env)`, and each episode's return.

    `values` are Sarsa's settings and the loop's.

    >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    >>> solve(lake)[0].act([0, 1])  # 2 is to the right
    array([2, 2])
    """
    config, loop = build_parts([SarsaSettings, LoopSettings], DEFAULTS, values)
    env = numbered(env)
    learner = Sarsa(config, loop, Problem(env.observation_space, env.action_space))
    returns = []
    earned = 0.0
    state, _ = env.reset(seed=loop.seed)
    while learner.steps < loop.steps and learner.episodes < (loop.max_episodes or math.inf):
        action = int(learner.act([state])[0])
        next_state, reward, terminated, truncated, _ = env.step(action)
        learner.learn(state, action, float(reward), next_state, terminated, truncated)
        earned += float(reward)
        state = next_state
        if terminated or truncated:
            returns.append(earned)
            earned = 0.0
            state, _ = env.reset()
    return learner.policy(), np.array(returns)


def numbered(env: gymnasium.Env) -> gymnasium.Env:
    """`env` with its observations and actions numbered from 0, as a table needs them."""
    actions = env.action_space
    if not isinstance(actions, spaces.Discrete):
        raise InputError(f"a table needs Discrete actions, got {actions}")
    sizes, starts = _digits(env.observation_space)
    first_action = int(actions.start)

    def state_number(observation: Any) -> int:
        return int(np.ravel_multi_index(tuple(np.ravel(observation) - starts), sizes))

    env = gymnasium.wrappers.TransformAction(
        env, lambda action: first_action + action, spaces.Discrete(actions.n)
    )
    return gymnasium.wrappers.TransformObservation(env, state_number, spaces.Discrete(math.prod(sizes)))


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

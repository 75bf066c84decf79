"""Gymnasium's spaces for an interface."""

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from drillyard.policy.terms import Actions, Observations, Terms


def observation_space(observations: Observations) -> Space:
    return Discrete(observations.states) if observations.states else _box(observations)


def action_space(actions: Actions) -> Space:
    return Discrete(len(actions.choices)) if actions.choices else _box(actions)


def _box(values: Terms) -> Box:
    return Box(values.low.astype(np.float32), values.high.astype(np.float32))

"""Networks see continuous actions within ±1. This is the way between those and a task's own."""

from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Box, Space

from drillyard.core.errors import InputError
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy


class ActionBounds:
    """
    >>> ActionBounds(Box(2, 6)).stretched(np.array([[-1.0], [0.5]])).tolist()
    [[2.0], [5.0]]
    """

    def __init__(self, actions: Space) -> None:
        if not isinstance(actions, Box) or len(actions.shape) != 1 or not actions.is_bounded():
            raise InputError(f"continuous actions must be a flat, bounded Box, got {actions}")
        self.size = actions.shape[0]
        self._middle = ((actions.high + actions.low) / 2).astype(np.float32)
        self._half_range = ((actions.high - actions.low) / 2).astype(np.float32)

    def stretched(self, actions: np.ndarray) -> np.ndarray:
        """From ±1 to the bounds."""
        return self._middle + self._half_range * actions

    def shrunk(self, actions: np.ndarray) -> np.ndarray:
        """From the bounds to ±1. An action whose bounds are equal becomes 0."""
        return (actions - self._middle) / np.where(self._half_range > 0, self._half_range, 1)

    def policy(self, first_layers: Sequence[Layer], actor: Sequence[Layer]) -> Policy:
        """It squashes the actor's first outputs by tanh, and stretches them to the bounds."""
        *hidden, last = actor
        means = Layer(last.kernel[:, : self.size].copy(), last.bias[: self.size], "tanh")
        to_bounds = Layer(np.diag(self._half_range), self._middle, "linear", frozen=True)
        return Policy([*first_layers, *hidden, means, to_bounds], "continuous")

    def actor_of(self, start: Policy, outputs: int) -> list[Layer]:
        """The inverse of `policy`, for an actor with that many outputs. Any beyond the means begin at zero."""
        if [layer.activation for layer in start.network[-2:]] != ["tanh", "linear"]:
            raise InputError("start_from: this is not a policy of DDPG, TD3, SAC or PPO")
        *hidden, means, _ = start.network
        added = (0, outputs - self.size)
        return [*hidden, Layer(np.pad(means.kernel, [(0, 0), added]), np.pad(means.bias, added), "linear")]

"""The chances that an actor's outputs give to actions. NumPy draws from them, and TensorFlow differentiates them."""

import math
from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Discrete, Space

from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.bounds import ActionBounds
from drillyard.policy.layers import Layer, unfrozen
from drillyard.policy.policy import Policy

LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def log_normal(noise: Tensor, log_deviations: Tensor) -> Tensor:
    """The log density of a normal distribution, `noise` deviations from its mean."""
    return -0.5 * noise * noise - LOG_ROOT_TAU - log_deviations


class Categorical:
    """Discrete actions, whose chances are the softmax of the outputs."""

    deviations = 0

    def __init__(self, actions: Discrete) -> None:
        self.size = int(actions.n)
        self.example = np.zeros((), np.int32)

    def sample(
        self, rng: np.random.Generator, outputs: np.ndarray, log_deviations: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An action for each row, and the log of its chance."""
        logits = outputs - outputs.max(axis=1, keepdims=True)
        sums = np.exp(logits).cumsum(axis=1)
        totals = sums[:, -1]
        actions = (sums > (rng.random(len(sums)) * totals)[:, None]).argmax(axis=1)
        return actions, logits[np.arange(len(actions)), actions] - np.log(totals)

    def judge(self, outputs: Tensor, log_deviations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log of each action's chance, and the mean entropy."""
        logs = tf.nn.log_softmax(outputs)
        entropies = -tf.reduce_sum(tf.exp(logs) * logs, axis=1)
        return tf.reduce_sum(logs * tf.one_hot(actions, self.size), axis=1), tf.reduce_mean(entropies)

    def for_task(self, actions: np.ndarray) -> np.ndarray:
        return actions

    def policy(self, first_layers: Sequence[Layer], actor: Sequence[Layer]) -> Policy:
        """It takes the likeliest action."""
        return Policy([*first_layers, *actor])

    def actor_of(self, start: Policy) -> list[Layer]:
        return unfrozen(start.network)


class Gaussian:
    """Continuous actions, drawn around tanh(outputs). Their deviations do not depend on the state."""

    def __init__(self, actions: Space) -> None:
        self._bounds = ActionBounds(actions)
        self.size = self._bounds.size
        self.deviations = self.size
        self.example = np.zeros(self.size, np.float32)

    def sample(
        self, rng: np.random.Generator, outputs: np.ndarray, log_deviations: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An action for each row, and the log of its density."""
        noise = rng.standard_normal(outputs.shape, np.float32)
        actions = np.tanh(outputs) + np.exp(log_deviations) * noise
        return actions, log_normal(noise, log_deviations).sum(axis=1)

    def judge(self, outputs: Tensor, log_deviations: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log of each action's density, and the entropy."""
        noise = (actions - tf.tanh(outputs)) / tf.exp(log_deviations)
        entropy = tf.reduce_sum(0.5 + LOG_ROOT_TAU + log_deviations)
        return tf.reduce_sum(log_normal(noise, log_deviations), axis=1), entropy

    def for_task(self, actions: np.ndarray) -> np.ndarray:
        """The task gets them within its bounds; the learner keeps them as they were drawn."""
        return self._bounds.stretched(actions.clip(-1, 1))

    def policy(self, first_layers: Sequence[Layer], actor: Sequence[Layer]) -> Policy:
        """It takes the mean."""
        return self._bounds.policy(first_layers, actor)

    def actor_of(self, start: Policy) -> list[Layer]:
        return self._bounds.actor_of(start, self.size)

"""What DDPG and SAC share: an actor whose outputs tanh squashes into the action bounds, and its critics."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import tensorflow as tf
from gymnasium.spaces import Box

from drillyard.core.errors import InputError
from drillyard.learn.actor_critic_config import ActorCriticSettings
from drillyard.learn.networks import State, pure_network, weights_of
from drillyard.learn.off_policy import OffPolicyLearner
from drillyard.learn.replay import Batch
from drillyard.policy.policy import Layer, Policy, forward, initial_layers


def critic_loss(q: tf.Tensor, next_value: tf.Tensor, batch: Batch, reward_scale: float) -> tf.Tensor:
    """The mean of (Q(s, a) - scale × return - discount × next value)², for `q` of ([critics,] batch)."""
    target = reward_scale * batch.returns + batch.discounts * next_value
    return tf.reduce_mean(batch.weights * tf.square(q - tf.stop_gradient(target)))


def actor_loss(q: tf.Tensor, outputs: tf.Tensor, saturation_cost: float) -> tf.Tensor:
    """-Q, plus a cost on the outputs before tanh: once they grow large, no gradient reaches them."""
    return saturation_cost * tf.reduce_mean(tf.square(outputs)) - tf.reduce_mean(q)


class ActorCritic(OffPolicyLearner):
    """Networks see actions scaled to ±1. With `start`, the actor is that policy's and the critics are new.

    The weights are the actor's, then each critic's, then any `more` that the subclass learns. `self.actor`, the
    copy in NumPy, has the critics too, because `values` needs one.
    """

    critics: ClassVar[int]
    heads: ClassVar[int]  # the actor's outputs for each action; the means come first

    def __init__(
        self,
        config: ActorCriticSettings,
        robots: int,
        inputs: int,
        actions: Box,
        start: Policy | None = None,
        more: Sequence[float] = (),
    ) -> None:
        if not isinstance(actions, Box) or len(actions.shape) != 1 or not actions.is_bounded():
            raise InputError(f"DDPG and SAC need a flat, bounded Box of actions, got {actions}")
        rng, self.size = np.random.default_rng(config.seed), actions.shape[0]
        self._middle = ((actions.high + actions.low) / 2).astype(np.float32)
        self._half = ((actions.high - actions.low) / 2).astype(np.float32)
        actor = initial_layers(rng, [inputs, *config.hidden_layers, self.heads * self.size], output_scale=0.1)
        if start:
            actor = self._actor_of(start, inputs)
        sizes = [inputs + self.size, *config.hidden_layers, 1]
        critics = [initial_layers(rng, sizes, output_scale=0.1) for _ in range(self.critics)]
        layers = [*actor, *(layer for critic in critics for layer in critic)]
        self._actor_depth, self._critic_depth, self._starts_blind = len(actor), len(sizes) - 1, not start
        parts = [*map(weights_of, [actor, *critics]), np.array(more, np.float32)]
        self._parts = [len(part) for part in parts]
        super().__init__(config, robots, rng, [], layers, "online", np.concatenate(parts), self._middle)
        self.config: ActorCriticSettings = config
        self.actor_network, self._critic_network = pure_network(actor), pure_network(critics[0])

    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        """Exploring actions within ±1, from the actor's outputs."""
        raise NotImplementedError

    def split(self, weights: tf.Tensor) -> list[tf.Tensor]:
        """The actor's part, each critic's, and the rest."""
        return tf.split(weights, self._parts)

    def q_values(self, critics: list[tf.Tensor], observations: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
        """Each critic's values (critics, batch) of actions within ±1."""
        inputs = tf.concat([observations, actions], axis=1)
        return tf.stack([self._critic_network(weights, inputs)[:, 0] for weights in critics])

    def replayed_loss(self, critics: list[tf.Tensor], batch: Batch, next_value: tf.Tensor) -> tf.Tensor:
        """The critics' loss on the actions that were taken."""
        q = self.q_values(critics, batch.observations, (batch.actions - self._middle) / self._half)
        return critic_loss(q, next_value, batch, self.config.reward_scale)

    def improve(
        self, state: State, gradients: Sequence[tf.Tensor], count: tf.Tensor, rate: tf.Tensor
    ) -> State:
        """The state after one step down `gradients`, one for each part of the weights."""
        config, gradient = self.config, tf.concat(gradients, axis=0)
        place = tf.range(gradient.shape[0])
        if config.weight_decay:
            gradient += tf.where(place < sum(self._parts[:-1]), config.weight_decay, 0.0) * state["online"]
        share = config.actor_learning_rate / config.learning_rate
        actor_rate = rate * share * tf.cast(count > config.actor_waits, tf.float32)
        return self.descend(state, gradient, count, tf.where(place < self._parts[0], actor_rate, rate))

    def explore(self, features: np.ndarray) -> np.ndarray:
        depth = self._actor_depth
        if self._starts_blind and not self.updates:
            actions = self.rng.uniform(-1, 1, (len(features), self.size)).astype(np.float32)
        else:
            actions = self.perturb(forward(self.actor[:depth], features))
        q = forward(self.actor[depth : depth + self._critic_depth], np.hstack([features, actions]))
        self.values = q[:, 0] / self.config.reward_scale
        return self._middle + self._half * actions

    def policy(self) -> Policy:
        *hidden, last = self.actor[: self._actor_depth]
        means = Layer(last.kernel[:, : self.size].copy(), last.bias[: self.size], "tanh")
        bounds = Layer(np.diag(self._half), self._middle, "linear", frozen=True)
        return Policy([*hidden, means, bounds], "continuous")

    def _actor_of(self, start: Policy, inputs: int) -> list[Layer]:
        start.require_sizes(inputs, self.size)
        if [layer.activation for layer in start.layers[-2:]] != ["tanh", "linear"]:
            raise InputError("start_from: this is not a policy of DDPG or SAC")
        *hidden, means, _ = start.layers
        added = (0, (self.heads - 1) * self.size)
        return [*hidden, Layer(np.pad(means.kernel, [(0, 0), added]), np.pad(means.bias, added), "linear")]

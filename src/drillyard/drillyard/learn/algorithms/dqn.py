"""Deep Q-learning with n-step returns and a target network."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from drillyard.learn.networks import State, pure_network, weights_of
from drillyard.learn.off_policy import OffPolicyLearner
from drillyard.learn.replay import Batch
from drillyard.learn.settings import DqnSettings
from drillyard.policy.policy import Layer, Policy, forward, initial_layers


def q_loss(q: tf.Tensor, next_q: tf.Tensor, batch: Batch) -> tf.Tensor:
    """The mean of (Q(s, a) - return - discount max Q'(s', ·))², for `q` and `next_q` of (batch, actions)."""
    chosen = tf.reduce_sum(q * tf.one_hot(batch.actions, q.shape[1]), axis=1)
    target = batch.returns + batch.discounts * tf.reduce_max(next_q, axis=1)
    return tf.reduce_mean(batch.weights * tf.square(chosen - tf.stop_gradient(target)))


class Dqn(OffPolicyLearner):
    """With `start`, the network is that policy's, whatever the settings say of its shape."""

    def __init__(
        self,
        config: DqnSettings,
        robots: int,
        inputs: int,
        actions: int,
        encoder: Sequence[Layer] = (),
        start: Policy | None = None,
    ) -> None:
        rng = np.random.default_rng(config.seed)
        if start:
            start.require_sizes(inputs, actions)
            frozen = next((i for i, layer in enumerate(start.layers) if not layer.frozen), 0)
            encoder, layers = start.layers[:frozen], [x._replace(frozen=False) for x in start.layers[frozen:]]
        else:
            features = len(encoder[-1].bias) if encoder else inputs
            layers = initial_layers(rng, [features, *config.hidden_layers, actions])
        # A target that moves in every update is an average of recent networks, and acts better than the last.
        actor_key = "target" if config.update_target_after == 1 else "online"
        super().__init__(
            config, robots, rng, encoder, layers, actor_key, weights_of(layers), np.zeros((), np.int32)
        )
        self.config: DqnSettings = config
        self._network = pure_network(layers)

    @property
    def epsilon(self) -> float:
        first, last = self.config.epsilon, self.config.epsilon_min
        return last + (first - last) * math.exp(-self.steps / self.config.epsilon_decay)

    def update(
        self, state: State, batch: Batch, count: tf.Tensor, rate: tf.Tensor
    ) -> tuple[State, tf.Tensor]:
        next_q = self._network(state["target"], batch.next_observations)
        with tf.GradientTape() as tape:
            tape.watch(state["online"])
            loss = q_loss(self._network(state["online"], batch.observations), next_q, batch)
        return self.descend(state, tape.gradient(loss, state["online"]), count, rate), loss

    def explore(self, features: np.ndarray) -> np.ndarray:
        q = forward(self.actor, features)
        actions = q.argmax(axis=1)
        self.values = q[np.arange(len(q)), actions]
        random = np.flatnonzero(self.rng.random(len(q)) < self.epsilon)
        actions[random] = self.rng.integers(q.shape[1], size=len(random))
        return actions

    def policy(self) -> Policy:
        return Policy([*self.encoder, *self.actor])

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"epsilon": self.epsilon}

"""Soft actor-critic (Haarnoja et al. 2018), with twin critics and a tuned entropy weight α."""

import math

import numpy as np
import tensorflow as tf
from gymnasium.spaces import Box

from drillyard.learn.actor_critic import ActorCritic, actor_loss
from drillyard.learn.actor_critic_config import ActorCriticSettings
from drillyard.learn.networks import State
from drillyard.learn.replay import Batch
from drillyard.policy.policy import Policy

# The log deviation is LOG_MIDDLE + LOG_RANGE tanh(output): bounded, yet never without a gradient.
LOG_MIDDLE, LOG_RANGE = -1.0, 3.0


def squashed_sample(outputs: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Actions tanh(mean + deviation × noise), and the log of their density."""
    means, spreads = tf.split(outputs, 2, axis=1)
    log_deviations = LOG_MIDDLE + LOG_RANGE * tf.tanh(spreads)
    drawn = means + tf.exp(log_deviations) * noise
    log_normal = -0.5 * (tf.square(noise) + math.log(2 * math.pi)) - log_deviations
    log_slope = 2 * (math.log(2) - drawn - tf.nn.softplus(-2 * drawn))  # log(1 - tanh²), without overflow
    return tf.tanh(drawn), tf.reduce_sum(log_normal - log_slope, axis=1)


def soft_value(q: tf.Tensor, log_densities: tf.Tensor, alpha: tf.Tensor) -> tf.Tensor:
    """The lower of the two critics' values `q` (2, batch), plus α times the entropy."""
    return tf.minimum(q[0], q[1]) - alpha * log_densities


class Sac(ActorCritic):
    critics, heads = 2, 2

    def __init__(
        self, config: ActorCriticSettings, robots: int, inputs: int, actions: Box, start: Policy | None = None
    ) -> None:
        super().__init__(config, robots, inputs, actions, start, more=[math.log(config.entropy_weight)])

    def draw_batches(self) -> Batch:
        """The update is pure, so two draws of noise travel with each action: (..., 3, actions)."""
        batches = super().draw_batches()
        noise = self.rng.standard_normal((2, *batches.actions.shape), np.float32)
        return batches._replace(actions=np.stack([batches.actions, *noise], axis=-2))

    def update(
        self, state: State, batch: Batch, count: tf.Tensor, rate: tf.Tensor
    ) -> tuple[State, tf.Tensor]:
        taken, noise, next_noise = tf.unstack(batch.actions, axis=1)
        actor, *critics, log_alpha = self.split(state["online"])
        _, *slow_critics, _ = self.split(state["target"])
        alpha = tf.exp(log_alpha[0])
        actions, log_densities = squashed_sample(
            self.actor_network(actor, batch.next_observations), next_noise
        )
        next_q = self.q_values(slow_critics, batch.next_observations, actions)
        next_value = soft_value(next_q, log_densities, alpha)
        with tf.GradientTape(persistent=True) as tape:
            tape.watch([actor, critics])
            loss = self.replayed_loss(critics, batch._replace(actions=taken), next_value)
            outputs = self.actor_network(actor, batch.observations)
            actions, log_densities = squashed_sample(outputs, noise)
            values = soft_value(self.q_values(critics, batch.observations, actions), log_densities, alpha)
            regret = actor_loss(values, outputs[:, : self.size], self.config.saturation_cost)
        surplus = -tf.reduce_mean(log_densities) - self.config.target_entropy * self.size
        gradients = [tape.gradient(regret, actor), *tape.gradient(loss, critics), surplus[None]]
        return self.improve(state, gradients, count, rate), loss

    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        means, spreads = outputs[:, : self.size], outputs[:, self.size :]
        deviations = np.exp(LOG_MIDDLE + LOG_RANGE * np.tanh(spreads))
        return np.tanh(means + deviations * self.rng.standard_normal(means.shape, np.float32))

    def metrics(self) -> dict[str, float]:
        state, _ = self._round.result()
        return super().metrics() | {"entropy_weight": math.exp(np.asarray(state["online"])[-1])}

"""Soft actor-critic (Haarnoja et al. 2018), with twin critics and a tuned entropy weight α."""

import math
from collections.abc import Sequence

import numpy as np

from drillyard.learn.deep.actor_critic import ActorCritic, ActorCriticSettings, actor_loss
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.distributions import log_normal
from drillyard.learn.deep.networks import State
from drillyard.learn.deep.replay import Batch
from drillyard.settings import setting, settings

# The log deviation is LOG_MIDDLE + LOG_RANGE tanh(output): bounded, yet never without a gradient.
LOG_MIDDLE = -1.0
LOG_RANGE = 3.0


@settings
class SacSettings(ActorCriticSettings):
    entropy_weight: float = setting(1.0, "α at the start, from where it tunes itself.", gt=0)
    target_entropy: float = setting(
        -1.0, "The entropy that α is tuned to, for each action within ±1.", unit="nats", le=0.69
    )


def squashed_sample(outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Actions tanh(mean + deviation × noise) of (batch, actions), and the log of their density (batch,)."""
    means, spreads = tf.split(outputs, 2, axis=1)
    log_deviations = LOG_MIDDLE + LOG_RANGE * tf.tanh(spreads)
    drawn = means + tf.exp(log_deviations) * noise
    log_slope = 2 * (math.log(2) - drawn - tf.nn.softplus(-2 * drawn))  # log(1 - tanh²), without overflow
    return tf.tanh(drawn), tf.reduce_sum(log_normal(noise, log_deviations) - log_slope, axis=1)


def soft_value(q: Tensor, log_densities: Tensor, alpha: Tensor) -> Tensor:
    """The lower of the two critics' values `q` (2, batch), plus α times the entropy."""
    return tf.minimum(q[0], q[1]) - alpha * log_densities


class Sac(ActorCritic):
    settings = SacSettings
    critic_count = 2
    heads = 2
    noise_draws = 2
    config: SacSettings

    def extra_weights(self) -> Sequence[float]:
        """log α."""
        return [math.log(self.config.entropy_weight)]

    def update(self, state: State, batch: Batch, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        batch, (noise, next_noise) = self.take_noise(batch)
        actor, critics, log_alpha = self.split(state["online"])
        _, target_critics, _ = self.split(state["target"])
        alpha = tf.exp(log_alpha[0])

        next_outputs = self.actor_network(actor, batch.next_observations)
        next_actions, next_log_densities = squashed_sample(next_outputs, next_noise)
        next_q = self.q_values(target_critics, batch.next_observations, next_actions)
        next_value = soft_value(next_q, next_log_densities, alpha)

        with tf.GradientTape(persistent=True) as tape:
            tape.watch([actor, critics])
            value_loss = self.replayed_loss(critics, batch, next_value)
            outputs = self.actor_network(actor, batch.observations)
            actions, log_densities = squashed_sample(outputs, noise)
            values = soft_value(self.q_values(critics, batch.observations, actions), log_densities, alpha)
            policy_loss = actor_loss(values, outputs[:, : self.action_size], self.config.saturation_cost)

        # The gradient of log α: it falls while the policy has more entropy than its target.
        excess_entropy = -tf.reduce_mean(log_densities) - self.config.target_entropy * self.action_size
        gradients = [
            tape.gradient(policy_loss, actor),
            *tape.gradient(value_loss, critics),
            excess_entropy[None],
        ]
        return self.improve(state, gradients, count, rate), value_loss

    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        means = outputs[:, : self.action_size]
        spreads = outputs[:, self.action_size :]
        deviations = np.exp(LOG_MIDDLE + LOG_RANGE * np.tanh(spreads))
        return np.tanh(means + deviations * self.rng.standard_normal(means.shape, np.float32))

    def metrics(self) -> dict[str, float]:
        log_alpha = np.asarray(self.latest_state()["online"])[-1]
        return super().metrics() | {"entropy_weight": math.exp(log_alpha)}

"""Deep deterministic policy gradient (Lillicrap et al. 2015), exploring with Gaussian noise."""

import numpy as np

from drillyard.learn.deep.actor_critic import ActorCritic, ActorCriticSettings, actor_loss
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.networks import State
from drillyard.learn.deep.replay import Batch
from drillyard.settings import setting, settings


@settings
class DdpgSettings(ActorCriticSettings):
    noise: float = setting(0.2, "The first deviation of exploration, for actions within ±1.", ge=0, le=2)
    final_noise_share: float = setting(1.0, "The deviation falls linearly to this share.", ge=0, le=1)
    max_return: float | None = setting(None, "The highest possible return, at which targets are clipped.")


class Ddpg(ActorCritic):
    settings = DdpgSettings
    critic_count = 1
    heads = 1
    config: DdpgSettings

    @property
    def noise(self) -> float:
        """The deviation of exploration now."""
        return self.annealed(self.config.noise, self.config.final_noise_share)

    def update(self, state: State, batch: Batch, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        actor, critics, _ = self.split(state["online"])
        next_value = self._next_value(state, batch)
        with tf.GradientTape(persistent=True) as tape:
            tape.watch([actor, critics])
            value_loss = self.replayed_loss(critics, batch, next_value)
            outputs = self.actor_network(actor, batch.observations)
            q = self.q_values(critics, batch.observations, tf.tanh(outputs))
            policy_loss = actor_loss(q, outputs, self.config.saturation_cost)
        gradients = [tape.gradient(policy_loss, actor), *tape.gradient(value_loss, critics)]
        return self.improve(state, gradients, count, rate), value_loss

    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        noise = self.noise * self.rng.standard_normal(outputs.shape, np.float32)
        return np.clip(np.tanh(outputs) + noise, -1, 1)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"noise": self.noise}

    def _next_value(self, state: State, batch: Batch) -> Tensor:
        """Q'(s', μ'(s')) by the target networks, (batch,)."""
        target_actor, target_critics, _ = self.split(state["target"])
        next_actions = tf.tanh(self.actor_network(target_actor, batch.next_observations))
        next_value = self.q_values(target_critics, batch.next_observations, next_actions)[0]
        if self.config.max_return is None:
            return next_value
        return tf.minimum(next_value, self.config.reward_scale * self.config.max_return)

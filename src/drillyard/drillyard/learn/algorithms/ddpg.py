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
        critic_gradients, value_loss = self.critic_gradients(state, batch, self.target_actions(state, batch))
        gradients = [self.actor_gradient(state, batch), *critic_gradients]
        return self.improve(state, gradients, count, rate), value_loss

    def target_actions(self, state: State, batch: Batch) -> Tensor:
        """μ'(s'), the target actor's next actions."""
        target_actor, _, _ = self.split(state["target"])
        return tf.tanh(self.actor_network(target_actor, batch.next_observations))

    def critic_gradients(
        self, state: State, batch: Batch, next_actions: Tensor
    ) -> tuple[list[Tensor], Tensor]:
        """Each critic's gradient towards the lowest target critic's Q'(s', a'), and their loss."""
        _, critics, _ = self.split(state["online"])
        _, target_critics, _ = self.split(state["target"])
        next_value = tf.reduce_min(
            self.q_values(target_critics, batch.next_observations, next_actions), axis=0
        )
        if self.config.max_return is not None:
            next_value = tf.minimum(next_value, self.config.reward_scale * self.config.max_return)
        with tf.GradientTape() as tape:
            tape.watch(critics)
            loss = self.replayed_loss(critics, batch, next_value)
        return tape.gradient(loss, critics), loss

    def actor_gradient(self, state: State, batch: Batch) -> Tensor:
        """Towards the actions that the first critic values most."""
        actor, critics, _ = self.split(state["online"])
        with tf.GradientTape() as tape:
            tape.watch(actor)
            outputs = self.actor_network(actor, batch.observations)
            q = self.q_values(critics[:1], batch.observations, tf.tanh(outputs))
            loss = actor_loss(q, outputs, self.config.saturation_cost)
        return tape.gradient(loss, actor)

    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        noise = self.noise * self.rng.standard_normal(outputs.shape, np.float32)
        return np.clip(np.tanh(outputs) + noise, -1, 1)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"noise": self.noise}

"""Deep deterministic policy gradient (Lillicrap et al. 2015), exploring with Gaussian noise."""

import numpy as np
import tensorflow as tf

from drillyard.learn.actor_critic import ActorCritic, actor_loss
from drillyard.learn.networks import State
from drillyard.learn.replay import Batch


class Ddpg(ActorCritic):
    critics, heads = 1, 1

    @property
    def noise(self) -> float:
        config = self.config
        return config.noise * (1 - (1 - config.final_noise_share) * min(self.steps / config.steps, 1))

    def update(
        self, state: State, batch: Batch, count: tf.Tensor, rate: tf.Tensor
    ) -> tuple[State, tf.Tensor]:
        actor, *critics, _ = self.split(state["online"])
        slow_actor, *slow_critics, _ = self.split(state["target"])
        next_actions = tf.tanh(self.actor_network(slow_actor, batch.next_observations))
        next_value = self.q_values(slow_critics, batch.next_observations, next_actions)[0]
        if self.config.max_return is not None:
            next_value = tf.minimum(next_value, self.config.reward_scale * self.config.max_return)
        with tf.GradientTape(persistent=True) as tape:
            tape.watch([actor, critics])
            loss = self.replayed_loss(critics, batch, next_value)
            outputs = self.actor_network(actor, batch.observations)
            q = self.q_values(critics, batch.observations, tf.tanh(outputs))
            regret = actor_loss(q, outputs, self.config.saturation_cost)
        gradients = [tape.gradient(regret, actor), *tape.gradient(loss, critics)]
        return self.improve(state, gradients, count, rate), loss

    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        noise = self.noise * self.rng.standard_normal(outputs.shape, np.float32)
        return np.clip(np.tanh(outputs) + noise, -1, 1)

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"noise": self.noise}

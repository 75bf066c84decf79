"""Deep Q-learning (Mnih et al. 2015), with n-step returns and a target network."""

import math

import numpy as np
from gymnasium.spaces import flatdim

from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.networks import State, pure_network, weights_of
from drillyard.learn.deep.off_policy import Networks, OffPolicyLearner, OffPolicySettings
from drillyard.learn.deep.replay import Batch
from drillyard.learn.learner import Problem, Spaces
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import forward, initial_layers
from drillyard.policy.policy import Policy
from drillyard.settings import setting, settings


@settings
class DqnSettings(OffPolicySettings):
    """ε = epsilon_min + (epsilon - epsilon_min) exp(-steps / epsilon_decay)."""

    epsilon: float = setting(1.0, "The first chance of a random action.", ge=0, le=1)
    epsilon_min: float = setting(0.05, "The last chance of a random action.", ge=0, le=1)
    epsilon_decay: int = setting(6000, "The time constant of that chance.", unit="steps", ge=1)


def q_loss(q: Tensor, next_q: Tensor, batch: Batch) -> Tensor:
    """The mean of (Q(s, a) - return - discount max Q'(s', ·))², for `q` and `next_q` of (batch, actions)."""
    chosen = tf.reduce_sum(q * tf.one_hot(batch.actions, q.shape[1]), axis=1)
    target = batch.returns + batch.discounts * tf.reduce_max(next_q, axis=1)
    return tf.reduce_mean(batch.weights * tf.square(chosen - tf.stop_gradient(target)))


class Dqn(OffPolicyLearner):
    """With a starting policy, the network is that policy's, whatever the settings say of its shape."""

    settings = DqnSettings
    takes = (Spaces(observations="continuous", actions="discrete"),)
    action_type = np.int32
    config: DqnSettings

    def __init__(self, config: DqnSettings, loop: LoopSettings, problem: Problem) -> None:
        super().__init__(config, loop, problem)
        self._q_network = pure_network(self.acting)

    def first_networks(self, problem: Problem) -> Networks:
        if problem.start:
            encoder = problem.start.encoder
            layers = [layer._replace(frozen=False) for layer in problem.start.network]
        else:
            encoder = problem.encoder
            inputs = encoder[-1].output_size if encoder else flatdim(problem.observations)
            layers = initial_layers(self.rng, [inputs, *self.config.hidden_layers, flatdim(problem.actions)])
        # A target that moves in every update is an average of recent networks, and acts better than the last.
        acts_with = "target" if self.config.update_target_after == 1 else "online"
        return Networks(weights_of(layers), layers, acts_with, encoder)

    @property
    def epsilon(self) -> float:
        """The chance of a random action now."""
        config = self.config
        share_left = math.exp(-self.steps / config.epsilon_decay)
        return config.epsilon_min + (config.epsilon - config.epsilon_min) * share_left

    def update(self, state: State, batch: Batch, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        next_q = self._q_network(state["target"], batch.next_observations)
        with tf.GradientTape() as tape:
            tape.watch(state["online"])
            q = self._q_network(state["online"], batch.observations)
            loss = q_loss(q, next_q, batch)
        gradient = tape.gradient(loss, state["online"])
        return self.descend(state, gradient, count, rate), loss

    def explore(self, features: np.ndarray) -> np.ndarray:
        """ε-greedy actions."""
        q = forward(self.acting, features)
        robots, action_count = q.shape
        actions = q.argmax(axis=1)
        self.values = q[np.arange(robots), actions]
        exploring = np.flatnonzero(self.rng.random(robots) < self.epsilon)
        actions[exploring] = self.rng.integers(action_count, size=len(exploring))
        return actions

    def policy(self) -> Policy:
        return Policy([*self.encoder, *self.acting])

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"epsilon": self.epsilon}

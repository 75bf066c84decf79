"""What DDPG, TD3 and SAC share: an actor whose outputs tanh squashes into the action bounds, and its critics."""

import abc
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.bounds import ActionBounds
from drillyard.learn.deep.learner import Networks
from drillyard.learn.deep.networks import State, pure_network, weights_of
from drillyard.learn.deep.off_policy import OffPolicyLearner, OffPolicySettings
from drillyard.learn.deep.replay import Batch
from drillyard.learn.learner import Problem, Spaces
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import Layer, forward, initial_layers
from drillyard.policy.policy import Policy
from drillyard.settings import setting, settings

OUTPUT_SCALE = 0.1  # small last layers begin with actions and values near 0


@settings
class ActorCriticSettings(OffPolicySettings):
    """`learning_rate` is the critics'."""

    actor_learning_rate: float = setting(1e-3, "The actor's step size at the start.", gt=0, le=1)
    weight_decay: float = setting(0.0, "This multiple of each weight is added to its gradient.", ge=0, le=1)
    reward_scale: float = setting(1.0, "The critics learn rewards multiplied by this.", gt=0)
    actor_waits: int = setting(0, "Updates in which only the critics learn.", ge=0, le=10**12)
    saturation_cost: float = setting(0.0, "The cost of the actor's squared outputs before tanh.", ge=0)


def critic_loss(q: Tensor, next_value: Tensor, batch: Batch, reward_scale: float) -> Tensor:
    """The mean of (Q(s, a) - scale × return - discount × next value)², for `q` of ([critics,] batch)."""
    target = reward_scale * batch.returns + batch.discounts * next_value
    return tf.reduce_mean(batch.weights * tf.square(q - tf.stop_gradient(target)))


def actor_loss(q: Tensor, outputs: Tensor, saturation_cost: float) -> Tensor:
    """-Q, plus a cost on the outputs before tanh: once they grow large, no gradient reaches them."""
    return saturation_cost * tf.reduce_mean(tf.square(outputs)) - tf.reduce_mean(q)


class ActorCritic(OffPolicyLearner):
    """Networks see actions scaled to ±1. With a starting policy, the actor is that one and the critics are new.

    The weights are the actor's, then each critic's, then any `extra_weights`. The acting layers include the
    critics, because `values` needs one.
    """

    takes = (Spaces(observations="continuous", actions="continuous"),)
    critic_count: ClassVar[int]
    heads: ClassVar[int]  # the actor's outputs for each action; the means come first
    noise_draws: ClassVar[int] = 0  # of standard normal noise, that an update needs for each action
    config: ActorCriticSettings

    def __init__(self, config: ActorCriticSettings, loop: LoopSettings, problem: Problem) -> None:
        self.bounds = ActionBounds(problem.actions)
        self.action_size = self.bounds.size
        self._starts_at_random = not problem.start
        super().__init__(config, loop, problem)
        self.actor_network = pure_network(self._actor)
        self._critic_network = pure_network(self._first_critic)

    @abc.abstractmethod
    def perturb(self, outputs: np.ndarray) -> np.ndarray:
        """Exploring actions within ±1, from the actor's outputs."""

    def extra_weights(self) -> Sequence[float]:
        """The first values of whatever else it learns."""
        return ()

    def first_networks(self, problem: Problem) -> Networks:
        inputs = self.input_size
        hidden = self.config.hidden_layers
        outputs = self.heads * self.action_size
        actor = initial_layers(self.rng, [inputs, *hidden, outputs], OUTPUT_SCALE)
        if problem.start:
            actor = self.bounds.actor_of(problem.start, outputs)
        critic_sizes = [inputs + self.action_size, *hidden, 1]
        critics = [initial_layers(self.rng, critic_sizes, OUTPUT_SCALE) for _ in range(self.critic_count)]
        parts = [weights_of(actor), *map(weights_of, critics), np.array(self.extra_weights(), np.float32)]
        self._part_sizes = [len(part) for part in parts]
        self._actor_depth = len(actor)
        self._critic_depth = len(critics[0])
        return Networks(np.concatenate(parts), [layer for network in (actor, *critics) for layer in network])

    def draw_batches(self) -> Batch:
        """The update is pure, so its noise travels with the actions: (..., 1 + draws, actions)."""
        batches = super().draw_batches()
        if not self.noise_draws:
            return batches
        noise = self.rng.standard_normal((self.noise_draws, *batches.actions.shape), np.float32)
        return batches._replace(actions=np.stack([batches.actions, *noise], axis=-2))

    def take_noise(self, batch: Batch) -> tuple[Batch, list[Tensor]]:
        """The batch with its actions alone, and each draw of noise."""
        actions, *noise = tf.unstack(batch.actions, axis=1)
        return batch._replace(actions=actions), noise

    @property
    def is_in_actor(self) -> Tensor:
        """Whether each weight is the actor's."""
        return tf.range(sum(self._part_sizes)) < self._part_sizes[0]

    def split(self, weights: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        """The actor's part, each critic's, and the extra weights."""
        actor, *critics, extra = tf.split(weights, self._part_sizes)
        return actor, critics, extra

    def q_values(self, critics: list[Tensor], observations: Tensor, actions: Tensor) -> Tensor:
        """Each critic's values (critics, batch) of actions within ±1."""
        inputs = tf.concat([observations, actions], axis=1)
        return tf.stack([self._critic_network(weights, inputs)[:, 0] for weights in critics])

    def replayed_loss(self, critics: list[Tensor], batch: Batch, next_value: Tensor) -> Tensor:
        """The critics' loss on the actions that were taken."""
        q = self.q_values(critics, batch.observations, self.bounds.shrunk(batch.actions))
        return critic_loss(q, next_value, batch, self.config.reward_scale)

    def improve(self, state: State, gradients: Sequence[Tensor], count: Tensor, rate: Tensor) -> State:
        """The state after one step down `gradients`, one for each part of the weights."""
        config = self.config
        gradient = tf.concat(gradients, axis=0)
        if config.weight_decay:
            is_in_network = tf.range(gradient.shape[0]) < sum(self._part_sizes[:-1])
            gradient += tf.where(is_in_network, config.weight_decay, 0.0) * state["online"]
        actor_share = config.actor_learning_rate / config.learning_rate
        actor_rate = rate * actor_share * tf.cast(count > config.actor_waits, tf.float32)
        return self.descend(state, gradient, count, tf.where(self.is_in_actor, actor_rate, rate))

    def explore(self, inputs: np.ndarray) -> np.ndarray:
        if self._starts_at_random and not self.updates:
            actions = self.rng.uniform(-1, 1, (len(inputs), self.action_size)).astype(np.float32)
        else:
            actions = self.perturb(forward(self._actor, inputs))
        q = forward(self._first_critic, np.hstack([inputs, actions]))
        self.values = q[:, 0] / self.config.reward_scale
        return self.bounds.stretched(actions)

    def policy(self) -> Policy:
        return self.bounds.policy(self.frozen_layers(), self._actor)

    @property
    def _actor(self) -> list[Layer]:
        return self.acting[: self._actor_depth]

    @property
    def _first_critic(self) -> list[Layer]:
        return self.acting[self._actor_depth : self._actor_depth + self._critic_depth]

"""Proximal policy optimisation (Schulman et al. 2017), for discrete and continuous actions.

The robots gather a rollout with the current policy. It is learned from for a few epochs, and then thrown away.
"""

import math
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from drillyard.core.archive import Arrays, prefixed, section
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.distributions import Categorical, Gaussian
from drillyard.learn.deep.learner import DeepLearner, DeepSettings, Networks, require_finite
from drillyard.learn.deep.moments import RunningMoments
from drillyard.learn.deep.networks import State, adam, as_state, pure_network, weights_of, with_weights
from drillyard.learn.deep.rollout import Rollout
from drillyard.learn.learner import Problem, Spaces, Transition
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import Layer, forward, initial_layers
from drillyard.policy.policy import Policy
from drillyard.settings import setting, settings

OUTPUT_SCALE = 0.01  # a small last layer makes the first policy nearly even
LEAST_DEVIATION = 1e-8
FIGURES = ("policy_loss", "value_loss", "entropy", "clipped_share")


@settings
class PpoSettings(DeepSettings):
    horizon: int = setting(128, "Each robot's steps in a rollout.", unit="steps", ge=2, le=100_000)
    epochs: int = setting(10, "Passes over each rollout.", ge=1, le=100)
    gae_lambda: float = setting(0.95, "λ; 0 trusts the critic, and 1 the rewards alone.", ge=0, le=1)
    clip_range: float = setting(0.2, "How far a rollout may change an action's chance, as a share.", gt=0)
    entropy_bonus: float = setting(0.0, "The reward for keeping the policy random.", ge=0)
    first_deviation: float = setting(0.6, "Of continuous actions within ±1; it is then learned.", gt=0, le=2)
    max_gradient_norm: float = setting(0.5, "The actor's and the critic's gradients are cut to this.", gt=0)


class Samples(NamedTuple):
    """Steps of a rollout, as an update takes them."""

    inputs: np.ndarray
    actions: np.ndarray
    log_chances: np.ndarray  # of those actions, when they were taken
    advantages: np.ndarray  # normalised, like the returns
    returns: np.ndarray
    weights: np.ndarray  # 0 for a step that must not be learned from, else 1


def clipped_loss(ratios: Tensor, advantages: Tensor, weights: Tensor, clip_range: float) -> Tensor:
    """The mean of -min(r A, clip(r) A): once an action's chance has changed enough, more earns nothing."""
    clipped = tf.clip_by_value(ratios, 1 - clip_range, 1 + clip_range)
    return -tf.reduce_mean(weights * tf.minimum(ratios * advantages, clipped * advantages))


def value_loss(values: Tensor, returns: Tensor, weights: Tensor) -> Tensor:
    return tf.reduce_mean(weights * tf.square(values - returns))


class Ppo(DeepLearner):
    """The weights are the actor's, the critic's, and the log deviations of continuous actions.

    With a starting policy, the actor is that one and the critic is new.
    """

    settings = PpoSettings
    takes = (Spaces("continuous", actions="discrete"), Spaces("continuous", actions="continuous"))
    config: PpoSettings

    def __init__(self, config: PpoSettings, loop: LoopSettings, problem: Problem) -> None:
        actions = problem.actions
        self.distribution = Categorical(actions) if isinstance(actions, Discrete) else Gaussian(actions)
        super().__init__(config, loop, problem)
        self.rollout = Rollout(config.horizon, problem.robots, self.input_size, self.distribution.example)
        self.rollout.require_memory(copies=config.epochs + 1)
        self.return_moments = RunningMoments(1)  # the critic learns normalised returns
        self._actor_network = pure_network(self._actor)
        self._critic_network = pure_network(self._critic)
        self._figures = np.zeros(len(FIGURES))
        weights = self.networks.weights
        self._adopt(as_state({"online": weights, "means": 0 * weights, "squares": 0 * weights}))

    @property
    def steps(self) -> int:
        return self.rollout.added * self.rollout.robots

    def first_networks(self, problem: Problem) -> Networks:
        sizes = [self.input_size, *self.config.hidden_layers]
        actor = initial_layers(self.rng, [*sizes, self.distribution.size], OUTPUT_SCALE, "tanh")
        if problem.start:
            actor = self.distribution.actor_of(problem.start)
        critic = initial_layers(self.rng, [*sizes, 1], activation="tanh")
        log_deviations = np.full(
            self.distribution.deviations, math.log(self.config.first_deviation), np.float32
        )
        parts = [weights_of(actor), weights_of(critic), log_deviations]
        self._part_sizes = [len(part) for part in parts]
        self._actor_depth = len(actor)
        return Networks(np.concatenate(parts), [*actor, *critic])

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._features = self.features(observations)
        inputs = self.inputs(self._features)
        self.values = self._value_of(inputs)
        outputs = forward(self._actor, inputs)
        self._actions, self._log_chances = self.distribution.sample(self.rng, outputs, self._log_deviations)
        return self.distribution.for_task(self._actions)

    def observe(self, step: Transition) -> None:
        self.rollout.add(self._features, self._actions, self._log_chances, self.values, step)
        if self.rollout.is_full:
            self._learn(last_values=self._value_of(self.inputs(self.features(step.next_observations))))

    def update(self, state: State, batch: Samples, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        """Its losses are the FIGURES."""
        config = self.config
        actor, critic, log_deviations = tf.split(state["online"], self._part_sizes)
        with tf.GradientTape() as tape:
            tape.watch([actor, critic, log_deviations])
            outputs = self._actor_network(actor, batch.inputs)
            log_chances, entropy = self.distribution.judge(outputs, log_deviations, batch.actions)
            ratios = tf.exp(log_chances - batch.log_chances)
            actor_loss = clipped_loss(ratios, batch.advantages, batch.weights, config.clip_range)
            critic_loss = value_loss(
                self._critic_network(critic, batch.inputs)[:, 0], batch.returns, batch.weights
            )
            loss = actor_loss + critic_loss - config.entropy_bonus * entropy
        gradients = tape.gradient(loss, [actor, critic, log_deviations], unconnected_gradients="zero")
        gradient = tf.concat([tf.clip_by_norm(part, config.max_gradient_norm) for part in gradients], axis=0)
        clipped_share = tf.reduce_mean(tf.cast(tf.abs(ratios - 1) > config.clip_range, tf.float32))
        figures = tf.stack([actor_loss, critic_loss, entropy, clipped_share])
        return adam(state, gradient, count, rate, config.adam_beta2), figures

    def policy(self) -> Policy:
        return self.distribution.policy(self.frozen_layers(), self._actor)

    def latest_state(self) -> State:
        return self._state

    def forget_episodes(self) -> None:
        self.rollout.cut()

    def metrics(self) -> dict[str, float]:
        return super().metrics() | dict(zip(FIGURES, self._figures.tolist(), strict=True))

    def snapshot(self) -> Arrays:
        own = {"return_moments": self.return_moments.snapshot(), "figures": self._figures}
        return super().snapshot() | prefixed("rollout", self.rollout.snapshot()) | own

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        self._adopt(as_state(section(snapshot, "state")))
        self.rollout.restore(section(snapshot, "rollout"))
        self.return_moments.restore(snapshot["return_moments"])
        self._figures = snapshot["figures"]

    def _learn(self, last_values: np.ndarray) -> None:
        config = self.config
        rollout = self.rollout.flat()
        advantages = self.rollout.advantages(last_values, config.discount_factor, config.gae_lambda).ravel()
        returns = rollout.values + advantages
        self.return_moments.add(returns[:, None])
        if self.moments:
            self.moments.add(rollout.features)
        samples = Samples(
            inputs=self.inputs(rollout.features),
            actions=rollout.actions,
            log_chances=rollout.log_chances,
            advantages=(advantages - advantages.mean()) / (advantages.std() + LEAST_DEVIATION),
            returns=self.return_moments.normalized(returns),
            weights=rollout.weights,
        )
        order = self._shuffled(len(returns))
        batches = Samples(*(part.take(order, axis=0) for part in samples))
        rate = self.annealed(config.learning_rate, config.final_learning_share)
        state, figures = self.run_round(self._state, batches, self.updates, rate)
        self._figures = figures.mean(axis=0)
        require_finite(self._figures.sum())
        self._adopt(state)
        self.updates += len(order)

    def _shuffled(self, count: int) -> np.ndarray:
        """The steps of each update, (updates, batch). An epoch leaves out those that fill no whole batch."""
        size = min(self.config.batch_size, count)
        epochs = [self.rng.permutation(count)[: count // size * size] for _ in range(self.config.epochs)]
        return np.reshape(epochs, (-1, size))

    def _adopt(self, state: State) -> None:
        """Act with these weights from now on."""
        weights = np.asarray(state["online"])
        self._state = state
        self.acting = with_weights(self.acting, weights)
        self._log_deviations = weights[sum(self._part_sizes[:2]) :]

    def _value_of(self, inputs: np.ndarray) -> np.ndarray:
        return self.return_moments.denormalized(forward(self._critic, inputs)[:, 0])

    @property
    def _actor(self) -> list[Layer]:
        return self.acting[: self._actor_depth]

    @property
    def _critic(self) -> list[Layer]:
        return self.acting[self._actor_depth :]

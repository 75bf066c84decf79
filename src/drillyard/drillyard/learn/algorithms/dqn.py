"""Deep Q-learning (Mnih et al. 2015), with n-step returns and a target network.

Settings add Double DQN (van Hasselt et al. 2016), a dueling network (Wang et al. 2016) and prioritised replay.
"""

import math

import numpy as np
from gymnasium.spaces import flatdim

from drillyard.core.archive import Arrays, prefixed, section
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.dueling import as_q_network, connections, dueling_layers, q_of_streams
from drillyard.learn.deep.learner import Networks
from drillyard.learn.deep.networks import State, pure_network, weights_of
from drillyard.learn.deep.off_policy import OffPolicyLearner, OffPolicySettings
from drillyard.learn.deep.priorities import Priorities
from drillyard.learn.deep.replay import Batch
from drillyard.learn.learner import Problem, Spaces
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import forward, initial_layers, unfrozen
from drillyard.policy.policy import Policy
from drillyard.settings import setting, settings


@settings
class DqnSettings(OffPolicySettings):
    """ε = epsilon_min + (epsilon - epsilon_min) exp(-steps / epsilon_decay)."""

    epsilon: float = setting(1.0, "The first chance of a random action.", ge=0, le=1)
    epsilon_min: float = setting(0.05, "The last chance of a random action.", ge=0, le=1)
    epsilon_decay: int = setting(6000, "The time constant of that chance.", unit="steps", ge=1)
    epsilon_hold: float = setting(
        1.0, "How long a random action is held, on average.", unit="steps", ge=1, le=1000
    )
    double: bool = setting(False, "The online network chooses the next action, and the target values it.")
    dueling: bool = setting(False, "Learn a state's value and each action's advantage apart.")
    prioritized_replay: bool = setting(False, "Replay transitions with large errors more often.")
    priority_exponent: float = setting(0.6, "How much priorities count; 0 is not at all.", ge=0, le=1)
    priority_correction: float = setting(0.4, "The share of their bias undone; it rises to 1.", ge=0, le=1)


def next_values(target_q: Tensor, online_q: Tensor | None = None) -> Tensor:
    """The target network's value of its best action, or for Double DQN of the online network's best."""
    if online_q is None:
        return tf.reduce_max(target_q, axis=1)
    return _chosen(target_q, tf.argmax(online_q, axis=1))


def td_errors(q: Tensor, next_value: Tensor, batch: Batch) -> Tensor:
    """Q(s, a) - (return + discount × next value), for `q` of (batch, actions)."""
    return _chosen(q, batch.actions) - tf.stop_gradient(batch.returns + batch.discounts * next_value)


def q_loss(errors: Tensor, weights: Tensor) -> Tensor:
    return tf.reduce_mean(weights * tf.square(errors))


def _chosen(q: Tensor, actions: Tensor) -> Tensor:
    return tf.reduce_sum(q * tf.one_hot(actions, q.shape[1]), axis=1)


class Dqn(OffPolicyLearner):
    """With a starting policy, the network is that policy's, whatever the settings say of its shape."""

    settings = DqnSettings
    takes = (Spaces(observations="continuous", actions="discrete"),)
    action_type = np.int32
    config: DqnSettings

    def __init__(self, config: DqnSettings, loop: LoopSettings, problem: Problem) -> None:
        super().__init__(config, loop, problem)
        self._network = pure_network(self.acting)
        self.priorities = (
            Priorities(self.replay, config.priority_exponent) if config.prioritized_replay else None
        )
        self._held = np.zeros((2, problem.robots), int)  # each robot's random action, and its steps left
        self._drawn: list[np.ndarray] = []  # the transitions of each round whose errors are not yet known

    def first_networks(self, problem: Problem) -> Networks:
        if problem.start:
            layers = unfrozen(problem.start.network)
        else:
            sizes = [self.input_size, *self.config.hidden_layers, flatdim(problem.actions)]
            layers = initial_layers(self.rng, sizes)
        if self.config.dueling:
            layers = dueling_layers(layers, is_trained=bool(problem.start))
        # A target that moves in every update is an average of recent networks, and acts better than the last.
        acts_with = "target" if self.config.update_target_after == 1 else "online"
        return Networks(weights_of(layers), layers, acts_with)

    @property
    def epsilon(self) -> float:
        """The chance of a random action now."""
        config = self.config
        share_left = math.exp(-self.steps / config.epsilon_decay)
        return config.epsilon_min + (config.epsilon - config.epsilon_min) * share_left

    def explore(self, inputs: np.ndarray) -> np.ndarray:
        """ε-greedy actions. Held random ones go further than a new one in each step (Dabney et al. 2021)."""
        q = self._as_q(forward(self.acting, inputs))
        robots, action_count = q.shape
        best_actions = q.argmax(axis=1)
        self.values = q[np.arange(robots), best_actions]

        hold = self.config.epsilon_hold
        random_actions, steps_left = self._held
        # The chance of beginning one is such that ε of all steps are random.
        chance = self.epsilon / (self.epsilon + hold * (1 - self.epsilon))
        beginning = np.flatnonzero((self.rng.random(robots) < chance) & (steps_left == 0))
        random_actions[beginning] = self.rng.integers(action_count, size=len(beginning))
        steps_left[beginning] = self.rng.geometric(1 / hold, len(beginning)) if hold > 1 else 1
        is_random = steps_left > 0
        steps_left -= is_random
        return np.where(is_random, random_actions, best_actions)

    def update(self, state: State, batch: Batch, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        """Its losses are each transition's squared error."""
        target_q = self._q(state["target"], batch.next_observations)
        online_q = self._q(state["online"], batch.next_observations) if self.config.double else None
        with tf.GradientTape() as tape:
            tape.watch(state["online"])
            q = self._q(state["online"], batch.observations)
            errors = td_errors(q, next_values(target_q, online_q), batch)
            loss = q_loss(errors, batch.weights)
        gradient = tape.gradient(loss, state["online"])
        if self.config.dueling:
            gradient *= connections(self.networks.acting)
        return self.descend(state, gradient, count, rate), tf.sign(batch.weights) * tf.square(errors)

    def draw_batches(self) -> Batch:
        if not self.priorities:
            return super().draw_batches()
        correction = 1 - self.annealed(1 - self.config.priority_correction, final_share=0)
        transitions, weights = self.priorities.draw(self.rng, self.round_shape, correction)
        self._drawn.append(transitions.ravel())
        batches = self.replay.batch(transitions, self.config.discount_factor)
        return batches._replace(weights=batches.weights * weights)

    def round_ended(self, losses: np.ndarray) -> None:
        if self.priorities:
            self.priorities.update(self._drawn.pop(0), errors=np.sqrt(losses))

    def policy(self) -> Policy:
        network = as_q_network(self.acting) if self.config.dueling else self.acting
        return Policy([*self.frozen_layers(), *network])

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"epsilon": self.epsilon}

    def snapshot(self) -> Arrays:
        arrays = super().snapshot()
        if self.config.epsilon_hold > 1:
            arrays["held"] = self._held.copy()
        if self.priorities:
            arrays |= prefixed("priorities", self.priorities.snapshot()) | {"drawn": np.array(self._drawn)}
        return arrays

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        if self.config.epsilon_hold > 1:
            self._held[:] = snapshot["held"]
        if self.priorities:
            self.priorities.restore(section(snapshot, "priorities"))
            self._drawn = list(snapshot["drawn"])

    def _q(self, weights: Tensor, inputs: Tensor) -> Tensor:
        return self._as_q(self._network(weights, inputs))

    def _as_q(self, outputs: Tensor) -> Tensor:
        return q_of_streams(outputs) if self.config.dueling else outputs

"""What DQN, DDPG and SAC share: replay, and rounds of compiled updates that run beside the robots.

While the robots gather a round of steps with NumPy, a second thread makes the last round's updates in one XLA
call. The two meet at fixed steps, so the result does not depend on timing.
"""

import abc
import json
import logging
import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from drillyard.core.archive import Arrays, prefixed, section
from drillyard.core.errors import JobError
from drillyard.core.memory import require_memory
from drillyard.learn.loop import Transition
from drillyard.learn.networks import State, adam, blend, weights_of, with_weights
from drillyard.learn.replay import Batch, Replay
from drillyard.learn.settings import ReplaySettings
from drillyard.policy.policy import Layer, Policy, forward

BATCH_COPIES = 2  # a round is drawn while the last is learned from
log = logging.getLogger(__name__)


class OffPolicyLearner(abc.ABC):
    """A subclass gives its first weights, a pure update and a way to explore.

    `encoder` holds frozen layers that turn observations into features, which are what the replay stores.
    `actor` holds the layers that act on them; their weights follow the start of `state[actor_key]`.
    """

    def __init__(
        self,
        config: ReplaySettings,
        robots: int,
        rng: np.random.Generator,
        encoder: Sequence[Layer],
        actor: Sequence[Layer],
        actor_key: str,
        weights: np.ndarray,
        action: np.ndarray,
    ) -> None:
        self.config, self.rng, self.encoder, self.actor = config, rng, list(encoder), list(actor)
        self.replay = Replay(config.replay_memory, robots, len(actor[0].kernel), action, config.return_steps)
        require_memory(self.replay.bytes_after(config.steps) + BATCH_COPIES * self._round_bytes)
        self.values = np.zeros(robots, np.float32)
        self.updates, self.loss = 0, 0.0
        self._actor_key, self._device = actor_key, _choose_device(config.use_gpu)
        self._worker = ThreadPoolExecutor(1, "learner")
        self._compiled = tf.function(self._update_round, jit_compile=True, autograph=False)
        state, moments = {"online": weights, "target": weights}, np.zeros_like(weights)
        self._round = self._settled(state | {"means": moments, "squares": moments}, 0.0)

    @abc.abstractmethod
    def update(
        self, state: State, batch: Batch, count: tf.Tensor, rate: tf.Tensor
    ) -> tuple[State, tf.Tensor]:
        """The state after update number `count` at this learning rate, and the loss. Pure, for XLA."""

    @abc.abstractmethod
    def explore(self, features: np.ndarray) -> np.ndarray:
        """Training actions, in NumPy."""

    @abc.abstractmethod
    def policy(self) -> Policy:
        """The greedy policy."""

    @property
    def steps(self) -> int:
        return self.replay.added * self.replay.robots

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._features = forward(self.encoder, np.asarray(observations, np.float32))
        return self.explore(self._features)

    def observe(self, step: Transition) -> None:
        self.replay.add(self._features, step.actions, step.rewards, step.terminated, step.truncated)
        if self.replay.can_sample and len(self.replay) >= self._warm_up_size:
            period = -(-self.config.round_steps // self._haste)
            for _ in range(self.steps // period - (self.steps - self.replay.robots) // period):
                self._start_round()

    def draw_batches(self) -> Batch:
        """The batches of one round."""
        config = self.config
        return self.replay.sample(self.rng, (config.round_updates, config.batch_size), config.discount_factor)

    def descend(self, state: State, gradient: tf.Tensor, count: tf.Tensor, rate: tf.Tensor) -> State:
        """The state after a step of Adam, which the target follows when that is due."""
        config = self.config
        stepped = adam(state, gradient, count, rate, config.adam_beta2)
        share = config.target_rate * tf.cast(count % config.update_target_after == 0, tf.float32)
        return stepped | {"target": blend(state["target"], stepped["online"], share)}

    def forget_episodes(self) -> None:
        self.replay.cut()

    def metrics(self) -> dict[str, float]:
        return {"updates": self.updates, "loss": self.loss}

    def snapshot(self) -> Arrays:
        state, loss = self._round.result()
        arrays = prefixed("state", {key: np.asarray(vector) for key, vector in state.items()})
        arrays["actor"] = weights_of(self.actor)
        arrays |= {"updates": np.array(self.updates), "losses": np.array([self.loss, loss])}
        arrays["rng"] = np.array(json.dumps(self.rng.bit_generator.state))
        return arrays | prefixed("replay", self.replay.snapshot())

    def restore(self, snapshot: Arrays) -> None:
        self.updates, (self.loss, pending_loss) = int(snapshot["updates"]), snapshot["losses"].tolist()
        self._round = self._settled(section(snapshot, "state"), pending_loss)
        self.actor = with_weights(self.actor, snapshot["actor"])
        self.rng.bit_generator.state = json.loads(str(snapshot["rng"]))
        self.replay.restore(section(snapshot, "replay"))

    @property
    def _haste(self) -> int:
        """The first skills are learned quickest from little data; rare failures need much, and small steps."""
        return 2 if self.steps < self.config.early_steps else 1

    @property
    def _round_bytes(self) -> int:
        """The size of a round's observations and next observations."""
        transitions = self.config.round_updates * self.config.batch_size
        return 2 * transitions * len(self.actor[0].kernel) * np.float32().itemsize

    @property
    def _warm_up_size(self) -> int:
        return min(self.config.min_replay_memory_size, self.replay.rows * self.replay.robots)

    def _settled(self, state: Arrays, loss: float) -> Future[tuple[State, float]]:
        done: Future[tuple[State, float]] = Future()
        done.set_result(({key: tf.constant(vector) for key, vector in state.items()}, loss))
        return done

    def _start_round(self) -> None:
        config, batches = self.config, self.draw_batches()
        rate = (
            self._haste
            * config.learning_rate
            * (1 - (1 - config.final_learning_share) * min(self.steps / config.steps, 1))
        )
        state, self.loss = self._round.result()
        if not np.isfinite(self.loss):
            raise JobError(
                "training diverged: the loss is not finite; lower learning_rate or the rewards' scale"
            )
        self._round = self._worker.submit(self._run_round, state, batches, self.updates, rate)
        if os.environ.get("OMP_NUM_THREADS") == "1":  # we were given one core, as Ray gives a trial
            self._round.result()
        self.actor = with_weights(self.actor, np.asarray(state[self._actor_key]))
        self.updates += config.round_updates

    def _run_round(self, state: State, batches: Batch, done: int, rate: float) -> tuple[State, float]:
        with tf.device(self._device):
            state, loss = self._compiled(state, batches, np.array(done, np.int64), np.array(rate, np.float32))
        return state, float(loss)

    def _update_round(
        self, state: State, batches: Batch, done: tf.Tensor, rate: tf.Tensor
    ) -> tuple[State, tf.Tensor]:
        updates = self.config.round_updates

        def body(index: tf.Tensor, state: State, total: tf.Tensor) -> tuple[tf.Tensor, State, tf.Tensor]:
            batch = tf.nest.map_structure(lambda part: tf.gather(part, index), batches)
            state, loss = self.update(state, batch, done + tf.cast(index, tf.int64) + 1, rate)
            return index + 1, state, total + loss

        _, state, total = tf.while_loop(lambda index, *_: index < updates, body, (0, state, 0.0))
        return state, total / updates


def _choose_device(use_gpu: bool) -> str:
    gpus = tf.config.list_physical_devices("GPU") if use_gpu else []
    if use_gpu and not gpus:
        log.info("No GPU was found, so training runs on the CPU.")
    return "/GPU:0" if gpus else "/CPU:0"

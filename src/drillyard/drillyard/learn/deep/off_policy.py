"""What DQN, DDPG and SAC share: replay, and rounds of compiled updates that run beside the robots.

While the robots gather a round of steps with NumPy, a second thread makes the last round's updates in one XLA
call. The two meet at fixed steps, so the result does not depend on timing.
"""

import abc
import logging
import math
import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from drillyard.core.archive import Arrays, generator_array, prefixed, restore_generator, section
from drillyard.core.errors import JobError
from drillyard.core.memory import require_memory
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.networks import State, adam, blend, weights_of, with_weights
from drillyard.learn.deep.replay import Batch, Replay
from drillyard.learn.learner import Learner, Problem, Transition
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import Layer, forward
from drillyard.settings import setting, settings

BATCH_COPIES = 2  # a round is drawn while the last is learned from
WARM_UP_FACTOR = 2
log = logging.getLogger(__name__)


@settings
class OffPolicySettings:
    hidden_layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = setting(
        (64, 64), "The width of each hidden layer.", min_length=1, max_length=8
    )
    discount_factor: float = setting(0.99, "γ, the weight of the next step's value.", ge=0, le=1)
    return_steps: int = setting(1, "Rewards summed before a value is bootstrapped.", ge=1, le=64)
    learning_rate: float = setting(1e-3, "Adam's step size at the start.", gt=0, le=1)
    final_learning_share: float = setting(1.0, "The step size falls linearly to this share.", ge=0, le=1)
    adam_beta2: float = setting(0.999, "Adam's decay of squared gradients.", ge=0.5, lt=1)
    batch_size: int = setting(256, "Transitions in an update.", ge=1, le=16_384)
    replay_memory: int = setting(200_000, "Transitions kept.", ge=100, le=50_000_000)
    min_replay_memory_size: int = setting(5000, "Transitions gathered before the first update.", ge=1)
    round_steps: int = setting(16, "Transitions gathered in a round.", ge=1)
    round_updates: int = setting(16, "Updates in a round, made while the next is gathered.", ge=1, le=1024)
    early_steps: int = setting(0, "During these first steps, rounds and the step size are doubled.", ge=0)
    update_target_after: int = setting(1, "Updates between moves of the target network.", ge=1, le=10**9)
    target_rate: float = setting(0.01, "How far the target network moves; 1 is a copy.", gt=0, le=1)
    use_gpu: bool = setting(False, "Update on a GPU, if TensorFlow finds one.")

    def __post_init__(self) -> None:
        if self.min_replay_memory_size > self.replay_memory:
            raise ValueError(
                "min_replay_memory_size is larger than replay_memory, so nothing would be learned"
            )


class Networks(NamedTuple):
    """What an algorithm begins with."""

    weights: np.ndarray  # all that it learns, in one vector
    acting: Sequence[Layer]  # the layers that NumPy runs to act; their weights come first in that vector
    acts_with: str = "online"  # or "target": which weights those layers follow
    encoder: Sequence[Layer] = ()  # frozen layers before them; the replay stores the features that these make


class OffPolicyLearner(Learner):
    """A subclass gives its first networks, a pure update and a way to explore."""

    action_type: type = np.float32  # in the replay
    config: OffPolicySettings

    def __init__(self, config: OffPolicySettings, loop: LoopSettings, problem: Problem) -> None:
        super().__init__(config, loop, problem)
        self.rng = np.random.default_rng(loop.seed)
        networks = self.first_networks(problem)
        self.encoder = list(networks.encoder)
        self.acting = list(networks.acting)
        self.updates = 0
        self.loss = 0.0
        self._acts_with = networks.acts_with
        self._feature_count = self.acting[0].input_size
        action: np.ndarray = np.zeros(problem.actions.shape or (), self.action_type)
        self.replay = Replay(
            config.replay_memory, problem.robots, self._feature_count, action, config.return_steps
        )
        require_memory(self.replay.bytes_after(loop.steps) + BATCH_COPIES * self._round_bytes)
        self._device = _choose_device(config.use_gpu)
        self._worker = ThreadPoolExecutor(1, "learner")
        self._compiled_round = tf.function(self._update_round, jit_compile=True, autograph=False)
        zeros = np.zeros_like(networks.weights)
        state = {"online": networks.weights, "target": networks.weights, "means": zeros, "squares": zeros}
        self._round = _finished_round(state, loss=0.0)

    @abc.abstractmethod
    def first_networks(self, problem: Problem) -> Networks:
        """New networks from `self.rng`, or those of `problem.start`."""

    @abc.abstractmethod
    def update(self, state: State, batch: Batch, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        """The state after update number `count` at this learning rate, and the loss. Pure, for XLA."""

    @abc.abstractmethod
    def explore(self, features: np.ndarray) -> np.ndarray:
        """Training actions, in NumPy."""

    @property
    def steps(self) -> int:
        return self.replay.added * self.replay.robots

    def annealed(self, first: float, final_share: float) -> float:
        """A value that falls linearly over the training, from `first` to that share of it."""
        share_done = min(self.steps / self.loop.steps, 1)
        return first * (1 - (1 - final_share) * share_done)

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._features = forward(self.encoder, np.asarray(observations, np.float32))
        return self.explore(self._features)

    def observe(self, step: Transition) -> None:
        replay = self.replay
        replay.add(self._features, step.actions, step.rewards, step.terminated, step.truncated)
        if not replay.can_sample or len(replay) < min(self.config.min_replay_memory_size, replay.capacity):
            return
        period = math.ceil(self.config.round_steps / self._warm_up_factor)
        steps_before = self.steps - replay.robots
        for _ in range(self.steps // period - steps_before // period):
            self._start_round()

    def draw_batches(self) -> Batch:
        """The batches of one round; each array begins with (updates, batch)."""
        config = self.config
        return self.replay.sample(self.rng, (config.round_updates, config.batch_size), config.discount_factor)

    def descend(self, state: State, gradient: Tensor, count: Tensor, rate: Tensor) -> State:
        """The state after a step of Adam, which the target follows when that is due."""
        config = self.config
        stepped = adam(state, gradient, count, rate, config.adam_beta2)
        is_due = tf.cast(count % config.update_target_after == 0, tf.float32)
        return stepped | {"target": blend(state["target"], stepped["online"], config.target_rate * is_due)}

    def latest_state(self) -> State:
        """The state after the round under way, which this waits for."""
        state, _ = self._round.result()
        return state

    def forget_episodes(self) -> None:
        self.replay.cut()

    def metrics(self) -> dict[str, float]:
        return {"updates": self.updates, "loss": self.loss}

    def snapshot(self) -> Arrays:
        state, pending_loss = self._round.result()
        return {
            **prefixed("state", {key: np.asarray(vector) for key, vector in state.items()}),
            **prefixed("replay", self.replay.snapshot()),
            "actor": weights_of(self.acting),
            "updates": np.array(self.updates),
            "losses": np.array([self.loss, pending_loss]),
            "rng": generator_array(self.rng),
        }

    def restore(self, snapshot: Arrays) -> None:
        self.loss, pending_loss = snapshot["losses"].tolist()
        self._round = _finished_round(section(snapshot, "state"), pending_loss)
        self.replay.restore(section(snapshot, "replay"))
        self.acting = with_weights(self.acting, snapshot["actor"])
        self.updates = int(snapshot["updates"])
        restore_generator(self.rng, snapshot["rng"])

    @property
    def _warm_up_factor(self) -> int:
        """The first skills are learned quickest from little data; rare failures need much, and small steps."""
        return WARM_UP_FACTOR if self.steps < self.config.early_steps else 1

    @property
    def _round_bytes(self) -> int:
        """The size of a round's observations and next observations."""
        transitions = self.config.round_updates * self.config.batch_size
        return 2 * transitions * self._feature_count * np.float32().itemsize

    def _start_round(self) -> None:
        """Wait for the last round, act with its weights from now on, and hand the next to the worker."""
        config = self.config
        batches = self.draw_batches()
        rate = self.annealed(self._warm_up_factor * config.learning_rate, config.final_learning_share)
        state, self.loss = self._round.result()
        if not np.isfinite(self.loss):
            raise JobError(
                "training diverged: the loss is not finite; lower learning_rate or the rewards' scale"
            )
        self._round = self._worker.submit(self._run_round, state, batches, self.updates, rate)
        if os.environ.get("OMP_NUM_THREADS") == "1":  # we were given one core, as Ray gives a trial
            self._round.result()
        self.acting = with_weights(self.acting, np.asarray(state[self._acts_with]))
        self.updates += config.round_updates

    def _run_round(self, state: State, batches: Batch, done: int, rate: float) -> tuple[State, float]:
        with tf.device(self._device):
            state, loss = self._compiled_round(
                state, batches, np.array(done, np.int64), np.array(rate, np.float32)
            )
        return state, float(loss)

    def _update_round(self, state: State, batches: Batch, done: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        """An update for each batch, after the `done` ones before. Returns the state and the mean loss."""
        updates = self.config.round_updates

        def update_once(index: Tensor, state: State, total_loss: Tensor) -> tuple[Tensor, State, Tensor]:
            batch = tf.nest.map_structure(lambda part: tf.gather(part, index), batches)
            state, loss = self.update(state, batch, done + tf.cast(index, tf.int64) + 1, rate)
            return index + 1, state, total_loss + loss

        _, state, total_loss = tf.while_loop(lambda index, *_: index < updates, update_once, (0, state, 0.0))
        return state, total_loss / updates


def _finished_round(state: Arrays, loss: float) -> Future[tuple[State, float]]:
    finished: Future[tuple[State, float]] = Future()
    finished.set_result(({key: tf.constant(vector) for key, vector in state.items()}, loss))
    return finished


def _choose_device(use_gpu: bool) -> str:
    gpus = tf.config.list_physical_devices("GPU") if use_gpu else []
    if use_gpu and not gpus:
        log.info("No GPU was found, so training runs on the CPU.")
    return "/GPU:0" if gpus else "/CPU:0"

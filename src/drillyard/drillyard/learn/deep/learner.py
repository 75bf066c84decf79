"""What every algorithm with neural networks shares: NumPy acts, and XLA makes a round of updates in one call."""

import abc
import logging
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from gymnasium.spaces import flatdim
from pydantic import Field

from drillyard.core.archive import Arrays, generator_array, prefixed, restore_generator
from drillyard.core.errors import JobError
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.moments import RunningMoments
from drillyard.learn.deep.networks import State, weights_of, with_weights
from drillyard.learn.learner import Learner, Problem
from drillyard.learn.settings import LoopSettings
from drillyard.policy.layers import Layer, forward
from drillyard.settings import setting, settings

log = logging.getLogger(__name__)


@settings
class DeepSettings:
    hidden_layers: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = setting(
        (64, 64), "The width of each hidden layer.", min_length=1, max_length=8
    )
    normalize_observations: bool = setting(False, "Scale each input by its running mean and deviation.")
    discount_factor: float = setting(0.99, "γ, the weight of the next step's value.", ge=0, le=1)
    learning_rate: float = setting(1e-3, "Adam's step size at the start.", gt=0, le=1)
    final_learning_share: float = setting(1.0, "The step size falls linearly to this share.", ge=0, le=1)
    adam_beta2: float = setting(0.999, "Adam's decay of squared gradients.", ge=0.5, lt=1)
    batch_size: int = setting(256, "Transitions in an update.", ge=1, le=16_384)
    use_gpu: bool = setting(False, "Update on a GPU, if TensorFlow finds one.")


class Networks(NamedTuple):
    """What an algorithm begins with."""

    weights: np.ndarray  # all that it learns, in one vector
    acting: Sequence[Layer]  # the layers that NumPy runs to act; their weights come first in that vector
    acts_with: str = "online"  # or "target": which weights those layers follow


class DeepLearner(Learner):
    """A subclass gives its first networks and a pure update.

    The frozen `encoder` makes features of the observations. The networks' inputs are those features, normalised
    if the settings say so. A starting policy brings its own encoder, with any normalising as it was left.
    """

    config: DeepSettings

    def __init__(self, config: DeepSettings, loop: LoopSettings, problem: Problem) -> None:
        super().__init__(config, loop, problem)
        self.rng = np.random.default_rng(loop.seed)
        self.encoder = list(problem.start.encoder if problem.start else problem.encoder)
        self.input_size = self.encoder[-1].output_size if self.encoder else flatdim(problem.observations)
        normalizes = config.normalize_observations and not problem.start
        self.moments = RunningMoments(self.input_size) if normalizes else None
        self.networks = self.first_networks(problem)
        self.acting = list(self.networks.acting)
        self.updates = 0
        self._device = _choose_device(config.use_gpu)
        self._compiled_round = tf.function(self._update_round, jit_compile=True, autograph=False)

    @property
    @abc.abstractmethod
    def steps(self) -> int:
        """The transitions that it has seen."""

    @abc.abstractmethod
    def first_networks(self, problem: Problem) -> Networks:
        """New networks from `self.rng`, or those of `problem.start`."""

    @abc.abstractmethod
    def update(self, state: State, batch: Any, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        """The state after update number `count` at this learning rate, and its losses. Pure, for XLA."""

    @abc.abstractmethod
    def latest_state(self) -> State:
        """The state after the last round that was begun."""

    def annealed(self, first: float, final_share: float) -> float:
        """A value that falls linearly over the training, from `first` to that share of it."""
        share_done = min(self.steps / self.loop.steps, 1)
        return first * (1 - (1 - final_share) * share_done)

    def features(self, observations: np.ndarray) -> np.ndarray:
        return forward(self.encoder, np.asarray(observations, np.float32))

    def inputs(self, features: np.ndarray) -> np.ndarray:
        return self.moments.limited(features) if self.moments else features

    def frozen_layers(self) -> list[Layer]:
        """Those that make the networks' inputs of raw observations, with which a policy begins."""
        return [*self.encoder, *self.moments.layers()] if self.moments else self.encoder

    def run_round(self, state: State, batches: Any, done: int, rate: float) -> tuple[State, np.ndarray]:
        """An update for each of `batches`, after the `done` ones before. Returns the state and each one's losses."""
        with tf.device(self._device):
            state, losses = self._compiled_round(
                state, batches, np.array(done, np.int64), np.array(rate, np.float32)
            )
        return state, np.asarray(losses)

    def metrics(self) -> dict[str, float]:
        return {"updates": self.updates}

    def snapshot(self) -> Arrays:
        return {
            **prefixed("state", {key: np.asarray(vector) for key, vector in self.latest_state().items()}),
            **({"moments": self.moments.snapshot()} if self.moments else {}),
            "actor": weights_of(self.acting),
            "updates": np.array(self.updates),
            "rng": generator_array(self.rng),
        }

    def restore(self, snapshot: Arrays) -> None:
        """A subclass takes up the section "state"."""
        if self.moments:
            self.moments.restore(snapshot["moments"])
        self.acting = with_weights(self.acting, snapshot["actor"])
        self.updates = int(snapshot["updates"])
        restore_generator(self.rng, snapshot["rng"])

    def _update_round(self, state: State, batches: Any, done: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        updates = batches[0].shape[0]

        def update_once(index: Tensor, state: State, losses: Any) -> tuple[Tensor, State, Any]:
            batch = tf.nest.map_structure(lambda part: tf.gather(part, index), batches)
            state, loss = self.update(state, batch, done + tf.cast(index, tf.int64) + 1, rate)
            return index + 1, state, losses.write(index, loss)

        first = (0, state, tf.TensorArray(tf.float32, size=updates))
        _, state, losses = tf.while_loop(lambda index, *_: index < updates, update_once, first)
        return state, losses.stack()


def require_finite(loss: float) -> None:
    if not np.isfinite(loss):
        raise JobError("training diverged: the loss is not finite; lower learning_rate or the rewards' scale")


def _choose_device(use_gpu: bool) -> str:
    gpus = tf.config.list_physical_devices("GPU") if use_gpu else []
    if use_gpu and not gpus:
        log.info("No GPU was found, so training runs on the CPU.")
    return "/GPU:0" if gpus else "/CPU:0"

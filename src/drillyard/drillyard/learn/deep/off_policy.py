"""What DQN, DDPG, TD3 and SAC share: replay, and rounds of compiled updates that run beside the robots.

While the robots gather a round of steps with NumPy, a second thread makes the last round's updates in one XLA
call. The two meet at fixed steps, so the result does not depend on timing.
"""

import abc
import math
import os
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from drillyard.core.archive import Arrays, prefixed, section
from drillyard.core.memory import require_memory
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.learner import DeepLearner, DeepSettings, require_finite
from drillyard.learn.deep.networks import State, adam, as_state, blend, with_weights
from drillyard.learn.deep.replay import Batch, Replay
from drillyard.learn.learner import Problem, Transition
from drillyard.learn.settings import LoopSettings
from drillyard.settings import setting, settings

BATCH_COPIES = 2  # a round is drawn while the last is learned from
WARM_UP_FACTOR = 2
Round = Future[tuple[State, np.ndarray]]  # the state that it leads to, and each update's losses


@settings
class OffPolicySettings(DeepSettings):
    return_steps: int = setting(1, "Rewards summed before a value is bootstrapped.", ge=1, le=64)
    replay_memory: int = setting(200_000, "Transitions kept.", ge=100, le=50_000_000)
    min_replay_memory_size: int = setting(5000, "Transitions gathered before the first update.", ge=1)
    round_steps: int = setting(16, "Transitions gathered in a round.", ge=1)
    round_updates: int = setting(16, "Updates in a round, made while the next is gathered.", ge=1, le=1024)
    early_steps: int = setting(0, "During these first steps, rounds and the step size are doubled.", ge=0)
    update_target_after: int = setting(1, "Updates between moves of the target network.", ge=1, le=10**9)
    target_rate: float = setting(0.01, "How far the target network moves; 1 is a copy.", gt=0, le=1)

    def __post_init__(self) -> None:
        if self.min_replay_memory_size > self.replay_memory:
            raise ValueError(
                "min_replay_memory_size is larger than replay_memory, so nothing would be learned"
            )


class OffPolicyLearner(DeepLearner):
    """A subclass gives its first networks, a pure update and a way to explore."""

    action_type: type = np.float32  # in the replay
    config: OffPolicySettings

    def __init__(self, config: OffPolicySettings, loop: LoopSettings, problem: Problem) -> None:
        super().__init__(config, loop, problem)
        self.loss = 0.0
        action: np.ndarray = np.zeros(problem.actions.shape or (), self.action_type)
        self.replay = Replay(
            config.replay_memory, problem.robots, self.input_size, action, config.return_steps
        )
        require_memory(self.replay.bytes_after(loop.steps) + BATCH_COPIES * self._round_bytes)
        self._worker = ThreadPoolExecutor(1, "learner")
        weights = self.networks.weights
        zeros = np.zeros_like(weights)
        state = {"online": weights, "target": weights, "means": zeros, "squares": zeros}
        self._round = _finished_round(state, losses=np.zeros(1))

    @abc.abstractmethod
    def explore(self, inputs: np.ndarray) -> np.ndarray:
        """Training actions, in NumPy."""

    @property
    def steps(self) -> int:
        return self.replay.added * self.replay.robots

    def act(self, observations: np.ndarray) -> np.ndarray:
        self._features = self.features(observations)
        return self.explore(self.inputs(self._features))

    def observe(self, step: Transition) -> None:
        replay = self.replay
        replay.add(self._features, step.actions, step.rewards, step.terminated, step.truncated)
        if not replay.can_sample or len(replay) < min(self.config.min_replay_memory_size, replay.capacity):
            return
        period = math.ceil(self.config.round_steps / self._warm_up_factor)
        steps_before = self.steps - replay.robots
        for _ in range(self.steps // period - steps_before // period):
            self._start_round()

    @property
    def round_shape(self) -> tuple[int, int]:
        return self.config.round_updates, self.config.batch_size

    def draw_batches(self) -> Batch:
        """The batches of one round; each array begins with (updates, batch)."""
        return self.replay.sample(self.rng, self.round_shape, self.config.discount_factor)

    def round_ended(self, losses: np.ndarray) -> None:
        """Is told the losses of the round before the one whose batches were drawn last."""

    def descend(self, state: State, gradient: Tensor, count: Tensor, rate: Tensor) -> State:
        """The state after a step of Adam, which the target follows when that is due."""
        config = self.config
        stepped = adam(state, gradient, count, rate, config.adam_beta2)
        is_due = tf.cast(count % config.update_target_after == 0, tf.float32)
        return stepped | {"target": blend(state["target"], stepped["online"], config.target_rate * is_due)}

    def latest_state(self) -> State:
        """It waits for the round under way."""
        state, _ = self._round.result()
        return state

    def forget_episodes(self) -> None:
        self.replay.cut()

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {"loss": self.loss}

    def snapshot(self) -> Arrays:
        _, pending_losses = self._round.result()
        losses = np.append(self.loss, pending_losses)
        return super().snapshot() | prefixed("replay", self.replay.snapshot()) | {"losses": losses}

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        self.loss = float(snapshot["losses"][0])
        self._round = _finished_round(section(snapshot, "state"), snapshot["losses"][1:])
        self.replay.restore(section(snapshot, "replay"))

    @property
    def _warm_up_factor(self) -> int:
        """The first skills are learned quickest from little data; rare failures need much, and small steps."""
        return WARM_UP_FACTOR if self.steps < self.config.early_steps else 1

    @property
    def _round_bytes(self) -> int:
        """The size of a round's observations and next observations."""
        return 2 * math.prod(self.round_shape) * self.input_size * np.float32().itemsize

    def _start_round(self) -> None:
        """Wait for the last round, act with its weights from now on, and hand the next to the worker."""
        config = self.config
        batches = self._normalized(self.draw_batches())
        rate = self.annealed(self._warm_up_factor * config.learning_rate, config.final_learning_share)
        state, losses = self._round.result()
        self._round = self._worker.submit(self.run_round, state, batches, self.updates, rate)
        if os.environ.get("OMP_NUM_THREADS") == "1":  # we were given one core, as Ray gives a trial
            self._round.result()
        losses = losses.astype(float).ravel()
        self.loss = float(losses.mean())
        require_finite(self.loss)
        if self.updates:
            self.round_ended(losses)
        self.acting = with_weights(self.acting, np.asarray(state[self.networks.acts_with]))
        self.updates += config.round_updates

    def _normalized(self, batches: Batch) -> Batch:
        """The replay holds plain features. The moments are of those drawn from it, one batch in each round."""
        if not self.moments:
            return batches
        self.moments.add(batches.observations[0])
        return batches._replace(
            observations=self.inputs(batches.observations),
            next_observations=self.inputs(batches.next_observations),
        )


def _finished_round(state: Arrays, losses: np.ndarray) -> Round:
    finished: Round = Future()
    finished.set_result((as_state(state), losses))
    return finished

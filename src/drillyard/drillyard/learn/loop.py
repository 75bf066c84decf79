"""The training loop, shared by every skill and by the command and the nodes."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from threadpoolctl import threadpool_limits

from drillyard.core.archive import Arrays, prefixed, section
from drillyard.core.errors import EpisodesLost, InputError
from drillyard.learn.settings import LoopSettings
from drillyard.policy.files import policy_arrays, policy_from_arrays
from drillyard.policy.policy import Policy
from drillyard.runs.folder import Run
from drillyard.runs.metrics import Metrics, Row

log = logging.getLogger(__name__)


class Transition(NamedTuple):
    """One step of every robot. Where an episode ended, `next_observations` begins the next one."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    next_observations: np.ndarray
    info: dict[str, Any]


class Learner(Protocol):
    values: np.ndarray  # its estimate of each robot's return at the last `act`

    def act(self, observations: np.ndarray) -> np.ndarray:
        """Actions for training, with exploration."""

    def observe(self, step: Transition) -> None:
        """Learn from what the last actions led to."""

    def forget_episodes(self) -> None:
        """The episodes under way were lost; the next observations begin new ones."""

    def policy(self) -> Policy:
        """The greedy policy now, which later learning does not change."""

    def metrics(self) -> dict[str, float]:
        """Figures to log, with the same keys each time."""

    def snapshot(self) -> Arrays:
        """All of its state, random state included."""

    def restore(self, snapshot: Arrays) -> None: ...


class Episodes(NamedTuple):
    """The episodes that ended in one step."""

    returns: np.ndarray
    lengths: np.ndarray
    mean_values: np.ndarray
    successes: np.ndarray


class Observer:
    """Watches a training; override what you need."""

    def started(self, training: "Training") -> None: ...

    def stepped(self, training: "Training", step: Transition, ended: Episodes | None) -> None: ...

    def validated(self, training: "Training", row: Row) -> None: ...


@dataclass
class Progress:
    steps: int = 0
    episodes: int = 0
    seconds: float = 0.0
    best_rate: float = -1.0
    # Since the last validation: episodes, and the sums of their returns, lengths, values and successes.
    recent: list[float] = field(default_factory=lambda: [0.0] * 5)
    history: list[Row] = field(default_factory=list)


class Training:
    """Trains `learner` on `envs` into `run`, from its checkpoint if it has one.

    `envs` resets within the step and reports `is_success`. If it offers `snapshot` and `restore`, a resumed
    run equals one never stopped. `validate` gives a policy's success rate; without it, the rate of recent
    training episodes serves. `screen` guesses cheaply whether a policy meets the target; it then stands in
    for most validations, and is asked far more often.
    """

    def __init__(
        self,
        config: LoopSettings,
        envs: VectorEnv,
        learner: Learner,
        validate: Callable[[Policy], float] | None,
        run: Run,
        screen: Callable[[Policy], bool] | None = None,
    ) -> None:
        if envs.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP:
            raise InputError("training needs a vector environment with autoreset_mode SAME_STEP")
        self.config, self.envs, self.learner, self.validate, self.run = config, envs, learner, validate, run
        self.progress, self.best = Progress(episodes=config.earlier_episodes), learner.policy()
        # For each robot's episode so far: its return, its length and the sum of its values.
        self.running = np.zeros((3, envs.num_envs))
        self._screen, period = screen, config.validation_period
        self._validation_period = 4 * period if screen else -(-period // 2) if config.target else period

    @property
    def share_done(self) -> float:
        config, progress = self.config, self.progress
        return min(max(progress.steps / config.steps, progress.episodes / (config.max_episodes or np.inf)), 1)

    @property
    def finished(self) -> bool:
        return self.share_done >= 1 or self.progress.best_rate >= (self.config.target or np.inf)

    def train(self, stop: threading.Event | None = None, observers: Sequence[Observer] = ()) -> bool:
        """Train until finished or until `stop` is set, and save. Returns whether it finished."""
        stop = stop or threading.Event()
        with threadpool_limits(1):  # BLAS threads would only fight the learner's thread for a core
            self._begin()
            self._started = time.monotonic() - self.progress.seconds
            self._metrics = Metrics(self.run.path, self.progress.history)
            for observer in observers:
                observer.started(self)
            if self.config.start_from and self.validate and not self.progress.history:
                self._validate(observers)
            next_checkpoint = time.monotonic() + self.config.checkpoint_period
            while not self.finished and not stop.is_set():
                self._step(observers)
                if time.monotonic() >= next_checkpoint:
                    self._save()
                    next_checkpoint = time.monotonic() + self.config.checkpoint_period
            self._save()
        return self.finished

    def _begin(self) -> None:
        saved = self.run.read_checkpoint()
        if saved:
            values, arrays = saved
            self.progress, self.best = Progress(**values), policy_from_arrays(section(arrays, "best"))
            self.learner.restore(section(arrays, "learner"))
            if (episodes := section(arrays, "envs")) and hasattr(self.envs, "restore"):
                self.envs.restore(episodes)
                self._observations, self.running = arrays["observations"], arrays["running"]
                return
            self.learner.forget_episodes()
        self._reset()

    def _reset(self) -> None:
        self._observations, _ = self.envs.reset(seed=self.config.seed + self.progress.steps)
        self.running[:] = 0

    def _step(self, observers: Sequence[Observer]) -> None:
        actions = self.learner.act(self._observations)
        try:
            observations, rewards, terminated, truncated, info = self.envs.step(actions)
        except BaseException as error:
            self._save(with_envs=False)
            if not isinstance(error, EpisodesLost):
                raise
            log.info("%s. The run is saved, and goes on if that mends.", error)
            self.learner.forget_episodes()
            self._reset()
            return
        step = Transition(self._observations, actions, rewards, terminated, truncated, observations, info)
        self._observations = observations
        ended = self._count(step)
        self.learner.observe(step)
        for observer in observers:
            observer.stepped(self, step, ended)
        if self._is_due(self._validation_period) or self.share_done >= 1 or self._passes_screen():
            self._validate(observers)

    def _is_due(self, period: int) -> bool:
        return self.progress.steps % period < self.envs.num_envs

    def _passes_screen(self) -> bool:
        period = -(-self.config.validation_period // 4)
        return self._screen is not None and self._is_due(period) and self._screen(self.learner.policy())

    def _count(self, step: Transition) -> Episodes | None:
        self.progress.steps += self.envs.num_envs
        self.running[0] += step.rewards
        self.running[1] += 1
        self.running[2] += self.learner.values
        robots = np.flatnonzero(step.terminated | step.truncated)
        if not len(robots):
            return None
        returns, lengths, values = self.running[:, robots]
        self.running[:, robots] = 0
        successes = step.info.get("final_info", {}).get("is_success", np.zeros(self.envs.num_envs, bool))
        ended = Episodes(returns, lengths, values / lengths, successes[robots])
        self.progress.episodes += len(robots)
        self.progress.recent = np.add(self.progress.recent, [len(robots), *np.sum(ended, axis=1)]).tolist()
        return ended

    def _validate(self, observers: Sequence[Observer]) -> None:
        progress, policy = self.progress, self.learner.policy()
        count, *sums = progress.recent
        if not self.validate and count < self.config.validation_episodes and self.share_done < 1:
            return
        mean_return, length, value, training_rate = (total / count if count else np.nan for total in sums)
        rate = self.validate(policy) if self.validate else float(np.nan_to_num(training_rate))
        if rate >= progress.best_rate:
            progress.best_rate, self.best = rate, policy
            self.run.write_policy(policy)
        row = {"steps": progress.steps, "episodes": progress.episodes, "seconds": self._seconds()}
        row |= {"success_rate": rate, "training_success_rate": training_rate, "return": mean_return}
        row |= {"episode_steps": length, "value": value, **self.learner.metrics()}
        progress.recent = [0.0] * 5
        progress.history.append(row)
        self._metrics.add(row)
        for observer in observers:
            observer.validated(self, row)

    def _seconds(self) -> float:
        self.progress.seconds = time.monotonic() - self._started
        return self.progress.seconds

    def _save(self, with_envs: bool = True) -> None:
        if not self.progress.history:
            self.best = self.learner.policy()
        arrays = {"observations": self._observations, "running": self.running}
        arrays |= prefixed("learner", self.learner.snapshot()) | prefixed("best", policy_arrays(self.best))
        if with_envs and hasattr(self.envs, "snapshot"):
            arrays |= prefixed("envs", self.envs.snapshot())
        self._seconds()
        self.run.write_checkpoint(vars(self.progress), arrays)
        self.run.write_policy(self.best)

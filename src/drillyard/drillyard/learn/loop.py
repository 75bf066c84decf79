"""The training loop, shared by every skill and by the command and the nodes."""

import dataclasses
import logging
import math
import threading
import time
from collections.abc import Sequence

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from threadpoolctl import threadpool_limits

from drillyard.core.archive import prefixed, section
from drillyard.core.errors import EpisodesLost, InputError
from drillyard.learn.learner import Learner, Transition
from drillyard.learn.settings import LoopSettings
from drillyard.learn.tally import EndedEpisodes, Tally, Totals
from drillyard.learn.validation import Validation
from drillyard.policy.files import policy_arrays, policy_from_arrays
from drillyard.runs.folder import Run
from drillyard.runs.metrics import Metrics, Row

# With a quick validation, it runs this many times in a period, and a full one once in this many periods.
QUICK_VALIDATIONS = 4
log = logging.getLogger(__name__)


class Observer:
    """Watches a training; override what you need."""

    def started(self, training: "Training") -> None: ...

    def stepped(self, training: "Training", step: Transition, ended: EndedEpisodes | None) -> None: ...

    def validated(self, training: "Training", row: Row) -> None: ...


@dataclasses.dataclass
class Progress:
    steps: int = 0
    episodes: int = 0
    seconds: float = 0.0
    world: int = 0  # the worlds of a curriculum that it has passed
    best_score: float = -math.inf  # in the present world
    recent: Totals = dataclasses.field(default_factory=Totals)  # the episodes since the last validation
    history: list[Row] = dataclasses.field(default_factory=list)  # a row for each validation

    def __post_init__(self) -> None:
        self.recent = Totals(*self.recent)  # a checkpoint holds it as a list


class Training:
    """Trains `learner` on `envs` into `run`, from its checkpoint if it has one.

    `envs` resets within the step and reports `is_success`. If it offers `snapshot` and `restore`, a resumed
    run equals one never stopped. If it has an `interface`, the saved policies carry that.
    """

    _observations: np.ndarray  # those that the robots act on next

    def __init__(
        self, config: LoopSettings, envs: VectorEnv, learner: Learner, validation: Validation, run: Run
    ) -> None:
        if envs.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP:
            raise InputError("training needs a vector environment with autoreset_mode SAME_STEP")
        self.config = config
        self.envs = envs
        self.learner = learner
        self.validation = validation
        self.run = run
        self.progress = Progress(episodes=config.earlier_episodes)
        self.tally = Tally(envs.num_envs)
        self.best = learner.policy()

    @property
    def share_done(self) -> float:
        """From 0 to 1, by whichever of steps and episodes will run out first."""
        of_steps = self.progress.steps / self.config.steps
        of_episodes = self.progress.episodes / (self.config.max_episodes or math.inf)
        return min(max(of_steps, of_episodes), 1)

    @property
    def is_in_last_world(self) -> bool:
        return self.progress.world == len(self.config.curriculum)

    @property
    def target(self) -> float | None:
        """The score that it waits for at present."""
        return self.config.target

    @property
    def finished(self) -> bool:
        return self.share_done >= 1 or self._has_met_target

    @property
    def _has_met_target(self) -> bool:
        return self.target is not None and self.progress.best_score >= self.target

    def train(self, stop: threading.Event | None = None, observers: Sequence[Observer] = ()) -> bool:
        """Train until finished or until `stop` is set, and save. Returns whether it finished."""
        stop = stop or threading.Event()
        with threadpool_limits(1):  # BLAS threads would only fight the learner's thread for a core
            self._begin()
            self._started = time.monotonic() - self.progress.seconds
            self._metrics = Metrics(self.run.path, self.progress.history)
            for observer in observers:
                observer.started(self)
            if self.config.start_from and self.validation.full and not self.progress.history:
                self._validate(observers)  # so that only a better policy replaces the starting one
            next_checkpoint = time.monotonic() + self.config.checkpoint_period
            while not self.finished and not stop.is_set():
                self._step(observers)
                if time.monotonic() >= next_checkpoint:
                    self._save()
                    next_checkpoint = time.monotonic() + self.config.checkpoint_period
            self._save()
        return self.finished

    def _step(self, observers: Sequence[Observer]) -> None:
        """Every robot acts once, and the learner sees what came of it."""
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
        if self._is_due(self._validation_period) or self.share_done >= 1 or self._looks_good_enough():
            self._validate(observers)

    def _count(self, step: Transition) -> EndedEpisodes | None:
        self.progress.steps += self.envs.num_envs
        self.tally.add(step.rewards, self.learner.values)
        robots = np.flatnonzero(step.terminated | step.truncated)
        if not len(robots):
            return None
        successes = step.info.get("final_info", {}).get("is_success", np.zeros(self.envs.num_envs, bool))
        ended = self.tally.end(robots, successes[robots])
        self.progress.episodes += len(robots)
        self.progress.recent = self.progress.recent.plus(ended)
        return ended

    @property
    def _validation_period(self) -> int:
        """The steps between full validations. A training that waits for a target looks for it more often."""
        period = self.config.validation_period
        if self.validation.quick:
            return QUICK_VALIDATIONS * period
        if self.target is not None:
            return math.ceil(period / 2)
        return period

    def _is_due(self, period: int) -> bool:
        """Whether the last step passed a multiple of `period`."""
        return self.progress.steps % period < self.envs.num_envs

    def _looks_good_enough(self) -> bool:
        quick = self.validation.quick
        if not quick or not self._is_due(math.ceil(self.config.validation_period / QUICK_VALIDATIONS)):
            return False
        return quick(self.learner.policy())

    def _validate(self, observers: Sequence[Observer]) -> None:
        """Score the greedy policy, keep it if it is the best so far, and log a row."""
        progress = self.progress
        policy = self.learner.policy()
        if self.validation.full:
            score = self.validation.full(policy)
        elif progress.recent.episodes >= self.config.validation_episodes or self.share_done >= 1:
            means = progress.recent.means()
            score = float(np.nan_to_num(self.validation.score.of(means.successes, means.returns)))
        else:
            return
        if score >= progress.best_score:
            progress.best_score = score
            self.best = policy
            self._write_best()
        row = self._row(score)
        progress.recent = Totals()
        progress.history.append(row)
        self._metrics.add(row)
        for observer in observers:
            observer.validated(self, row)

    def _row(self, score: float) -> Row:
        progress = self.progress
        means = progress.recent.means()
        return {
            "steps": progress.steps,
            "episodes": progress.episodes,
            "seconds": self._seconds(),
            self.validation.score.key: score,
            "training_success_rate": means.successes,
            "return": means.returns,
            "episode_steps": means.lengths,
            "value": means.mean_values,
            **self.learner.metrics(),
        }

    def _seconds(self) -> float:
        self.progress.seconds = time.monotonic() - self._started
        return self.progress.seconds

    def _begin(self) -> None:
        """Go on from the checkpoint if there is one, with its episodes if `envs` can take them up."""
        checkpoint = self.run.read_checkpoint()
        if not checkpoint:
            self._enter_world()
            self._reset()
            return
        progress, arrays = checkpoint
        self.progress = Progress(**progress)
        self._enter_world()
        self.best = policy_from_arrays(section(arrays, "best"))
        self.learner.restore(section(arrays, "learner"))
        episodes = section(arrays, "envs")
        if episodes and hasattr(self.envs, "restore") and self.envs.restore(episodes):
            self._observations = arrays["observations"]
            self.tally.sums[:] = arrays["running"]
        else:
            self.learner.forget_episodes()
            self._reset()

    def _enter_world(self) -> None:
        """A curriculum sets `envs` and `validation` here, to those of `progress.world`."""

    def _reset(self) -> None:
        self._observations, _ = self.envs.reset(seed=self.config.seed + self.progress.steps)
        self.tally.sums[:] = 0

    def _save(self, with_envs: bool = True) -> None:
        if not self.progress.history:
            self.best = self.learner.policy()
        arrays = {"observations": self._observations, "running": self.tally.sums}
        arrays |= prefixed("learner", self.learner.snapshot())
        arrays |= prefixed("best", policy_arrays(self.best))
        if with_envs and hasattr(self.envs, "snapshot"):
            arrays |= prefixed("envs", self.envs.snapshot())
        self._seconds()
        self.run.write_checkpoint(vars(self.progress), arrays)
        self._write_best()

    def _write_best(self) -> None:
        self.best = dataclasses.replace(self.best, interface=getattr(self.envs, "interface", None))
        self.run.write_policy(self.best)

"""A training that passes through easier worlds before its own."""

from collections.abc import Callable, Sequence

from gymnasium.vector import VectorEnv

from drillyard.learn.learner import Learner
from drillyard.learn.loop import Observer, Training
from drillyard.learn.settings import LoopSettings
from drillyard.learn.validation import Validation
from drillyard.runs.folder import Run
from drillyard.runs.metrics import WORLD_COLUMN, Row

OpenWorld = Callable[[], tuple[VectorEnv, Validation]]


class CurriculumTraining(Training):
    """Trains in each of the `earlier` worlds until validation there reaches `curriculum_success`.

    `envs` and `validation` are the last world's. One learner goes through them all. The best policy is the best
    in the furthest world reached, since scores in different worlds cannot be compared.
    """

    def __init__(
        self,
        config: LoopSettings,
        envs: VectorEnv,
        learner: Learner,
        validation: Validation,
        run: Run,
        earlier: Sequence[OpenWorld],
    ) -> None:
        super().__init__(config, envs, learner, validation, run)
        self._worlds = [*earlier, lambda: (envs, validation)]

    @property
    def target(self) -> float | None:
        return self.config.target if self.is_in_last_world else self.config.curriculum_success

    def _enter_world(self) -> None:
        self.envs, self.validation = self._worlds[self.progress.world]()

    def _validate(self, observers: Sequence[Observer]) -> None:
        """A new world is validated at once, so one that the policy has already mastered takes no steps."""
        super()._validate(observers)
        while not self.is_in_last_world and self._has_met_target:
            self._move_on()
            super()._validate(observers)

    def _move_on(self) -> None:
        self.envs.close()
        self.progress.world += 1
        self.progress.best_score = self.validation.score.lowest
        self._enter_world()
        self.learner.forget_episodes()
        self._reset()

    def _row(self, score: float) -> Row:
        return super()._row(score) | {WORLD_COLUMN: self.progress.world + 1}

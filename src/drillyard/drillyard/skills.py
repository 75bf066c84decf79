"""What `train`, `eval`, `report`, `sweep` and the nodes need to know of a skill.

A skill's module is imported for `--help`, so it imports heavy libraries inside its methods.
"""

import abc
import contextlib
import functools
import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.rates import rate_text
from drillyard.core.score import SUCCESS_RATE, Score, Scores
from drillyard.envs.episode_table import Evaluation, fields_of
from drillyard.envs.episodes import Purpose
from drillyard.envs.replay import Replay, Viewer, replay
from drillyard.envs.rollouts import EndCounter, OnEnded, greedy, play
from drillyard.envs.task import Task
from drillyard.envs.validator import Validator
from drillyard.learn.composed import TaskSettings, TrainingSchema, TrainingSettings
from drillyard.learn.learner import Spaces
from drillyard.learn.validation import Validation
from drillyard.policy.interface import Interface
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy
from drillyard.settings import unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SKILLS = {
    "nav": "drillyard.nav.skill",
    "pilot": "drillyard.nav.pilot.skill",
    "valve": "drillyard.valve.skill",
    "reach": "drillyard.reach.skill",
    "gym": "drillyard.gym.skill",
}

Chosen = Callable[[str], Any]  # a setting's value, as the user gave it or else by its own default


class QuickValidation(NamedTuple):
    """A few episodes that tell whether a full validation is worth its cost."""

    settings: Any  # the task's, perhaps with a shorter time limit
    episodes: int
    slack: float  # how far below the target their score may be


class Skill(abc.ABC, Generic[TaskSettings]):
    """A subclass needs only the first four attributes and `training_task`. Its docstring is its command's help."""

    name: ClassVar[str]
    settings: type[TaskSettings]  # the task's; an algorithm's and the loop's are added to them
    spaces: ClassVar[Spaces]
    other_spaces: ClassVar[tuple[Spaces, ...]] = ()  # those that a setting gives it instead
    algorithm: ClassVar[str]  # by default; any other that takes these spaces can be chosen
    score: ClassVar[Score] = SUCCESS_RATE
    train_options: ClassVar[tuple[str, ...]] = ()  # the settings that have an option of their own
    eval_options: ClassVar[tuple[str, ...]] = ()

    # Settings

    @functools.cached_property
    def schema(self) -> TrainingSchema[TaskSettings]:
        return TrainingSchema(self.settings, (self.spaces, *self.other_spaces), self.algorithm)

    def spaces_with(self, settings: TaskSettings) -> Spaces:
        """For a skill that has `other_spaces`: the ones that these settings give it."""
        return self.spaces

    def score_with(self, settings: TaskSettings) -> Score:
        """For a skill whose settings choose its score."""
        return self.score

    def defaults(self, chosen: Chosen) -> Mapping[str, Any]:
        """Defaults that follow from the user's choices, such as `chosen("preset")`."""
        return {}

    def refuse_conflicts(self, given: Mapping[str, Any]) -> None:
        """Raise InputError if the user gave a setting that another of theirs would silently override."""

    def configure(self, given: Mapping[str, Any]) -> TrainingSettings[TaskSettings]:
        """The settings of a new run."""
        defaults = self.defaults(lambda name: self.schema.pick(given, name))
        config = self.schema.build(defaults, given)
        self.schema.refuse_unused(config, given, defaults)
        self.schema.require_fit(config.loop.algo, self.spaces_with(config.task))
        self.score_with(config.task).require_reachable(config.loop.target)
        return config

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> TaskSettings:
        """The task's settings for scoring a policy that was trained with `stored`."""
        return self.schema.build(stored, given).task

    # Training

    @abc.abstractmethod
    def training_task(self, settings: TaskSettings) -> Task:
        """The robots that gather experience. Bad input is refused here, before a run folder is made."""

    def run_name(self, settings: TaskSettings) -> str:
        """The folder in `runs/` that a run gets by default."""
        return self.name

    def inputs(self, settings: TaskSettings) -> dict[str, dict[str, bytes]]:
        """For each setting that names a file, the files that a run keeps; the setting's own comes first."""
        return {}

    def encoder(self, settings: TaskSettings) -> Sequence[Layer]:
        """Frozen layers for a new network to begin with."""
        return ()

    def adapted(self, start: Policy, config: TrainingSettings[TaskSettings]) -> Policy:
        """The policy that a new run begins with, given the one that `start_from` names."""
        return start

    # Scoring

    def scoring_task(self, settings: TaskSettings, episodes: int) -> Task:
        """A task that suits playing that many episodes."""
        return self.training_task(settings)

    def quick_validation(self, settings: TaskSettings) -> QuickValidation | None:
        """For a skill whose full validation is dear."""
        return None

    def validator(self, settings: TaskSettings, seed: int, episodes: int) -> Validator:
        return Validator(self.scoring_task(settings, episodes), seed, episodes, self.score_with(settings))

    def validation(self, config: TrainingSettings[TaskSettings]) -> Validation:
        """How a training with these settings compares its policies."""
        loop = config.loop
        score = self.score_with(config.task)
        full = self.validator(config.task, loop.seed, loop.validation_episodes)
        quick = self.quick_validation(config.task)
        if not quick or loop.target is None:
            return Validation(score, full)
        estimate = self.validator(quick.settings, loop.seed, quick.episodes)
        bar = loop.target - quick.slack
        return Validation(score, full, lambda policy: estimate(policy) >= bar)

    def evaluation_episodes(self, settings: TaskSettings) -> int:
        return 1000

    def evaluation_task(
        self, policy: Policy, settings: TaskSettings, episodes: int, seed: int
    ) -> tuple[Task, np.ndarray]:
        """A task that the policy fits, and that many episodes which training never used."""
        task = self.scoring_task(settings, episodes)
        policy.require_fit(task.interface)
        return task, task.episodes(seed, Purpose.EVALUATION, episodes)

    def evaluate(
        self, policy: Policy, settings: TaskSettings, episodes: int, seed: int, on_ended: OnEnded
    ) -> Evaluation:
        """Its scores are JSON values, with `episodes` and the skill's score among them."""
        task, unseen = self.evaluation_task(policy, settings, episodes, seed)
        with contextlib.closing(task):
            played = play(greedy(policy), task, unseen, [EndCounter(on_ended)])
        return Evaluation(played.scores(), played, fields_of(unseen))

    def replay(
        self, policy: Policy, settings: TaskSettings, episodes: int, seed: int, number: int, on_ended: OnEnded
    ) -> Replay:
        """The episode of that number in the evaluation with the same arguments."""
        open_task = functools.partial(self.evaluation_task, policy, settings, seed=seed)
        return replay(policy, open_task, self.viewer, episodes, number, on_ended)

    # Exporting

    def interface(self, settings: TaskSettings) -> Interface:
        """What a policy observes and commands in the task with these settings."""
        return self.scoring_task(settings, episodes=1).interface

    def constants(self, policy: Policy, settings: TaskSettings) -> Mapping[str, Any]:
        """JSON values that another program needs beside the policy's interface, to build its observations."""
        return {}

    # Showing

    def describe(self, scores: Scores) -> str:
        """The scores, for people."""
        return (
            f"{scores['episodes']:,} episodes: success {rate_text(scores, 'success')}, "
            f"mean return {scores['mean_return']:.1f}, in {scores['mean_steps']:.1f} steps."
        )

    def viewer(self, task: Task) -> Viewer:
        """What shows the task's only robot in the course of one episode."""
        if type(task).render is Task.render:
            raise InputError(f"render: the {self.name} task cannot draw itself")
        return lambda: task.render()[0]

    def draw(self, axes: "Axes", policy: Policy, settings: TaskSettings) -> None:
        """What the policy does, in one picture."""
        axes.set_axis_off()

    def frames(self, policy: Policy, settings: TaskSettings) -> Iterable[np.ndarray]:
        """RGB images of the policy at work, to be shown at 20 a second."""
        return ()


def find_skill(name: object) -> Skill:
    if not isinstance(name, str) or name not in SKILLS:
        raise unknown("skill", name, SKILLS)
    return importlib.import_module(SKILLS[name]).SKILL

"""What `train`, `eval`, `report`, `sweep` and the nodes need to know of a skill.

A skill's module is imported for `--help`, so it imports heavy libraries inside its methods.
"""

import abc
import importlib
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from drillyard.learn.settings import LoopSettings
from drillyard.policy.policy import Policy
from drillyard.settings import build, pick, unknown

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from matplotlib.axes import Axes

    from drillyard.learn.loop import Learner

SKILLS = {
    "nav": "drillyard.nav.skill",
    "valve": "drillyard.valve.skill",
    "reach": "drillyard.reach.skill",
}

Config = TypeVar("Config", bound=LoopSettings)
Scores = dict[str, Any]
OnEnded = Callable[[int], object]


class Skill(abc.ABC, Generic[Config]):
    """A subclass's docstring is the help of its `train` command."""

    name: ClassVar[str]
    settings: type[Config]  # every setting of the task and of its training, in one flat class
    train_options: ClassVar[tuple[str, ...]] = ()  # the settings that have an option of their own
    eval_options: ClassVar[tuple[str, ...]] = ()

    def defaults(self, chosen: Callable[[str], Any]) -> Mapping[str, Any]:
        """Defaults that follow from the user's choices, such as `chosen("preset")`."""
        return {}

    def refuse_conflicts(self, given: Mapping[str, Any]) -> None:
        """Raise InputError if the user gave a setting that another of theirs would silently override."""

    def configure(self, given: Mapping[str, Any]) -> Config:
        """The settings of a new run."""
        return build(self.settings, self.defaults(lambda name: pick(self.settings, given, name)), given)

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> Config:
        """The settings for scoring a policy that was trained with `stored`."""
        return build(self.settings, stored, given)

    def run_name(self, config: Config) -> str:
        """The folder in `runs/` that a run gets by default."""
        return self.name

    def inputs(self, config: Config) -> dict[str, dict[str, bytes]]:
        """For each setting that names a file, the files that a run keeps; the setting's own comes first."""
        return {}

    def adapted(self, start: Policy, config: Config) -> Policy:
        """The policy that a new run begins with, given the one that `start_from` names."""
        return start

    @abc.abstractmethod
    def envs(self, config: Config) -> "VectorEnv":
        """The training environments. Bad input is refused here, before a run folder is made."""

    @abc.abstractmethod
    def learner(self, config: Config, envs: "VectorEnv", start: Policy | None) -> "Learner":
        """A new learner, whose policy is `start` if that is given."""

    @abc.abstractmethod
    def validator(self, config: Config) -> Callable[[Policy], float] | None:
        """A function from a policy to its success rate; or None, to go by training episodes."""

    def screen(self, config: Config) -> Callable[[Policy], bool] | None:
        """Where a validation is dear: a cheap guess at whether a policy meets `config.target`."""
        return None

    def evaluation_episodes(self, config: Config) -> int:
        return 1000

    @abc.abstractmethod
    def evaluate(self, policy: Policy, config: Config, episodes: int, seed: int, on_ended: OnEnded) -> Scores:
        """JSON values with `success_rate` and `episodes`, from episodes that training never used."""

    @abc.abstractmethod
    def describe(self, scores: Scores) -> str:
        """The scores, for people."""

    @abc.abstractmethod
    def draw(self, axes: "Axes", policy: Policy, config: Config) -> None:
        """What the policy does, in one picture."""

    @abc.abstractmethod
    def frames(self, policy: Policy, config: Config) -> Iterable[np.ndarray]:
        """RGB images of the policy at work, to be shown at 20 a second."""


def find_skill(name: object) -> Skill:
    if not isinstance(name, str) or name not in SKILLS:
        raise unknown("skill", name, SKILLS)
    return importlib.import_module(SKILLS[name]).SKILL

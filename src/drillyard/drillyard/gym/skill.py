"""A Gymnasium environment, as the commands see it."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.score import MEAN_RETURN, SUCCESS_RATE, Score, Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.replay import Viewer
from drillyard.envs.rollouts import OnEnded
from drillyard.envs.task import Task
from drillyard.gym.making import bare_id, interface_of, make_env, reports_success
from drillyard.gym.presets import PRESETS
from drillyard.gym.settings import GymSettings
from drillyard.gym.task import GymTask
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.learner import Spaces
from drillyard.policy.interface import Interface
from drillyard.policy.policy import Policy
from drillyard.settings import normal_key
from drillyard.skills import Chosen, Skill

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DISCRETE = Spaces(observations="continuous", actions="discrete")
CONTINUOUS = Spaces(observations="continuous", actions="continuous")
EVALUATION_EPISODES = 100
SCORING_COPIES = 32
SUCCESS_VALIDATION_EPISODES = 100  # a rate needs more episodes than a mean


class Gym(Skill[GymSettings]):
    """Train on any Gymnasium environment, by default with PPO if its actions are discrete, and else SAC."""

    name = "gym"
    settings = GymSettings
    spaces = DISCRETE
    other_spaces = (CONTINUOUS,)
    algorithm = "ppo"
    train_options = ("env", "steps")
    eval_options = ("env",)

    def defaults(self, chosen: Chosen) -> Mapping[str, Any]:
        name = chosen("env")
        keywords = chosen("env_kwargs")
        with contextlib.closing(make_env(name, keywords)) as env:
            is_discrete = interface_of(name, env).policy_kind == "discrete"
            is_auto = chosen("score") == "auto"
            has_success = reports_success(name, env) if is_auto else chosen("score") == "success"
            time_limit = env.spec and env.spec.max_episode_steps
        algo = chosen("algo").lower() or (self.algorithm if is_discrete else "sac")
        values = PRESETS.get(algo, {}) | {"algo": algo, "score": "success" if has_success else "return"}
        if time_limit:
            values["max_steps"] = time_limit
        if has_success:
            values["validation_episodes"] = SUCCESS_VALIDATION_EPISODES
        return values

    def configure(self, given: Mapping[str, Any]) -> TrainingSettings[GymSettings]:
        """A run keeps the score that `auto` stood for."""
        kept = {key: value for key, value in given.items() if (normal_key(key), value) != ("score", "auto")}
        return super().configure(kept)

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> GymSettings:
        """Another environment than the training's has its own keywords, score and time limit."""
        trained_in = bare_id(self.schema.pick(stored, "env"))
        if trained_in and bare_id(self.schema.pick(given, "env")) in ("", trained_in):
            return super().configure_evaluation(stored, given)
        return self.configure(given).task

    def spaces_with(self, settings: GymSettings) -> Spaces:
        return DISCRETE if self.interface(settings).policy_kind == "discrete" else CONTINUOUS

    def score_with(self, settings: GymSettings) -> Score:
        return SUCCESS_RATE if settings.score == "success" else MEAN_RETURN

    def training_task(self, settings: GymSettings) -> Task:
        return GymTask(settings, settings.robots)

    def run_name(self, settings: GymSettings) -> str:
        return re.sub(r"[^\w.-]", "_", bare_id(settings.env))

    def scoring_task(self, settings: GymSettings, episodes: int) -> Task:
        return GymTask(settings, min(episodes, SCORING_COPIES))

    def evaluation_episodes(self, settings: GymSettings) -> int:
        return EVALUATION_EPISODES

    def evaluate(
        self, policy: Policy, settings: GymSettings, episodes: int, seed: int, on_ended: OnEnded
    ) -> Evaluation:
        """Where success is not defined, a rate of 0 would mislead, so it is left out."""
        evaluation = super().evaluate(policy, settings, episodes, seed, on_ended)
        scores = evaluation.scores | {
            "env": settings.env,
            "return_deviation": float(evaluation.played.returns.std()),
        }
        if settings.score != "success" and not scores["success_rate"]:
            del scores["success_rate"], scores["success_interval"]
        return evaluation._replace(scores=scores)

    def interface(self, settings: GymSettings) -> Interface:
        with contextlib.closing(make_env(settings.env, settings.env_kwargs)) as env:
            return interface_of(settings.env, env)

    def describe(self, scores: Scores) -> str:
        if "success_rate" in scores:
            return super().describe(scores)
        return (
            f"{scores['episodes']:,} episodes: mean return {scores['mean_return']:,.2f} "
            f"(deviation {scores['return_deviation']:,.2f}), in {scores['mean_steps']:,.1f} steps."
        )

    def viewer(self, task: Any) -> Viewer:
        return task.viewer()

    def draw(self, axes: "Axes", policy: Policy, settings: GymSettings) -> None:
        from drillyard.gym.drawing import draw_episodes

        evaluation = self.evaluate(policy, settings, EVALUATION_EPISODES, seed=0, on_ended=lambda count: None)
        draw_episodes(axes, evaluation.played)

    def frames(self, policy: Policy, settings: GymSettings) -> Iterable[np.ndarray]:
        from drillyard.gym.drawing import animate

        return animate(policy, settings)


SKILL = Gym()

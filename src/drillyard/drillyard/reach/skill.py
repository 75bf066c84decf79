"""Reaching, as the commands and nodes see it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.rates import rate_text, text_table
from drillyard.core.score import Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.replay import Viewer
from drillyard.envs.rollouts import OnEnded
from drillyard.envs.task import Task
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.learner import Spaces
from drillyard.policy.files import load_with_layers
from drillyard.policy.policy import Policy
from drillyard.reach import presets
from drillyard.reach.settings import ReachTraining
from drillyard.settings.ignored import refuse_ignored
from drillyard.skills import Chosen, QuickValidation, Skill

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EVALUATION_EPISODES = 2000
ESTIMATE_EPISODES = 200  # for how well a starting policy does
QUICK_EPISODES = 64
QUICK_SLACK = 0.02


class Reaching(Skill[ReachTraining]):
    """Train an arm to bring its tip within 1 cm of a target, with DDPG, TD3, SAC or PPO."""

    name = "reach"
    settings = ReachTraining
    spaces = Spaces(observations="continuous", actions="continuous")
    algorithm = "sac"
    train_options = ("reward", "task", "preset", "robot")
    eval_options = ("task", "robot", "sim")

    def defaults(self, chosen: Chosen) -> Mapping[str, Any]:
        if chosen("render"):
            raise InputError("render is for eval; a training's --report has an animation too")
        if chosen("preset") == "paper":
            return presets.PAPER
        values = presets.FAST_WORKSPACE if chosen("task") == "workspace" else presets.FAST
        if chosen("algo").lower() == "ppo":
            values = values | presets.FAST_PPO
        # Only arriving pays. A critic that rates hovering higher still would unlearn the task.
        return values | {"max_return": chosen("success_bonus") + 1}

    def configure(self, given: Mapping[str, Any]) -> TrainingSettings[ReachTraining]:
        config = super().configure(given)
        refuse_ignored(config.task, config.task.ignored(), self.defaults(config.flat().get))
        if config.task.preset == "fast" and config.loop.start_from and self._starts_well(config):
            return self.schema.build(config.flat(), presets.FINE_TUNING, given)
        return config

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> ReachTraining:
        stored = {**stored, "sim": "embedded", "render": ""}
        if "robot" in given:  # another arm has limits of its own
            stored["joint_limits"] = ""
        settings = super().configure_evaluation(stored, given)
        refuse_ignored(settings, settings.ignored_outside_training(), stored)
        return settings

    def training_task(self, settings: ReachTraining) -> Task:
        from drillyard.reach.task.task import training_task

        return training_task(settings, settings.robots)

    def run_name(self, settings: ReachTraining) -> str:
        return f"reach-{settings.task}"

    def inputs(self, settings: ReachTraining) -> dict[str, dict[str, bytes]]:
        from drillyard.reach.task.arm_files import kept_files

        return kept_files(settings)

    def scoring_task(self, settings: ReachTraining, episodes: int) -> Task:
        from drillyard.reach.task.task import scoring_task

        return scoring_task(settings, episodes)

    def quick_validation(self, settings: ReachTraining) -> QuickValidation:
        return QuickValidation(settings, QUICK_EPISODES, QUICK_SLACK)

    def evaluation_episodes(self, settings: ReachTraining) -> int:
        return EVALUATION_EPISODES

    def evaluation_task(
        self, policy: Policy, settings: ReachTraining, episodes: int, seed: int
    ) -> tuple[Task, np.ndarray]:
        from drillyard.reach.task.arm_files import require_unchanged

        require_unchanged(policy, settings)
        return super().evaluation_task(policy, settings, episodes, seed)

    def evaluate(
        self, policy: Policy, settings: ReachTraining, episodes: int, seed: int, on_ended: OnEnded
    ) -> Evaluation:
        from drillyard.reach.evaluation import evaluate

        if settings.render:
            from drillyard.reach.drawing import write_animation

            write_animation(policy, settings, seed, Path(settings.render).expanduser())
        return evaluate(policy, settings, episodes, seed, on_ended)

    def constants(self, policy: Policy, settings: ReachTraining) -> Mapping[str, Any]:
        from drillyard.reach.task.arm_files import arm_of, require_unchanged
        from drillyard.reach.task.constants import arm_constants

        require_unchanged(policy, settings)
        return arm_constants(arm_of(settings))

    def describe(self, scores: Scores) -> str:
        baseline = "inverse kinematics" if scores["sim"] == "embedded" else "inverse kinematics, embedded"
        rows = [
            ("", "success", "steps", "return"),
            _row("policy", scores),
            _row(baseline, scores["baseline"]),
        ]
        title = f"{scores['episodes']:,} {scores['task']} episodes of {scores['robot']} ({scores['sim']})"
        lines = [f"{title}, with 95% intervals", text_table(rows)]
        if "contact_rate" in scores:
            lines.append(f"The arm touched the table or itself in {rate_text(scores, 'contact')}.")
        return "\n".join(lines)

    def viewer(self, task: Any) -> Viewer:
        from drillyard.reach.drawing import trail_viewer

        return trail_viewer(task)

    def draw(self, axes: "Axes", policy: Policy, settings: ReachTraining) -> None:
        from drillyard.reach.drawing import draw_paths

        draw_paths(axes, policy, settings)

    def frames(self, policy: Policy, settings: ReachTraining) -> Iterable[np.ndarray]:
        from drillyard.reach.drawing import animate

        return animate(policy, settings)

    def _starts_well(self, config: TrainingSettings[ReachTraining]) -> bool:
        """Whether the starting policy has little left to learn of this task."""
        from drillyard.reach.task.arm_files import require_unchanged

        try:
            start = load_with_layers(config.loop.start_from)
            require_unchanged(start, config.task)
            validate = self.validator(config.task, config.loop.seed, ESTIMATE_EPISODES)
            return validate(start) >= presets.FINE_TUNING_FROM
        except InputError:  # the training reports it; a resumed run has its own copies, and goes by those
            return False


def _row(name: str, scores: Scores) -> tuple[str, str, str, str]:
    return name, rate_text(scores, "success"), f"{scores['mean_steps']:.1f}", f"{scores['mean_return']:.1f}"


SKILL = Reaching()

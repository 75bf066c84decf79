"""Reaching, as the commands and nodes see it."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.rates import rate_text, text_table
from drillyard.policy.policy import Policy
from drillyard.reach import presets
from drillyard.reach.settings import ReachTraining
from drillyard.settings import as_dict, build
from drillyard.settings.ignored import refuse_ignored
from drillyard.skills import OnEnded, Scores, Skill

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from matplotlib.axes import Axes

    from drillyard.learn.loop import Learner


class Reaching(Skill[ReachTraining]):
    """Train an arm to bring its tip within 1 cm of a target, with SAC or DDPG."""

    name = "reach"
    settings = ReachTraining
    train_options = ("algo", "reward", "task", "preset", "robot")
    eval_options = ("task", "robot", "sim", "render")

    def defaults(self, chosen: Callable[[str], Any]) -> Mapping[str, Any]:
        if chosen("render"):
            raise InputError("render is for eval; a training's --report has an animation too")
        if chosen("preset") == "paper":
            return presets.PAPER
        values = presets.FAST_WORKSPACE if chosen("task") == "workspace" else presets.FAST
        # Only arriving pays. A critic that rates hovering higher still would unlearn the task.
        return values | {"max_return": chosen("success_bonus") + 1}

    def configure(self, given: Mapping[str, Any]) -> ReachTraining:
        config = super().configure(given)
        refuse_ignored(config, config.ignored(), self.defaults(lambda name: getattr(config, name)))
        if config.preset == "fast" and config.start_from and _starts_well(config):
            return build(self.settings, as_dict(config), presets.FINE_TUNING, given)
        return config

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> ReachTraining:
        stored = {**stored, "sim": "embedded", "render": ""}
        if "robot" in given:  # another arm has limits of its own
            stored["joint_limits"] = ""
        config = super().configure_evaluation(stored, given)
        refuse_ignored(config, config.ignored_outside_training(), stored)
        return config

    def inputs(self, config: ReachTraining) -> dict[str, dict[str, bytes]]:
        from drillyard.reach.task import kept_files

        return kept_files(config)

    def run_name(self, config: ReachTraining) -> str:
        return f"reach-{config.task}"

    def envs(self, config: ReachTraining) -> "VectorEnv":
        from drillyard.reach.env import ReachVectorEnv

        return ReachVectorEnv(config, config.robots)

    def learner(self, config: ReachTraining, envs: "VectorEnv", start: Policy | None) -> "Learner":
        from drillyard.learn.backend import import_tensorflow

        (inputs,) = envs.single_observation_space.shape or ()
        actions: Any = envs.single_action_space
        if start:
            start.require_sizes(inputs, *actions.shape)
        import_tensorflow()
        from drillyard.learn.algorithms.ddpg import Ddpg
        from drillyard.learn.algorithms.sac import Sac

        return (Sac if config.algo == "sac" else Ddpg)(config, envs.num_envs, inputs, actions, start)

    def validator(self, config: ReachTraining) -> Callable[[Policy], float]:
        from drillyard.reach.evaluation import validator

        return validator(config)

    def screen(self, config: ReachTraining) -> Callable[[Policy], bool]:
        from drillyard.reach.evaluation import screen

        return screen(config)

    def evaluation_episodes(self, config: ReachTraining) -> int:
        return 2000

    def evaluate(
        self, policy: Policy, config: ReachTraining, episodes: int, seed: int, on_ended: OnEnded
    ) -> Scores:
        from drillyard.reach.evaluation import evaluate

        if config.render:
            from drillyard.reach.drawing import write_animation

            write_animation(policy, config, seed, Path(config.render).expanduser())
        return evaluate(policy, config, episodes, seed, on_ended)

    def describe(self, scores: Scores) -> str:
        baseline = "inverse kinematics" + ("" if scores["sim"] == "embedded" else ", embedded")
        rows: list[tuple[str, ...]] = [("", "success", "steps", "return")]
        for name, part in (("policy", scores), (baseline, scores["baseline"])):
            means = (f"{part[key]:.1f}" for key in ("mean_steps", "mean_return"))
            rows.append((name, rate_text(part, "success"), *means))
        title = f"{scores['episodes']:,} {scores['task']} episodes of {scores['robot']} ({scores['sim']})"
        lines = [f"{title}, with 95% intervals", text_table(rows)]
        if "contact_rate" in scores:
            lines.append(f"The arm touched the table or itself in {rate_text(scores, 'contact')}.")
        return "\n".join(lines)

    def draw(self, axes: "Axes", policy: Policy, config: ReachTraining) -> None:
        from drillyard.reach.drawing import draw_paths

        draw_paths(axes, policy, config)

    def frames(self, policy: Policy, config: ReachTraining) -> Iterable[np.ndarray]:
        from drillyard.reach.drawing import animate

        return animate(policy, config)


def _starts_well(config: ReachTraining) -> bool:
    """Whether the starting policy has little left to learn of this task."""
    from drillyard.policy.files import load_policy
    from drillyard.reach.evaluation import success_rate

    try:
        return success_rate(load_policy(config.start_from), config) >= presets.FINE_TUNING_FROM
    except InputError:  # the training reports it; a resumed run has its own copies, and goes by those
        return False


SKILL = Reaching()

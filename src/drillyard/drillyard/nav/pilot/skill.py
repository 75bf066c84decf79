"""The pilot, as the commands see it."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.core.score import Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.replay import Replay
from drillyard.envs.rollouts import MAX_BATCH, OnEnded
from drillyard.envs.task import Task
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.learner import Spaces
from drillyard.nav.pilot import presets
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.settings import GENERATED_WORLDS, require_one_world
from drillyard.policy.policy import Policy
from drillyard.skills import Chosen, Skill

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EPISODES = 200
GAZEBO_EPISODES = 20


class Piloting(Skill[PilotTraining]):
    """Train a local planner for any differential-drive robot with a 2D lidar."""

    name = "pilot"
    settings = PilotTraining
    spaces = Spaces(observations="continuous", actions="continuous")
    other_spaces = (Spaces(observations="continuous", actions="discrete"),)
    algorithm = "sac"
    train_options = ("robot", "world", "reward")
    eval_options = ("stage", "world", "robot", "sim")

    def defaults(self, chosen: Chosen) -> Mapping[str, Any]:
        return presets.PRESETS.get(chosen("algo").lower(), presets.ACTOR_CRITIC)

    def spaces_with(self, settings: PilotTraining) -> Spaces:
        return self.other_spaces[0] if settings.discrete else self.spaces

    def refuse_conflicts(self, given: Mapping[str, Any]) -> None:
        require_one_world(given)

    def configure(self, given: Mapping[str, Any]) -> TrainingSettings[PilotTraining]:
        config = super().configure(given)
        if config.task.sim != "embedded":
            raise InputError(
                "sim: a pilot trains in the embedded simulator; `eval --sim gazebo` checks it there"
            )
        return config

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> PilotTraining:
        replaced: dict[str, Any] = {}
        world = stored.get("world", "")
        if "stage" in given or "world" in given:
            replaced = {"stage": 0, "world": ""}
        elif world not in ("", *GENERATED_WORLDS) and not Path(world).expanduser().exists():
            notify(
                f"The pilot was trained in {world}, which is not here, so it is tried in generated worlds."
            )
            replaced = {"world": ""}
        return super().configure_evaluation({**stored, **replaced}, given)

    def training_task(self, settings: PilotTraining) -> Task:
        from drillyard.nav.pilot.reward import find_pilot_reward
        from drillyard.nav.pilot.task import PilotTask

        return PilotTask(settings, settings.robots, find_pilot_reward(settings))

    def run_name(self, settings: PilotTraining) -> str:
        return f"pilot_{Path(settings.robot).stem}"

    def inputs(self, settings: PilotTraining) -> dict[str, dict[str, bytes]]:
        from drillyard.nav.task.inputs import scene_inputs

        return scene_inputs(settings)

    def scoring_task(self, settings: PilotTraining, episodes: int) -> Task:
        """A validation plays the training's task, with no stop rule, which is far quicker than the whole driver."""
        from drillyard.nav.pilot.reward import pilot_reward
        from drillyard.nav.pilot.task import PilotTask

        return PilotTask(settings, min(episodes, MAX_BATCH), pilot_reward(settings.robot_model))

    def evaluation_episodes(self, settings: PilotTraining) -> int:
        return GAZEBO_EPISODES if settings.sim == "gazebo" else EPISODES

    def evaluate(
        self, policy: Policy, settings: PilotTraining, episodes: int, seed: int, on_ended: OnEnded
    ) -> Evaluation:
        from drillyard.nav.pilot.scoring import evaluate

        return evaluate(policy, _with_robot_of(policy, settings), episodes, seed, on_ended)

    def replay(
        self,
        policy: Policy,
        settings: PilotTraining,
        episodes: int,
        seed: int,
        number: int,
        on_ended: OnEnded,
    ) -> Replay:
        from drillyard.nav.pilot.replay import replay

        return replay(policy, _with_robot_of(policy, settings), episodes, seed, number)

    def constants(self, policy: Policy, settings: PilotTraining) -> Mapping[str, Any]:
        from drillyard.nav.drive.loading import trained_robot
        from drillyard.nav.pilot.constants import pilot_constants

        return pilot_constants(trained_robot(policy))

    def describe(self, scores: Scores) -> str:
        from drillyard.nav.pilot.scoring import describe_scores

        return describe_scores(scores)

    def draw(self, axes: "Axes", policy: Policy, settings: PilotTraining) -> None:
        from drillyard.nav.pilot.drawing import draw_paths

        draw_paths(axes, policy, _with_robot_of(policy, settings))

    def frames(self, policy: Policy, settings: PilotTraining) -> Iterable[np.ndarray]:
        from drillyard.nav.pilot.drawing import animate

        return animate(policy, _with_robot_of(policy, settings))


def _with_robot_of(policy: Policy, settings: PilotTraining) -> PilotTraining:
    """Unless the user named another robot, it is the one in the policy's file, which needs no file of its own."""
    from drillyard.nav.drive.loading import trained_robot

    if settings.robot != policy.about.get("settings", {}).get("robot"):
        return settings
    own = dataclasses.replace(settings)
    vars(own)["robot_model"] = trained_robot(policy)  # where the cached property keeps it
    return own


SKILL = Piloting()

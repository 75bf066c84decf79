"""Navigation, as the commands and nodes see it."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.core.score import Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.replay import Viewer
from drillyard.envs.rollouts import OnEnded
from drillyard.envs.task import Task
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.learner import Spaces
from drillyard.learn.validation import Validation
from drillyard.nav import presets
from drillyard.nav.evaluation.scores import describe_scores
from drillyard.nav.rewards import find_reward
from drillyard.nav.settings import RANDOM_WORLD, NavTraining, require_one_world, trained_with
from drillyard.nav.task.interface import nav_interface, observations
from drillyard.policy.encoder import encoder_layer
from drillyard.policy.files import load_with_layers
from drillyard.policy.interface import Interface
from drillyard.policy.layers import Layer, is_wider, widened
from drillyard.policy.policy import Policy
from drillyard.settings import normal_key, own_values
from drillyard.skills import Chosen, QuickValidation, Skill

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GAZEBO_EPISODES = 100
ESTIMATE_EPISODES = 100  # for how well a starting policy does
QUICK_EPISODES = 64
QUICK_SLACK = 0.05
QUICK_TIME_DIVISOR = 3  # a policy that only circles would use up all of each episode


class Navigation(Skill[NavTraining]):
    """Train a TurtleBot3 to reach goals among obstacles, with DQN or PPO."""

    name = "nav"
    settings = NavTraining
    spaces = Spaces(observations="continuous", actions="discrete")
    algorithm = "dqn"
    train_options = ("stage", "world", "preset", "robot", "sim", "reward")
    eval_options = ("stage", "world", "robot", "sim")

    def defaults(self, chosen: Chosen) -> Mapping[str, Any]:
        values = dict(presets.MANUAL) if chosen("preset") == "manual" else presets.fast(chosen)
        if chosen("algo").lower() == "ppo":
            values |= presets.PPO_ONE_ROBOT if values["robots"] == 1 else presets.PPO
        if chosen("sim") == "gazebo":
            values["validation_episodes"] = GAZEBO_EPISODES
        if chosen("start_from"):
            values |= presets.upstream_progress(Path(chosen("start_from")).expanduser(), values)
        return values

    def refuse_conflicts(self, given: Mapping[str, Any]) -> None:
        require_one_world(given)
        start = self._starting_policy(given)
        if not start:
            return
        for name, value in _network_settings(start).items():
            wanted = self.schema.pick(given, name) if name in map(normal_key, given) else value
            if wanted != value and not (name == "hidden_layers" and is_wider(wanted, value)):
                raise InputError(f"{name}: the network is that of start_from, which has {value}")

    def configure(self, given: Mapping[str, Any]) -> TrainingSettings[NavTraining]:
        """A run that starts from a policy keeps its robot, actions and period, unless others are given."""
        start = self._starting_policy(given)
        if not start:
            return super().configure(given)
        given = trained_with(start) | {normal_key(key): given[key] for key in given}
        network = _network_settings(start)
        if is_wider(super().configure(given).algorithm.hidden_layers, network.get("hidden_layers", ())):
            del network["hidden_layers"]  # it grows to the network that a run from nothing would have
        given = network | given
        config = super().configure(given)
        if config.task.preset == "fast" and config.task.robots == 1 and self._does_well(start, config):
            refining = own_values(type(config.algorithm), presets.FINE_TUNING)
            notify(f"The starting policy does well here, so it is refined, by default with {refining}.")
            return super().configure(refining | given)
        return config

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> NavTraining:
        replaced: dict[str, Any] = {"sim": "embedded", "robots": 1}
        world = stored.get("world", "")
        is_missing = world not in ("", RANDOM_WORLD) and not Path(world).expanduser().exists()
        if "stage" in given:
            replaced["world"] = ""
        elif is_missing and "world" not in given:
            notify(f"The policy was trained in {world}, which is not here, so it is tried on stage 4.")
            replaced |= {"world": "", "stage": 4, "routes": None}
        return super().configure_evaluation({**stored, **replaced}, given)

    def training_task(self, settings: NavTraining) -> Task:
        from drillyard.nav.task.scenario import load_scenario
        from drillyard.nav.task.simulated import SimulatedNavTask

        scenario = load_scenario(settings)
        return SimulatedNavTask(scenario, settings.robots, find_reward(settings.reward), settings.sim)

    def run_name(self, settings: NavTraining) -> str:
        return Path(settings.world_name).stem

    def inputs(self, settings: NavTraining) -> dict[str, dict[str, bytes]]:
        from drillyard.nav.task.inputs import scene_inputs

        return scene_inputs(settings)

    def encoder(self, settings: NavTraining) -> Sequence[Layer]:
        return (
            [encoder_layer(observations(settings, settings.beam_features))] if settings.encode_state else []
        )

    def adapted(self, start: Policy, config: TrainingSettings[NavTraining]) -> Policy:
        widths = config.algorithm.hidden_layers
        if not is_wider(widths, _network_settings(start).get("hidden_layers", ())):
            return start
        network = widened(np.random.default_rng(config.loop.seed), start.network, widths)
        return dataclasses.replace(start, layers=[*start.encoder, *network])

    def scoring_task(self, settings: NavTraining, episodes: int) -> Task:
        from drillyard.nav.task.scenario import load_scenario
        from drillyard.nav.task.simulated import scoring_task

        return scoring_task(load_scenario(settings), episodes)

    def quick_validation(self, settings: NavTraining) -> QuickValidation:
        brief = dataclasses.replace(settings, max_steps=math.ceil(settings.max_steps / QUICK_TIME_DIVISOR))
        return QuickValidation(brief, QUICK_EPISODES, QUICK_SLACK)

    def validation(self, config: TrainingSettings[NavTraining]) -> Validation:
        """Gazebo's steps are too dear for any but training's own episodes."""
        return Validation(self.score) if config.task.sim == "gazebo" else super().validation(config)

    def evaluation_episodes(self, settings: NavTraining) -> int:
        return GAZEBO_EPISODES if settings.sim == "gazebo" else super().evaluation_episodes(settings)

    def evaluation_task(
        self, policy: Policy, settings: NavTraining, episodes: int, seed: int
    ) -> tuple[Task, np.ndarray]:
        from drillyard.nav.evaluation.scoring import evaluation_task

        return evaluation_task(policy, settings, episodes, seed)

    def evaluate(
        self, policy: Policy, settings: NavTraining, episodes: int, seed: int, on_ended: OnEnded
    ) -> Evaluation:
        from drillyard.nav.evaluation.scoring import evaluate

        return evaluate(policy, settings, episodes, seed, on_ended)

    def interface(self, settings: NavTraining) -> Interface:
        """It needs no world, whose file may be gone."""
        return nav_interface(settings)

    def describe(self, scores: Scores) -> str:
        return describe_scores(scores)

    def viewer(self, task: Any) -> Viewer:
        from drillyard.nav.evaluation.watching import EpisodeCanvas

        canvas = EpisodeCanvas(task.simulator.worlds, task.settings, task.goal_radius)
        return lambda: canvas.picture(task.simulator.look(0))

    def draw(self, axes: "Axes", policy: Policy, settings: NavTraining) -> None:
        from drillyard.nav.evaluation.drawing import draw_paths

        draw_paths(axes, policy, settings)

    def frames(self, policy: Policy, settings: NavTraining) -> Iterable[np.ndarray]:
        from drillyard.nav.evaluation.drawing import animate

        return animate(policy, settings)

    def _starting_policy(self, given: Mapping[str, Any]) -> Policy | None:
        path = self.schema.pick(given, "start_from")
        try:
            return load_with_layers(path) if path else None
        except InputError:  # a new training reports it, and a resumed one has its own copy
            return None

    def _does_well(self, start: Policy, config: TrainingSettings[NavTraining]) -> bool:
        try:
            validate = self.validator(config.task, config.loop.seed, ESTIMATE_EPISODES)
            return validate(start) >= presets.FINE_TUNING_FROM
        except InputError:  # as above
            return False


def _network_settings(policy: Policy) -> dict[str, Any]:
    """The settings that describe its layers."""
    widths = tuple(layer.output_size for layer in policy.layers[:-1] if not layer.frozen)
    values: dict[str, Any] = {"encode_state": policy.layers[0].frozen}
    if widths:
        values["hidden_layers"] = widths
    if values["encode_state"]:
        values["beam_features"] = policy.about.get("settings", {}).get("beam_features", 1)
    return values


SKILL = Navigation()

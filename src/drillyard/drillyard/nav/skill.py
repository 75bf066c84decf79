"""Navigation, as the commands and nodes see it."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.nav import presets
from drillyard.nav.evaluation.scores import describe_scores
from drillyard.nav.settings import NavTraining, require_one_world, trained_with
from drillyard.policy.files import load_policy
from drillyard.policy.policy import Policy, is_wider, widened
from drillyard.settings import normal_key, pick
from drillyard.skills import OnEnded, Scores, Skill

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv
    from matplotlib.axes import Axes

    from drillyard.learn.loop import Learner

GAZEBO_EPISODES = 100


class Navigation(Skill[NavTraining]):
    """Train a TurtleBot3 to reach goals among obstacles, with DQN."""

    name = "nav"
    settings = NavTraining
    train_options = ("stage", "world", "preset", "robot", "sim", "reward")
    eval_options = ("stage", "world", "robot", "sim")

    def defaults(self, chosen: Callable[[str], Any]) -> Mapping[str, Any]:
        in_gazebo, start = chosen("sim") == "gazebo", chosen("start_from")
        values = dict(presets.MANUAL) if chosen("preset") == "manual" else presets.fast(chosen)
        if in_gazebo:
            values["validation_episodes"] = GAZEBO_EPISODES
        return values | (presets.upstream_progress(Path(start).expanduser(), values) if start else {})

    def refuse_conflicts(self, given: Mapping[str, Any]) -> None:
        require_one_world(given)
        if start := _starting_policy(given):
            for name, value in _shape_of(start).items():
                wanted = pick(NavTraining, given, name) if name in map(normal_key, given) else value
                if wanted != value and not (name == "hidden_layers" and is_wider(wanted, value)):
                    raise InputError(f"{name}: the network is that of start_from, which has {value}")

    def configure(self, given: Mapping[str, Any]) -> NavTraining:
        """A run that starts from a policy keeps its robot, actions and period, unless others are given."""
        start = _starting_policy(given)
        if not start:
            return super().configure(given)
        given = trained_with(start) | {normal_key(key): given[key] for key in given}
        shape = _shape_of(start)
        if is_wider(super().configure(given).hidden_layers, shape.get("hidden_layers", ())):
            shape.pop("hidden_layers")  # it grows to the network that a run from nothing would have
        given = shape | given
        config = super().configure(given)
        if config.preset == "fast" and config.robots == 1 and _has_little_to_learn(start, config):
            notify(
                f"The starting policy does well here, so it is refined, by default with {presets.FINE_TUNING}."
            )
            return super().configure(presets.FINE_TUNING | given)
        return config

    def configure_evaluation(self, stored: Mapping[str, Any], given: Mapping[str, Any]) -> NavTraining:
        replaced: dict[str, Any] = {"sim": "embedded", "robots": 1} | (
            {"world": ""} if "stage" in given else {}
        )
        world = stored.get("world", "")
        is_chosen = "stage" in given or "world" in given
        if not is_chosen and world not in ("", "random") and not Path(world).expanduser().exists():
            notify(f"The policy was trained in {world}, which is not here, so it is tried on stage 4.")
            replaced |= {"world": "", "stage": 4, "routes": None}
        return super().configure_evaluation({**stored, **replaced}, given)

    def run_name(self, config: NavTraining) -> str:
        return Path(config.world_name).stem

    def inputs(self, config: NavTraining) -> dict[str, dict[str, bytes]]:
        from drillyard.nav.world.world import world_files

        files = world_files(config)
        return {"world": files} if files else {}

    def adapted(self, start: Policy, config: NavTraining) -> Policy:
        if not is_wider(config.hidden_layers, _shape_of(start).get("hidden_layers", ())):
            return start
        first = next(index for index, layer in enumerate(start.layers) if not layer.frozen)
        layers = widened(np.random.default_rng(config.seed), start.layers[first:], config.hidden_layers)
        return dataclasses.replace(start, layers=[*start.layers[:first], *layers])

    def envs(self, config: NavTraining) -> "VectorEnv":
        from drillyard.nav.evaluation.scoring import open_simulator
        from drillyard.nav.rewards import find_reward
        from drillyard.nav.task.env import NavVectorEnv
        from drillyard.nav.world.world import load_world

        world, reward = load_world(config), find_reward(config.reward)
        return NavVectorEnv(world, open_simulator(world, config.sim, config.robots), reward)

    def learner(self, config: NavTraining, envs: "VectorEnv", start: Policy | None) -> "Learner":
        from drillyard.learn.backend import import_tensorflow
        from drillyard.nav.encoder import state_encoder
        from drillyard.nav.task.task import state_size

        inputs, actions = state_size(config), len(config.turn_rates)
        if start:
            start.require_sizes(inputs, actions)
        import_tensorflow()
        from drillyard.learn.algorithms.dqn import Dqn

        encoder = [state_encoder(inputs, config.beam_features)] if config.encode_state else []
        return Dqn(config, envs.num_envs, inputs, actions, encoder, start)

    def validator(self, config: NavTraining) -> Callable[[Policy], float] | None:
        from drillyard.nav.evaluation.scoring import validator

        return validator(config) if config.sim == "embedded" else None

    def screen(self, config: NavTraining) -> Callable[[Policy], bool]:
        from drillyard.nav.evaluation.scoring import screen

        return screen(config)

    def evaluation_episodes(self, config: NavTraining) -> int:
        return GAZEBO_EPISODES if config.sim == "gazebo" else 1000

    def evaluate(
        self, policy: Policy, config: NavTraining, episodes: int, seed: int, on_ended: OnEnded
    ) -> Scores:
        from drillyard.nav.evaluation.scoring import evaluate

        return evaluate(policy, config, episodes, seed, on_ended)

    def describe(self, scores: Scores) -> str:
        return describe_scores(scores)

    def draw(self, axes: "Axes", policy: Policy, config: NavTraining) -> None:
        from drillyard.nav.evaluation.drawing import draw_paths

        draw_paths(axes, policy, config)

    def frames(self, policy: Policy, config: NavTraining) -> Iterable[np.ndarray]:
        from drillyard.nav.evaluation.drawing import animate

        return animate(policy, config)


def _starting_policy(given: Mapping[str, Any]) -> Policy | None:
    path = pick(NavTraining, given, "start_from")
    try:
        return load_policy(path) if path else None
    except InputError:  # a new training reports it, and a resumed one has its own copy
        return None


def _shape_of(policy: Policy) -> dict[str, Any]:
    """The settings that describe its network."""
    widths = tuple(len(layer.bias) for layer in policy.layers[:-1] if not layer.frozen)
    shape: dict[str, Any] = {"encode_state": policy.layers[0].frozen}
    if widths:
        shape["hidden_layers"] = widths
    if shape["encode_state"]:
        shape["beam_features"] = policy.about.get("settings", {}).get("beam_features", 1)
    return shape


def _has_little_to_learn(start: Policy, config: NavTraining) -> bool:
    from drillyard.nav.evaluation.scoring import validator

    try:
        brief = dataclasses.replace(config, validation_episodes=GAZEBO_EPISODES)
        return validator(brief)(start) >= presets.FINE_TUNING_FROM
    except InputError:  # as above
        return False


SKILL = Navigation()

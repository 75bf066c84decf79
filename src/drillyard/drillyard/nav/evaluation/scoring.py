"""Scores a policy, and the reactive controller on the same episodes."""

import contextlib
import dataclasses
from collections.abc import Callable

import numpy as np

from drillyard.nav.evaluation.reactive import ReactiveController
from drillyard.nav.evaluation.scores import outcome_scores
from drillyard.nav.rollouts import play
from drillyard.nav.routes.shortest import shortest_lengths
from drillyard.nav.settings import NavTraining
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.task.task import state_size
from drillyard.nav.world.world import EpisodeStream, Purpose, World, load_world
from drillyard.policy.policy import Policy
from drillyard.skills import OnEnded, Scores

SCREEN_EPISODES, SCREEN_SLACK = 64, 0.05


def open_simulator(world: World, sim: str, robots: int, gui: bool = False) -> WorldSimulator:
    """The named simulator. Gazebo holds one robot, however many are asked for."""
    if sim == "gazebo":
        from drillyard.nav.sim.gazebo.simulator import GazeboSimulator

        return GazeboSimulator(world, gui)
    return EmbeddedSimulator(world, robots)


def validator(config: NavTraining) -> Callable[[Policy], float]:
    """A policy's success rate on the same validation episodes each time."""
    stream = EpisodeStream(load_world(config), config.seed, Purpose.VALIDATION)
    world, episodes = stream.world, stream.take(config.validation_episodes)
    simulator = EmbeddedSimulator(world, world.batch_for(len(episodes)))
    return lambda policy: play(policy.act, world, simulator, episodes).success_rate


def screen(config: NavTraining) -> Callable[[Policy], bool]:
    """A few episodes with little time: a policy that only circles would use up all of each."""
    brief = dataclasses.replace(
        config, validation_episodes=SCREEN_EPISODES, max_steps=-(-config.max_steps // 3)
    )
    validate, bar = validator(brief), (config.target or 1) - SCREEN_SLACK
    return lambda policy: validate(policy) >= bar


def evaluate(policy: Policy, config: NavTraining, count: int, seed: int, on_ended: OnEnded) -> Scores:
    policy.require_sizes(state_size(config), len(config.turn_rates))
    stream = EpisodeStream(load_world(config), seed, Purpose.EVALUATION)
    world, episodes = stream.world, stream.take(count)
    if config.sim == "gazebo":  # it starts anew for each change of room
        episodes = episodes[np.argsort(episodes["room"], kind="stable")]
    with contextlib.closing(open_simulator(world, config.sim, world.batch_for(count))) as simulator:
        played = play(policy.act, world, simulator, episodes, on_ended=on_ended)
    reactive = play(
        ReactiveController(config), world, EmbeddedSimulator(world, world.batch_for(count)), episodes
    )
    shortest = shortest_lengths(world, episodes)
    about = {"world": config.world_name, "robot": config.robot, "sim": config.sim}
    own, baseline = (outcome_scores(p.outcomes, p.steps, p.lengths / shortest) for p in (played, reactive))
    return own | about | {"baseline": baseline}

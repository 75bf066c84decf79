"""The episodes of an evaluation, in whatever world the settings name."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.nav.evaluation.scoring import shortest_paths
from drillyard.nav.pilot.scenario import PilotScenario, load_pilot_scenario, set_robots
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.places import barn, proving_grounds
from drillyard.nav.robot.frames import as_points
from drillyard.nav.routes.atlas import Atlas
from drillyard.nav.settings import BARN_WORLD, GATHERINGS, GENERATED_WORLDS, RANDOM_WORLD, SWAP_WORLD
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.task.inputs import named_world, peopled
from drillyard.nav.task.placement import Placement
from drillyard.nav.world.recordings import is_recording
from drillyard.nav.world.world import WorldSet

# An episode may take this long, and this many times what crossing its world takes at top speed.
TIME_LIMIT = 100.0  # s
TIME_FACTOR = 3.0


class Course(NamedTuple):
    """The episodes of a trial, and what goes with them."""

    worlds: WorldSet
    episodes: np.ndarray
    time_limits: np.ndarray  # s, for each episode
    goal_radius: float
    atlases: Sequence[Atlas] | None = None  # a map of each world, if the pilots are given one
    placements: Sequence[Placement] | None = None  # None on open ground
    fleet: int = 1  # so many episodes in a row are played at once, by robots that meet

    def part(self, chosen: np.ndarray | slice) -> "Course":
        return self._replace(episodes=self.episodes[chosen], time_limits=self.time_limits[chosen])

    def shortest_paths(self) -> np.ndarray:
        """Metres from each start to its goal's rim, or NaN."""
        if self.placements:
            return shortest_paths(self.placements, self.episodes, self.goal_radius)
        return np.abs(as_points(self.episodes["goal"]) - as_points(self.episodes["start"])) - self.goal_radius


def evaluation_course(settings: PilotSettings, count: int, seed: int) -> Course:
    """With several robots in a world, the count is rounded up to whole rounds."""
    rng = np.random.default_rng([seed, Purpose.EVALUATION])
    is_street = settings.world not in ("", *GENERATED_WORLDS) and is_recording(
        Path(settings.world).expanduser()
    )
    if is_street or settings.world in (*GATHERINGS, SWAP_WORLD):
        return _on_open_ground(settings, count, rng)
    scenario = load_pilot_scenario(settings, seed, Purpose.EVALUATION)
    fleet = settings.fleet or 1
    episodes = (
        _fleet_episodes(scenario, fleet, count, rng) if fleet > 1 else _lone_episodes(scenario, count, seed)
    )
    has_map = settings.routes
    if has_map is None:
        has_map = settings.world_name == RANDOM_WORLD or scenario.worlds[0].grid is not None
    spans = np.array([np.ptp(world.bounds, axis=0).sum() for world in scenario.worlds])[episodes["world"]]
    time_limits = TIME_LIMIT + TIME_FACTOR * spans / settings.robot_model.top_speed
    goal_radius = settings.goal_radius
    if settings.world_name == BARN_WORLD:
        time_limits[:] = barn.TIME_LIMIT
        goal_radius = barn.GOAL_RADIUS
    atlases = scenario.atlases if has_map else None
    return Course(scenario.worlds, episodes, time_limits, goal_radius, atlases, scenario.placements, fleet)


def _on_open_ground(settings: PilotSettings, count: int, rng: np.random.Generator) -> Course:
    robot = settings.robot_model
    fleet = 1
    if settings.world == SWAP_WORLD:
        fleet = settings.fleet or proving_grounds.SWAP_ROBOTS
        world, episodes, seconds = proving_grounds.swap(robot, fleet, math.ceil(count / fleet), rng)
        world = peopled(world, settings, rng)
        if world.has_people:
            placement = Placement(world, robot)
            for together in episodes.reshape(-1, fleet):
                together["clock"] = placement.calmest_clock(rng, together["start"][:, :2])
    elif (settings.fleet or 1) > 1:
        raise InputError(f"fleet: {settings.world} is crossed by one robot")
    elif settings.world in GATHERINGS:
        world, seconds = proving_grounds.gathering(settings, count, rng)
        assert world.start is not None and world.goals.points is not None
        episodes = np.zeros(count, EPISODE)
        episodes["start"] = world.start
        episodes["goal"] = world.goals.points
        episodes["clock"] = 0.0 if world.openings is None else np.resize(world.openings, count)
    else:
        world = peopled(named_world(settings), settings, rng)
        episodes = proving_grounds.street_episodes(world, robot, count, rng)
        seconds = proving_grounds.allowed(proving_grounds.STREET_SECONDS, robot)
    set_robots(episodes, settings, rng)
    time_limits = np.full(len(episodes), seconds)
    return Course(WorldSet([world]), episodes, time_limits, proving_grounds.GOAL_RADIUS, fleet=fleet)


def _lone_episodes(scenario: PilotScenario, count: int, seed: int) -> np.ndarray:
    """They are in the order of their worlds, since Gazebo starts anew for each."""
    stream = EpisodeStream(
        scenario.episode_source(Purpose.EVALUATION), StreamPosition(seed, Purpose.EVALUATION)
    )
    episodes = stream.take(count)
    return episodes[np.argsort(episodes["world"], kind="stable")]


def _fleet_episodes(scenario: PilotScenario, fleet: int, count: int, rng: np.random.Generator) -> np.ndarray:
    rounds = []
    for number in range(math.ceil(count / fleet)):
        world = number % len(scenario.worlds)
        episodes = scenario.placements[world].draw_together(rng, fleet)
        episodes["world"] = world
        set_robots(episodes, scenario.settings, rng)
        rounds.append(episodes)
    return np.concatenate(rounds)

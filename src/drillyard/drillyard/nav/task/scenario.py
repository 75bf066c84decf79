"""Where the settings meet their worlds: the episodes that lie in them, and the routes through them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from drillyard.envs.episodes import Draw, Purpose
from drillyard.nav.settings import RANDOM_WORLD, NavSettings
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.task.inputs import named_world, peopled
from drillyard.nav.task.placement import Placement
from drillyard.nav.world.random_rooms import random_room
from drillyard.nav.world.world import World, WorldSet

if TYPE_CHECKING:
    from drillyard.nav.routes.guide import Guide
    from drillyard.nav.routes.roadmap import Roadmap

BLOCK = 1024  # episodes that are drawn at once
# Each new goal costs a search of the whole roadmap, so training on a large one keeps to a few goals.
SMALL_ROADMAP = 1500  # nodes
GOALS_ON_LARGE_ROADMAP = 64

ROOMS = {Purpose.TRAINING: 512, Purpose.VALIDATION: 64, Purpose.EVALUATION: 20}
WORLDS_STREAM = 2**32  # in the place of a block's number, so that no block has the worlds' seed
TRAINING_ROOMS_IN_BLOCK = 16
# How the robots in random rooms depart from their settings.
WHEEL_GAINS = (0.93, 1.07)
PERIOD_FACTORS = (0.5, 1.25)
MAX_DELAY = 0.15  # s
MAX_NOISE_FACTOR = 2.5
MAX_DROPOUT = 0.05


class Scenario:
    """One world, whatever the seed."""

    def __init__(self, settings: NavSettings, worlds: Sequence[World]) -> None:
        self.settings = settings
        self.worlds = WorldSet(worlds)
        self.placements = [Placement(world, settings.robot_model) for world in worlds]

    @cached_property
    def roadmap(self) -> "Roadmap | None":
        """The routes that feed a policy nearer goals, if the settings use them here."""
        uses_routes = self.worlds[0].grid if self.settings.routes is None else self.settings.routes
        if not uses_routes:
            return None
        from drillyard.nav.routes.roadmap import Roadmap  # SciPy's graphs are slow to import

        return Roadmap(self.placements[0].space)

    def guide(self, count: int) -> "Guide | None":
        """A guide for that many robots, if there are routes."""
        if not self.roadmap:
            return None
        from drillyard.nav.routes.guide import Guide

        return Guide(self.roadmap, count)

    def for_seed(self, seed: int, purpose: Purpose) -> "Scenario":
        """The scenario that this seed's episodes lie in."""
        return self

    def episode_source(self, purpose: Purpose) -> Draw:
        return lambda rng, block: self.draw(rng, purpose)

    def draw(self, rng: np.random.Generator, purpose: Purpose) -> np.ndarray:
        """A block of episodes. Only training may start away from the world's own start."""
        placement = self.placements[0]
        if purpose is Purpose.TRAINING:
            episodes = placement.draw(rng, BLOCK, self.settings.random_starts, self._training_goals)
        else:
            episodes = placement.draw(rng, BLOCK)
        self._set_robots(rng, episodes)
        return episodes

    @cached_property
    def _training_goals(self) -> np.ndarray | None:
        if not self.roadmap or len(self.roadmap.points) <= SMALL_ROADMAP:
            return None
        return self.placements[0].draw(np.random.default_rng(0), GOALS_ON_LARGE_ROADMAP)["goal"]

    def _set_robots(self, rng: np.random.Generator, episodes: np.ndarray) -> None:
        episodes["noise_seed"] = rng.integers(2**31, size=len(episodes))
        episodes["period"] = self.settings.period
        episodes["lidar_noise"] = self.settings.lidar_noise
        episodes["wheel_gain"] = 1.0


class RandomScenario(Scenario):
    """Each seed and purpose has rooms of its own, and robots that are not quite as specified."""

    def __init__(self, settings: NavSettings, seed: int, purpose: Purpose) -> None:
        rng = np.random.default_rng([seed, purpose, WORLDS_STREAM])
        count = ROOMS[purpose]
        halls = round(settings.halls * count) if purpose is Purpose.TRAINING else 0
        rooms = [random_room(rng, is_hall=index < halls) for index in range(count)]
        super().__init__(settings, [peopled(room, settings, rng, is_generated=True) for room in rooms])
        self._made_for = (seed, purpose)

    def for_seed(self, seed: int, purpose: Purpose) -> Scenario:
        return self if (seed, purpose) == self._made_for else RandomScenario(self.settings, seed, purpose)

    def draw(self, rng: np.random.Generator, purpose: Purpose) -> np.ndarray:
        rooms = rng.permutation(len(self.worlds))
        if purpose is Purpose.TRAINING:
            rooms = rooms[:TRAINING_ROOMS_IN_BLOCK]
        room_of_episode = np.resize(rooms, BLOCK)
        episodes = np.empty(BLOCK, EPISODE)
        for room in np.sort(rooms):
            is_in_room = room_of_episode == room
            episodes[is_in_room] = self.placements[room].draw(rng, np.count_nonzero(is_in_room))
        episodes["world"] = room_of_episode
        self._set_robots(rng, episodes)
        return episodes

    def _set_robots(self, rng: np.random.Generator, episodes: np.ndarray) -> None:
        super()._set_robots(rng, episodes)
        count = len(episodes)
        episodes["wheel_gain"] = rng.uniform(*WHEEL_GAINS, (count, 2))
        episodes["period"] *= rng.uniform(*PERIOD_FACTORS, count)
        episodes["delay"] = np.minimum(rng.uniform(0, MAX_DELAY, count), episodes["period"])
        episodes["lidar_noise"] *= rng.uniform(0, MAX_NOISE_FACTOR, count)
        episodes["dropout"] = rng.uniform(0, MAX_DROPOUT, count)


def load_scenario(settings: NavSettings) -> Scenario:
    """The stage, world file, map or random rooms that the settings name."""
    if settings.world == RANDOM_WORLD:
        return RandomScenario(settings, 0, Purpose.EVALUATION)
    scenario = Scenario(settings, [peopled(named_world(settings), settings, np.random.default_rng(0))])
    # A world with no episodes is refused now, not in mid-run.
    scenario.placements[0].draw(np.random.default_rng(0), 1)
    return scenario

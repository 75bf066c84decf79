"""The pilot's worlds and episodes."""

import logging
from collections.abc import Callable

import numpy as np

from drillyard.core.errors import InputError
from drillyard.envs.episodes import Draw, Purpose
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.places import crowds, kinds, proving_grounds
from drillyard.nav.places.barn import random_barn
from drillyard.nav.robot.frames import as_points
from drillyard.nav.robot.model import Robot
from drillyard.nav.routes.atlas import SIDE_ROOM, Atlas
from drillyard.nav.routes.search import evenly_spaced, route_spacing
from drillyard.nav.settings import BARN_WORLD, GATHERINGS, GENERATED_WORLDS, SWAP_WORLD
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.task.helm import decision_period
from drillyard.nav.task.inputs import named_world, peopled
from drillyard.nav.task.placement import Placement
from drillyard.nav.task.scenario import BLOCK, WORLDS_STREAM
from drillyard.nav.world.world import World, WorldSet

WORLDS: dict[Purpose | None, int] = {Purpose.TRAINING: 560, Purpose.VALIDATION: 105, Purpose.EVALUATION: 100}
CELLS_IN_GENERATED_WORLD = 150_000  # at most, so that hundreds of worlds fit the memory
GENERATING_ATTEMPTS = 100
TRAINING_WORLDS_IN_BLOCK = 32
# How often each kind of place is trained in. An evaluation has people only if its settings ask for them.
WEIGHTS: dict[Callable[[np.random.Generator, Robot], World], float] = {
    kinds.thicket: 1.5,
    kinds.building: 1.0,
    kinds.storeroom: 1.0,
    kinds.hall: 1.0,
    crowds.plaza: 2.5,
    crowds.junction: 1.2,
    crowds.workplace: 1.0,
}
SCENES = 200  # of `crossing` or `crowd`, when a pilot trains there
OWN_WORLD_SHARE = 0.4  # of the training episodes; the others keep the pilot good at everything
# A route's search is made once for each goal, so training and validation keep to a few in each world.
GOALS_IN_GENERATED_WORLD = 3
GOALS_IN_OWN_WORLD = 48

# How the robots in training depart from their files.
WHEEL_GAINS = (0.93, 1.07)
PERIOD_FACTORS = (0.9, 1.15)
MAX_DELAY = 0.15  # s
MAX_LAG = 0.12  # s
MAX_NOISE_FACTOR = 1.5
MAX_DROPOUT = 0.05

log = logging.getLogger(__name__)


class PilotScenario:
    """Each seed and purpose has generated worlds of its own. A world from a file comes first among them.

    Training has both, validation the file's if there is one, and an evaluation only what the settings name.
    """

    def __init__(
        self, settings: PilotSettings, own: World | None, seed: int = 0, purpose: Purpose | None = None
    ) -> None:
        """With no purpose it has one world, which shows that the settings work. `for_seed` then gives the others."""
        self.settings = settings
        self.has_own_world = own is not None
        self._own = own
        self._made_for = (seed, purpose)
        self._robot = settings.robot_model
        self._rng = np.random.default_rng([seed, purpose or 0, WORLDS_STREAM])
        self.atlases: list[Atlas] = []
        self.placements: list[Placement] = []
        self._goals: list[np.ndarray] = []
        self._regular_goals: set[complex] = set()  # all of those; a goal that a `reset` chose is not kept
        self._weights: list[float] = []
        if own:
            self._add(Atlas(peopled(own, settings, self._rng), self._robot.shape), GOALS_IN_OWN_WORLD, 1.0)
        if not own or purpose is Purpose.TRAINING:
            if purpose is Purpose.TRAINING:
                log.info("Generating the worlds to train in")
            while len(self.atlases) < WORLDS.get(purpose, 1):
                self._add_generated(is_barn=settings.world == BARN_WORLD)
        self.worlds = WorldSet([atlas.world for atlas in self.atlases])

    def for_seed(self, seed: int, purpose: Purpose) -> "PilotScenario":
        """The scenario that this seed's episodes lie in."""
        if (seed, purpose) == self._made_for:
            return self
        return PilotScenario(self.settings, self._own, seed, purpose)

    def episode_source(self, purpose: Purpose) -> Draw:
        return lambda rng, block: self.draw(rng, purpose)

    def draw(self, rng: np.random.Generator, purpose: Purpose) -> np.ndarray:
        """A block of episodes. Those of an evaluation have any goal, and robots as their files describe them."""
        world_of_episode = np.resize(self._choose_worlds(rng, purpose), BLOCK)
        episodes = np.empty(BLOCK, EPISODE)
        for world in np.unique(world_of_episode):
            is_there = world_of_episode == world
            goals = None if purpose is Purpose.EVALUATION else self._goals[world]
            random_starts = float(purpose is Purpose.TRAINING)
            episodes[is_there] = self.placements[world].draw(rng, is_there.sum(), random_starts, goals)
        episodes["world"] = world_of_episode
        set_robots(episodes, self.settings, rng)
        if purpose is not Purpose.EVALUATION:
            episodes["period"] = decision_period(self._robot)
            _vary_robots(episodes, rng)
        return episodes

    def route(self, world: int, start: complex, goal: complex) -> np.ndarray:
        """For an episode in one of its worlds. From a place that its atlas lacks, it is a straight line."""
        atlas = self.atlases[world]
        is_regular = self._made_for[1] is not Purpose.EVALUATION and goal in self._regular_goals
        route = atlas.route_to_regular_goal(start, goal) if is_regular else atlas.route(start, goal)
        return (
            evenly_spaced(np.array([start, goal]), route_spacing(self._robot.shape))
            if route is None
            else route
        )

    def _choose_worlds(self, rng: np.random.Generator, purpose: Purpose) -> np.ndarray:
        if purpose is not Purpose.TRAINING:
            return np.arange(len(self.worlds))
        weights = np.array(self._weights)
        worlds = rng.choice(len(weights), TRAINING_WORLDS_IN_BLOCK, p=weights / weights.sum())
        if self._own:
            worlds[rng.random(len(worlds)) < OWN_WORLD_SHARE] = 0
        return worlds

    def _add_generated(self, is_barn: bool) -> None:
        choices = kinds.KINDS if self._made_for[1] is Purpose.EVALUATION else list(WEIGHTS)
        kind = choices[len(self.atlases) % len(choices)]
        for attempts_left in reversed(range(GENERATING_ATTEMPTS)):
            try:
                world = random_barn(self._rng) if is_barn else kind(self._rng, self._robot)
                if not (world.has_people or self._own):
                    world = peopled(world, self.settings, self._rng, is_generated=True)
                atlas = Atlas(world, self._robot.shape, CELLS_IN_GENERATED_WORLD)
                return self._add(atlas, GOALS_IN_GENERATED_WORLD, WEIGHTS[kind])
            except InputError:  # by chance it has no room for an episode
                if not attempts_left:
                    raise

    def _add(self, atlas: Atlas, goals: int, weight: float) -> None:
        shape = self._robot.shape
        placement = Placement(atlas.world, self._robot, atlas.space, turning_room=shape.reach + SIDE_ROOM)
        self._goals.append(placement.draw(self._rng, goals)["goal"])
        self._regular_goals.update(as_points(self._goals[-1]).tolist())
        self.atlases.append(atlas)
        self.placements.append(placement)
        self._weights.append(weight)


def load_pilot_scenario(settings: PilotSettings, seed: int, purpose: Purpose) -> PilotScenario:
    return PilotScenario(settings, own_world(settings), seed, purpose)


def own_world(settings: PilotSettings) -> World | None:
    """The one world that the settings name, if they do. People who stroll are yet to be added."""
    if settings.world == SWAP_WORLD:
        raise InputError("world: swap is for an evaluation; in a training, robots do not meet")
    if settings.world in GATHERINGS:
        world, _ = proving_grounds.gathering(settings, SCENES, np.random.default_rng(WORLDS_STREAM))
        return world
    return None if settings.world_name in GENERATED_WORLDS else named_world(settings)


def set_robots(episodes: np.ndarray, settings: PilotSettings, rng: np.random.Generator) -> None:
    """Give these episodes robots as their file describes them."""
    robot = settings.robot_model
    episodes["noise_seed"] = rng.integers(2**31, size=len(episodes))
    episodes["period"] = robot.period
    episodes["lidar_noise"] = settings.lidar_noise
    episodes["wheel_gain"] = 1.0
    episodes["turn_acceleration"] = robot.max_turn_acceleration


def _vary_robots(episodes: np.ndarray, rng: np.random.Generator) -> None:
    count = len(episodes)
    episodes["wheel_gain"] = rng.uniform(*WHEEL_GAINS, (count, 2))
    episodes["period"] *= rng.uniform(*PERIOD_FACTORS, count)
    episodes["delay"] = rng.uniform(0, np.minimum(MAX_DELAY, episodes["period"]))
    episodes["lag"] = rng.uniform(0, MAX_LAG, count)
    episodes["lidar_noise"] *= rng.uniform(0, MAX_NOISE_FACTOR, count)
    episodes["dropout"] = rng.uniform(0, MAX_DROPOUT, count)

"""The pilot's worlds and episodes."""

from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError
from drillyard.envs.episodes import Draw, Purpose
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.places.barn import random_barn
from drillyard.nav.places.kinds import KINDS
from drillyard.nav.routes.atlas import SIDE_ROOM, Atlas
from drillyard.nav.settings import BARN_WORLD, GENERATED_WORLDS
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.task.helm import decision_period
from drillyard.nav.task.placement import Placement
from drillyard.nav.task.scenario import BLOCK, WORLDS_STREAM
from drillyard.nav.world.files import read_world, stage_file
from drillyard.nav.world.world import World, WorldSet

WORLDS: dict[Purpose | None, int] = {Purpose.TRAINING: 400, Purpose.VALIDATION: 100, Purpose.EVALUATION: 100}
CELLS_IN_GENERATED_WORLD = 150_000  # at most, so that hundreds of worlds fit the memory
GENERATING_ATTEMPTS = 100
TRAINING_WORLDS_IN_BLOCK = 32
MOVERS_WEIGHT = 2.0  # a world with movers is trained in so much more often, as only a policy can avoid those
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
        if own:
            self._add(Atlas(own, self._robot.shape), GOALS_IN_OWN_WORLD)
        if not own or purpose is Purpose.TRAINING:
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
        """For an episode that this scenario drew."""
        atlas = self.atlases[world]
        is_regular = self._made_for[1] is not Purpose.EVALUATION
        route = atlas.route_to_regular_goal(start, goal) if is_regular else atlas.route(start, goal)
        assert route is not None
        return route

    def _choose_worlds(self, rng: np.random.Generator, purpose: Purpose) -> np.ndarray:
        if purpose is not Purpose.TRAINING:
            return np.arange(len(self.worlds))
        weights = np.array([MOVERS_WEIGHT if atlas.world.movers else 1.0 for atlas in self.atlases])
        worlds = rng.choice(len(weights), TRAINING_WORLDS_IN_BLOCK, p=weights / weights.sum())
        if self._own:
            worlds[rng.random(len(worlds)) < OWN_WORLD_SHARE] = 0
        return worlds

    def _add_generated(self, is_barn: bool) -> None:
        kind = KINDS[len(self.atlases) % len(KINDS)]
        for attempts_left in reversed(range(GENERATING_ATTEMPTS)):
            try:
                world = random_barn(self._rng) if is_barn else kind(self._rng, self._robot)
                return self._add(
                    Atlas(world, self._robot.shape, CELLS_IN_GENERATED_WORLD), GOALS_IN_GENERATED_WORLD
                )
            except InputError:  # by chance it has no room for an episode
                if not attempts_left:
                    raise

    def _add(self, atlas: Atlas, goals: int) -> None:
        shape = self._robot.shape
        placement = Placement(atlas.world, self._robot, atlas.space, turning_room=shape.reach + SIDE_ROOM)
        self._goals.append(placement.draw(self._rng, goals)["goal"])
        self.atlases.append(atlas)
        self.placements.append(placement)


def load_pilot_scenario(settings: PilotSettings, seed: int, purpose: Purpose) -> PilotScenario:
    return PilotScenario(settings, own_world(settings), seed, purpose)


def own_world(settings: PilotSettings) -> World | None:
    """The stage, world file or map that the settings name, if any."""
    if settings.world_name in GENERATED_WORLDS:
        return None
    return read_world(Path(settings.world).expanduser() if settings.world else stage_file(settings.stage))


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

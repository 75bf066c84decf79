"""A world is one or more rooms, and an endless, repeatable supply of episodes in them."""

import enum
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.yaml_files import read_yaml
from drillyard.nav.robot.model import RANGE_MAX, ROBOTS
from drillyard.nav.routes.free_space import Room
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.world import shapes as geometry
from drillyard.nav.world.random_rooms import random_room, vary_robots
from drillyard.nav.world.world_file import read_world_file
from drillyard.settings import normal_key

if TYPE_CHECKING:
    from drillyard.nav.routes.roadmap import Guide, Roadmap

STAGES = Path(__file__).parents[1] / "worlds"
BLOCK = 1024
MAX_BATCH = 2048
MAX_ROUTE_ENTRIES = 100_000_000
# Each new goal costs a search of the whole roadmap, so training on a large one keeps to a few goals.
SMALL_ROADMAP, GOALS_ON_LARGE_ROADMAP = 1500, 64


class Purpose(enum.IntEnum):
    """Each purpose draws from seeds of its own, so no policy is scored on episodes that shaped it."""

    TRAINING = 0
    VALIDATION = 1
    EVALUATION = 2


class World:
    def __init__(self, rooms: list[Room], config: NavSettings) -> None:
        self.rooms, self.config, self.robot = rooms, config, ROBOTS[config.robot]
        self.shapes, self.grid = geometry.join([room.shapes for room in rooms]), rooms[0].grid

    @cached_property
    def roadmap(self) -> "Roadmap | None":
        """The routes that feed a policy nearer goals, if this world uses them."""
        if not (self.grid if self.config.routes is None else self.config.routes):
            return None
        from drillyard.nav.routes.roadmap import Roadmap

        return Roadmap(self.rooms[0])

    def guide(self, count: int) -> "Guide | None":
        if not self.roadmap:
            return None
        from drillyard.nav.routes.roadmap import Guide

        return Guide(self.roadmap, count)

    def batch_for(self, episodes: int) -> int:
        """How many robots should play that many episodes at a time."""
        return min(
            episodes, MAX_BATCH, MAX_ROUTE_ENTRIES // len(self.roadmap.points) if self.roadmap else MAX_BATCH
        )

    def scan(
        self, lidars: np.ndarray, beams: np.ndarray, reach: float = RANGE_MAX
    ) -> tuple[np.ndarray, np.ndarray]:
        """Clearances, and ranges that are exact up to `reach`; the arguments are those of `shapes.scan`."""
        ranges = np.empty((len(lidars), beams.shape[1]), np.float32)
        if self.grid:
            self.grid.scan(lidars, beams, reach, ranges)
            return ranges, self.rooms[0].clearance(lidars[:, :2])
        clearance = np.empty(len(lidars))
        geometry.scan(self.shapes, lidars, beams, ranges, clearance)
        return ranges, clearance

    def scan_from(
        self, pose: np.ndarray, clock: float, room: int, angles: np.ndarray, reach: float = RANGE_MAX
    ) -> tuple[np.ndarray, float]:
        """The same for one robot, with beams at any angles."""
        cos, sin, offset = np.cos(pose[2]), np.sin(pose[2]), self.robot.lidar_x
        lidars = np.array([[pose[0] + offset * cos, pose[1] + offset * sin, cos, sin, clock, room]])
        ranges, clearance = self.scan(lidars, np.array([np.cos(angles), np.sin(angles)], np.float32), reach)
        return ranges[0], clearance[0]

    def variant(self, seed: int, purpose: Purpose) -> "World":
        """The world that this seed's episodes lie in."""
        return self

    def draw(self, rng: np.random.Generator, count: int, purpose: Purpose) -> np.ndarray:
        """Fresh episodes. Only training may start away from the world's own start."""
        if purpose is not Purpose.TRAINING:
            return self._completed(rng, self.rooms[0].draw(rng, count))
        return self._completed(
            rng, self.rooms[0].draw(rng, count, self.config.random_starts, self._training_goals)
        )

    @cached_property
    def _training_goals(self) -> np.ndarray | None:
        if not self.roadmap or len(self.roadmap.points) <= SMALL_ROADMAP:
            return None
        return self.rooms[0].draw(np.random.default_rng(0), GOALS_ON_LARGE_ROADMAP)["goal"]

    def _completed(self, rng: np.random.Generator, episodes: np.ndarray) -> np.ndarray:
        episodes["noise_seed"] = rng.integers(2**31, size=len(episodes))
        episodes["period"], episodes["lidar_noise"] = self.config.period, self.config.lidar_noise
        episodes["wheel_gain"] = 1.0
        return episodes


class RandomWorld(World):
    """Each seed and purpose has rooms of its own."""

    ROOMS = (512, 64, 20)  # by purpose
    TRAINING_ROOMS_IN_BLOCK = 16

    def __init__(self, config: NavSettings, seed: int, purpose: Purpose) -> None:
        rng = np.random.default_rng([seed, purpose, 2**32])
        count = self.ROOMS[purpose]
        halls = round(config.halls * count) if purpose is Purpose.TRAINING else 0
        robot = ROBOTS[config.robot]
        super().__init__([random_room(rng, robot, is_hall=index < halls) for index in range(count)], config)

    def variant(self, seed: int, purpose: Purpose) -> World:
        return RandomWorld(self.config, seed, purpose)

    def draw(self, rng: np.random.Generator, count: int, purpose: Purpose) -> np.ndarray:
        rooms = rng.permutation(len(self.rooms))
        rooms = np.resize(
            rooms[: self.TRAINING_ROOMS_IN_BLOCK] if purpose is Purpose.TRAINING else rooms, count
        )
        episodes = np.empty(count, EPISODE)
        for room in np.unique(rooms):
            episodes[rooms == room] = self.rooms[room].draw(rng, np.count_nonzero(rooms == room))
        episodes["room"] = rooms
        vary_robots(rng, self._completed(rng, episodes))
        return episodes


class EpisodeStream:
    """Episode i depends on the world, seed, purpose and i alone, however many are taken at a time.

    The episodes lie in the stream's own `world`.
    """

    def __init__(self, world: World, seed: int, purpose: Purpose, taken: int = 0) -> None:
        self.world, self.seed, self.purpose, self.taken = world.variant(seed, purpose), seed, purpose, taken
        self._block_index, self._block = -1, np.empty(0, EPISODE)

    def take(self, count: int) -> np.ndarray:
        episodes, filled = np.empty(count, EPISODE), 0
        while filled < count:
            index, offset = divmod(self.taken, BLOCK)
            if index != self._block_index:
                rng = np.random.default_rng([self.seed, self.purpose, index])
                self._block_index, self._block = index, self.world.draw(rng, BLOCK, self.purpose)
            part = self._block[offset : offset + count - filled]
            episodes[filled : filled + len(part)] = part
            filled, self.taken = filled + len(part), self.taken + len(part)
        return episodes


def load_world(config: NavSettings) -> World:
    """The stage, world file, map or random rooms that the settings name."""
    if config.world == "random":
        return RandomWorld(config, 0, Purpose.EVALUATION)
    path = Path(config.world).expanduser() if config.world else STAGES / f"stage{config.stage}.yaml"
    content, robot = read_yaml(path), ROBOTS[config.robot]
    if _is_map(content):
        from drillyard.nav.world.map_file import read_map_file

        room: Room = read_map_file(path, content, robot)
    else:
        room = read_world_file(path, content, robot)
    room.draw(np.random.default_rng(0), 1)  # a world that has no episodes is refused now, not in mid-run
    return World([room], config)


def world_files(config: NavSettings) -> dict[str, bytes]:
    """Copies of the user's world, for a run to keep."""
    if config.world in ("", "random"):
        return {}
    from drillyard.nav.world.map_file import map_copies

    path = Path(config.world).expanduser()
    content = read_yaml(path)
    return map_copies(path, content) if _is_map(content) else {"world.yaml": path.read_bytes()}


def _is_map(content: Mapping[str, Any]) -> bool:
    return not {"image", "resolution"}.isdisjoint(map(normal_key, content))

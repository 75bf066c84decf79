"""Pictures of rooms, robots and paths."""

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from drillyard.nav.robot.model import RANGE_MAX, beam_angles
from drillyard.nav.rollouts import Rollouts, play
from drillyard.nav.routes.free_space import Room
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import Glimpse
from drillyard.nav.task.task import Outcome
from drillyard.nav.world import shapes as geometry
from drillyard.nav.world.world import EpisodeStream, Purpose, World, load_world
from drillyard.policy.policy import Policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZE = 400
FLOOR, WALL, MOVER, ROBOT, SCAN = "#f7f7f4", "#4a4f57", "#e8a33d", "#1f6fb2", "#d94f70"
OUTCOMES = {
    Outcome.GOAL: ("#2a9d6f", "goal"),
    Outcome.COLLISION: ("#d62828", "collision"),
    Outcome.TIME_LIMIT: ("#8d5fd3", "time limit"),
}
GOAL = OUTCOMES[Outcome.GOAL][0]
SHOWN_PATHS = 100
ANIMATED_ROBOTS = 12
MAX_FRAMES = 120


class Canvas:
    """A square picture of a room from above, with +x to the right and +y up."""

    def __init__(self, room: Room, size: int = SIZE) -> None:
        self.room, self.size = room, size
        side = 1.04 * np.ptp(room.bounds, axis=0).max() + 0.2
        self.low, self.scale = room.bounds.mean(axis=0) - side / 2, size / side
        self.extent = (self.low[0], self.low[0] + side, self.low[1], self.low[1] + side)
        self.background = Image.new("RGB", (size, size), FLOOR)
        self._draw = ImageDraw.Draw(self.background)
        if room.grid:
            rows, columns = np.indices((size, size)).reshape(2, -1) + 0.5
            solid = room.clearance(self.low + np.c_[columns, size - rows] / self.scale) < 0.3 / self.scale
            self.background.paste(WALL, mask=Image.fromarray(solid.reshape(size, size)))
        for corners in geometry.box_corners(room.shapes.boxes):
            self._draw.polygon(self._pixels(corners), WALL)
        self._discs(0.0, ~room.moves, WALL)

    def begin(self, clock: float) -> Image.Image:
        """A new image with the movers where they are at `clock`; later calls draw on it."""
        image = self.background.copy()
        self._draw = ImageDraw.Draw(image)
        self._discs(clock, self.room.moves, MOVER)
        return image

    def circle(self, center: np.ndarray, radius: float, fill: str | None, outline: str | None = None) -> None:
        (x, y), reach = self._pixels(center), max(radius * self.scale, 1.5)
        self._draw.ellipse((x - reach, y - reach, x + reach, y + reach), fill, outline, width=2)

    def line(self, points: np.ndarray, color: str) -> None:
        self._draw.line(self._pixels(points), color, width=2)

    def robot(self, pose: np.ndarray, color: str = ROBOT) -> None:
        radius = 0.7 * self.room.robot.collision_radius
        self.circle(pose[:2], radius, color)
        self.line(pose[:2] + np.outer([0, radius], [np.cos(pose[2]), np.sin(pose[2])]), "white")

    def _discs(self, clock: float, chosen: np.ndarray, color: str) -> None:
        centers = geometry.disc_centers(self.room.shapes, np.array([clock]))[0]
        for center, radius in zip(centers[chosen], self.room.shapes.discs[chosen, 0], strict=True):
            self.circle(center, radius, color)

    def _pixels(self, points: np.ndarray) -> list[float]:
        return ((points - self.low) * self.scale * [1, -1] + [0, self.size]).ravel().tolist()


def render_robots(world: World, glimpses: Iterable[Glimpse]) -> tuple[np.ndarray, ...]:
    """An RGB image of each robot with its goal and scan."""
    images, canvas_of = [], functools.cache(lambda room: Canvas(world.rooms[room]))
    for glimpse in glimpses:
        canvas = canvas_of(glimpse.episode["room"])
        image = canvas.begin(glimpse.clock)
        canvas.circle(glimpse.episode["goal"], world.config.goal_radius, None, GOAL)
        for hit in scan_points(world, glimpse):
            canvas.circle(hit, 0.02, SCAN)
        canvas.robot(glimpse.pose)
        images.append(np.asarray(image))
    return tuple(images)


def scan_points(world: World, glimpse: Glimpse) -> np.ndarray:
    """Where the beams met something, as (n, 2) points in the world."""
    _, _, (x, y, yaw), ranges = glimpse
    hits = (world.robot.lidar_x + ranges * np.exp(1j * beam_angles(len(ranges))))[ranges < RANGE_MAX]
    hits = x + 1j * y + hits * np.exp(1j * yaw)
    return np.c_[hits.real, hits.imag]


def draw_paths(axes: "Axes", policy: Policy, config: NavSettings) -> None:
    """The paths of the first evaluation episodes, coloured by how they ended."""
    world = load_world(config)
    episodes = _first_room_episodes(world, SHOWN_PATHS)
    played, room = _play(policy, world, episodes), world.rooms[0]
    canvas = Canvas(room, 2 * SIZE)
    axes.imshow(canvas.background, extent=canvas.extent)
    for disc in np.flatnonzero(room.moves):
        track = room.shapes.tracks[slice(*room.shapes.first_point[disc : disc + 2])]
        axes.plot(*track[:, :2].T, ":", color=MOVER, linewidth=1)
    for outcome, (color, name) in OUTCOMES.items():
        paths = [played.paths[index][:, :2] for index in np.flatnonzero(played.outcomes == outcome)]
        points = np.concatenate([np.empty((0, 2)), *(np.r_[path, [[np.nan] * 2]] for path in paths)])
        axes.plot(*points.T, color=color, linewidth=0.8, alpha=0.7, label=f"{len(paths)} {name}")
        if outcome is not Outcome.GOAL:
            axes.plot(*np.array([path[-1] for path in paths]).reshape(-1, 2).T, "x", color=color)
    axes.plot(
        *episodes["goal"].T, "*", color=GOAL, markersize=7, markeredgecolor="white", markeredgewidth=0.4
    )
    axes.set(title=f"{len(episodes)} episodes", xlim=canvas.extent[:2], ylim=canvas.extent[2:], ylabel="m")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.05), ncols=3, frameon=False, columnspacing=1)


def animate(policy: Policy, config: NavSettings) -> Iterator[np.ndarray]:
    """Several episodes at once. Their robots do not see each other, and share the movers' clock."""
    world = load_world(config)
    episodes = _first_room_episodes(world, ANIMATED_ROBOTS)
    episodes["clock"] = episodes["clock"][0]
    episodes["period"] = episodes["period"][0]
    episodes = episodes[world.rooms[0].is_calm(episodes["start"][:, :2], episodes["clock"])]
    played, canvas = _play(policy, world, episodes), Canvas(world.rooms[0])
    last = played.steps.max() + 10
    for step in range(0, last, -(-last // MAX_FRAMES)):
        image = canvas.begin(episodes["clock"][0] + step * episodes["period"][0])
        for episode, path in zip(episodes, played.paths, strict=True):
            canvas.circle(episode["goal"], config.goal_radius, None, GOAL)
            canvas.line(path[: step + 1, :2], "#a9c8e4")
        for path, outcome in zip(played.paths, played.outcomes, strict=True):
            canvas.robot(path[min(step, len(path) - 1)], ROBOT if step < len(path) else OUTCOMES[outcome][0])
        yield np.asarray(image)


def _first_room_episodes(world: World, count: int) -> np.ndarray:
    episodes = EpisodeStream(world, 0, Purpose.EVALUATION).take(count * len(world.rooms))
    return episodes[episodes["room"] == 0][:count]


def _play(policy: Policy, world: World, episodes: np.ndarray) -> Rollouts:
    return play(
        policy.act, world, EmbeddedSimulator(world, len(episodes)), episodes, keep_paths=len(episodes)
    )

"""Pictures of a policy's first evaluation episodes."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from drillyard.envs.episode_table import Ends
from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import Paths, Recorder, greedy, play
from drillyard.envs.task import Outcome
from drillyard.nav.evaluation.watching import TRAIL
from drillyard.nav.settings import NavSettings, SceneSettings
from drillyard.nav.sim.canvas import GOAL, LEG, MOVER, PERSON, ROBOT, SIZE, Canvas
from drillyard.nav.task.scenario import load_scenario
from drillyard.nav.task.simulated import SimulatedNavTask, scoring_task
from drillyard.nav.world.world import World
from drillyard.policy.policy import Policy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLORS = {Outcome.GOAL: GOAL, Outcome.COLLISION: "#d62828", Outcome.TIME_LIMIT: "#8d5fd3"}
FAILURE_MARKERS = {Outcome.COLLISION: "x", Outcome.TIME_LIMIT: "o"}
GAP = np.full((1, 2), np.nan)  # Matplotlib lifts the pen here, so that many paths are one line
SHOWN_PATHS = 100
SURVEYED_EPISODES = 500  # whose failures are marked
ANIMATED_ROBOTS = 12
MAX_FRAMES = 120
HELD_STEPS = 10  # after the last episode's end


def draw_paths(axes: "Axes", policy: Policy, settings: NavSettings) -> None:
    """The first paths, coloured by how they ended, and the ends of the failures among many more episodes."""
    task, episodes = _first_world_episodes(settings, SURVEYED_EPISODES)
    shown = episodes[:SHOWN_PATHS]
    outcomes, paths = _play(policy, task, shown)
    plot_paths(axes, task.scenario.worlds[0], settings, shown, outcomes, paths)
    further = episodes[SHOWN_PATHS:]
    ends = Ends(task.simulator.poses, len(further), size=3)
    further_outcomes = play(greedy(policy), task, further, [ends]).outcomes
    shown_ends = [path[-1] for path in paths]
    mark_failures(axes, np.r_[outcomes, further_outcomes], np.r_[shown_ends, ends.places])


def mark_failures(axes: "Axes", outcomes: np.ndarray, ends: np.ndarray) -> None:
    """A mark where each failed episode ended, and a count of each outcome. Rows of `ends` begin with x and y."""
    arrivals = np.count_nonzero(outcomes == Outcome.GOAL)
    axes.plot([], [], color=COLORS[Outcome.GOAL], label=f"{arrivals} {Outcome.GOAL.label}")
    for outcome, marker in FAILURE_MARKERS.items():
        points = ends[outcomes == outcome, :2]
        label = f"{len(points)} {outcome.label}"
        axes.plot(*points.T, marker, color=COLORS[outcome], fillstyle="none", markersize=5, label=label)
    axes.set_title(f"{len(outcomes)} episodes")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.05), ncols=3, frameon=False, columnspacing=1)


def plot_paths(
    axes: "Axes",
    world: World,
    settings: SceneSettings,
    episodes: np.ndarray,
    outcomes: np.ndarray,
    paths: Sequence[np.ndarray],
) -> None:
    """Each path's rows begin with x and y."""
    canvas = Canvas(world, settings, 2 * SIZE)
    axes.imshow(canvas.background, extent=canvas.extent)
    for mover in world.movers:
        axes.plot(*mover.track.T, ":", color=MOVER, linewidth=1)
    if world.has_people:  # their walks while the first episode lasts
        walks = world.walks.positions(episodes["clock"][0] + settings.step_period * np.arange(len(paths[0])))
        walks[np.isinf(walks)] = np.nan
        axes.plot(walks.real, walks.imag, color=PERSON, linewidth=1.5)
        axes.plot(walks[0].real, walks[0].imag, "o", color=LEG, markersize=4)
    for outcome, color in COLORS.items():
        chosen = [paths[index][:, :2] for index in np.flatnonzero(outcomes == outcome).tolist()]
        points = np.concatenate([GAP, *(np.r_[path, GAP] for path in chosen)])
        axes.plot(*points.T, color=color, linewidth=0.8, alpha=0.7)
    axes.plot(
        *episodes["goal"].T, "*", color=GOAL, markersize=7, markeredgecolor="white", markeredgewidth=0.4
    )
    axes.set(xlim=canvas.extent[:2], ylim=canvas.extent[2:], ylabel="m")


def animate(policy: Policy, settings: NavSettings) -> Iterator[np.ndarray]:
    """Several episodes at once. Their robots do not see each other, and share the movers' clock.

    People react to their own robot, so among people there is one.
    """
    task, episodes = _first_world_episodes(settings, ANIMATED_ROBOTS)
    clock = episodes["clock"][0]
    period = episodes["period"][0]
    episodes["clock"] = clock
    episodes["period"] = period
    episodes = episodes[task.scenario.placements[0].is_calm(episodes["start"][:, :2], episodes["clock"])]
    world = task.scenario.worlds[0]
    episodes = episodes[:1] if world.has_people else episodes
    crowds = Paths(lambda robots: task.simulator.crowd.figures[robots])
    outcomes, paths = _play(policy, task, episodes, [crowds])
    people = crowds.arrays()[0]
    canvas = Canvas(world, settings)
    steps = max(map(len, paths)) + HELD_STEPS
    for step in range(0, steps, math.ceil(steps / MAX_FRAMES)):
        image = canvas.begin(clock + step * period)
        canvas.people(people[min(step, len(people) - 1)])
        for episode, path in zip(episodes, paths, strict=True):
            canvas.goal(episode["goal"])
            canvas.line(path[: step + 1, :2], TRAIL)
        for path, outcome in zip(paths, outcomes, strict=True):
            if step < len(path):
                canvas.robot(path[step], ROBOT)
            else:
                canvas.robot(path[-1], COLORS[outcome])
        yield np.asarray(image)


def _first_world_episodes(settings: NavSettings, count: int) -> tuple[SimulatedNavTask, np.ndarray]:
    task = scoring_task(load_scenario(settings), count)
    episodes = task.episodes(0, Purpose.EVALUATION, count * len(task.scenario.worlds))
    return task, episodes[episodes["world"] == 0][:count]


def _play(
    policy: Policy, task: SimulatedNavTask, episodes: np.ndarray, recorders: Sequence[Recorder] = ()
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each episode's outcome, and its (steps + 1, 3) poses."""
    policy.require_fit(task.interface)
    paths = Paths(task.simulator.poses)
    return play(greedy(policy), task, episodes, [paths, *recorders]).outcomes, paths.arrays()

"""Pictures of a policy's first evaluation episodes."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from drillyard.arm import Arm
from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.core.pictures import save_animation
from drillyard.envs.episodes import Purpose
from drillyard.envs.replay import Viewer
from drillyard.envs.rollouts import Paths, greedy, play
from drillyard.policy.policy import Policy
from drillyard.reach.evaluation import task_for
from drillyard.reach.picture import PATH, TARGET, picture, project
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.task import ReachTask

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MISSED = "#d73027"
SHOWN_EPISODES = 40
SURVEYED_EPISODES = 1000  # whose failures are marked
FILM_FRAMES = 120
HELD_FRAMES = 6  # at an episode's start and end


class Attempt(NamedTuple):
    postures: np.ndarray  # (steps + 1, n)
    target: np.ndarray
    reached: bool


def draw_paths(axes: "Axes", policy: Policy, settings: ReachSettings) -> None:
    """The tip's path to the first targets over the arm at home, and the missed ones among many more."""
    arm, attempts = _attempts(policy, settings, seed=0)
    axes.imshow(picture(arm, arm.home), interpolation="lanczos")
    for postures, target, reached in attempts:
        tips, _ = arm.tool_pose(postures)
        axes.plot(*project(arm, tips).T, color=PATH if reached else MISSED, linewidth=0.8, alpha=0.8)
        axes.plot(*project(arm, target), "o", color=TARGET if reached else MISSED, markersize=3)
    missed = _missed_targets(policy, settings)
    axes.plot(*project(arm, missed).T, "x", color=MISSED, markersize=4, label=f"{len(missed):,} missed")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)
    axes.set_axis_off()
    axes.set_title(f"the tip reaches {SURVEYED_EPISODES - len(missed):,} of {SURVEYED_EPISODES:,} targets")


def trail_viewer(task: ReachTask) -> Viewer:
    """Pictures of the first arm, with a trail through where its tip was in the earlier ones."""
    tips = []

    def view() -> np.ndarray:
        joints = task.simulator.joints[0]
        tip, _ = task.arm.tool_pose(joints)
        tips.append(tip)
        return picture(task.arm, joints, task.targets[0], np.array(tips))

    return view


def animate(policy: Policy, settings: ReachSettings, seed: int = 0) -> Iterator[np.ndarray]:
    """A frame to a step."""
    arm, attempts = _attempts(policy, settings, seed)
    frames = itertools.chain.from_iterable(_frames(arm, attempt) for attempt in attempts)
    return itertools.islice(frames, FILM_FRAMES)


def write_animation(policy: Policy, settings: ReachSettings, seed: int, path: Path) -> None:
    if path.suffix.lower() != ".gif":
        raise InputError(f"render: expected a file that ends in .gif, got {path}")
    frames = [Image.fromarray(frame) for frame in animate(policy, settings, seed)]
    make_folder(path.parent)
    save_animation(frames, path)


def _frames(arm: Arm, attempt: Attempt) -> Iterator[np.ndarray]:
    tips, _ = arm.tool_pose(attempt.postures)
    for step, joints in enumerate(attempt.postures):
        frame = picture(arm, joints, attempt.target, tips[: step + 1])
        is_held = step in (0, len(tips) - 1)
        yield from [frame] * (HELD_FRAMES if is_held else 1)


def _missed_targets(policy: Policy, settings: ReachSettings) -> np.ndarray:
    task = task_for(policy, settings, SURVEYED_EPISODES)
    episodes = task.episodes(0, Purpose.EVALUATION, SURVEYED_EPISODES)
    return episodes["target"][~play(greedy(policy), task, episodes).successes]


def _attempts(policy: Policy, settings: ReachSettings, seed: int) -> tuple[Arm, list[Attempt]]:
    task = task_for(policy, settings, SHOWN_EPISODES)
    episodes = task.episodes(seed, Purpose.EVALUATION, SHOWN_EPISODES)
    paths = Paths(lambda robots: task.simulator.joints[robots])
    played = play(greedy(policy), task, episodes, [paths])
    return task.arm, list(map(Attempt, paths.arrays(), episodes["target"], played.successes.tolist()))

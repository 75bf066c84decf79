"""Pictures of the arm at work. They show the capsules that the guard keeps clear, and need no OpenGL."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from drillyard.arm import Arm
from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.policy.policy import Policy
from drillyard.reach.episodes import EpisodeStream, Purpose
from drillyard.reach.evaluation import Rollouts, greedy, play
from drillyard.reach.settings import ReachSettings
from drillyard.reach.simulators import open_simulator
from drillyard.reach.task import Task

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, HEIGHT, SMOOTHING = 440, 360, 2  # pixels; drawn that many times larger
TURN, TILT = np.radians(-35), np.radians(22)
# Its rows point to the picture's right, up the picture, and towards the viewer.
CAMERA = np.array(
    [
        [np.cos(TURN), np.sin(TURN), 0],
        [-np.sin(TURN) * np.sin(TILT), np.cos(TURN) * np.sin(TILT), np.cos(TILT)],
        [np.sin(TURN) * np.cos(TILT), -np.cos(TURN) * np.cos(TILT), np.sin(TILT)],
    ]
)
LINKS, SHADOW, TABLE, GRID = ("#b9c2cc", "#8fa3b8"), "#ddd8cc", "#f2efe8", "#e2ddd2"
PATH, TARGET, MISSED = "#1f6fb2", "#1a9850", "#d73027"
PATHS, FILM_FRAMES, HELD_FRAMES = 40, 120, 6


def project(arm: Arm, points: np.ndarray) -> np.ndarray:
    """Pixels (..., 2) in the picture."""
    seen = (points @ CAMERA.T)[..., :2] * [1, -1]
    return seen * _pixels_per_metre(arm) + [WIDTH / 2, 0.68 * HEIGHT]


def picture(
    arm: Arm, joints: np.ndarray, target: np.ndarray | None = None, trail: np.ndarray | None = None
) -> np.ndarray:
    """An RGB image of one posture, with the target and the tip's trail if given."""
    image = Image.new("RGB", (SMOOTHING * WIDTH, SMOOTHING * HEIGHT), "white")
    canvas, size = ImageDraw.Draw(image), 0.7 * arm.reach

    def pixels(points: np.ndarray) -> list[float]:
        return (SMOOTHING * project(arm, np.asarray(points))).ravel().tolist()

    def capsule(ends: np.ndarray, radius: float, color: str) -> None:
        radius *= SMOOTHING * _pixels_per_metre(arm)
        canvas.line(pixels(ends), color, round(2 * radius))
        for x, y in map(pixels, ends):
            canvas.ellipse([x - radius, y - radius, x + radius, y + radius], color)

    canvas.polygon(pixels(size * np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]])), TABLE)
    for offset, order in itertools.product(np.linspace(-size, size, 9), ([0, 1, 2], [1, 0, 2])):
        canvas.line(pixels(np.array([[offset, -size, 0], [offset, size, 0]])[:, order]), GRID, SMOOTHING)
    capsules = arm.placed_capsules(joints)
    links = np.repeat(np.arange(arm.dof + 1), np.diff(arm.first) - 1)
    ends, radii = capsules[:, :6].reshape(-1, 2, 3), capsules[:, 6]
    for pair, radius in zip(ends, radii, strict=True):
        capsule(pair * [1, 1, 0], radius / 2, SHADOW)
    for index in (ends.mean(axis=1) @ CAMERA[2]).argsort():
        capsule(ends[index], radii[index], LINKS[links[index] % 2])
    if target is not None:
        canvas.line(pixels(np.array([target, target * [1, 1, 0]])), TARGET, 1)
        capsule(target[None], 0.018 * arm.reach, TARGET)
    if trail is not None:
        canvas.line(pixels(trail), PATH, SMOOTHING)
    capsule(arm.tool_pose(joints[None])[0], 0.008 * arm.reach, PATH)
    return np.asarray(image.reduce(SMOOTHING))


def draw_paths(axes: "Axes", policy: Policy, config: ReachSettings) -> None:
    arm, targets, played = _played(policy, config, 0)
    axes.imshow(picture(arm, arm.home), interpolation="lanczos")
    for path, target, reached in zip(played.paths, targets, played.reached, strict=True):
        tips, _ = arm.tool_pose(path)
        axes.plot(*project(arm, tips).T, color=PATH if reached else MISSED, linewidth=0.8, alpha=0.8)
        axes.plot(*project(arm, target), "o", color=TARGET if reached else MISSED, markersize=3)
    axes.set_axis_off()
    axes.set_title(f"the tip reaches {played.reached.sum()} of {len(targets)} targets")


def animate(policy: Policy, config: ReachSettings, seed: int = 0) -> Iterator[np.ndarray]:
    """The evaluation's first episodes, a frame to a step."""
    arm, targets, played = _played(policy, config, seed)

    def frames() -> Iterator[np.ndarray]:
        for path, target in zip(played.paths, targets, strict=True):
            tips, _ = arm.tool_pose(path)
            for step, joints in enumerate(path):
                frame = picture(arm, joints, target, tips[: step + 1])
                yield from [frame] * (HELD_FRAMES if step in (0, len(path) - 1) else 1)

    return itertools.islice(frames(), FILM_FRAMES)


def write_animation(policy: Policy, config: ReachSettings, seed: int, path: Path) -> None:
    from drillyard.reports.report import save_animation

    if path.suffix.lower() != ".gif":
        raise InputError(f"render: expected a file that ends in .gif, got {path}")
    frames = [Image.fromarray(frame) for frame in animate(policy, config, seed)]
    make_folder(path.parent)
    save_animation(frames, path)


def _played(policy: Policy, config: ReachSettings, seed: int) -> tuple[Arm, np.ndarray, Rollouts]:
    task = Task(config)
    task.require_fit(policy)
    episodes = EpisodeStream(task.arm, config, seed, Purpose.EVALUATION).take(PATHS)
    played = play(greedy(policy), task, open_simulator(task.arm, config, PATHS), episodes, keep_paths=PATHS)
    return task.arm, episodes[1], played


def _pixels_per_metre(arm: Arm) -> float:
    return 0.48 * WIDTH / arm.reach

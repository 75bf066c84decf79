"""One posture of an arm on its table, drawn as the capsules that the guard keeps clear."""

import numpy as np
from PIL import Image, ImageDraw

from drillyard.arm import Arm
from drillyard.arm.geometry.capsules import BOTH_ENDS, RADIUS

# Pixels.
WIDTH = 440
HEIGHT = 360
BASE_PIXEL = (WIDTH / 2, 0.68 * HEIGHT)
PIXELS_PER_REACH = 0.48 * WIDTH
SMOOTHING = 2  # it is drawn that many times larger, and then shrunk

TURN = np.radians(-35)
TILT = np.radians(22)
RIGHT = np.array([np.cos(TURN), np.sin(TURN), 0])
UP = np.array([-np.sin(TURN) * np.sin(TILT), np.cos(TURN) * np.sin(TILT), np.cos(TILT)])
TOWARDS_VIEWER = np.cross(RIGHT, UP)
ON_TABLE = np.array([1, 1, 0])  # a point times this is its shadow

# In the arm's reaches.
TABLE_HALF_SIDE = 0.7
TARGET_RADIUS = 0.018
TIP_RADIUS = 0.008
GRID_LINES = 9

LINKS = ("#b9c2cc", "#8fa3b8")
SHADOW = "#ddd8cc"
TABLE = "#f2efe8"
GRID = "#e2ddd2"
PATH = "#1f6fb2"
TARGET = "#1a9850"


def project(arm: Arm, points: np.ndarray) -> np.ndarray:
    """Pixels (..., 2) in the picture, for (..., 3) points."""
    seen = np.stack([points @ RIGHT, -points @ UP], axis=-1)
    return seen * PIXELS_PER_REACH / arm.reach + BASE_PIXEL


def picture(
    arm: Arm, joints: np.ndarray, target: np.ndarray | None = None, trail: np.ndarray | None = None
) -> np.ndarray:
    """An RGB image, with the target and the tip's trail if given."""
    sketch = _Sketch(arm)
    sketch.table()
    capsules = arm.placed_capsules(joints)
    ends = capsules[:, BOTH_ENDS].reshape(-1, 2, 3)
    radii = capsules[:, RADIUS]
    links = np.repeat(np.arange(arm.dof + 1), np.diff(arm.first) - 1)
    for pair, radius in zip(ends, radii, strict=True):
        sketch.capsule(pair * ON_TABLE, radius / 2, SHADOW)
    for index in (ends.mean(axis=1) @ TOWARDS_VIEWER).argsort():
        sketch.capsule(ends[index], radii[index], LINKS[links[index] % len(LINKS)])
    if target is not None:
        sketch.line(np.array([target, target * ON_TABLE]), TARGET, width=1)
        sketch.capsule(target[None], TARGET_RADIUS * arm.reach, TARGET)
    if trail is not None:
        sketch.line(trail, PATH, SMOOTHING)
    tips, _ = arm.tool_pose(joints[None])
    sketch.capsule(tips, TIP_RADIUS * arm.reach, PATH)
    return np.asarray(sketch.image.reduce(SMOOTHING))


class _Sketch:
    """Draws in metres."""

    def __init__(self, arm: Arm) -> None:
        self.image = Image.new("RGB", (SMOOTHING * WIDTH, SMOOTHING * HEIGHT), "white")
        self._pen = ImageDraw.Draw(self.image)
        self._arm = arm

    def table(self) -> None:
        half = TABLE_HALF_SIDE * self._arm.reach
        corners = half * np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]])
        self._pen.polygon(self._pixels(corners), TABLE)
        for offset in np.linspace(-half, half, GRID_LINES):
            self.line(np.array([[offset, -half, 0], [offset, half, 0]]), GRID, SMOOTHING)
            self.line(np.array([[-half, offset, 0], [half, offset, 0]]), GRID, SMOOTHING)

    def line(self, points: np.ndarray, color: str, width: int) -> None:
        self._pen.line(self._pixels(points), color, width)

    def capsule(self, ends: np.ndarray, radius: float, color: str) -> None:
        """With one end, it is a ball."""
        reach = radius * SMOOTHING * PIXELS_PER_REACH / self._arm.reach
        self.line(ends, color, round(2 * reach))
        for x, y in map(self._pixels, ends):
            self._pen.ellipse([x - reach, y - reach, x + reach, y + reach], color)

    def _pixels(self, points: np.ndarray) -> list[float]:
        return (SMOOTHING * project(self._arm, points)).ravel().tolist()

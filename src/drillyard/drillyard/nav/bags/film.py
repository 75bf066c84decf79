"""The animation of a replay: the scans, the local map, and the pilot's commands beside the recorded motion."""

import math
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from drillyard.core.pictures import save_animation
from drillyard.nav.bags.open_loop import Moment
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.stop_rule import arc_poses
from drillyard.nav.robot.frames import as_points, compose, placed
from drillyard.nav.sim import canvas

MAX_FRAMES = 300
VIEW_REACHES = 12.0  # of the robot's, from the picture's middle to its edge,
LEAST_VIEW = 2.0  # and at least these metres
ARC_SECONDS = 3.0
ARC_STEPS = 20
GRID = "#e4e4de"
LOCAL_MAP = "#9aa0a8"
RECORDED = canvas.MOVER
HELD = "#b3261e"

# Pixels.
SIZE = canvas.SIZE
MARGIN = 6
LINE_HEIGHT = 15
FONT_SIZE = 12
CAPTION_HEIGHT = 4 * LINE_HEIGHT + 2 * MARGIN
CAPTION_COLUMNS = 66  # characters
DOT = 1
ARC_WIDTH = 3


class Film:
    """It shows the scans from `start` to `end`, in seconds since the bag's start.

    That time is cut into `MAX_FRAMES` slots. Each shows its first scan that was held, or else its first.
    """

    def __init__(self, pilot: Pilot, start: float, end: float) -> None:
        self.frames: list[Image.Image] = []
        self._pilot = pilot
        self._start = start
        self._end = end
        self._view = max(VIEW_REACHES * pilot.robot.shape.reach, LEAST_VIEW)
        self._font = ImageFont.load_default(FONT_SIZE)
        self._slot = -1
        self._shows_hold = False

    def add(self, moment: Moment) -> None:
        if not self._start <= moment.time <= self._end:
            return
        share = (moment.time - self._start) / (self._end - self._start or 1)
        slot = min(int(share * MAX_FRAMES), MAX_FRAMES - 1)
        if slot == self._slot:
            if self._shows_hold or not moment.held_for:
                return
            self.frames.pop()
        self._slot = slot
        self._shows_hold = bool(moment.held_for)
        self.frames.append(self._draw(moment))

    def save(self, path: Path) -> None:
        save_animation(self.frames, path)

    def _draw(self, moment: Moment) -> Image.Image:
        """The robot is in the middle, and the odometry's x axis points to the right."""
        image = Image.new("RGB", (SIZE, SIZE + CAPTION_HEIGHT), canvas.FLOOR)
        pen = _Pen(image, complex(as_points(moment.pose)), self._view)
        robot = self._pilot.robot
        pen.grid()
        pen.dots(as_points(self._pilot.local_map), LOCAL_MAP)
        if moment.scan:
            lidar_pose = compose(moment.pose, np.array([*robot.lidar.position, 0]))
            pen.dots(placed(moment.scan.points, lidar_pose), canvas.SCAN)
        pen.line(as_points(self._pilot.route), canvas.GOAL)
        outline, heading = map(as_points, canvas.robot_lines(robot, moment.pose))
        pen.polygon(outline, HELD if moment.held_for else canvas.WALL)
        pen.line(heading, "white")
        pen.line(_arc(moment.pose, moment.velocity), RECORDED, 2 * ARC_WIDTH)
        pen.line(_arc(moment.pose, np.array(moment.command)), canvas.ROBOT, ARC_WIDTH)
        self._caption(ImageDraw.Draw(image), moment)
        return image

    def _caption(self, draw: ImageDraw.ImageDraw, moment: Moment) -> None:
        legend = [
            ("scan", canvas.SCAN),
            ("local map", LOCAL_MAP),
            ("route", canvas.GOAL),
            ("1 m squares", LOCAL_MAP),
        ]
        velocities = [
            (f"pilot {_spelled(*moment.command)}", canvas.ROBOT),
            (f"recorded {_spelled(*moment.velocity)}", RECORDED),
        ]
        reason = (
            textwrap.wrap(f"Held: {moment.held_for}", CAPTION_COLUMNS, max_lines=2) if moment.held_for else []
        )
        rows = [
            [(f"{moment.time:.1f} s", canvas.WALL), *legend],
            velocities,
            *([(line, HELD)] for line in reason),
        ]
        draw.rectangle((0, SIZE, SIZE, SIZE + CAPTION_HEIGHT), "white")
        for row, parts in enumerate(rows):
            for column, (text, color) in enumerate(parts):
                corner = (MARGIN + column * SIZE // len(parts), SIZE + MARGIN + row * LINE_HEIGHT)
                draw.text(corner, text, color, self._font)


class _Pen:
    """Draws complex points, in metres. The picture reaches `view` metres from `middle` to each edge."""

    def __init__(self, image: Image.Image, middle: complex, view: float) -> None:
        self._draw = ImageDraw.Draw(image)
        self._middle = middle
        self._view = view

    def grid(self) -> None:
        """A line at each whole metre, by which one sees the robot move."""
        corner = complex(round(self._middle.real), round(self._middle.imag))
        count = math.ceil(self._view) + 1
        ends = np.array([-count, count])
        for metres in range(-count, count + 1):
            self.line(corner + metres + 1j * ends, GRID, 1)
            self.line(corner + ends + 1j * metres, GRID, 1)

    def dots(self, points: np.ndarray, color: str) -> None:
        for x, y in set(self._pixels(points[np.abs(points - self._middle) < 2 * self._view])):
            self._draw.rectangle((x - DOT, y - DOT, x + DOT, y + DOT), color)

    def line(self, points: np.ndarray, color: str, width: int = canvas.LINE_WIDTH) -> None:
        if len(points):
            self._draw.line(self._pixels(points), color, width)

    def polygon(self, points: np.ndarray, color: str) -> None:
        self._draw.polygon(self._pixels(points), color)

    def _pixels(self, points: np.ndarray) -> list[tuple[int, int]]:
        places = (points - self._middle).conj() * SIZE / (2 * self._view) + complex(SIZE, SIZE) / 2
        return [(round(place.real), round(place.imag)) for place in places.tolist()]


def _arc(pose: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Where a robot would go that kept this speed and turn rate."""
    positions, _ = arc_poses(np.tile(velocity * ARC_SECONDS / ARC_STEPS, (ARC_STEPS, 1)))
    return placed(np.r_[0, positions], pose)


def _spelled(speed: float, turn_rate: float) -> str:
    return f"{speed:.2f} m/s, {turn_rate:+.2f} rad/s"

"""Pictures of a world from above, with robots in it."""

import numpy as np
from PIL import Image, ImageDraw

from drillyard.nav.robot.frames import as_pairs
from drillyard.nav.robot.model import Robot
from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim.figures import leg_centers
from drillyard.nav.sim.protocol import Glimpse
from drillyard.nav.world.shapes import box_corners
from drillyard.nav.world.world import World

FLOOR = "#f7f7f4"
WALL = "#4a4f57"
MOVER = "#e8a33d"
PERSON = "#c9b3e0"
LEG = "#6b4796"
ROBOT = "#1f6fb2"
SCAN = "#d94f70"
GOAL = "#2a9d6f"

# Pixels.
SIZE = 400
LINE_WIDTH = 2
LEAST_RADIUS = 1.5
SOLID_DISTANCE = 0.3  # a pixel this near to a map's wall shows it, so that thin walls do not vanish
# Metres.
BORDER = 0.2
RETURN_RADIUS = 0.02
BORDER_SHARE = 0.04  # of the world's size, as well


class Canvas:
    """A square picture with +x to the right and +y up. `extent` is its left, right, bottom and top in metres."""

    def __init__(self, world: World, settings: SceneSettings, size: int = SIZE) -> None:
        side = (1 + BORDER_SHARE) * np.ptp(world.bounds, axis=0).max() + BORDER
        self._world = world
        self._settings = settings
        self._size = size
        self._low = world.bounds.mean(axis=0) - side / 2
        self._pixels_per_metre = size / side
        left, bottom = self._low
        self.extent = (left, left + side, bottom, bottom + side)
        self.background = Image.new("RGB", (size, size), FLOOR)
        self._pen = ImageDraw.Draw(self.background)
        if world.grid:
            rows, columns = np.indices((size, size)).reshape(2, -1) + 0.5
            points = self._low + np.c_[columns, size - rows] / self._pixels_per_metre
            is_solid = world.grid.clearance(points) < SOLID_DISTANCE / self._pixels_per_metre
            self.background.paste(WALL, mask=Image.fromarray(is_solid.reshape(size, size)))
        for corners in box_corners(world.shapes.boxes):
            self._pen.polygon(self._pixels(corners), WALL)
        for post in world.posts:
            self.circle(post.track[0], post.radius, WALL)

    def picture(self, glimpse: Glimpse) -> np.ndarray:
        """An RGB image of one robot with its goal and scan."""
        image = self.begin(glimpse.clock)
        self.people(glimpse.people)
        self.goal(glimpse.episode["goal"])
        for point in scan_points(glimpse):
            self.circle(point, RETURN_RADIUS, SCAN)
        self.robot(glimpse.pose)
        return np.asarray(image)

    def begin(self, clock: float) -> Image.Image:
        """A new image with the movers where they are at `clock`; later calls draw on it."""
        image = self.background.copy()
        self._pen = ImageDraw.Draw(image)
        (centers,) = self._world.mover_centers(np.array([clock]))
        for center, mover in zip(centers, self._world.movers, strict=True):
            self.circle(center, mover.radius, MOVER)
        return image

    def people(self, figures: np.ndarray) -> None:
        """Each `crowd.FIGURE` as a body with its legs on top."""
        for figure in figures[figures["radius"] > 0]:
            self.circle(as_pairs(figure["position"]), figure["radius"], PERSON)
            for leg in legs_of(figure):
                self.circle(leg, figure["leg_radius"], LEG)

    def circle(self, center: np.ndarray, radius: float, fill: str | None, outline: str | None = None) -> None:
        x, y = self._pixels(center)
        reach = max(radius * self._pixels_per_metre, LEAST_RADIUS)
        self._pen.ellipse((x - reach, y - reach, x + reach, y + reach), fill, outline, LINE_WIDTH)

    def line(self, points: np.ndarray, color: str) -> None:
        self._pen.line(self._pixels(points), color, LINE_WIDTH)

    def dots(self, points: np.ndarray, color: str) -> None:
        self._pen.point(self._pixels(points), color)

    def goal(self, center: np.ndarray) -> None:
        self.circle(center, self._settings.goal_radius, fill=None, outline=GOAL)

    def robot(self, pose: np.ndarray, color: str = ROBOT) -> None:
        outline, heading = robot_lines(self._settings.robot_model, pose)
        self._pen.polygon(self._pixels(outline), color)
        self.line(heading, "white")

    def _pixels(self, points: np.ndarray) -> list[float]:
        from_bottom = (points - self._low) * self._pixels_per_metre
        return (from_bottom * [1, -1] + [0, self._size]).ravel().tolist()


def robot_lines(robot: Robot, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its closed outline, and a line from its centre to its front, as (n, 2) points in the world."""
    x, y, yaw = pose
    outline = robot.shape.outline()
    points = np.r_[outline, outline[0], robot.shape.center, outline.real.max() + 1j * robot.shape.center.imag]
    pairs = as_pairs(complex(x, y) + points * np.exp(1j * yaw))
    return pairs[:-2], pairs[-2:]


def legs_of(figure: np.record) -> np.ndarray:
    """The (2, 2) middles of a person's legs; none if they do not show."""
    return as_pairs(np.array(leg_centers(figure) if figure["leg_radius"] else (), complex))


def scan_points(glimpse: Glimpse) -> np.ndarray:
    """Where the beams met something, as (n, 2) points in the world."""
    x, y, yaw = glimpse.pose
    return as_pairs(complex(x, y) + glimpse.returns * np.exp(1j * yaw))

"""One posture of the arm on its valve, from the side and from above."""

import itertools

import numpy as np
from PIL import Image, ImageDraw

from drillyard.arm import Arm
from drillyard.valve.grid import circle
from drillyard.valve.settings import ValveSettings

PANEL = 360  # pixels a side
SMOOTHING = 2  # it is drawn that many times larger, and then shrunk
RIM_SEGMENTS = 32
SPOKES = 4
# Metres.
PANEL_SIDE = 0.52
VIEW_HEIGHT = 0.2
ROD_RADIUS = 0.004
STEM = 0.05

BASE_COLOR = "#55585e"
LINK_COLORS = ("#f07a1e", "#d9660f")
VALVE_COLOR = "#2a6fbb"

AZIMUTH = np.radians(-25)
ELEVATION = np.radians(25)
RIGHT = np.array([np.cos(AZIMUTH), -np.sin(AZIMUTH), 0])
TOWARDS_VIEWER = np.array(
    [-np.sin(AZIMUTH) * np.cos(ELEVATION), -np.cos(AZIMUTH) * np.cos(ELEVATION), np.sin(ELEVATION)]
)
# Each view's rows point right, up and at the viewer.
SIDE_VIEW = np.array([RIGHT, np.cross(TOWARDS_VIEWER, RIGHT), TOWARDS_VIEWER])
TOP_VIEW = np.eye(3)

Rod = tuple[np.ndarray, float, str]  # its (2, 3) ends, its radius and its colour


def picture(valve: ValveSettings, arm: Arm, joints: np.ndarray, angle: float, turned: float) -> np.ndarray:
    """An RGB image, with the hinge at `angle` and a label for the radians `turned`."""
    size = PANEL * SMOOTHING
    scale = size / PANEL_SIDE
    middle = np.add(valve.center, [0, 0, VIEW_HEIGHT]) / 2
    image = Image.new("RGB", (2 * size, size), "white")
    pen = ImageDraw.Draw(image)
    rods = _wheel(valve, angle) + _links(arm, joints)
    for panel, (right, up, towards_viewer) in enumerate((SIDE_VIEW, TOP_VIEW)):
        depths = [towards_viewer @ ends.sum(axis=0) for ends, _, _ in rods]
        for index in np.argsort(depths, kind="stable"):
            ends, radius, color = rods[index]
            pixels = scale * (ends - middle) @ np.array([right, -up]).T + size * np.array([panel + 0.5, 0.5])
            reach = scale * radius
            pen.line(pixels.ravel().tolist(), color, round(2 * reach))
            for pixel in pixels:
                pen.ellipse([*(pixel - reach), *(pixel + reach)], color)
    image = image.reduce(SMOOTHING)
    ImageDraw.Draw(image).text((10, 8), f"{np.degrees(turned):.0f}°", "black", font_size=20)
    return np.asarray(image)


def _wheel(valve: ValveSettings, angle: float) -> list[Rod]:
    rim = circle(valve, angle + np.linspace(0, 2 * np.pi, RIM_SEGMENTS + 1))
    foot = np.subtract(valve.center, [0, 0, STEM])
    spokes = [(valve.center, end) for end in (*rim[: -1 : RIM_SEGMENTS // SPOKES], foot)]
    return [(np.array(ends), ROD_RADIUS, VALVE_COLOR) for ends in (*itertools.pairwise(rim), *spokes)]


def _links(arm: Arm, joints: np.ndarray) -> list[Rod]:
    colors = itertools.chain([BASE_COLOR], itertools.cycle(LINK_COLORS))
    return [
        (np.reshape(ends, (2, 3)), radius, color)
        for (*ends, radius), color in zip(arm.placed_capsules(joints), colors, strict=False)
    ]

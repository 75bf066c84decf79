"""Pictures of the valve: a policy's arrows over it, and the arm at work."""

import itertools
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from PIL import Image, ImageDraw

from drillyard.policy.policy import Policy
from drillyard.valve.env import ValveEnv
from drillyard.valve.evaluation import greedy_steps
from drillyard.valve.grid import DIRECTIONS, Grid, circle, greedy_map
from drillyard.valve.rig import Rig
from drillyard.valve.settings import ValveSettings

MAX_FRAMES = 150
PANEL, SMOOTHING = 360, 2  # Pixels; drawing larger and shrinking smooths the edges.
ARM_COLOURS, VALVE_COLOUR = ("#55585e", "#f07a1e", "#d9660f"), "#2a6fbb"
_AZIMUTH, _ELEVATION = np.radians([-25, 25])
_RIGHT = np.array([np.cos(_AZIMUTH), -np.sin(_AZIMUTH), 0])
_NEAR = np.array(
    [-np.sin(_AZIMUTH) * np.cos(_ELEVATION), -np.cos(_AZIMUTH) * np.cos(_ELEVATION), np.sin(_ELEVATION)]
)
# Each view's rows point right, up and at the viewer.
_VIEWS = np.array([[_RIGHT, np.cross(_NEAR, _RIGHT), _NEAR], np.eye(3)])


def draw_policy(axes: Axes, policy: Policy, valve: ValveSettings) -> None:
    """Each visited cell's value as its colour, and its greedy action as an arrow."""
    grid = Grid(valve)
    cells, values, actions = greedy_map(policy)
    shades = np.full(grid.size**2, np.nan)
    shades[cells] = values
    x, y = (corner + grid.side * np.arange(grid.size + 1) for corner in grid.corner)
    mesh = axes.pcolormesh(
        x, y, shades.reshape(grid.size, -1), cmap="YlGn", edgecolors="lightgray", linewidth=0.5
    )
    axes.figure.colorbar(mesh, ax=axes, label="value", shrink=0.7)
    axes.add_patch(Circle(valve.center[:2], valve.radius, fill=False, color=VALVE_COLOUR, linewidth=2))
    axes.plot(valve.center[0] + valve.radius, valve.center[1], "o", color=VALVE_COLOUR, markersize=12)
    if len(cells):
        arrows = 0.6 * grid.side * DIRECTIONS[actions]
        axes.quiver(
            *grid.centers[cells].T,
            *arrows.T,
            angles="xy",
            scale_units="xy",
            scale=1,
            pivot="middle",
            zorder=3,
        )
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)", title=f"greedy moves, {valve.direction}")


def picture(valve: ValveSettings, rig: Rig, state: tuple[np.ndarray, float, float]) -> np.ndarray:
    """An RGB image from the side and from above, for a `state` of joints, hinge angle and angle turned."""
    joints, angle, turned = state
    size = PANEL * SMOOTHING
    image = Image.new("RGB", (2 * size, size), "white")
    pen = ImageDraw.Draw(image)
    rim, foot = circle(valve, angle + np.linspace(0, 2 * np.pi, 33)), np.add(valve.center, [0, 0, -0.05])
    rods = [*itertools.pairwise(rim), *((valve.center, end) for end in (*rim[:-1:8], foot))]
    wheel = [np.array([*start, *end, 0.004]) for start, end in rods]
    arm = rig.arm.placed_capsules(joints)
    colours = [ARM_COLOURS[0], *np.resize(ARM_COLOURS[1:], len(arm) - 1)]
    parts = [*((capsule, VALVE_COLOUR) for capsule in wheel), *zip(arm, colours, strict=True)]
    middle, scale = np.add(valve.center, [0, 0, 0.2]) / 2, size / 0.52
    for panel, view in enumerate(_VIEWS):
        for capsule, colour in sorted(parts, key=lambda part: view[2] @ (part[0][:3] + part[0][3:6])):
            ends = (capsule[:6].reshape(2, 3) - middle) @ view[:2].T * [scale, -scale]
            ends, radius = ends + np.array([panel + 0.5, 0.5]) * size, capsule[6] * scale
            pen.line(ends.ravel().tolist(), colour, round(2 * radius))
            for end in ends:
                pen.ellipse([*(end - radius), *(end + radius)], colour)
    image = image.reduce(SMOOTHING)
    ImageDraw.Draw(image).text((10, 8), f"{np.degrees(turned):.0f}°", "black", font_size=20)
    return np.asarray(image)


def animate(policy: Policy, valve: ValveSettings) -> Iterator[np.ndarray]:
    """One greedy episode, quickened to fit `MAX_FRAMES`."""
    env, states = ValveEnv(valve), []
    env.on_tick = lambda: states.append((env.rig.joints.copy(), env.rig.angle, env.turned))
    list(greedy_steps(env, policy, seed=0))
    for state in states[:: -(len(states) // MAX_FRAMES + 1)][::-1]:
        yield picture(valve, env.rig, state)

"""Pictures of a policy: its arrows over the valve, and the arm at work."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from drillyard.envs.rollouts import greedy, play
from drillyard.policy.policy import Policy
from drillyard.valve.grid import DIRECTIONS, CellGrid, circle, greedy_map
from drillyard.valve.picture import VALVE_COLOR, picture
from drillyard.valve.settings import ValveSettings
from drillyard.valve.simulated import SimulatedValve

MAX_FRAMES = 150
ARROW_LENGTH = 0.6  # cells


def draw_policy(axes: Axes, policy: Policy, settings: ValveSettings) -> None:
    """Each visited cell's value as its colour, and its greedy action as an arrow."""
    grid = CellGrid(settings)
    cells, values, actions = greedy_map(policy)
    shades = np.full(grid.size**2, np.nan)
    shades[cells] = values
    edges_x, edges_y = grid.corner[:, None] + grid.side * np.arange(grid.size + 1)
    mesh = axes.pcolormesh(
        edges_x, edges_y, shades.reshape(grid.size, -1), cmap="YlGn", edgecolors="lightgray", linewidth=0.5
    )
    axes.figure.colorbar(mesh, ax=axes, label="value", shrink=0.7)
    axes.add_patch(Circle(settings.center[:2], settings.radius, fill=False, color=VALVE_COLOR, linewidth=2))
    ((handle_x, handle_y, _),) = circle(settings, np.zeros(1))
    axes.plot(handle_x, handle_y, "o", color=VALVE_COLOR, markersize=12)
    if len(cells):
        arrows = ARROW_LENGTH * grid.side * DIRECTIONS[actions]
        axes.quiver(
            *grid.centers[cells].T,
            *arrows.T,
            angles="xy",
            scale_units="xy",
            scale=1,
            pivot="middle",
            zorder=3,
        )
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)", title=f"greedy moves, {settings.direction}")


def animate(policy: Policy, settings: ValveSettings) -> Iterator[np.ndarray]:
    """One greedy episode, quickened to fit `MAX_FRAMES`."""
    valve = SimulatedValve(settings)
    rig = valve.rig
    moments = []
    valve.on_tick = lambda: moments.append((rig.joints.copy(), rig.angle, valve.turned))
    play(greedy(policy), valve, valve.episode(seed=0))
    stride = len(moments) // MAX_FRAMES + 1
    for joints, angle, turned in reversed(moments[::-stride]):  # counted from the end, so that it is shown
        yield picture(settings, rig.arm, joints, angle, turned)

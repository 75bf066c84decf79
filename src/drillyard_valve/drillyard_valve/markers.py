"""What the dashboard and RViz show: the arm on the valve, over a table's values and arrows."""

from typing import TYPE_CHECKING

import numpy as np
from visualization_msgs.msg import Marker

from drillyard.policy.policy import Policy
from drillyard.valve.grid import DIRECTIONS, CellGrid, circle, greedy_map
from drillyard.valve.settings import ValveSettings
from drillyard_ros.display.arms import arm_markers
from drillyard_ros.display.markers import many, shape

if TYPE_CHECKING:
    from drillyard.valve.rig import Rig

FRAME = "arm_link_0"
VALVE_COLOR = "#2a6fbb"
UNVISITED = "#f0f0f0"
# Red, green and blue of the least value and of the greatest.
LOWEST = np.array([255, 255, 204])
HIGHEST = np.array([65, 171, 93])
# An arrow along x, as pairs of points x + iy, in cells.
ARROW = np.array([-0.3, 0.3, 0.3, 0.12 + 0.12j, 0.3, 0.12 - 0.12j])


def rig_markers(valve: ValveSettings, rig: "Rig") -> list[Marker]:
    """The arm is faint, since from above it covers the values."""
    rim = circle(valve, rig.angle + np.linspace(0, 2 * np.pi, 33))
    return [
        *arm_markers(rig.arm, rig.joints, "#f07a1e28"),
        many(Marker.LINE_STRIP, [valve.center, *rim], 0.002, VALVE_COLOR),
        shape(Marker.SPHERE, rim[0], [0.014] * 3, VALVE_COLOR),
    ]


def policy_markers(valve: ValveSettings, policy: Policy) -> list[Marker]:
    """Each visited cell's value as its colour, and its greedy action as an arrow."""
    grid = CellGrid(valve)
    height = valve.center[2]
    cells, values, actions = greedy_map(policy)
    colors = [UNVISITED] * grid.size**2
    for cell, share in zip(cells, values.clip(0) / values.max(initial=1e-9), strict=True):
        colors[cell] = "#" + (LOWEST + share * (HIGHEST - LOWEST)).astype(np.uint8).tobytes().hex()
    tips = (grid.centers[cells] @ [1, 1j] + grid.side * np.outer(ARROW, DIRECTIONS[actions] @ [1, 1j])).T
    return [
        many(Marker.CUBE_LIST, [(*xy, height - grid.side) for xy in grid.centers], 0.96 * grid.side, colors),
        many(
            Marker.LINE_LIST,
            [(tip.real, tip.imag, height) for tip in tips.ravel()],
            grid.side / 20,
            "#222222",
        ),
    ]

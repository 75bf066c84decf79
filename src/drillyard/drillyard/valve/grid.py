"""The grid over the valve, whose cells are the states, and the eight directions that are the actions."""

import numpy as np

from drillyard.policy.policy import Policy
from drillyard.valve.settings import ValveSettings

# Action 0 is +x, and each next one lies 45° further counter-clockwise.
DIRECTIONS = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(8) * np.pi / 4])
SECTOR = 2 * np.pi / len(DIRECTIONS)


class CellGrid:
    """Cells are numbered row by row from the least x and y. The handle passes the outer rows' middles.

    >>> CellGrid(ValveSettings(center=(0, 0, 0), radius=1, grid=5)).cell([1, 0])
    14
    """

    def __init__(self, valve: ValveSettings) -> None:
        self.size = valve.grid  # cells along a side
        self.side = 2 * valve.radius / (valve.grid - 1)  # of a cell, in metres
        self.corner = np.array(valve.center[:2]) - self.size * self.side / 2
        rows, columns = np.divmod(np.arange(self.size**2), self.size)
        self.centers = self.corner + self.side * (np.column_stack([columns, rows]) + 0.5)

    def cell(self, position: np.ndarray) -> int:
        """The cell that holds (x, y), or the nearest."""
        column, row = ((position - self.corner) // self.side).clip(0, self.size - 1)
        return int(row * self.size + column)


def greedy_map(policy: Policy) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells of which a table has learned anything, their values and their greedy actions."""
    table = policy.outputs(np.arange(policy.input_size))
    cells = np.flatnonzero(table.any(axis=1))
    return cells, table[cells].max(axis=1), table[cells].argmax(axis=1)


def circle(valve: ValveSettings, angles: np.ndarray) -> np.ndarray:
    """Where the handle is (count, 3) at each of the hinge's `angles`."""
    return valve.center + valve.radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def along_circle(valve: ValveSettings, angle: float) -> int:
    """The action nearest to the way that the handle should move at the hinge's `angle`."""
    quarter_turn = len(DIRECTIONS) // 4
    return round(angle / SECTOR + quarter_turn * valve.sign) % len(DIRECTIONS)

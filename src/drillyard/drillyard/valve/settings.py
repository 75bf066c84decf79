"""The settings of the valve and its task."""

from typing import Literal

from drillyard.settings import setting, settings


@settings
class ValveSettings:
    center: tuple[float, float, float] = setting(
        (0.24, 0.0, 0.0), "The centre of the handle's circle, in the arm's base frame.", unit="m"
    )
    radius: float = setting(0.06, "From the valve's upright axis to its handle.", unit="m", ge=0.02, le=1)
    friction: float = setting(0.3, "The torque that it takes to turn the valve.", unit="N·m", ge=0, le=1e6)
    direction: Literal["counterclockwise", "clockwise"] = setting(
        "counterclockwise", "Which way to turn, seen from above."
    )
    turns: float = setting(1.0, "How many turns complete the task.", gt=0, le=100)
    reward: Literal["angle", "sparse", "cells"] = setting(
        "angle", "The signed angle in radians, 1 at the end, or 1 at a cell every quarter turn."
    )
    failure_cost: float = setting(0.3, "The cost of a move that fails.", ge=0, le=100)
    grid: int = setting(5, "Cells along each side of the grid over the valve.", ge=3, le=9)
    noise: float = setting(0.1, "Each move's random error, as a share of a cell.", ge=0, le=0.5)
    max_steps: int = setting(50, "An episode's most steps, for each turn.", ge=1, le=10_000)
    no_change_limit: int = setting(5, "Steps in one cell that end an episode; 0 is no limit.", ge=0)

    @property
    def sign(self) -> int:
        """1 if the wanted turn raises the hinge's angle, else -1."""
        return 1 if self.direction == "counterclockwise" else -1

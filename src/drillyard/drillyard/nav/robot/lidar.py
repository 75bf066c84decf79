"""A 2D lidar as data, and the scans that it would send."""

import dataclasses
import math
from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from drillyard.settings import setting, settings

Metres = Annotated[float, Field(ge=-100, le=100)]
Distance = Annotated[float, Field(ge=0, le=1000)]
MAX_READINGS = 100_000
NEARLY_A_TURN = 6.28  # rad; a field of view from here on is all round
READINGS = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan, "zero": 0.0}


class RawScan(NamedTuple):
    """The fields of a LaserScan that say what was seen."""

    ranges: np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float


@settings
class Habits:
    """How a lidar and its driver depart from REP 117. The defaults are those of an ideal one."""

    beam_spread: int = setting(0, "A scan has up to this many beams more or fewer.", ge=0)
    latest_start: float = setting(
        0.0, "A scan begins up to this much late, and is that much shorter.", unit="rad", ge=0, le=1
    )
    claimed_range: tuple[Distance, Distance] | None = setting(
        None, "Its range_min and range_max, if they are not its true range.", unit="m"
    )
    no_return: tuple[Literal["inf", "nan", "zero"], ...] = setting(
        ("inf",), "What it sends where it sees nothing; each scan takes one of these.", min_length=1
    )
    too_near: Literal["-inf", "nan", "zero"] = setting("-inf", "What it sends below its range.")
    lost_share: float = setting(0.0, "The share of beams that return nothing by chance.", ge=0, le=1)
    lost_run: int = setting(1, "Beams that are lost together.", ge=1, le=100)


@settings
class Lidar:
    position: tuple[Metres, Metres] = setting((0.0, 0.0), "Its x and y on the robot.", unit="m")
    yaw: float = setting(0.0, "The direction of its own x axis.", unit="rad", ge=-6.2832, le=6.2832)
    height: float = setting(0.2, "Its plane's height above the floor.", unit="m", gt=0, le=10)
    field_of_view: float = setting(6.2832, "Centred on its own x axis.", unit="rad", gt=1, le=6.2832)
    beams: int = setting(360, "The readings in a scan.", ge=4, le=MAX_READINGS)
    range: tuple[Distance, Distance] = setting(
        (0.1, 12.0), "The nearest and farthest that it sees.", unit="m"
    )
    rate: float = setting(10.0, "Scans a second.", unit="Hz", gt=0, le=1000)
    habits: Habits = setting({}, "Its faults.", validate_default=True)

    def __post_init__(self) -> None:
        if self.range_min >= self.range_max:
            raise ValueError(f"range: the nearest comes first, got {list(self.range)}")
        if self.habits.beam_spread >= self.beams:
            raise ValueError("habits.beam_spread: it would leave a scan with no beams")

    @property
    def range_min(self) -> float:
        return self.range[0]

    @property
    def range_max(self) -> float:
        return self.range[1]

    @property
    def mount(self) -> np.ndarray:
        """Its x, y and yaw on the robot."""
        return np.array([*self.position, self.yaw])

    def faces(self, angles: np.ndarray) -> np.ndarray:
        """Whether each direction, counter-clockwise from the robot's x axis, is in its field of view."""
        return np.cos(angles - self.yaw) >= math.cos(self.field_of_view / 2) - 1e-5

    def replaced_by(self, model: "Lidar") -> "Lidar":
        """Another model of lidar on this one's mount."""
        return dataclasses.replace(model, position=self.position, yaw=self.yaw, height=self.height)

    def sweep(self, count: int, lateness: float = 0.0) -> tuple[float, float]:
        """The first angle and the increment of a scan with that many readings, which begins that much late."""
        if self.field_of_view >= NEARLY_A_TURN:
            return lateness, (math.tau - lateness) / count
        return lateness - self.field_of_view / 2, (self.field_of_view - lateness) / max(count - 1, 1)

    def scan(
        self, cast: Callable[[np.ndarray], np.ndarray], noise: float, rng: np.random.Generator
    ) -> RawScan:
        """One scan, with its habits. `cast` gives the true ranges at angles in the lidar's own frame."""
        habits = self.habits
        count = int(rng.integers(self.beams - habits.beam_spread, self.beams + habits.beam_spread + 1))
        lateness = rng.uniform(0, habits.latest_start)
        angle_min, increment = self.sweep(count, lateness)
        ranges = cast(angle_min + increment * np.arange(count)) + rng.normal(0, noise, count)
        is_lost = ranges > self.range_max
        if habits.lost_share:
            is_lost |= (rng.random(count) < habits.lost_share).repeat(habits.lost_run)[:count]
        ranges[ranges < self.range_min] = READINGS[habits.too_near]
        ranges[is_lost] = READINGS[habits.no_return[rng.integers(len(habits.no_return))]]
        return RawScan(ranges, angle_min, increment, *(habits.claimed_range or self.range))

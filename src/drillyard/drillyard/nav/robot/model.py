"""The TurtleBot3 models and their lidar, in metres, seconds and radians."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

RANGE_MIN = 0.12
RANGE_MAX = 3.5
LIDAR_HEIGHT = 0.18
# The manual's sensor stops just short of a full turn, so its first and last beams nearly coincide.
LAST_BEAM_ANGLE = 6.28
ROUNDING_ROOM = 1 - 1e-6  # so that a wheel at its limit is not above it in somebody else's arithmetic


class Drive(NamedTuple):
    """The limits of a differential drive."""

    max_speed: float
    max_turn_rate: float
    max_acceleration: float
    wheel_separation: float
    max_wheel_speed: float  # a TurtleBot3's motor refuses a faster goal, and keeps its last one


@dataclass(frozen=True)
class Robot:
    """Its frame is at the middle of the axle, x ahead."""

    name: str
    collision_radius: float  # a surface nearer than this to the lidar is a collision
    lidar_x: float
    body_size: float  # side of the square body, which is centred under the lidar
    mass: float
    wheel_radius: float
    drive: Drive


ROBOTS = {
    "burger": Robot(
        name="burger",
        collision_radius=0.15,
        lidar_x=-0.032,
        body_size=0.14,
        mass=1.0,
        wheel_radius=0.033,
        drive=Drive(
            max_speed=0.22,
            max_turn_rate=2.84,
            max_acceleration=1.0,
            wheel_separation=0.160,
            max_wheel_speed=0.2097,
        ),
    ),
    "waffle": Robot(
        name="waffle",
        collision_radius=0.24,  # the Burger's leaves 5 cm around its corners, and so does this one
        lidar_x=-0.064,
        body_size=0.265,
        mass=1.8,
        wheel_radius=0.033,
        drive=Drive(
            max_speed=0.26,
            max_turn_rate=1.82,
            max_acceleration=1.0,
            wheel_separation=0.287,
            max_wheel_speed=0.26,
        ),
    ),
}


def limit_command(speed: float, turn_rate: float, drive: Drive) -> tuple[float, float]:
    """The same curve, slowed until the drive can follow it. Every simulator and every `cmd_vel` goes by this.

    The Burger's hardest turn would need 0.27 m/s of its outer wheel:

    >>> [round(part, 3) for part in limit_command(0.15, 1.5, ROBOTS["burger"].drive)]
    [0.116, 1.165]
    """
    outer_wheel = abs(speed) + abs(turn_rate) * drive.wheel_separation / 2
    excess = max(
        outer_wheel / (ROUNDING_ROOM * drive.max_wheel_speed),
        abs(speed) / drive.max_speed,
        abs(turn_rate) / drive.max_turn_rate,
        1.0,
    )
    return speed / excess, turn_rate / excess


def beam_angles(beams: int) -> np.ndarray:
    """The direction of each beam, counter-clockwise from ahead."""
    return np.linspace(0, LAST_BEAM_ANGLE, beams)


def front_beams(beams: int) -> np.ndarray:
    """The indices of the beams in the state: the first quarter, then the last.

    >>> front_beams(8)
    array([0, 1, 6, 7])
    """
    quarter = -(-beams // 4)
    return np.r_[:quarter, beams - quarter : beams]

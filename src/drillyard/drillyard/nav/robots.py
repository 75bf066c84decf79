"""The TurtleBot3 models and their lidar, in metres, seconds and radians."""

from dataclasses import dataclass

import numpy as np

RANGE_MIN = 0.12
RANGE_MAX = 3.5
LIDAR_HEIGHT = 0.18
# The manual's sensor stops just short of a full turn, so its first and last beams nearly coincide.
LAST_BEAM_ANGLE = 6.28


@dataclass(frozen=True)
class Robot:
    """A differential drive. Its frame is at the middle of the axle, x ahead."""

    name: str
    collision_radius: float  # a surface nearer than this to the lidar is a collision
    lidar_x: float
    body_size: float  # side of the square body, which is centred under the lidar
    mass: float
    wheel_radius: float
    wheel_separation: float
    max_speed: float
    max_turn_rate: float
    max_acceleration: float


ROBOTS = {
    "burger": Robot("burger", 0.15, -0.032, 0.14, 1.0, 0.033, 0.160, 0.22, 2.84, 1.0),
    # The Burger's radius leaves 5 cm around its corners, and so does this one.
    "waffle": Robot("waffle", 0.24, -0.064, 0.265, 1.8, 0.033, 0.287, 0.26, 1.82, 1.0),
}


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

"""A differential drive's limits, in metres, seconds and radians."""

from typing import NamedTuple, TypeVar

import numpy as np

Values = TypeVar("Values", float, np.ndarray)  # of one robot, or of many

ROUNDING_ROOM = 1 - 1e-6  # so that a wheel at its limit is not above it in somebody else's arithmetic


class Drive(NamedTuple):
    """The part of a robot that compiled code needs."""

    max_speed: float
    max_turn_rate: float
    max_acceleration: float
    wheel_separation: float
    max_wheel_speed: float  # a TurtleBot3's motor refuses a faster goal, and keeps its last one


def limit_command(speed: Values, turn_rate: Values, drive: Drive) -> tuple[Values, Values]:
    """The same curve, slowed until the drive can follow it. Every simulator and every `cmd_vel` goes by this.

    The Burger's hardest turn would need 0.27 m/s of its outer wheel:

    >>> burger = Drive(0.22, 2.84, 1.0, wheel_separation=0.16, max_wheel_speed=0.2097)
    >>> [round(float(part), 3) for part in limit_command(0.15, 1.5, burger)]
    [0.116, 1.165]
    """
    outer_wheel = np.abs(speed) + np.abs(turn_rate) * drive.wheel_separation / 2
    of_wheel = outer_wheel / (ROUNDING_ROOM * drive.max_wheel_speed)
    of_body = np.maximum(np.abs(speed) / drive.max_speed, np.abs(turn_rate) / drive.max_turn_rate)
    excess = np.maximum(np.maximum(of_wheel, of_body), 1.0)
    return speed / excess, turn_rate / excess

"""What a navigation policy sees and decides. It needs NumPy alone, so a robot runs the same code as training."""

import math
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.robot.beams import beam_angles, front_half, front_quarters
from drillyard.nav.settings import NavSettings
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Actions, Feature, Observations, Term
from drillyard.settings import as_dict

MAX_GOAL_DISTANCE = 100_000.0  # m
MAX_ANGLE = math.pi + 1e-6  # float32 rounds π up
# By their number for each beam. Of two, the first resolves near misses and the second the shape of the room.
BEAM_FEATURES = {1: (Feature(0.6, 1.0),), 2: (Feature(0.35, 0.25), Feature(1.2, 1.0))}


class NavSenses(NamedTuple):
    """What n robots know, from which each observation term takes its values. All are float32."""

    goal_distance: np.ndarray  # (n,) m
    goal_angle: np.ndarray  # (n,) rad in [-π, π], positive to the left
    ranges: np.ndarray  # (n, beams) m, all round


def sense(poses: np.ndarray, goals: np.ndarray, ranges: np.ndarray) -> NavSenses:
    """For robots at (n, 3) poses, with (n, 2) goals in the same frame."""
    dx = (goals[:, 0] - poses[:, 0]).astype(np.float32)
    dy = (goals[:, 1] - poses[:, 1]).astype(np.float32)
    angle = np.arctan2(dy, dx) - poses[:, 2].astype(np.float32)
    return NavSenses(
        goal_distance=np.sqrt(dx * dx + dy * dy),
        goal_angle=angle - math.tau * np.rint(angle / math.tau),
        ranges=ranges,
    )


def observations(settings: NavSettings, beam_features: int = 1) -> Observations:
    """The TurtleBot3 manual's state. The goal gets several features, or two dozen beams would drown it."""
    goal_distance = Term(
        "goal_distance",
        unit="m",
        low=0.0,
        high=MAX_GOAL_DISTANCE,
        measure=lambda senses: senses.goal_distance,
        features=(Feature(0.4, 0.4), Feature(1.2, 0.8), Feature(2.5, 1.5)),
    )
    goal_angle = Term(
        "goal_angle",
        unit="rad",
        low=-MAX_ANGLE,
        high=MAX_ANGLE,
        measure=lambda senses: senses.goal_angle,
        features=(
            Feature(0.0, 0.4),
            Feature(-0.9, 0.7),
            Feature(0.9, 0.7),
            Feature(-2.1, 0.8),
            Feature(2.1, 0.8),
        ),
    )
    front_ranges = Term(
        "front_ranges",
        size=len(front_half(np.arange(settings.beams))),
        unit="m",
        low=0.0,
        high=settings.robot_model.lidar.range_max,
        parameters={"beams": settings.beams},
        measure=lambda senses: front_quarters(senses.ranges),
        features=BEAM_FEATURES[beam_features],
    )
    return Observations((goal_distance, goal_angle, front_ranges))


def actions(settings: NavSettings) -> Actions:
    """The manual's: one forward speed, with a choice of turn rates.

    >>> actions(NavSettings(turn_rates=(1.5, 0.0, -0.75))).labels
    ['left 1.5', 'straight', 'right 0.75']
    """
    return Actions(
        (Term("speed", unit="m/s"), Term("turn_rate", unit="rad/s")),
        choices=tuple((settings.speed, turn_rate) for turn_rate in settings.turn_rates),
        choice_names=tuple(map(_turn_name, settings.turn_rates)),
    )


def nav_interface(settings: NavSettings) -> Interface:
    _require_able_robot(settings)
    return Interface(
        observations(settings), actions(settings), settings.period, as_dict(settings.robot_model)
    )


def _require_able_robot(settings: NavSettings) -> None:
    robot = settings.robot_model
    if settings.speed > robot.max_speed:
        raise InputError(
            f"speed: the {robot.name} drives at most {robot.max_speed} m/s, got {settings.speed}"
        )
    if max(map(abs, settings.turn_rates)) > robot.max_turn_rate:
        raise InputError(f"turn_rates: the {robot.name} turns at most {robot.max_turn_rate} rad/s")
    if not robot.lidar.faces(front_half(beam_angles(settings.beams))).all():
        raise InputError(f"robot: this task needs a lidar that sees all that is ahead of the {robot.name}")


def _turn_name(turn_rate: float) -> str:
    if not turn_rate:
        return "straight"
    side = "left" if turn_rate > 0 else "right"
    return f"{side} {abs(turn_rate):.3g}"

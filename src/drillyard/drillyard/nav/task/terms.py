"""The observation terms that the setting `observations` can name: ours, and a user's own."""

import dataclasses
import math
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.robot.beams import beam_angles, front_half, front_quarters
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.senses import NavSenses
from drillyard.policy.terms import Feature, Term
from drillyard.settings import unknown
from drillyard.settings.user_code import load_named

MAX_GOAL_DISTANCE = 100_000.0  # m
MAX_ANGLE = math.pi + 1e-6  # float32 rounds π up
# The goal gets several features, or two dozen beams would drown it.
DISTANCE_FEATURES = (Feature(0.4, 0.4), Feature(1.2, 0.8), Feature(2.5, 1.5))
ANGLE_FEATURES = (
    Feature(0.0, 0.4),
    Feature(-0.9, 0.7),
    Feature(0.9, 0.7),
    Feature(-2.1, 0.8),
    Feature(2.1, 0.8),
)
# By their number for each beam. Of two, the first resolves near misses and the second the shape of the room.
BEAM_FEATURES = {1: (Feature(0.6, 1.0),), 2: (Feature(0.35, 0.25), Feature(1.2, 1.0))}
SAMPLE_ROBOTS = 7  # on which a user's function shows how many values it gives

ChosenTerm = str | Term | Callable[[NavSenses], Any]


def built_in_terms(settings: NavSettings, beam_features: int) -> dict[str, Term]:
    """By their names. The first three are the TurtleBot3 manual's state."""
    robot = settings.robot_model
    goal_distance = Term(
        "goal_distance",
        unit="m",
        low=0.0,
        high=MAX_GOAL_DISTANCE,
        measure=lambda senses: senses.goal_distance,
        features=DISTANCE_FEATURES,
    )
    goal_angle = Term(
        "goal_angle",
        unit="rad",
        low=-MAX_ANGLE,
        high=MAX_ANGLE,
        measure=lambda senses: senses.goal_angle,
        features=ANGLE_FEATURES,
    )
    scan = Term(
        "scan",
        size=settings.beams,
        unit="m",
        low=0.0,
        high=robot.lidar.range_max,
        parameters={"beams": settings.beams},
        measure=lambda senses: senses.scan,
        features=BEAM_FEATURES[beam_features],
    )
    front_ranges = dataclasses.replace(
        scan,
        name="front_ranges",
        size=len(front_half(np.arange(settings.beams))),
        measure=lambda senses: front_quarters(senses.scan),
    )
    speeds = Term(
        "speeds",
        unit="m/s, rad/s",
        labels=("speed", "turn_rate"),
        measure=lambda senses: senses.speeds,
        features=(Feature(0.0, robot.top_speed), Feature(0.0, robot.top_turn_rate)),  # one to suit each value
    )
    last_action = dataclasses.replace(speeds, name="last_action", measure=lambda senses: senses.last_command)
    terms = (goal_distance, goal_angle, front_ranges, scan, speeds, last_action)
    return {term.name: term for term in terms}


def find_term(chosen: ChosenTerm, settings: NavSettings, beam_features: int) -> Term:
    """A built-in term, or a user's: as `FILE.py:NAME` or `MODULE:NAME`, whose code this runs, or itself."""
    built_in = built_in_terms(settings, beam_features)
    if not isinstance(chosen, str):
        term = _own_term(chosen, getattr(chosen, "__name__", "function"), settings)
    elif ":" in chosen:
        term = _own_term(load_named("observations", chosen), chosen.rpartition(":")[2], settings)
    elif chosen in built_in:
        return built_in[chosen]
    else:
        raise unknown("observation", chosen, [*built_in, "FILE.py:NAME"])
    if term.name in built_in:
        raise InputError(f"observations: {term.name} is the name of a built-in term, so give yours another")
    return term


def _own_term(given: Any, name: str, settings: NavSettings) -> Term:
    """Its failures and wrong values are named before they can spoil a run or steer a robot."""
    measure = given.measure if isinstance(given, Term) else given
    if not callable(measure):
        raise InputError(
            "observations: a term is a function of the senses, or a Term with one as its measure; "
            f"got {reprlib.repr(given)}"
        )
    term = given
    if not isinstance(given, Term):
        with np.errstate(all="ignore"):
            term = Term(name, size=_rows(measure, name, _sample_senses(settings)).shape[1])

    def checked(senses: NavSenses) -> np.ndarray:
        values = _rows(measure, term.name, senses)
        if values.shape[1] != term.size:
            raise InputError(
                f"observation {term.name} has {term.size} values a robot, but returned {values.shape[1]}"
            )
        if not np.isfinite(values).all():
            raise InputError(f"observation {term.name} returned a value that is not finite")
        return values

    return dataclasses.replace(term, measure=checked)


def _rows(measure: Callable[[NavSenses], Any], name: str, senses: NavSenses) -> np.ndarray:
    """What a user's function gives, as (n, size) float32."""
    try:
        values = measure(senses)
        values = np.asarray(np.column_stack(values) if isinstance(values, tuple) else values, np.float32)
    except Exception as error:
        raise InputError(f"observation {name} failed: {type(error).__name__}: {error}") from error
    robots = len(senses.scan)
    if values.ndim not in (1, 2) or len(values) != robots or not values.size:
        raise InputError(
            f"observation {name} must return a number or a row for each robot; "
            f"for {robots} robots it gave shape {values.shape}"
        )
    return values.reshape(robots, -1)


def _sample_senses(settings: NavSettings) -> NavSenses:
    """Of robots that stand a metre from their goals and from all round them."""
    return NavSenses(
        goal_distance=np.ones(SAMPLE_ROBOTS, np.float32),
        goal_angle=np.zeros(SAMPLE_ROBOTS, np.float32),
        scan=np.ones((SAMPLE_ROBOTS, settings.beams), np.float32),
        scan_angles=beam_angles(settings.beams),
        pose=np.zeros((SAMPLE_ROBOTS, 3)),
        speeds=np.zeros((SAMPLE_ROBOTS, 2)),
        last_command=np.zeros((SAMPLE_ROBOTS, 2)),
    )

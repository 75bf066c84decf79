"""Refuses a start, goal or via point that no path can mend, before any time is spent on searching."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm
from drillyard.dmp.primitive.quaternions import matrices_of
from drillyard.dmp.primitive.trajectory import in_space
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.safety.requirements import REPORTED_SPARE, shortfall

# Guesses for the inverse kinematics. The search chooses among the start's postures, so it gets more; any other
# point needs only one. Before a point is refused, very many are tried.
START_GUESSES = 48
OTHER_GUESSES = 12
LAST_GUESSES = 1024
SHOWN_DECIMALS = 9  # So that a rounding error reads as 0.


class FeasibleVariant(NamedTuple):
    problem: PlanningProblem
    postures: np.ndarray  # As `check_fixed_points` gives them.


class _FixedPoint(NamedTuple):
    name: str  # For messages.
    position: np.ndarray  # (3,)
    rotation: np.ndarray  # (3, 3)
    is_start: bool


def feasible_variants(problem: PlanningProblem) -> Iterator[FeasibleVariant]:
    """The problem's variants whose fixed points are clear. If none is, the first one's refusal is raised."""
    variants = problem.variants()
    refusals = []
    for variant in variants:
        try:
            yield FeasibleVariant(variant, check_fixed_points(variant))
        except NoPlanError as refusal:
            refusals.append(refusal)
    if len(refusals) == len(variants):
        raise refusals[0]


def check_fixed_points(problem: PlanningProblem) -> np.ndarray:
    """The arm's clear postures (count, n) at the start, of which a bare point has none; or a NoPlanError."""
    start_postures = np.empty((0, 0))
    for point in _fixed_points(problem):
        _check_position(problem, point)
        if problem.arm:
            postures = _clear_postures(problem, problem.arm, point)
            if point.is_start:
                start_postures = postures
    return start_postures


def _fixed_points(problem: PlanningProblem) -> Iterator[_FixedPoint]:
    dmp = problem.dmp
    via_names = [f"the via point at {share * dmp.duration:g} s" for share in problem.via_shares]
    names = ["the start", "the goal", *via_names]
    positions = np.vstack([in_space([dmp.start, dmp.goal]), problem.via_positions])
    rotations = matrices_of(problem.orientations(np.array([0, 1, *problem.via_shares])))
    for index, name in enumerate(names):
        shown = positions[index, : problem.dimensions].round(SHOWN_DECIMALS)
        coordinates = ", ".join(f"{value:.4g}" for value in shown)
        yield _FixedPoint(f"{name} ({coordinates})", positions[index], rotations[index], is_start=index == 0)


def _check_position(problem: PlanningProblem, point: _FixedPoint) -> None:
    obstacles = problem.obstacles
    distance = 0.0 if obstacles.meshes_enclose(point.position) else float(obstacles.distance(point.position))
    if distance <= 0 or distance < problem.clearance:
        raise NoPlanError(Reason.IN_COLLISION, f"{point.name} is {shortfall(distance, problem.clearance)}")


def _clear_postures(problem: PlanningProblem, arm: Arm, point: _FixedPoint) -> np.ndarray:
    """Postures (count, n) that put the tool at `point` and keep every clearance; there is at least one."""
    required = problem.requirements()
    horizon = problem.clearance + REPORTED_SPARE
    first_guesses = START_GUESSES if point.is_start else OTHER_GUESSES
    for guesses in (first_guesses, LAST_GUESSES):
        if point.is_start and problem.start_joints is not None:
            postures = problem.start_joints[None]
        else:
            postures = arm.postures(point.position, point.rotation, problem.match, guesses)
        distances = np.array(arm.clearance(postures, problem.obstacles, problem.table, horizon))
        least_spare = required.spare(distances).min(axis=0)
        is_clear = least_spare > 0
        if is_clear.any():
            return postures[is_clear]

    if not len(postures):
        detail = f"{point.name} is out of the {arm.name}'s reach"
        if len(arm.postures(point.position, match="position")):
            detail += " with the tool in the required orientation"
        raise NoPlanError(Reason.OUT_OF_REACH, detail)
    clearest = least_spare.argmax()
    raise NoPlanError(
        Reason.IN_COLLISION, f"at {point.name} the arm is {required.worst_shortfall(distances[:, clearest])}"
    )

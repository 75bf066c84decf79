"""Trims joint speeds so that an arm keeps its limits and stays clear of the table and of itself.

It stands between the policy and every arm, simulated or real.
"""

import math
from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm
from drillyard.arm.collision.clearance import from_itself, from_table, new_placed_capsules, place_capsules
from drillyard.arm.collision.model import CollisionModel
from drillyard.arm.geometry.capsules import RADIUS
from drillyard.arm.kinematics.forward import new_frames, place_links
from drillyard.core.kernels import kernel

MARGIN = 0.01  # m, the clearance kept at the end of each step
PASSING_MARGIN = MARGIN / 2  # m, the clearance kept on the way there
CLOSE = 0.03  # m; from here inwards, `surroundings` shows the way out
HORIZON = 0.1  # m; clearances beyond it are not measured
TABLE_HEIGHT = 0.0  # m

_NUDGE = 1e-3  # rad or m, the step of a finite difference
# The columns of the clearances that `surroundings` gives.
_TABLE = 0
_ITSELF = 1


class _GuardedArm(NamedTuple):
    """An `Arm` as the kernels take it."""

    origins: np.ndarray
    slides: np.ndarray
    collision_model: CollisionModel
    lower: np.ndarray
    upper: np.ndarray
    max_speed: np.ndarray
    levers: np.ndarray
    roundness: float  # m, the least sum of the radii of two parts that could touch
    period: float  # s


class _Scratch(NamedTuple):
    """Room to measure one posture, so that nothing is allocated in a loop."""

    joints: np.ndarray
    frames: np.ndarray
    capsules: np.ndarray


class Guard:
    """Guards arms of one kind, which get new speeds every `period` seconds."""

    def __init__(self, arm: Arm, period: float) -> None:
        radii = arm.collision_model.capsules[:, RADIUS]
        self._guarded = _GuardedArm(
            origins=arm.origins,
            slides=arm.slides,
            collision_model=arm.collision_model,
            lower=arm.lower,
            upper=arm.upper,
            max_speed=arm.max_speed,
            levers=arm.levers,
            roundness=2 * float(radii[radii > 0].min(initial=HORIZON)),
            period=float(period),
        )

    def safe_speeds(self, joints: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """What arms at `joints` (arms, n) may do of `speeds` (arms, n) for one period.

        Where the whole motion is blocked, the joints that are free still move, so an arm slides along what
        stops it. An arm that is already too near something may move in any way that brings it no nearer.
        """
        joints = np.array(joints, float, order="C")
        speeds = np.array(speeds, float, order="C")
        _trim_speeds(self._guarded, joints, speeds)
        return speeds

    def allows(self, joints: np.ndarray, move: np.ndarray) -> bool:
        """Whether one arm may make a straight `move` (n,) of any length, keeping `PASSING_MARGIN`."""
        return _allows(self._guarded, joints, move)

    def surroundings(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The clearances (arms, 2) from the table and from itself, and which way is out (arms, n).

        The latter is the slope of the least clearance along each joint, fading to zero at `CLOSE`.
        """
        joints = np.array(joints, float, order="C")
        clearances = np.empty((len(joints), 2))
        slopes = np.zeros(joints.shape)
        _survey(self._guarded, joints, clearances, slopes)
        return clearances, slopes


@kernel
def _new_scratch(arm: _GuardedArm) -> _Scratch:
    joint_count = len(arm.slides)
    return _Scratch(np.empty(joint_count), new_frames(joint_count), new_placed_capsules(arm.collision_model))


@kernel
def _measure(
    arm: _GuardedArm, scratch: _Scratch, joints: np.ndarray, move: np.ndarray, share: float, horizon: float
) -> tuple[float, float]:
    """The arm's distances from the table and from itself, at `joints + share * move`."""
    for j in range(len(joints)):
        scratch.joints[j] = joints[j] + share * move[j]
    model = arm.collision_model
    place_links(arm.origins, arm.slides, scratch.joints, scratch.frames)
    place_capsules(model, scratch.frames, scratch.capsules)
    table = from_table(model, scratch.capsules, TABLE_HEIGHT, horizon)
    itself = from_itself(model, scratch.capsules, scratch.frames, horizon)
    return table, itself


@kernel
def _free_travel(clearance: float, roundness: float) -> float:
    """How far two round parts travel between this clearance and a touch in passing, by Pythagoras."""
    between_centres = roundness + max(clearance, PASSING_MARGIN)
    return math.sqrt(between_centres**2 - roundness**2)


@kernel
def _way_is_clear(
    arm: _GuardedArm, scratch: _Scratch, joints: np.ndarray, move: np.ndarray, before: float, after: float
) -> bool:
    """Between two clear postures, whose clearances are `before` and `after`, look often enough to miss no touch."""
    travel = 0.0  # m, the most that any point of the arm moves
    for j in range(len(joints)):
        travel += abs(move[j]) * arm.levers[j]
    required = min(before, PASSING_MARGIN)
    cleared = _free_travel(before, arm.roundness)
    while cleared < travel - _free_travel(after, arm.roundness):
        # A look clears the way behind it as well as ahead, so it can lie beyond what is cleared.
        look_at = min(cleared + _free_travel(0.0, arm.roundness), travel)
        clearance = min(_measure(arm, scratch, joints, move, look_at / travel, HORIZON))
        if clearance < required:
            return False
        cleared = look_at + _free_travel(clearance, arm.roundness)
    return True


@kernel
def _allows(arm: _GuardedArm, joints: np.ndarray, move: np.ndarray) -> bool:
    for j in range(len(joints)):
        end = joints[j] + move[j]
        # A joint that is beyond a limit may stay there, or come back.
        if end < min(arm.lower[j], joints[j]) or end > max(arm.upper[j], joints[j]):
            return False
    scratch = _new_scratch(arm)
    before = min(_measure(arm, scratch, joints, move, 0.0, HORIZON))
    after = min(_measure(arm, scratch, joints, move, 1.0, HORIZON))
    return after >= min(before, PASSING_MARGIN) and _way_is_clear(arm, scratch, joints, move, before, after)


@kernel
def _trim_speeds(arm: _GuardedArm, joints: np.ndarray, speeds: np.ndarray) -> None:
    """Cut `speeds` (arms, n) down to what is safe for one period from `joints` (arms, n)."""
    joint_count = len(arm.slides)
    scratch = _new_scratch(arm)
    wanted = np.empty(joint_count)
    move = np.empty(joint_count)
    for index in range(len(joints)):
        for j in range(joint_count):
            wanted[j] = _move_within_limits(arm, j, joints[index, j], speeds[index, j])
        _find_clear_move(arm, scratch, joints[index], wanted, move)
        for j in range(joint_count):
            speeds[index, j] = move[j] / arm.period


@kernel
def _move_within_limits(arm: _GuardedArm, joint: int, position: float, speed: float) -> float:
    """A joint's move in one period, within its limits. One that is beyond a limit need not come back."""
    to_lower = min(arm.lower[joint] - position, 0.0)
    to_upper = max(arm.upper[joint] - position, 0.0)
    longest = arm.max_speed[joint] * arm.period
    return min(max(speed * arm.period, to_lower, -longest), to_upper, longest)


@kernel
def _find_clear_move(
    arm: _GuardedArm, scratch: _Scratch, joints: np.ndarray, wanted: np.ndarray, move: np.ndarray
) -> None:
    """Fill `move` (n,) with those joints' parts of the `wanted` move that keep the arm clear."""
    before = min(_measure(arm, scratch, joints, wanted, 0.0, HORIZON))
    after = min(_measure(arm, scratch, joints, wanted, 1.0, HORIZON))
    required = min(before, MARGIN)
    if after >= required and _way_is_clear(arm, scratch, joints, wanted, before, after):
        for j in range(len(move)):
            move[j] = wanted[j]
        return

    # The whole move is blocked. Add its joints one by one, and keep those that leave the arm clear.
    move.fill(0.0)
    after = before
    for j in range(len(move)):
        move[j] = wanted[j]
        clearance = min(_measure(arm, scratch, joints, move, 1.0, 2 * MARGIN))
        if clearance >= required:
            after = clearance
        else:
            move[j] = 0.0
    if not _way_is_clear(arm, scratch, joints, move, before, after):
        move.fill(0.0)


@kernel
def _survey(arm: _GuardedArm, joints: np.ndarray, clearances: np.ndarray, slopes: np.ndarray) -> None:
    """Fill `clearances` (arms, 2), and the rows of `slopes` (arms, n) for those arms that are `CLOSE`."""
    joint_count = len(arm.slides)
    scratch = _new_scratch(arm)
    no_move = np.zeros(joint_count)
    unit_moves = np.eye(joint_count)
    for index in range(len(joints)):
        table, itself = _measure(arm, scratch, joints[index], no_move, 0.0, HORIZON)
        clearances[index, _TABLE] = table
        clearances[index, _ITSELF] = itself
        least = min(table, itself)
        if least < CLOSE:
            fade = min((CLOSE - least) / (CLOSE - MARGIN), 1.0)
            horizon = least + 2 * _NUDGE  # a nudge gains little, and a short horizon is quick
            for j in range(joint_count):
                nudged = min(_measure(arm, scratch, joints[index], unit_moves[j], _NUDGE, horizon))
                slopes[index, j] = fade * (nudged - least) / _NUDGE

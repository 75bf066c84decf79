"""Trims joint speeds so that an arm keeps its limits and stays clear of the table and of itself.

It stands between the policy and every arm, simulated or real.
"""

import math

import numba
import numpy as np

from drillyard.arm import Arm, Obstacles
from drillyard.arm.distances import arm_clearance
from drillyard.arm.kinematics import place

MARGIN = 0.01  # m, the clearance kept at the end of each step
CLOSE = 0.03  # m
HORIZON = 0.1  # m; clearances beyond it are not measured

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


class Guard:
    def __init__(self, arm: Arm, period: float) -> None:
        self.arm, self.period = arm, period
        nothing = Obstacles()
        self._body = (arm.origins, arm.slides, arm.capsules, arm.first, arm.pairs, arm.lifts, arm.hulls)
        self._scene = (nothing.tree, nothing.half_boxes)
        self._limits = np.array([arm.lower, arm.upper, arm.max_speed * period, arm.levers])
        radii = arm.capsules[:, 6]
        self._roundness = 2 * float(radii[radii > 0].min(initial=HORIZON))

    def safe_speeds(self, joints: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """What arms at `joints` (arms, n) may do of `speeds` for one period.

        Where the whole motion is blocked, the joints that are free still move, so an arm slides along what
        stops it. An arm that is already too near something may move in any way that brings it no nearer.
        """
        joints, moves = np.array(joints, float, order="C"), np.array(speeds, float, order="C") * self.period
        _trim(self._body, self._scene, self._limits, self._roundness, joints, moves)
        return moves / self.period

    def allows(self, joints: np.ndarray, move: np.ndarray) -> bool:
        """Whether one arm may make a straight `move` (n,) of any length, keeping half of `MARGIN`."""
        end = joints + move
        passes_a_limit = (end < np.minimum(self.arm.lower, joints)) | (
            end > np.maximum(self.arm.upper, joints)
        )
        return not passes_a_limit.any() and _is_clear(
            self._body, self._scene, self.arm.levers, self._roundness, joints, move
        )

    def surroundings(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The clearances (arms, 2) from the table and from itself, and which way is out (arms, n).

        The latter is the slope of the least clearance along each joint, fading to zero at `CLOSE`.
        """
        joints = np.array(joints, float, order="C")
        clearances, slopes = np.empty((len(joints), 2)), np.zeros_like(joints)
        _survey(self._body, self._scene, joints, clearances, slopes)
        return clearances, slopes


@_kernel
def _probe(body: tuple, scene: tuple, count: int) -> tuple:
    """The arm and scene, with scratch space for one posture."""
    return body, scene, (np.empty((1, count)), np.empty((1, count + 2, 3, 4)), np.empty((3, 1)))


@_kernel
def _clearance(probe: tuple, joints: np.ndarray, move: np.ndarray, share: float, horizon: float) -> float:
    """The arm's least distance from the table and itself, at `joints + share * move`."""
    (origins, slides, capsules, first, pairs, lifts, hulls), (tree, boxes), (posture, frames, out) = probe
    for j in range(len(joints)):
        posture[0, j] = joints[j] + share * move[j]
    place(origins, slides, posture, frames)
    arm_clearance(frames, capsules, first, pairs, lifts, hulls, 0.0, tree, boxes, horizon, horizon, 0.0, out)
    return min(out[1, 0], out[2, 0])


@_kernel
def _free_travel(clearance: float, roundness: float) -> float:
    """How far two round parts travel between this clearance and a touch in passing."""
    return math.sqrt((roundness + max(clearance, MARGIN / 2)) ** 2 - roundness**2)


@_kernel
def _way_is_clear(
    probe: tuple, joints: np.ndarray, move: np.ndarray, levers: np.ndarray, roundness: float, ends: tuple
) -> bool:
    """Between two clear postures, whose clearances are `ends`, look often enough to miss no touch."""
    travel = 0.0
    for j in range(len(joints)):
        travel += abs(move[j]) * levers[j]
    least, done = min(ends[0], MARGIN / 2), _free_travel(ends[0], roundness)
    while done < travel - _free_travel(ends[1], roundness):
        done = min(done + _free_travel(0.0, roundness), travel)
        clearance = _clearance(probe, joints, move, done / travel, HORIZON)
        if clearance < least:
            return False
        done += _free_travel(clearance, roundness)
    return True


@_kernel
def _is_clear(
    body: tuple, scene: tuple, levers: np.ndarray, roundness: float, joints: np.ndarray, move: np.ndarray
) -> bool:
    probe = _probe(body, scene, len(joints))
    before = _clearance(probe, joints, move, 0.0, HORIZON)
    after = _clearance(probe, joints, move, 1.0, HORIZON)
    ends = (before, after)
    return after >= min(before, MARGIN / 2) and _way_is_clear(probe, joints, move, levers, roundness, ends)


@_kernel
def _trim(
    body: tuple, scene: tuple, limits: np.ndarray, roundness: float, joints: np.ndarray, moves: np.ndarray
) -> None:
    """`limits` has the rows: lowest and highest position, longest move, lever."""
    count, levers = joints.shape[1], limits[3]
    probe, wanted = _probe(body, scene, count), np.empty(count)
    for b in range(len(joints)):
        here, move = joints[b], moves[b]
        for j in range(count):
            low, high = min(limits[0, j] - here[j], 0.0), max(limits[1, j] - here[j], 0.0)
            move[j] = min(max(move[j], low, -limits[2, j]), high, limits[2, j])
        before = _clearance(probe, here, move, 0.0, HORIZON)
        after = _clearance(probe, here, move, 1.0, HORIZON)
        least = min(before, MARGIN)
        if after >= least and _way_is_clear(probe, here, move, levers, roundness, (before, after)):
            continue
        for j in range(count):
            wanted[j], move[j] = move[j], 0.0
        after = before
        for j in range(count):
            move[j] = wanted[j]
            clearance = _clearance(probe, here, move, 1.0, 2 * MARGIN)
            if clearance >= least:
                after = clearance
            else:
                move[j] = 0.0
        if not _way_is_clear(probe, here, move, levers, roundness, (before, after)):
            for j in range(count):
                move[j] = 0.0


@_kernel
def _survey(
    body: tuple, scene: tuple, joints: np.ndarray, clearances: np.ndarray, slopes: np.ndarray
) -> None:
    count = joints.shape[1]
    probe, directions, nudge = _probe(body, scene, count), np.eye(count), 1e-3
    measured = probe[2][2]
    for b in range(len(joints)):
        least = _clearance(probe, joints[b], directions[0], 0.0, HORIZON)
        clearances[b, 0], clearances[b, 1] = measured[1, 0], measured[2, 0]
        if least < CLOSE:
            fade = min((CLOSE - least) / (CLOSE - MARGIN), 1.0)
            for j in range(count):
                nudged = _clearance(probe, joints[b], directions[j], nudge, least + 2 * nudge)
                slopes[b, j] = fade * (nudged - least) / nudge

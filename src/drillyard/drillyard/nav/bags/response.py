"""A robot's delay and accelerations, from its commands against its odometry.

Many model robots obey the recorded commands, one for each pair of a delay and an acceleration. The one whose
velocities are most like the odometry's gives the answer. Only sums of products are kept, so memory stays flat.
"""

import collections
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from drillyard.nav.bags.motion import LONGEST_STRIDE, Speedometer, Stride
from drillyard.nav.bags.readings import CommandReading, OdometryReading, Reading

STEP = 0.02  # s
DELAYS = np.arange(0, 1.5 + STEP / 2, STEP)  # s
ACCELERATIONS = np.geomspace(0.1, 50, 66)  # m/s² or rad/s², 10% apart; the last is as good as instant
KEPT_STEPS = len(DELAYS) + round(LONGEST_STRIDE / STEP) + 1
LONGEST_SILENCE = 10.0  # s without a reading, after which the models skip ahead
LEAST_MOTION = np.array([0.03, 0.1])  # m/s and rad/s; anything slower may be noise
JUMP = 1.5  # of the top velocity; a faster stride is a jump of the odometry
MAX_MISFIT = 0.25  # of the squared velocities; beyond it, the robot did not obey these commands
CLEARLY_WORSE = 1.5  # times the best misfit,
MISFIT_NOISE = 1e-4  # plus this


class Response(NamedTuple):
    """NaN stands for what the bag does not show."""

    delay: float = math.nan  # s from a command until the odometry begins to show it
    acceleration: float = math.nan
    turn_acceleration: float = math.nan


def fit_response(readings: Iterable[Reading], speeds: Speedometer) -> Response:
    """`speeds` has been through the bag already. The models keep to its extremes, as the robot did."""
    models = _Models(speeds)
    speedometer = Speedometer()
    for reading in readings:
        models.advance(reading.arrival)
        if isinstance(reading, CommandReading):
            models.obey(reading.velocity)
        elif isinstance(reading, OdometryReading) and (stride := speedometer.add(reading)):
            models.compare(stride)
    return _best_of(models.misfits())


class _Models:
    """Arrays have the axes delay, acceleration, and speed or turn. A delay only shifts a model's velocities."""

    def __init__(self, speeds: Speedometer) -> None:
        self._highest = speeds.fastest
        self._lowest = -np.array([speeds.fastest_reverse, speeds.fastest[1]])
        self._top = np.maximum(self._highest, -self._lowest)
        self._most_change = STEP * ACCELERATIONS[:, None]
        self._time = 0.0
        self._known_from = math.inf  # the time from which the commands explain every model's motion
        self._command = np.zeros(2)
        self._velocities = np.zeros((len(ACCELERATIONS), 2))
        # Each model's distance and turn so far, for each recent step; the newest comes first.
        self._ways = collections.deque([self._velocities] * KEPT_STEPS, maxlen=KEPT_STEPS)
        self._model_squares = np.zeros((len(DELAYS), len(ACCELERATIONS), 2))
        self._products = np.zeros_like(self._model_squares)
        self._measured_squares = np.zeros(2)

    def obey(self, command: np.ndarray) -> None:
        self._command = command.clip(self._lowest, self._highest)
        self._known_from = min(self._known_from, self._time)

    def advance(self, time: float) -> None:
        self._time = max(self._time, time - LONGEST_SILENCE)
        while self._time + STEP / 2 < time:
            change = np.minimum(
                np.maximum(self._command - self._velocities, -self._most_change), self._most_change
            )
            self._ways.appendleft(self._ways[0] + STEP * (self._velocities + change / 2))
            self._velocities = self._velocities + change
            self._time += STEP

    def compare(self, stride: Stride) -> None:
        """Call this at the stride's end."""
        steps = round((stride.end - stride.start) / STEP)
        is_jump = (np.abs(stride.velocity) > JUMP * self._top + LEAST_MOTION).any()
        if is_jump or stride.start < self._known_from or not 0 < steps <= KEPT_STEPS - len(DELAYS):
            return
        ways = np.array(self._ways)
        modelled = (ways[: len(DELAYS)] - ways[steps : steps + len(DELAYS)]) / (steps * STEP)
        self._model_squares += modelled**2
        self._products += modelled * stride.velocity
        self._measured_squares += stride.velocity**2

    def misfits(self) -> np.ndarray:
        """The share of the squared velocities that each model, at its best gain, leaves unexplained."""
        scale = self._model_squares * self._measured_squares
        has_moved = (scale > 0) & (self._top > LEAST_MOTION)
        explained = np.maximum(self._products, 0) ** 2 / np.where(has_moved, scale, np.inf)
        return 1 - explained


def _best_of(misfits: np.ndarray) -> Response:
    """A figure counts only if its extreme fits clearly worse: a robot at a steady speed shows neither."""
    is_obeyed = misfits.min(axis=(0, 1)) < MAX_MISFIT
    by_delay = misfits.min(axis=1)[:, is_obeyed].sum(axis=1)
    best = int(by_delay.argmin())
    if not _is_clearly_worse(by_delay[-1], by_delay[best]):
        return Response()
    accelerations = []
    for axis, obeyed in enumerate(is_obeyed):
        fits = misfits[best, :, axis]
        is_shown = obeyed and _is_clearly_worse(misfits[:, -1, axis].min(), fits.min())
        accelerations.append(float(ACCELERATIONS[fits.argmin()]) if is_shown else math.nan)
    return Response(float(DELAYS[best]), *accelerations)


def _is_clearly_worse(misfit: float, best: float) -> bool:
    return misfit > CLEARLY_WORSE * best + MISFIT_NOISE

"""A timed path: what a demonstration is, and what a rollout or a plan gives."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from drillyard.core.errors import InputError

MAX_DURATION = 1800.0  # s
MAX_COORDINATE = 1e9
MIN_SAMPLES = 101
MAX_SAMPLES = 2_000_000
# How far a recorded quaternion's length may be from 1.
QUATERNION_TOLERANCE = 0.1
# A change of goal is spread over at least this share of the duration.
SHORTEST_REDIRECTION = 0.25
# A pause lasts until the path has left its end by this share of its size.
PAUSE_RADIUS = 0.005
# The slow first and last millimetres belong to the motion, so one sample more is kept for every so many.
SAMPLES_PER_SPARE = 10
# Keeps a rounding error in duration / step from adding a sample.
_ROUNDING = 1e-6


def ease(share: ArrayLike) -> np.ndarray:
    """The minimum-jerk rise from 0 to 1, constant outside that interval."""
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def size_of(positions: np.ndarray) -> float:
    """A motion's scale: the farthest that `positions` (samples, dimensions) get from their start."""
    return float(np.linalg.norm(positions - positions[0], axis=1).max())


def even_shares(duration: float, step: float) -> np.ndarray:
    """Shares (samples,) of `duration` from 0 to 1, at most `step` seconds apart."""
    if not step > duration / MAX_SAMPLES:
        raise InputError(f"a step of {step:g} s gives more than the limit of {MAX_SAMPLES:,} samples")
    steps = int(np.ceil(duration / step - _ROUNDING))
    return np.linspace(0, 1, max(MIN_SAMPLES, steps + 1))


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` evenly spaced `rows`. They are a copy, which does not keep a large cloud in memory."""
    return rows[:: len(rows) // most + 1].copy()


def in_space(points: ArrayLike) -> np.ndarray:
    """Points (..., 2 or 3) as (..., 3): a plane lies at z = 0."""
    points = np.asarray(points, dtype=float)
    if points.shape[-1] == 3:
        return points
    heights = 0 * points[..., :1]
    return np.concatenate([points, heights], axis=-1)


@dataclasses.dataclass(frozen=True, eq=False)
class Trajectory:
    """Positions in time, and perhaps orientations."""

    times: np.ndarray  # (samples,), in seconds
    positions: np.ndarray  # (samples, dimensions)
    orientations: np.ndarray | None = None  # (samples, 4): unit quaternions, w first

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    def checked(self, rows: np.ndarray | None = None) -> "Trajectory":
        """Fit to learn from: time rises from zero, and quaternions are unit and never flip sign.

        Of samples with one stamp, the first is kept. Errors name a sample by its number in `rows` (samples,).
        """
        times = np.asarray(self.times, dtype=float)
        positions = np.asarray(self.positions, dtype=float)
        quaternions = None if self.orientations is None else np.asarray(self.orientations, dtype=float)
        if times.ndim != 1 or positions.shape[:1] != times.shape or positions.ndim > 2:
            raise InputError("a demonstration needs one row of positions for each time")
        if quaternions is not None and quaternions.shape != (len(times), 4):
            raise InputError("a demonstration needs one quaternion for each time, or none")
        if len(times) < 2:
            raise InputError(f"a demonstration needs at least 2 samples, got {len(times)}")
        positions = positions.reshape(len(times), -1)

        _refuse_rows(~np.isfinite(times), rows, "the time is empty, NaN or infinite")
        is_placed = (np.abs(positions) < MAX_COORDINATE).all(axis=1)
        _refuse_rows(~is_placed, rows, "a position is empty, NaN or infinite")
        steps = np.diff(times, prepend=-np.inf)
        _refuse_rows(steps < 0, rows, "time runs backwards")
        duration = times[-1] - times[0]
        if not 0 < duration <= MAX_DURATION:
            raise InputError(
                f"the demonstration lasts {duration:g} s, but must last more than 0 and at most "
                f"{MAX_DURATION:g} s; is its time in seconds?"
            )

        has_new_stamp = steps > 0
        if quaternions is not None:
            quaternions = _continuous_unit_quaternions(quaternions, rows)[has_new_stamp]
        return Trajectory(times[has_new_stamp] - times[0], positions[has_new_stamp], quaternions)

    def at(self, times: np.ndarray) -> "Trajectory":
        """The path at other `times`, without overshoot between samples; it rests beyond its ends."""
        inside = np.clip(times, self.times[0], self.times[-1])
        positions = PchipInterpolator(self.times, self.positions)(inside)
        if self.orientations is None:
            return Trajectory(times, positions)
        quaternions = PchipInterpolator(self.times, self.orientations)(inside)
        quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
        return Trajectory(times, positions, quaternions)

    def unitless_poses(self) -> np.ndarray:
        """Positions in the motion's size, beside any quaternions, so that moving and turning weigh alike."""
        positions = self.positions / (size_of(self.positions) or 1)
        if self.orientations is None:
            return positions
        return np.hstack([positions, self.orientations])

    def without_pauses(self) -> "Trajectory":
        """The part between leaving the start and arriving at the end, with time from zero."""
        poses = self.unitless_poses()
        is_away_from_start = np.linalg.norm(poses - poses[0], axis=1) > PAUSE_RADIUS
        is_away_from_end = np.linalg.norm(poses - poses[-1], axis=1) > PAUSE_RADIUS
        departure = is_away_from_start.argmax()
        arrival = len(poses) - is_away_from_end[::-1].argmax()
        spare = 1 + (arrival - departure) // SAMPLES_PER_SPARE
        kept = slice(max(departure - spare, 0), arrival + spare)

        times = self.times[kept]
        quaternions = None if self.orientations is None else self.orientations[kept]
        return Trajectory(times - times[0], self.positions[kept], quaternions)

    def redirected(self, time: float, goal: ArrayLike) -> "Trajectory":
        """The same path until `time`, and then on to `goal` with no jump in velocity or acceleration.

        A minimum-jerk motion is added to the rest of the path, which is prolonged if little time is left.
        Obstacles are not considered.
        """
        goal = np.asarray(goal, dtype=float).ravel()
        if goal.shape != self.positions.shape[1:] or not np.isfinite([*goal, time]).all():
            raise InputError(
                f"the new goal must be {self.positions.shape[1]} finite numbers, at a finite time"
            )
        if not self.times[0] <= time <= self.times[-1]:
            raise InputError(f"the goal can change only during the motion, not at {time:g} s")

        end = self.times[-1]
        step = end - self.times[-2]
        extra_steps = np.ceil((time + SHORTEST_REDIRECTION * self.duration - end) / step)
        extra_times = end + step * np.arange(1, extra_steps + 1)
        path = self.at(np.concatenate([self.times, extra_times]))

        blend = ease((path.times - time) / (path.times[-1] - time))
        shift = goal - self.positions[-1]
        return dataclasses.replace(path, positions=path.positions + blend[:, None] * shift)


def _continuous_unit_quaternions(quaternions: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    """q and −q are the same orientation, so each is given the sign that is nearer to the one before it."""
    lengths = np.linalg.norm(quaternions, axis=1)
    _refuse_rows(~np.isfinite(lengths), rows, "a quaternion is empty, NaN or infinite")
    _refuse_rows(np.abs(lengths - 1) > QUATERNION_TOLERANCE, rows, "the quaternion's length is not 1")
    previous = np.roll(quaternions, 1, axis=0)
    flips = np.cumsum((quaternions * previous).sum(axis=1) < 0)
    signs = (-1.0) ** (flips - flips[0])
    return quaternions / lengths[:, None] * signs[:, None]


def _refuse_rows(is_bad: np.ndarray, rows: np.ndarray | None, problem: str) -> None:
    """Name the first bad sample, by its number in `rows` or else counting from 1."""
    if is_bad.any():
        first = is_bad.argmax()
        row = first + 1 if rows is None else rows[first]
        raise InputError(f"row {row}: {problem}")

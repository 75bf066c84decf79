"""A timed path: what a demonstration is, and what a rollout or a plan gives."""

import dataclasses
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from drillyard.core.errors import InputError
from drillyard.dmp.tables import read_table, write_table

AXES = ("x", "y", "z")
QUATERNION = ("qw", "qx", "qy", "qz")
MAX_DURATION = 1800.0  # s
MAX_COORDINATE = 1e9
# A change of goal is spread over at least this share of the duration.
SHORTEST_REDIRECTION = 0.25
# A pause lasts until the path has left its end by this share of its size.
PAUSE_RADIUS = 0.005


def ease(share: ArrayLike) -> np.ndarray:
    """The minimum-jerk rise from 0 to 1, constant outside that interval."""
    share = np.clip(share, 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def size_of(positions: np.ndarray) -> float:
    """A motion's scale: the farthest that `positions` (samples, dimensions) get from their start."""
    return float(np.linalg.norm(positions - positions[0], axis=1).max())


@dataclasses.dataclass(frozen=True, eq=False)
class Trajectory:
    """`times` (samples,) in seconds, `positions` (samples, dimensions), and perhaps unit quaternions
    `orientations` (samples, 4), w first."""

    times: np.ndarray
    positions: np.ndarray
    orientations: np.ndarray | None = None

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    def checked(self, rows: np.ndarray | None = None) -> "Trajectory":
        """Fit to learn from: time rises from zero, and quaternions are unit and never flip sign.

        Of samples with one stamp, the first is kept. Errors name a sample by its number in `rows`.
        """
        times, positions = np.asarray(self.times, dtype=float), np.asarray(self.positions, dtype=float)
        turns = None if self.orientations is None else np.asarray(self.orientations, dtype=float)
        if times.ndim != 1 or positions.shape[:1] != times.shape or positions.ndim > 2:
            raise InputError("a demonstration needs one row of positions for each time")
        if turns is not None and turns.shape != (len(times), 4):
            raise InputError("a demonstration needs one quaternion for each time, or none")
        if len(times) < 2:
            raise InputError(f"a demonstration needs at least 2 samples, got {len(times)}")
        positions = positions.reshape(len(times), -1)

        def refuse(bad: np.ndarray, problem: str) -> None:
            if bad.any():
                raise InputError(f"row {bad.argmax() + 1 if rows is None else rows[bad.argmax()]}: {problem}")

        refuse(~np.isfinite(times), "the time is empty, NaN or infinite")
        refuse(~(np.abs(positions) < MAX_COORDINATE).all(axis=1), "a position is empty, NaN or infinite")
        steps = np.diff(times, prepend=-np.inf)
        refuse(steps < 0, "time runs backwards")
        if not 0 < times[-1] - times[0] <= MAX_DURATION:
            raise InputError(
                f"the demonstration lasts {times[-1] - times[0]:g} s, but must last more than 0 and at most "
                f"{MAX_DURATION:g} s; is its time in seconds?"
            )
        if turns is not None:
            lengths = np.linalg.norm(turns, axis=1, keepdims=True)
            refuse(~np.isfinite(lengths[:, 0]), "a quaternion is empty, NaN or infinite")
            refuse(np.abs(lengths[:, 0] - 1) > 0.1, "the quaternion's length is not 1")
            flips = np.cumsum((turns * np.roll(turns, 1, axis=0)).sum(axis=1) < 0)
            turns = (turns / lengths * (-1.0) ** (flips - flips[0])[:, None])[steps > 0]
        return Trajectory(times[steps > 0] - times[0], positions[steps > 0], turns)

    def at(self, times: np.ndarray) -> "Trajectory":
        """The path at other `times`, without overshoot between samples; it rests beyond its ends."""
        inside = np.clip(times, self.times[0], self.times[-1])
        turns = self.orientations
        if turns is not None:
            turns = PchipInterpolator(self.times, turns)(inside)
            turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        return Trajectory(times, PchipInterpolator(self.times, self.positions)(inside), turns)

    def without_pauses(self) -> "Trajectory":
        """The part between leaving the start and arriving at the end, with time from zero."""
        parts = [self.positions / (size_of(self.positions) or 1)]
        state = np.hstack(parts if self.orientations is None else [*parts, self.orientations])
        first = (np.linalg.norm(state - state[0], axis=1) > PAUSE_RADIUS).argmax()
        last = len(state) - (np.linalg.norm(state - state[-1], axis=1) > PAUSE_RADIUS)[::-1].argmax()
        # The slow first and last millimetres belong to the motion.
        spare = 1 + (last - first) // 10
        kept = slice(max(first - spare, 0), last + spare)
        turns = None if self.orientations is None else self.orientations[kept]
        return Trajectory(self.times[kept] - self.times[kept][0], self.positions[kept], turns)

    def redirected(self, time: float, goal: ArrayLike) -> "Trajectory":
        """The same path until `time`, and then on to `goal` with no jump in velocity or acceleration.

        A minimum-jerk motion is added to the rest of the path, which is prolonged if little time is left.
        Obstacles are not considered.
        """
        shift = np.asarray(goal, dtype=float).ravel()
        if shift.shape != self.positions.shape[1:] or not np.isfinite([*shift, time]).all():
            raise InputError(
                f"the new goal must be {self.positions.shape[1]} finite numbers, at a finite time"
            )
        if not self.times[0] <= time <= self.times[-1]:
            raise InputError(f"the goal can change only during the motion, not at {time:g} s")
        end, step = self.times[-1], self.times[-1] - self.times[-2]
        extra = np.ceil((time + SHORTEST_REDIRECTION * self.duration - end) / step)
        path = self.at(np.concatenate([self.times, end + step * np.arange(1, extra + 1)]))
        share = ease((path.times - time) / (path.times[-1] - time))[:, None]
        return dataclasses.replace(path, positions=path.positions + share * (shift - self.positions[-1]))

    def write_csv(self, path: Path) -> None:
        """Write the columns that `read_demonstration` reads."""
        header, columns = ["t", *AXES[: self.positions.shape[1]]], [self.times, self.positions]
        if self.orientations is not None:
            header, columns = [*header, *QUATERNION], [*columns, self.orientations]
        write_table(path, header, np.column_stack(columns))


def read_demonstration(path: Path | str) -> Trajectory:
    """The CSV file's columns t, x, y and perhaps z, qw, qx, qy and qz, in seconds and metres."""
    columns, rows = read_table(Path(path), ("t", "x", "y"), ("z", *QUATERNION), bare_widths=(3, 4, 8))
    turns = [columns[name] for name in QUATERNION if name in columns]
    try:
        if 0 < len(turns) < 4:
            raise InputError(f"an orientation needs all of the columns {', '.join(QUATERNION)}")
        positions = np.column_stack([columns[axis] for axis in AXES if axis in columns])
        return Trajectory(columns["t"], positions, np.column_stack(turns) if turns else None).checked(rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

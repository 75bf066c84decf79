"""A discrete dynamic movement primitive in any number of dimensions, with an optional orientation."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes, write_text
from drillyard.dmp.basis import basis_of
from drillyard.dmp.geometry import carried, from_tangent, progress, reoriented, to_tangent
from drillyard.dmp.trajectory import MAX_COORDINATE, MAX_DURATION, Trajectory, read_demonstration, size_of

FORMAT_VERSION = 1
BASIS_COUNTS = (15, 25, 40, 60, 100, 200, 500)
MIN_BASES, MAX_BASES = 5, 500
FIT_TOLERANCE = 0.002  # Root-mean-square error, as a share of the motion's size.
# Multiples of that: the most bases are slow, so only a worse fit tries them; one still worse is refused.
POOR_FIT, USELESS_FIT = 2, 25
EVEN_SAMPLES = 4 * MAX_BASES + 1
MIN_SAMPLES, MAX_SAMPLES = 101, 2_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class DMP:
    """A motion from rest at `start` to rest at `goal`, shaped by `weights` (bases, dimensions).

    Orientation is a quaternion DMP: `rotation` moves the rotation vector from the quaternion `anchor`.

    >>> times = np.linspace(0, 2, 100)
    >>> dmp = DMP.fit(Trajectory(times, np.column_stack([np.cos(times), np.sin(times)])))
    >>> path = dmp.adapted(goal=[0, 3], duration=4).rollout()
    >>> path.duration, path.positions[-1].round(6) + 0
    (4.0, array([0., 3.]))
    """

    start: np.ndarray
    goal: np.ndarray
    weights: np.ndarray
    duration: float
    rotation: "DMP | None" = None
    anchor: np.ndarray | None = None

    @classmethod
    def fit(cls, demonstrations: Trajectory | Sequence[Trajectory], bases: int | None = None) -> "DMP":
        """Learn one demonstration, or the mean of several, with by default as few `bases` as follow it well.

        Several are first stripped of their pauses and stretched to the same duration.
        """
        given = [demonstrations] if isinstance(demonstrations, Trajectory) else demonstrations
        paths = [path.checked() for path in given]
        if len({(path.positions.shape[1], path.orientations is None) for path in paths}) != 1:
            raise InputError("give one or more demonstrations, all with the same columns")
        if bases is not None and not MIN_BASES <= bases <= MAX_BASES:
            raise InputError(f"bases must be from {MIN_BASES} to {MAX_BASES}, got {bases}")
        if len(paths) > 1:
            paths = [path.without_pauses() for path in paths]
        # Fewer bases than samples, so that noise is smoothed rather than learned.
        most = max(max(len(path.times) for path in paths) // 3, BASIS_COUNTS[0])
        counts = [bases] if bases else [count for count in BASIS_COUNTS if count <= most]
        duration = float(np.mean([path.duration for path in paths]))
        even = [path.at(np.linspace(0, path.duration, EVEN_SAMPLES)) for path in paths]
        dmp = _fit(np.mean([path.positions for path in even], axis=0), duration, counts)
        turns = [path.orientations for path in even if path.orientations is not None]
        return dmp._with_orientations(turns, counts) if turns else dmp

    def adapted(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        start_orientation: ArrayLike | None = None,
        goal_orientation: ArrayLike | None = None,
        keep_shape: bool = True,
        long_way: bool = False,
    ) -> "DMP":
        """The same motion between other ends, or in another time.

        With `keep_shape` the path is turned and scaled as a whole. Without it each axis keeps its own
        excursions, which suits axes of different kinds, such as joint angles. An orientation that is turned
        about the vertical keeps its tilt; it turns the shorter way round, or the `long_way`.
        """
        start, goal = _point(start, self.start, "start"), _point(goal, self.goal, "goal")
        if duration is not None and not 0 < duration <= MAX_DURATION:
            raise InputError(f"duration must be above 0 and at most {MAX_DURATION:g} s, got {duration:g}")
        path = carried(self._offsets(), goal - start, similar=keep_shape)
        weights = basis_of(len(self.weights)).fit(path)[1:]
        duration = duration or self.duration
        rotation = self.rotation and dataclasses.replace(self.rotation, duration=duration)
        moved = DMP(start, goal, weights, duration, rotation, self.anchor)
        if start_orientation is None and goal_orientation is None:
            return moved
        return moved._reoriented(start_orientation, goal_orientation, long_way)

    def at(self, shares: np.ndarray) -> Trajectory:
        """The motion at `shares` (samples,) of its duration."""
        offsets = self._offsets()
        positions = self.start + CubicSpline(np.linspace(0, 1, len(offsets)), offsets, bc_type="clamped")(
            shares
        )
        turns = None
        if self.rotation is not None and self.anchor is not None:
            turns = from_tangent(self.rotation.at(shares).positions, self.anchor)
        return Trajectory(shares * self.duration, positions, turns)

    def rollout(self, step: float = 0.01) -> Trajectory:
        """The motion without obstacles, sampled evenly about every `step` seconds."""
        return self.at(even_shares(self.duration, step))

    def save(self, path: Path | str) -> None:
        """Write a JSON file, atomically."""
        content = {"drillyard_dmp": FORMAT_VERSION, **dataclasses.asdict(self)}
        write_text(Path(path), json.dumps(content, default=np.ndarray.tolist) + "\n")

    @classmethod
    def load(cls, path: Path | str) -> "DMP":
        """Read what `save` wrote."""
        text = read_bytes(Path(path), max_megabytes=64)
        try:
            content = json.loads(text)
            if content["drillyard_dmp"] > FORMAT_VERSION:
                raise ValueError("a newer Drillyard wrote it")
            return _from_content(content)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path} is not a saved DMP: {problem}") from None

    def _with_orientations(self, turns: Sequence[np.ndarray], counts: list[int]) -> "DMP":
        """This motion with the mean of `turns`, each of them quaternions (samples, 4) evenly spaced in time."""
        middle = len(turns[0]) // 2
        anchor = turns[0][middle]
        vectors = [to_tangent(q * np.copysign(1, q[middle] @ anchor), anchor) for q in turns]
        rotation = _fit(np.mean(vectors, axis=0), self.duration, counts, least_size=1.0)
        return dataclasses.replace(self, rotation=rotation, anchor=anchor)

    def _reoriented(self, first: ArrayLike | None, last: ArrayLike | None, long_way: bool) -> "DMP":
        shown = self.at(np.linspace(0, 1, EVEN_SAMPLES))
        if self.rotation is None or shown.orientations is None:
            return self
        turns = shown.orientations
        first = _point(first, turns[0], "orientation")
        last = _point(last, turns[-1], "orientation")
        if not (first.any() and last.any()):
            raise InputError("an orientation must be a quaternion of length 1")
        # The change comes while the tool moves or turns, not while it rests.
        poses = np.hstack([shown.positions / (size_of(shown.positions) or 1), turns])
        along = progress(poses, clock=0.01)
        turned = dataclasses.replace(shown, orientations=reoriented(turns, first, last, along, long_way))
        new_turns = turned.checked().orientations  # With no flips of sign.
        assert new_turns is not None
        bases = len(self.rotation.weights)
        counts = [bases, *(count for count in BASIS_COUNTS if bases < count < MAX_BASES)]
        return self._with_orientations([new_turns], counts)

    def _offsets(self) -> np.ndarray:
        return basis_of(len(self.weights)).paths @ np.vstack([self.goal - self.start, self.weights])


def learn(paths: Sequence[Path], bases: int | None = None) -> DMP:
    """The DMP fitted to the demonstrations in CSV files, or the one saved in a JSON file."""
    if not any(path.suffix.lower() == ".json" for path in paths):
        return DMP.fit([read_demonstration(path) for path in paths], bases)
    if len(paths) > 1:
        raise InputError("give one saved DMP, or any number of demonstrations")
    return DMP.load(paths[0])


def even_shares(duration: float, step: float) -> np.ndarray:
    """Shares of `duration` from 0 to 1, at most `step` seconds apart."""
    if not step > duration / MAX_SAMPLES:
        raise InputError(f"a step of {step:g} s gives more than the limit of {MAX_SAMPLES:,} samples")
    return np.linspace(0, 1, max(MIN_SAMPLES, int(np.ceil(duration / step - 1e-6)) + 1))


def _fit(positions: np.ndarray, duration: float, counts: list[int], least_size: float = 0.0) -> DMP:
    """The smallest fit that is within the tolerance or, for a noisy path, nearly as good as the largest."""
    tolerance = FIT_TOLERANCE * max(size_of(positions), least_size)
    spline = CubicSpline(np.linspace(0, 1, len(positions)), positions - positions[0])
    fits: list[tuple[float, np.ndarray]] = []
    for count in counts:
        if count == MAX_BASES and fits and fits[-1][0] < POOR_FIT * tolerance:
            break
        basis = basis_of(count)
        path = spline(basis.times)
        weights = basis.fit(path)
        fits.append((np.sqrt(((basis.paths @ weights - path) ** 2).sum(axis=1).mean()), weights[1:]))
        if fits[-1][0] <= tolerance:
            break
    if len(fits) == len(BASIS_COUNTS) and fits[-1][0] > USELESS_FIT * tolerance:
        raise InputError(
            f"the demonstration is too intricate or too noisy for the limit of {MAX_BASES} bases, which miss it "
            f"by {fits[-1][0]:.2g} on average; split it, or smooth it by giving fewer bases"
        )
    enough = tolerance if fits[-1][0] <= tolerance else 1.25 * min(error for error, _ in fits)
    return DMP(
        positions[0], positions[-1], next(weights for error, weights in fits if error <= enough), duration
    )


def _point(given: ArrayLike | None, default: np.ndarray, name: str) -> np.ndarray:
    point = default if given is None else np.asarray(given, dtype=float).ravel()
    if point.shape != default.shape or not (np.abs(point) < MAX_COORDINATE).all():
        raise InputError(
            f"{name} must be {len(default)} finite numbers, like the demonstration's; got {point}"
        )
    return point


def _from_content(content: dict[str, Any]) -> DMP:
    weights = np.array(content["weights"], dtype=float)
    if weights.ndim != 2 or not MIN_BASES <= len(weights) <= MAX_BASES or not np.isfinite(weights).all():
        raise ValueError(f"its weights must be {MIN_BASES} to {MAX_BASES} rows of finite numbers")
    if not 0 < content["duration"] <= MAX_DURATION:
        raise ValueError("its duration is out of range")
    start, goal = (_point(list(content[name]), weights[0], name) for name in ("start", "goal"))
    if content["rotation"] is None:
        return DMP(start, goal, weights, content["duration"])
    rotation, anchor = (
        _from_content(content["rotation"]),
        _point(list(content["anchor"]), np.ones(4), "anchor"),
    )
    if len(rotation.start) != 3 or not np.isclose(anchor @ anchor, 1):
        raise ValueError("its orientation is damaged")
    return DMP(start, goal, weights, content["duration"], rotation, anchor)

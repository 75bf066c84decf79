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
from drillyard.dmp.primitive.basis import MIN_STEPS_PER_BASIS, basis_of
from drillyard.dmp.primitive.fitting import BASIS_COUNTS, MAX_BASES, MIN_BASES, basis_counts_for, fit_weights
from drillyard.dmp.primitive.quaternions import from_tangent, reoriented, to_tangent
from drillyard.dmp.primitive.shapes import BLEND_TIME_WEIGHT, carried, progress
from drillyard.dmp.primitive.trajectory import MAX_COORDINATE, MAX_DURATION, Trajectory, even_shares

FORMAT_VERSION = 1
MAX_FILE_MEGABYTES = 64
# Demonstrations are resampled finely enough for the largest basis.
EVEN_SAMPLES = MIN_STEPS_PER_BASIS * MAX_BASES + 1
# A tool that hardly turns is fitted as if it turned this far, or its tremor would be learned.
LEAST_TURN = 1.0  # rad


@dataclasses.dataclass(frozen=True, eq=False)
class DMP:
    """A motion from rest at `start` to rest at `goal` in `duration` seconds, shaped by `weights`.

    Orientation is a quaternion DMP: `rotation` moves the rotation vector from the quaternion `anchor`.

    >>> times = np.linspace(0, 2, 100)
    >>> dmp = DMP.fit(Trajectory(times, np.column_stack([np.cos(times), np.sin(times)])))
    >>> path = dmp.adapted(goal=[0, 3], duration=4).rollout()
    >>> path.duration, path.positions[-1].round(6) + 0
    (4.0, array([0., 3.]))
    """

    start: np.ndarray  # (dimensions,)
    goal: np.ndarray  # (dimensions,)
    weights: np.ndarray  # (bases, dimensions)
    duration: float
    rotation: "DMP | None" = None
    anchor: np.ndarray | None = None  # (4,)

    @classmethod
    def fit(cls, demonstrations: Trajectory | Sequence[Trajectory], bases: int | None = None) -> "DMP":
        """Learn one demonstration, or the mean of several, with by default as few `bases` as follow it well.

        Several are first stripped of their pauses and stretched to the same duration.
        """
        if isinstance(demonstrations, Trajectory):
            demonstrations = [demonstrations]
        paths = [path.checked() for path in demonstrations]
        layouts = {(path.positions.shape[1], path.orientations is None) for path in paths}
        if len(layouts) != 1:
            raise InputError("give one or more demonstrations, all with the same columns")
        if bases is not None and not MIN_BASES <= bases <= MAX_BASES:
            raise InputError(f"bases must be from {MIN_BASES} to {MAX_BASES}, got {bases}")
        if len(paths) > 1:
            paths = [path.without_pauses() for path in paths]

        most_samples = max(len(path.times) for path in paths)
        counts = [bases] if bases else basis_counts_for(most_samples)
        duration = float(np.mean([path.duration for path in paths]))
        resampled = [path.at(np.linspace(0, path.duration, EVEN_SAMPLES)) for path in paths]
        positions = np.mean([path.positions for path in resampled], axis=0)
        dmp = DMP(positions[0], positions[-1], fit_weights(positions, counts), duration)

        orientations = [path.orientations for path in resampled if path.orientations is not None]
        return dmp._with_orientations(orientations, counts) if orientations else dmp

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
        start = _point(start, self.start, "start")
        goal = _point(goal, self.goal, "goal")
        if duration is None:
            duration = self.duration
        elif not 0 < duration <= MAX_DURATION:
            raise InputError(f"duration must be above 0 and at most {MAX_DURATION:g} s, got {duration:g}")

        offsets = carried(self._offsets(), goal - start, similar=keep_shape)
        goal_and_weights = basis_of(len(self.weights)).fit(offsets)
        rotation = None if self.rotation is None else dataclasses.replace(self.rotation, duration=duration)
        moved = DMP(start, goal, goal_and_weights[1:], duration, rotation, self.anchor)
        if start_orientation is None and goal_orientation is None:
            return moved
        return moved._reoriented(start_orientation, goal_orientation, long_way)

    def at(self, shares: np.ndarray) -> Trajectory:
        """The motion at `shares` (samples,) of its duration."""
        offsets = self._offsets()
        curve = CubicSpline(np.linspace(0, 1, len(offsets)), offsets, bc_type="clamped")
        quaternions = None
        if self.rotation is not None and self.anchor is not None:
            quaternions = from_tangent(self.rotation.at(shares).positions, self.anchor)
        return Trajectory(shares * self.duration, self.start + curve(shares), quaternions)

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
        text = read_bytes(Path(path), MAX_FILE_MEGABYTES)
        try:
            content = json.loads(text)
            if content["drillyard_dmp"] > FORMAT_VERSION:
                raise ValueError("a newer Drillyard wrote it")
            return _from_content(content)
        except KeyError as key:
            raise InputError(f"{path} is not a saved DMP: it lacks {key}") from None
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is not a saved DMP: {error}") from None

    def _offsets(self) -> np.ndarray:
        """The path (steps + 1, dimensions) on its basis's grid, measured from the start."""
        goal_and_weights = np.vstack([self.goal - self.start, self.weights])
        return basis_of(len(self.weights)).paths @ goal_and_weights

    def _with_orientations(self, orientations: Sequence[np.ndarray], counts: Sequence[int]) -> "DMP":
        """This motion with the mean of `orientations`, each quaternions (samples, 4) evenly spaced in time."""
        # Anchored in the middle, the rotation vectors can reach furthest both ways.
        middle = len(orientations[0]) // 2
        anchor = orientations[0][middle]
        vectors = []
        for quaternions in orientations:
            sign = np.copysign(1, quaternions[middle] @ anchor)
            vectors.append(to_tangent(quaternions * sign, anchor))
        mean = np.mean(vectors, axis=0)
        rotation = DMP(mean[0], mean[-1], fit_weights(mean, counts, LEAST_TURN), self.duration)
        return dataclasses.replace(self, rotation=rotation, anchor=anchor)

    def _reoriented(self, first: ArrayLike | None, last: ArrayLike | None, long_way: bool) -> "DMP":
        """This motion with other quaternions at its ends, if it has an orientation."""
        shown = self.at(np.linspace(0, 1, EVEN_SAMPLES))
        if self.rotation is None or shown.orientations is None:
            return self
        first = _point(first, shown.orientations[0], "orientation")
        last = _point(last, shown.orientations[-1], "orientation")
        if not (first.any() and last.any()):
            raise InputError("an orientation must be a quaternion of length 1")

        # The change comes while the tool moves or turns, not while it rests.
        along = progress(shown.unitless_poses(), BLEND_TIME_WEIGHT)
        quaternions = reoriented(shown.orientations, first, last, along, long_way)
        without_flips = dataclasses.replace(shown, orientations=quaternions).checked().orientations
        assert without_flips is not None
        bases = len(self.rotation.weights)
        more_bases = [count for count in BASIS_COUNTS if bases < count < MAX_BASES]
        return self._with_orientations([without_flips], [bases, *more_bases])


def _point(given: ArrayLike | None, default: np.ndarray, name: str) -> np.ndarray:
    """`given`, which must be finite and as long as `default`, or else `default` itself."""
    point = default if given is None else np.asarray(given, dtype=float).ravel()
    if point.shape != default.shape or not (np.abs(point) < MAX_COORDINATE).all():
        raise InputError(
            f"{name} must be {len(default)} finite numbers, like the demonstration's; got {point}"
        )
    return point


def _from_content(content: dict[str, Any]) -> DMP:
    """The DMP that a saved file's JSON describes."""
    weights = np.array(content["weights"], dtype=float)
    if weights.ndim != 2 or not MIN_BASES <= len(weights) <= MAX_BASES or not np.isfinite(weights).all():
        raise ValueError(f"its weights must be {MIN_BASES} to {MAX_BASES} rows of finite numbers")
    duration = content["duration"]
    if not 0 < duration <= MAX_DURATION:
        raise ValueError("its duration is out of range")
    start = _point(list(content["start"]), weights[0], "start")
    goal = _point(list(content["goal"]), weights[0], "goal")
    if content["rotation"] is None:
        return DMP(start, goal, weights, duration)

    rotation = _from_content(content["rotation"])
    anchor = _point(list(content["anchor"]), np.ones(4), "anchor")
    if len(rotation.start) != 3 or not np.isclose(anchor @ anchor, 1):
        raise ValueError("its orientation is damaged")
    return DMP(start, goal, weights, duration, rotation, anchor)

"""The paths that PI² chooses among: a DMP whose weights and steering strength are parameters."""

import copy
from typing import NamedTuple

import numpy as np

from drillyard.dmp.primitive.basis import basis_of
from drillyard.dmp.primitive.planes import Plane
from drillyard.dmp.primitive.rollouts import roll_out
from drillyard.dmp.primitive.shapes import progress
from drillyard.dmp.primitive.trajectory import in_space
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.search.curves import b_splines, interpolation_weights, knot_bumps
from drillyard.dmp.search.steering import steering_along
from drillyard.dmp.settings import PlanSettings

OUTLINE_SAMPLES = 200  # For measuring the path's length.
STEPS_BETWEEN_KNOTS = 10  # At least, between any two of the ends and the via points.
MAX_STEPS = 2000
# Progress is mostly distance, but partly time, so that a pause gets some samples and bumps too.
PROGRESS_TIME_WEIGHT = 0.25

BUMP_DENSITY = 7  # For each length of path equal to the motion's size.
MAX_BUMPS = 40
BASES_PER_BUMP = 4
MIN_BUMP_PEAK = 0.1  # Bumps are scaled to a height of 1, but for one that the grid all but misses.
# Moving along the path changes only its timing, so it is explored less than moving across it.
ALONG_PATH_NOISE = 0.25
# A via point that must be learned is explored in proportion to its gap from the path, in the motion's size.
VIA_NOISE_PER_GAP = 5
MIN_VIA_GAP = 0.05


class _Modes(NamedTuple):
    """The ways in which a path can change. Each mode is a fixed mix of the DMP's weights, along three axes."""

    attractors: np.ndarray  # (steps, modes): what a unit of each adds to the attractor
    footprints: np.ndarray  # (steps + 1, modes): how strongly each acts at each time
    axes: np.ndarray  # (modes, 3, 3): each one's axes, as rows
    noise: np.ndarray  # (modes, 3): how widely to explore each axis


class PathFamily:
    """Parameters are `shape` (batch, modes, 3), in the motion's size, and λ (batch,).

    A mode is a smooth bump of the path or, in the paper's method, a single weight. At the `times`
    (steps + 1,), which are shares of the duration, the family holds:

    - `demonstrated` (steps + 1, 3), the DMP's own path;
    - `reference` (steps + 1, 3), the same bent through the via points, which rollouts should track;
    - `progress` (steps + 1,), how far along the reference each time is, from 0 to 1;
    - `footprints` (steps + 1, modes), how strongly each mode acts.

    `length` is the path's, in the motion's size, and `noise` (modes, 3) says how widely to explore each mode.
    """

    def __init__(self, problem: PlanningProblem, settings: PlanSettings) -> None:
        dmp = problem.dmp
        outline = dmp.at(np.linspace(0, 1, OUTLINE_SAMPLES)).positions
        travelled = np.linalg.norm(np.diff(outline, axis=0), axis=1).sum()
        self.length = max(travelled / problem.size, 1)

        bump_count = min(round(BUMP_DENSITY * self.length), MAX_BUMPS)
        basis_count = len(dmp.weights)
        if settings.method == "local":
            basis_count = max(basis_count, BASES_PER_BUMP * bump_count)
        knots = np.array([0, *problem.via_shares, 1])
        steps = min(round(STEPS_BETWEEN_KNOTS / np.diff(knots).min()), MAX_STEPS)
        self.basis = basis_of(basis_count, steps)
        self.times = self.basis.times
        self.demonstrated = in_space(dmp.at(self.times).positions)
        self._start = self.demonstrated[0]

        # The targets are the via points, then the goal. Row i of `_readers` reads a path at target i's time,
        # and column i of `_benders` moves it there alone. Every rollout is bent through the pinned targets.
        self._targets = np.vstack([problem.via_positions, self.demonstrated[-1]])
        self._readers = np.array([interpolation_weights(self.times, knot) for knot in knots[1:]])
        self._benders = knot_bumps(self.times, knots)
        self._pinned = slice(None) if settings.pin_via_points else slice(-1, None)

        gaps = self._targets - self._readers @ self.demonstrated
        self.reference = self.demonstrated + self._benders @ gaps
        self.progress = progress(self.reference, PROGRESS_TIME_WEIGHT)
        base_path = self.demonstrated + self._benders[:, self._pinned] @ gaps[self._pinned]
        self._base_attractor = self._attractors_for(base_path - self._start)

        if settings.method == "paper":
            modes = self._weight_modes()
        else:
            unpinned_gaps = None if settings.pin_via_points else gaps[:-1] / problem.size
            modes = self._bump_modes(bump_count, problem.dimensions, unpinned_gaps)
        self.footprints = modes.footprints
        self.noise = modes.noise
        self._mode_attractors = modes.attractors
        is_used = np.arange(3) < problem.dimensions
        self._mode_axes = modes.axes * problem.size * is_used  # In metres.

        self.steering = steering_along(self.reference, problem, settings)
        self._plane: Plane | None = None

    def within(self, plane: Plane) -> "PathFamily":
        """The same family, but its paths leave the reference only along `plane`."""
        flat = copy.copy(self)
        flat._plane = plane
        return flat

    def paths(self, shape: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """Positions (steps + 1, 3, batch), which end on the goal and meet any pinned via points."""
        amounts = np.einsum("kma,max->mxk", shape, self._mode_axes)
        mode_count, axis_count, batch = amounts.shape

        # In place, since a large batch spends longer on getting fresh memory than on arithmetic.
        scratch = np.empty((len(self.times), axis_count * batch))
        attractors = np.matmul(self._mode_attractors, amounts.reshape(mode_count, -1), out=scratch[1:])
        attractors = attractors.reshape(-1, axis_count, batch)
        attractors += self._base_attractor[..., None]
        paths = roll_out(attractors, self.steering, strengths)
        paths += self._start[:, None]

        misses = self._misses(paths)[self._pinned].reshape(-1, axis_count * batch)
        paths -= np.dot(self._benders[:, self._pinned], misses, out=scratch).reshape(paths.shape)
        if self._plane:
            normal = self._plane.normal
            heights = normal @ paths - (self.reference @ normal)[:, None]
            paths -= normal[:, None] * heights[:, None]
        return paths

    def via_misses(self, paths: np.ndarray) -> np.ndarray:
        """The distances (batch, via points) of `paths` (steps + 1, 3, batch) from the via points, in metres."""
        return np.linalg.norm(self._misses(paths)[:-1], axis=1).T

    def shape_of(self, displacements: np.ndarray) -> np.ndarray:
        """The shape that moves each mode's part of the path by `displacements` (batch, modes, 3), in metres."""
        return np.einsum("kmx,mxa->kma", displacements, np.linalg.pinv(self._mode_axes))

    def _misses(self, paths: np.ndarray) -> np.ndarray:
        """The offsets (targets, 3, batch) of `paths` from each target."""
        return np.tensordot(self._readers, paths, axes=1) - self._targets[..., None]

    def _attractors_for(self, paths: np.ndarray) -> np.ndarray:
        """The attractors (steps, columns) that lead along `paths` (steps + 1, columns) from the origin."""
        return self.basis.attractors @ self.basis.fit(paths)

    def _weight_modes(self) -> _Modes:
        """A mode for each weight. The basis's first column is the goal's, which stays."""
        return _Modes(
            attractors=self.basis.attractors[:, 1:],
            footprints=self.basis.paths[:, 1:],
            axes=np.tile(np.eye(3), (self.basis.count, 1, 1)),
            noise=np.ones((self.basis.count, 3)),
        )

    def _bump_modes(self, count: int, dimensions: int, unpinned_gaps: np.ndarray | None) -> _Modes:
        """`count` bumps that move no target, and one for each via point in `unpinned_gaps` (via points, 3)."""
        bumps = b_splines(self.progress, count + 2)[:, 1:-1]  # The outer two would move the ends.
        bumps = bumps / bumps.max(axis=0).clip(min=MIN_BUMP_PEAK)
        bumps = bumps - self._benders @ (self._readers @ bumps)
        noise = np.tile([ALONG_PATH_NOISE, 1, 1], (count, 1))
        if unpinned_gaps is not None:
            bumps = np.hstack([bumps, self._benders[:, :-1]])
            gap_sizes = np.linalg.norm(unpinned_gaps, axis=1, keepdims=True).clip(min=MIN_VIA_GAP)
            noise = np.vstack([noise, VIA_NOISE_PER_GAP * gap_sizes * np.ones(3)])
        footprints = np.abs(bumps)

        # Each bump's first axis is the path's direction under it. The SVD adds the others, square to that.
        directions = footprints.T @ np.gradient(self.reference, axis=0)[:, :dimensions]
        _, _, completed = np.linalg.svd(directions[:, None])
        axes = np.zeros((len(directions), 3, 3))
        axes[:, :dimensions, :dimensions] = completed
        return _Modes(self._attractors_for(bumps), footprints, axes, noise)

"""The forcing term's Gaussian basis, and the linear map between its weights and a path.

With the phase s = exp(−α t) and the start at the origin, the attractor is u = g (1 − s) + s Σ ψⱼ wⱼ / Σ ψⱼ.
This is the form of Pastor et al. (2009), in which the forcing term is not multiplied by goal − start.
"""

import functools
from typing import NamedTuple

import numpy as np

from drillyard.dmp.primitive.rollouts import FREQUENCY, roll_out

PHASE_DECAY = 4.0  # α
WIDTH = 0.9  # A Gaussian's standard deviation, in spacings.
MIN_STEPS = 200
MIN_STEPS_PER_BASIS = 4
# With this many weights, two can be spared for starting and ending without acceleration.
BASES_FOR_GENTLE_ENDS = 13
# A fit pays this much for an attractor that jumps about.
SMOOTHING_WEIGHT = 1e-5
# A quick wiggle needs an attractor that grows with its frequency squared. It must not be smoothed away, so
# beyond this many bases the smoothing falls likewise.
FULLY_SMOOTHED_BASES = 60


class _Constraint(NamedTuple):
    """`row` · (goal, weights) = `goal_multiple` × the path's last point."""

    row: np.ndarray
    goal_multiple: int


class Basis:
    """`count` Gaussians, evenly spaced in time, on a grid of `steps` steps.

    Without steering a DMP is linear in its goal and weights. So `attractors` (steps, 1 + count) and `paths`
    (steps + 1, 1 + count) hold a column for a unit goal, then one for each unit weight, and any motion is a
    mix of those columns.
    """

    def __init__(self, count: int, steps: int) -> None:
        self.count = count
        self.steps = steps
        self.times = np.linspace(0, 1, steps + 1)

        middles = self.times[:-1, None] + 0.5 / steps
        phase = np.exp(-PHASE_DECAY * middles)
        # The first and the last centre lie half a spacing outside the motion.
        spacings_from_centres = middles * (count - 2) + 0.5 - np.arange(count)
        gaussians = np.exp(-0.5 * (spacings_from_centres / WIDTH) ** 2)
        forcing = phase * gaussians / gaussians.sum(axis=1, keepdims=True)

        self.attractors = np.hstack([1 - phase, forcing])
        self.paths = roll_out(self.attractors[:, None])[:, 0]
        self._fitter = self._constrained_least_squares()

    def fit(self, path: np.ndarray) -> np.ndarray:
        """The goal, then the weights (1 + count, ...), whose rollout is nearest `path` (steps + 1, ...).

        `path` begins at the origin. The rollout ends on its last point, at rest. Fitting positions, rather
        than accelerations as is usual, needs no differences of noisy samples.
        """
        return self._fitter @ path

    def _constrained_least_squares(self) -> np.ndarray:
        """The matrix (1 + count, steps + 1) that `fit` applies, found with Lagrange multipliers."""
        # The phase makes late columns tiny, so all are scaled alike for the solver's sake.
        scale = 1 / self.attractors.max(axis=0)
        paths = self.paths * scale
        attractors = self.attractors * scale

        goal_parameter = np.eye(1 + self.count)[0] * scale
        # A backward difference of the second order.
        end_velocity = (3 * paths[-1] - 4 * paths[-2] + paths[-3]) * self.steps / (2 * FREQUENCY)
        constraints = [
            _Constraint(goal_parameter, goal_multiple=1),
            _Constraint(paths[-1], goal_multiple=1),
            _Constraint(end_velocity, goal_multiple=0),
        ]
        if self.count >= BASES_FOR_GENTLE_ENDS:
            constraints.append(_Constraint(attractors[0], goal_multiple=0))
            constraints.append(_Constraint(attractors[-1], goal_multiple=1))
        rows = np.array([constraint.row for constraint in constraints])
        goal_multiples = np.array([constraint.goal_multiple for constraint in constraints])

        jumps = np.diff(attractors, axis=0) / max(self.count / FULLY_SMOOTHED_BASES, 1) ** 2
        normal_matrix = paths.T @ paths + SMOOTHING_WEIGHT * jumps.T @ jumps
        system = np.block([[normal_matrix, rows.T], [rows, np.zeros((len(rows), len(rows)))]])
        is_last_point = self.times == 1
        right_side = np.vstack([paths.T, np.outer(goal_multiples, is_last_point)])
        return scale[:, None] * np.linalg.solve(system, right_side)[: 1 + self.count]


@functools.lru_cache(maxsize=16)
def basis_of(count: int, steps: int = MIN_STEPS) -> Basis:
    """A shared basis with at least `steps` steps, and enough of them for each Gaussian."""
    return Basis(count, max(steps, MIN_STEPS, MIN_STEPS_PER_BASIS * count))

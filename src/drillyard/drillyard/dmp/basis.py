"""The forcing term's Gaussian basis, and the linear map between its weights and a path.

With the phase s = exp(−α t) and the start at the origin, the attractor is u = g (1 − s) + s Σ ψⱼ wⱼ / Σ ψⱼ.
This is the form of Pastor et al. (2009), in which the forcing term is not multiplied by goal − start.
"""

import functools

import numpy as np

from drillyard.dmp.rollouts import FREQUENCY, roll_out

PHASE_DECAY = 4.0
WIDTH = 0.9  # A Gaussian's standard deviation, in spacings.
MIN_STEPS = 200


class Basis:
    """`count` Gaussians, evenly spaced in time, on a grid of `steps` steps."""

    def __init__(self, count: int, steps: int) -> None:
        self.count, self.steps = count, steps
        self.times = np.linspace(0, 1, steps + 1)
        middles = self.times[:-1, None] + 0.5 / steps
        phase = np.exp(-PHASE_DECAY * middles)
        gaussians = np.exp(-0.5 * ((middles * (count - 2) + 0.5 - np.arange(count)) / WIDTH) ** 2)
        # Attractors (steps, 1 + count) and paths (steps + 1, 1 + count) for a unit goal, then unit weights.
        self.attractors = np.hstack([1 - phase, phase * gaussians / gaussians.sum(axis=1, keepdims=True)])
        self.paths = roll_out(self.attractors[:, None])[:, 0]
        self._fitter = self._least_squares()

    def fit(self, path: np.ndarray) -> np.ndarray:
        """The goal, then the weights (1 + count, ...), whose rollout is nearest `path` (steps + 1, ...).

        `path` begins at the origin. The rollout ends on its last point, at rest. Fitting positions, rather
        than accelerations as is usual, needs no differences of noisy samples.
        """
        return self._fitter @ path

    def _least_squares(self) -> np.ndarray:
        scale = 1 / self.attractors.max(axis=0)
        paths, attractors = self.paths * scale, self.attractors * scale
        # Each condition is a row, and the multiple of the goal that it equals.
        end_velocity = (3 * paths[-1] - 4 * paths[-2] + paths[-3]) * self.steps / (2 * FREQUENCY)
        conditions = [(np.eye(1 + self.count)[0] * scale, 1), (paths[-1], 1), (end_velocity, 0)]
        if self.count > 12:  # Enough weights to spare two for starting and ending without acceleration.
            conditions += [(attractors[0], 0), (attractors[-1], 1)]
        rows, goals = map(np.array, zip(*conditions, strict=True))
        # A quick wiggle needs an attractor that grows with its frequency squared; it must not be smoothed away.
        smoothing = np.diff(attractors, axis=0) / max(self.count / 60, 1) ** 2
        normal = paths.T @ paths + 1e-5 * smoothing.T @ smoothing
        system = np.block([[normal, rows.T], [rows, np.zeros((len(rows), len(rows)))]])
        right = np.vstack([paths.T, np.outer(goals, self.times == 1)])
        return scale[:, None] * np.linalg.solve(system, right)[: 1 + self.count]


@functools.lru_cache(maxsize=16)
def basis_of(count: int, steps: int = MIN_STEPS) -> Basis:
    """A shared basis with at least `steps` steps, and enough of them for each Gaussian."""
    return Basis(count, max(steps, MIN_STEPS, 4 * count))

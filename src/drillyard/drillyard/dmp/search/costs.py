"""What rollouts cost at each sample. A cost of 1 in all weighs as much as straying by the motion's whole size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.search.bodies import Judgement, MovingBody
from drillyard.dmp.search.family import PathFamily

# Times (samples,) and positions (batch, samples, dimensions) to costs (batch, samples) or (batch,).
UserCost = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Weights against tracking, which costs the mean distance from the demonstration in the motion's size.
DANGER_WEIGHT = 60.0
VIA_WEIGHT = 100.0
BENDING_WEIGHT = 2e-5

PAPER_TRACKING_WEIGHT = 10.0  # The paper's G in equation 22.
PAPER_VIA_WEIGHT = 1e4  # Its G in equation 23.
PAPER_COLLISION_COST = 1e4  # Its L.
PAPER_CONTROL_WEIGHT = 1e-5  # Its R.


class JudgedPaths(NamedTuple):
    """A batch of rollouts, at the body's samples."""

    shape: np.ndarray  # (batch, modes, 3): the parameters that gave them
    positions: np.ndarray  # (batch, samples, 3)
    via_misses: np.ndarray  # (batch, via points), in metres
    judgement: Judgement


class PathCosts:
    """Each method gives costs (batch, samples), whose sum over the samples is a rollout's cost."""

    def __init__(self, problem: PlanningProblem, family: PathFamily, body: MovingBody) -> None:
        self._problem = problem
        self._margin = body.margin
        self._shares = family.times[body.samples]
        self._reference = family.reference[body.samples]
        self._demonstrated = family.demonstrated[body.samples]
        self._spacings = np.diff(family.progress[body.samples])[:, None] * family.length
        self._via_samples = np.abs(self._shares - problem.via_shares[:, None]).argmin(axis=1)

    def graded(self, paths: JudgedPaths) -> np.ndarray:
        """Tracking, danger, bending and missed via points. Danger grows with depth, and so shows the way out."""
        size = self._problem.size
        sample_count = len(self._shares)
        offsets = (paths.positions - self._reference) / size
        tracking = np.linalg.norm(offsets, axis=2)
        costs = tracking + DANGER_WEIGHT * paths.judgement.dangers / size + paths.judgement.penalties

        # The second derivative of the offset along the path, on unevenly spaced samples.
        slopes = np.diff(offsets, axis=1) / self._spacings
        bending = np.diff(slopes, axis=1) / (self._spacings[1:] + self._spacings[:-1]) * 2
        costs[:, 1:-1] += BENDING_WEIGHT * (bending**2).sum(axis=2)

        costs /= sample_count
        self._add_at_via_points(costs, VIA_WEIGHT / sample_count * paths.via_misses / size)
        return costs

    def of_paper(self, paths: JudgedPaths) -> np.ndarray:
        """Equation 22 or, with via points, 23. The control cost is that of the change in the weights."""
        has_via_points = len(self._via_samples) > 0
        tracking_weight = 0.0 if has_via_points else PAPER_TRACKING_WEIGHT
        tracking = tracking_weight * np.linalg.norm(paths.positions - self._demonstrated, axis=2)
        control = 0.5 * PAPER_CONTROL_WEIGHT * (paths.shape**2).sum(axis=(1, 2))
        costs = (control[:, None] + tracking) * np.gradient(self._shares)
        self._add_at_via_points(costs, PAPER_VIA_WEIGHT * paths.via_misses)

        is_safe = paths.judgement.dangers.max(axis=1) <= self._margin / 2
        costs[:, -1] += PAPER_COLLISION_COST * ~is_safe
        return costs + paths.judgement.penalties / len(self._shares)

    def of_user(self, cost: UserCost, paths: JudgedPaths) -> np.ndarray:
        """A user's own cost. One number for a rollout comes as (batch, 1), to be added to every sample."""
        positions = paths.positions[..., : self._problem.dimensions]
        batch, sample_count, _ = positions.shape
        values = np.asarray(cost(self._shares * self._problem.dmp.duration, positions), dtype=float)
        if values.shape not in ((batch,), (batch, sample_count)) or not np.isfinite(values).all():
            raise InputError("a cost must return finite numbers, of shape (batch,) or (batch, samples)")
        return values.reshape(batch, -1) / sample_count

    def _add_at_via_points(self, costs: np.ndarray, via_costs: np.ndarray) -> None:
        """Add `via_costs` (batch, via points) to the nearest samples, even if two via points share one."""
        np.add.at(costs.T, self._via_samples, via_costs.T)

"""One PI² search for a path's shape, its steering strength and the arm's elbow."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.search.arm_body import ArmBody
from drillyard.dmp.search.bodies import MovingBody, PointBody
from drillyard.dmp.search.costs import JudgedPaths, PathCosts, UserCost
from drillyard.dmp.search.family import PathFamily
from drillyard.dmp.search.survey import random_detours
from drillyard.dmp.settings import PlanSettings
from drillyard.learn import pi2

LOG_STRENGTH = 0  # Its index among the parameters.
MAX_LOG_STRENGTH = 8
# Each failed attempt makes the next look around this much more broadly than the first.
BREADTH_PER_ATTEMPT = 0.5
# The paper's fixed cost of collision gives no hint of the way out, so each attempt starts with a higher log λ.
PAPER_LOG_STRENGTH_PER_ATTEMPT = 1.0
WIDEST_DETOUR = 2.5  # In the survey, as a multiple of the shape's noise.
SEPARATE_BLOCKS = 1.0  # A clear stretch this long, in the motion's size, parts two detours.
_TINY_CREDIT = 1e-12


@dataclasses.dataclass(frozen=True, eq=False)
class Candidate:
    """One rollout."""

    parameters: np.ndarray
    cost: float
    strength: float  # λ
    via_miss: float  # The greatest, in metres.
    path: np.ndarray  # (steps + 1, 3), at the family's times
    dangers: np.ndarray  # (samples,), at the body's samples
    joints: np.ndarray | None  # (samples, n), likewise


class _ScoredBatch(NamedTuple):
    costs: np.ndarray  # (batch, samples)
    best: Candidate


class PathSearch:
    """An attempt for the problem's point or, from one of the start `postures` (count, n), for its arm.

    Parameters are a vector: the change in log λ, the family's shape, then the body's elbow.
    """

    def __init__(
        self,
        problem: PlanningProblem,
        family: PathFamily,
        settings: PlanSettings,
        postures: np.ndarray,
        attempt: int = 0,
        user_costs: Sequence[UserCost] = (),
    ) -> None:
        self.problem = problem
        self.family = family
        self.settings = settings
        self.body: MovingBody
        if problem.arm:
            self.body = ArmBody(problem, problem.arm, family, attempt, postures)
        else:
            self.body = PointBody(problem, family, attempt)
        self._attempt = attempt
        self._costs = PathCosts(problem, family, self.body)
        self._user_costs = user_costs

        self._shape = slice(LOG_STRENGTH + 1, LOG_STRENGTH + 1 + family.noise.size)
        self._elbow = slice(self._shape.stop, None)

        # Each parameter's standard deviation (parameters,), before the noise shrinks.
        shape_noise = settings.shape_noise * family.noise.ravel()
        elbow_noise = np.full(self.body.footprints.shape[1], settings.shape_noise)
        self._noise = np.concatenate([[settings.strength_noise], shape_noise, elbow_noise])

        # How much (parameters, samples) each sample's cost is put down to each parameter.
        strength_credit = np.ones(len(self.body.samples))
        shape_credit = family.footprints[self.body.samples].T.repeat(3, axis=0)
        self._credit = np.vstack([strength_credit, shape_credit, self.body.footprints.T])

    def unchanged(self, strength: float = 0.0) -> Candidate:
        """The demonstrated shape, steered with λ = `strength`."""
        parameters = np.zeros((1, len(self._noise)))
        parameters[:, LOG_STRENGTH] = np.log(strength / self.settings.strength) if strength else -np.inf
        return self._score(parameters).best

    def run(self, rng: np.random.Generator) -> Iterator[Candidate]:
        """The best rollout so far, after each update."""
        settings = self.settings
        noise_scales = np.geomspace(1, settings.final_noise, settings.updates)
        mean = np.zeros(len(self._noise))
        best = None
        if settings.method == "local":
            # The survey takes the place of the first update.
            best = self._first_guess(rng)
            mean = best.parameters
            noise_scales = noise_scales[1:]
            yield best
        elif settings.strength_noise:
            mean[LOG_STRENGTH] = PAPER_LOG_STRENGTH_PER_ATTEMPT * self._attempt

        for scale in noise_scales:
            noise = pi2.mirrored_noise(rng, settings.rollouts, len(mean)) * self._noise * scale
            scored = self._score(mean + noise)
            mean = mean + self._step(noise, scored.costs)
            if best is None or scored.best.cost < best.cost:
                best = scored.best
            yield best

    def _score(self, parameters: np.ndarray) -> _ScoredBatch:
        """Roll out `parameters` (batch, count), and find what each rollout costs."""
        shape = self._shapes_in(parameters)
        strengths = self.settings.strength * np.exp(parameters[:, LOG_STRENGTH].clip(max=MAX_LOG_STRENGTH))
        paths = self.family.paths(shape, strengths)
        positions = paths[self.body.samples].transpose(2, 0, 1)  # (batch, samples, 3)
        judgement = self.body.judge(positions, parameters[:, self._elbow])
        judged = JudgedPaths(shape, positions, self.family.via_misses(paths), judgement)

        is_local = self.settings.method == "local"
        costs = self._costs.graded(judged) if is_local else self._costs.of_paper(judged)
        for cost in self._user_costs:
            costs += self._costs.of_user(cost, judged)

        cheapest = costs.sum(axis=1).argmin()
        best = Candidate(
            parameters=parameters[cheapest],
            cost=costs[cheapest].sum(),
            strength=strengths[cheapest],
            via_miss=judged.via_misses[cheapest].max(initial=0),
            path=paths[..., cheapest],
            dangers=judgement.dangers[cheapest],
            joints=None if judgement.joints is None else judgement.joints[cheapest],
        )
        return _ScoredBatch(costs, best)

    def _shapes_in(self, parameters: np.ndarray) -> np.ndarray:
        """The family's part (batch, modes, 3) of `parameters` (batch, count)."""
        return parameters[:, self._shape].reshape(len(parameters), -1, 3)

    def _step(self, noise: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """PI²'s change to the mean, after rollouts with `noise` (batch, count) and `costs` (batch, samples)."""
        if self.settings.method == "local":
            return pi2.credited_step(noise, costs, self._credit)
        # The paper judges the weights by the cost to go, and the other parameters by the whole cost.
        step = pi2.probabilities(costs.sum(axis=1)) @ noise
        basis = self.family.basis
        time_steps = self.body.samples.clip(max=basis.steps - 1)
        activations = basis.attractors[time_steps, 1:]
        step[self._shape] = pi2.cost_to_go_step(self._shapes_in(noise), costs, activations).ravel()
        return step

    def _first_guess(self, rng: np.random.Generator) -> Candidate:
        """The survey's best rollout; or, if the path is blocked in several places, the best for each joined."""
        along = self.family.progress[self.body.samples]
        blocked = along[self.unchanged().dangers > 0]
        parameters = self._survey(rng, blocked)
        before_gaps = np.flatnonzero(np.diff(blocked) * self.family.length > SEPARATE_BLOCKS)
        if not len(before_gaps):
            return self._score(parameters).best

        # Steering and the elbow act far along the path, so rollouts can be joined only if they share those.
        parameters[:, LOG_STRENGTH] = 0
        parameters[:, self._elbow] = 0
        scored = self._score(parameters)

        # Cut the path in the middle of each gap. A parameter comes from the rollout that won its section.
        cuts = (blocked[before_gaps] + blocked[before_gaps + 1]) / 2
        section_costs = np.add.reduceat(scored.costs, np.searchsorted(along, [0, *cuts]), axis=1)
        winners = section_costs.argmin(axis=0)
        places = self._credit @ along / self._credit.sum(axis=1).clip(min=_TINY_CREDIT)
        sources = winners[np.searchsorted(cuts, places)]
        joined = parameters[sources, np.arange(len(sources))]
        return self._score(np.array([scored.best.parameters, joined])).best

    def _survey(self, rng: np.random.Generator, blocked: np.ndarray) -> np.ndarray:
        """Parameters (batch, count) of ever wider detours, beginning with none."""
        breadth = 1 + BREADTH_PER_ATTEMPT * self._attempt
        count = round(self.body.survey_rollouts * breadth)
        parameters = rng.standard_normal((count, len(self._noise))) * self._noise * breadth
        parameters[:, LOG_STRENGTH] /= breadth  # Only the detours widen.

        detours = random_detours(rng, self.family, self.problem.size, count, blocked)
        widths = WIDEST_DETOUR * self.settings.shape_noise * breadth * np.linspace(0, 1, count)
        parameters[:, self._shape] = widths[:, None] * detours.reshape(count, -1)
        parameters[0] = 0
        return parameters

"""One PI² search for the shape, the steering strength and the elbow, and the costs that guide it."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from drillyard.core.errors import InputError
from drillyard.dmp.bodies import ArmBody, PointBody
from drillyard.dmp.family import Family
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.task import Task
from drillyard.learn import pi2

# A user's cost: times (samples,) and positions (batch, samples, dimensions) to (batch, samples) or (batch,).
Cost = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Weights against tracking, which costs the mean distance from the demonstration in the motion's size.
DANGER_WEIGHT = 60.0
VIA_WEIGHT = 100.0
BENDING_WEIGHT = 2e-5
DETOUR_WIDTHS = (0.07, 0.12, 0.2, np.inf)  # In the motion's size.
SEPARATE_BLOCKS = 1.0  # A clear stretch this long, in the motion's size, parts two detours.
# The paper's G for tracking and for a via point, its L and its R.
PAPER_TRACKING, PAPER_VIA, PAPER_COLLISION, PAPER_CONTROL = 10.0, 1e4, 1e4, 1e-5


@dataclasses.dataclass(frozen=True, eq=False)
class Candidate:
    """One rollout. `path` is (steps + 1, 3); `dangers` and `joints` are at the body's samples."""

    parameters: np.ndarray
    cost: float
    strength: float
    via_miss: float
    dangers: np.ndarray
    path: np.ndarray
    joints: np.ndarray | None


class Search:
    """Parameters are a vector: the change in log λ, the family's shape, then the body's elbow."""

    def __init__(
        self,
        task: Task,
        family: Family,
        body: PointBody | ArmBody,
        settings: PlanSettings,
        costs: Sequence[Cost],
    ) -> None:
        self.task, self.family, self.body, self.settings, self.costs = task, family, body, settings, costs
        self._shape = slice(1, 1 + family.noise.size)
        self._times = family.times[body.samples]
        self._via_samples = np.abs(self._times - task.via_shares[:, None]).argmin(axis=1)
        footprints = family.footprints[body.samples]
        self._credit = np.vstack(
            [np.ones(len(self._times)), footprints.T.repeat(3, axis=0), body.footprints.T]
        )
        spread = np.concatenate([family.noise.ravel(), np.ones(body.footprints.shape[1])])
        self._noise = np.concatenate([[settings.strength_noise], settings.shape_noise * spread])

    def unchanged(self, strength: float = 0.0) -> Candidate:
        """The demonstrated shape, steered with λ = `strength`."""
        parameters = np.zeros((1, len(self._noise)))
        parameters[0, 0] = np.log(strength / self.settings.strength) if strength else -np.inf
        return self.evaluate(parameters)[1]

    def run(self, rng: np.random.Generator, breadth: float = 1.0) -> Iterator[Candidate]:
        """The best rollout so far, after each update. `breadth` widens the first look around."""
        settings = self.settings
        mean, best = np.zeros(len(self._noise)), None
        if settings.method == "paper" and settings.strength_noise:
            mean[0] = 2 * (
                breadth - 1
            )  # A fixed cost of collision gives no hint, so begin with a stronger λ.
        for update, scale in enumerate(np.geomspace(1, settings.final_noise, settings.updates)):
            if update == 0 and settings.method == "local":
                best = self._first_guess(rng, breadth)
                mean = best.parameters
            else:
                noise = pi2.mirrored_noise(rng, settings.rollouts, len(mean)) * self._noise * scale
                costs, found = self.evaluate(mean + noise)
                mean = mean + self._step(noise, costs)
                best = found if best is None or found.cost < best.cost else best
            yield best

    def evaluate(self, parameters: np.ndarray) -> tuple[np.ndarray, Candidate]:
        """The costs (batch, samples) of `parameters` (batch, count), and the best of these rollouts."""
        task, family = self.task, self.family
        shape = parameters[:, self._shape].reshape(len(parameters), -1, 3)
        strengths = self.settings.strength * np.exp(parameters[:, 0].clip(max=8))
        paths = family.paths(shape, strengths)
        positions = paths[self.body.samples].transpose(2, 0, 1)
        judged = self.body.judge(positions, parameters[:, self._shape.stop :])
        via_misses = np.linalg.norm(family.misses(paths)[:-1], axis=1).T
        if self.settings.method == "paper":
            safe = judged.dangers.max(axis=1) <= self.body.margin / 2
            costs = self._paper_costs(positions, shape, via_misses, safe) + judged.efforts / len(self._times)
        else:
            costs = self._graded_costs(positions, via_misses, judged.dangers, judged.efforts)
        for cost in self.costs:
            costs += self._users_cost(cost, positions[..., : task.dimensions])
        k = costs.sum(axis=1).argmin()
        joints = None if judged.joints is None else judged.joints[k]
        miss = via_misses[k].max(initial=0)
        return costs, Candidate(
            parameters[k], costs[k].sum(), strengths[k], miss, judged.dangers[k], paths[..., k], joints
        )

    def _graded_costs(
        self, positions: np.ndarray, via_misses: np.ndarray, dangers: np.ndarray, efforts: np.ndarray
    ) -> np.ndarray:
        size = self.task.size
        offsets = (positions - self.family.reference[self.body.samples]) / size
        costs = np.linalg.norm(offsets, axis=2) + DANGER_WEIGHT * dangers / size + efforts
        gaps = np.diff(self.family.progress[self.body.samples])[:, None] * self.family.length
        bending = np.diff(np.diff(offsets, axis=1) / gaps, axis=1) / (gaps[1:] + gaps[:-1]) * 2
        costs[:, 1:-1] += BENDING_WEIGHT * (bending**2).sum(axis=2)
        costs /= len(self._times)
        np.add.at(costs.T, self._via_samples, VIA_WEIGHT / len(self._times) * via_misses.T / size)
        return costs

    def _paper_costs(
        self, positions: np.ndarray, shape: np.ndarray, via_misses: np.ndarray, safe: np.ndarray
    ) -> np.ndarray:
        """Equation 22 or, with via points, 23. The control cost is that of the change in the weights."""
        distances = np.linalg.norm(positions - self.family.demonstrated[self.body.samples], axis=2)
        rates = 0.5 * PAPER_CONTROL * (shape**2).sum(axis=(1, 2))[:, None]
        costs = (rates + PAPER_TRACKING * distances * (not via_misses.size)) * np.gradient(self._times)
        np.add.at(costs.T, self._via_samples, PAPER_VIA * via_misses.T)
        costs[:, -1] += PAPER_COLLISION * ~safe
        return costs

    def _users_cost(self, cost: Cost, positions: np.ndarray) -> np.ndarray:
        values = np.asarray(cost(self._times * self.task.dmp.duration, positions), dtype=float)
        if values.shape not in (positions.shape[:1], positions.shape[:2]) or not np.isfinite(values).all():
            raise InputError("a cost must return finite numbers, of shape (batch,) or (batch, samples)")
        return values.reshape(len(positions), -1) / len(self._times)

    def _step(self, noise: np.ndarray, costs: np.ndarray) -> np.ndarray:
        if self.settings.method == "local":
            return pi2.credited_step(noise, costs, self._credit)
        step = pi2.probabilities(costs.sum(axis=1)) @ noise
        basis = self.family.basis.attractors[self.body.samples.clip(max=self.family.basis.steps - 1), 1:]
        step[self._shape] = pi2.cost_to_go_step(
            noise[:, self._shape].reshape(len(noise), -1, 3), costs, basis
        ).ravel()
        return step

    def _first_guess(self, rng: np.random.Generator, breadth: float) -> Candidate:
        """The survey's best rollout; or, if the path is blocked in several places, the best for each joined."""
        along = self.family.progress[self.body.samples]
        blocked = along[self.unchanged().dangers > 0]
        parameters = self._survey(rng, breadth, blocked)
        apart = np.flatnonzero(np.diff(blocked) * self.family.length > SEPARATE_BLOCKS)
        if len(apart):
            parameters[:, 0], parameters[:, self._shape.stop :] = 0, 0
        costs, best = self.evaluate(parameters)
        if not len(apart):
            return best
        cuts = (blocked[apart] + blocked[apart + 1]) / 2
        winners = np.add.reduceat(costs, np.searchsorted(along, [0, *cuts]), axis=1).argmin(axis=0)
        owners = winners[np.searchsorted(cuts, self._credit @ along / self._credit.sum(axis=1).clip(1e-12))]
        joined = parameters[owners, np.arange(len(owners))]
        return self.evaluate(np.array([best.parameters, joined]))[1]

    def _survey(self, rng: np.random.Generator, breadth: float, blocked: np.ndarray) -> np.ndarray:
        """Broad detours in every direction, to choose on which side to pass before refining."""
        count = round(self.body.survey_rollouts * breadth)
        parameters = rng.standard_normal((count, len(self._noise))) * self._noise * breadth
        places = self.family.progress @ self.family.footprints / self.family.footprints.sum(axis=0)
        likeness = np.exp(-0.5 * ((places - places[:, None]) * self.family.length / 0.2) ** 2)
        likeness /= np.linalg.norm(likeness, axis=1, keepdims=True)
        displacements = likeness @ rng.standard_normal((count, len(places), 3)) * self.task.size
        if len(blocked):
            # Most detours leave the path only round the places where it is blocked.
            gaps = np.abs(places[:, None] - blocked).min(axis=1) * self.family.length
            widths = np.resize(DETOUR_WIDTHS, (count, 1))
            displacements *= np.exp(-0.5 * (gaps / widths) ** 2)[..., None]
        shape = self.family.shape_of(displacements) * self.family.noise.clip(max=1)
        sizes = 2.5 * self.settings.shape_noise * breadth * np.linspace(0, 1, count)[:, None]
        parameters[:, self._shape] = sizes * shape.reshape(count, -1)
        parameters[:, 0] /= breadth
        parameters[0] = 0
        return parameters

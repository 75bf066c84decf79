"""From a DMP and a scene to a safe plan: check the ends, search, verify, and search wider if need be."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from drillyard.arm import Arm, Obstacles
from drillyard.dmp.bodies import ArmBody, PointBody
from drillyard.dmp.family import Family
from drillyard.dmp.primitive import DMP
from drillyard.dmp.scene import Scene
from drillyard.dmp.search import Candidate, Cost, Search
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.task import Task, in_space, prepare
from drillyard.dmp.trajectory import Trajectory
from drillyard.dmp.verify import Motion, NoPlanError, check_fixed_points, verified

_thread_pools = functools.cache(ThreadpoolController)


@dataclasses.dataclass(frozen=True, eq=False)
class Update:
    """The best rollout of an attempt so far. Update 0 is the motion as demonstrated."""

    number: int
    attempt: int
    cost: float
    strength: float
    via_miss: float
    positions: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """A safe motion. With a robot, `joints` and `velocities` (samples, n) go with the path's times.

    `clearance` is a lower bound on the distance from obstacles and the table, and `deviation` the mean
    distance from `reference`, the demonstration carried to the scene's start and goal; both are in metres.
    """

    path: Trajectory
    joints: np.ndarray | None
    velocities: np.ndarray | None
    reference: Trajectory
    clearance: float
    deviation: float
    via_miss: float
    strength: float
    ignored_strays: int
    history: list[Update]
    task: Task


def plan(
    motion: DMP | Trajectory | Sequence[Trajectory],
    scene: Scene | None = None,
    settings: PlanSettings | None = None,
    *,
    points: ArrayLike | None = None,
    arm: Arm | None = None,
    costs: Sequence[Cost] = (),
    on_update: Callable[[Update], object] | None = None,
) -> Plan:
    """A plan that keeps the motion's shape and touches nothing, or a `NoPlanError` that says why not.

    `points` (count, 3) is a cloud besides the scene's. `arm` is the scene's robot, if it is loaded already.
    `costs` are added to the built-in ones. An exception raised by `on_update` stops the search.

    >>> line = Trajectory(np.linspace(0, 1, 50), np.linspace([0, 0], [1, 0], 50))
    >>> scene = Scene.of(clearance=0.05, obstacles=[{"sphere": {"center": [0.5, 0], "radius": 0.1}}])
    >>> plan(line, scene).clearance >= 0.05
    True
    """
    with _thread_pools().limit(limits=1):  # The matrices are so small that BLAS's threads only slow it.
        settings = settings or PlanSettings()
        dmp = motion if isinstance(motion, DMP) else DMP.fit(motion, settings.bases)
        return _plan(prepare(dmp, scene or Scene(), points, arm), _Planner(settings, costs, on_update))


def warm_up() -> None:
    """Compile or load every kernel now, so that the first real plan is as quick as the rest."""
    line = Trajectory(np.linspace(0, 4, 50), np.linspace([0.45, 0.3, 0.3], [0.45, -0.3, 0.3], 50))
    with contextlib.suppress(NoPlanError):
        plan(line, Scene(robot="panda"), PlanSettings(updates=2, attempts=1), points=[[0.45, 0, 0.29]])


def _plan(task: Task, planner: "_Planner") -> Plan:
    result, best = planner.solve(task)
    ignored = _strays_touched(task, result)
    if ignored:
        # A lone point is most likely noise, but it costs little to avoid one where that can be done.
        old = task.obstacles
        careful = Obstacles(old.spheres, old.boxes, np.vstack([old.points, task.strays]), old.grain)
        try:
            result, best = planner.solve(dataclasses.replace(task, obstacles=careful))
            ignored = 0
        except NoPlanError:
            pass
    reference = task.dmp.at(result.path.times / result.path.duration)
    return Plan(
        path=result.path,
        joints=result.joints,
        velocities=result.velocities,
        reference=reference,
        clearance=result.clearance,
        deviation=float(np.linalg.norm(result.path.positions - reference.positions, axis=1).mean()),
        via_miss=float(result.via_miss),
        strength=float(best.strength),
        ignored_strays=ignored,
        history=planner.history,
        task=task,
    )


def new_search(
    task: Task,
    family: Family,
    settings: PlanSettings,
    postures: np.ndarray,
    attempt: int = 0,
    costs: Sequence[Cost] = (),
) -> Search:
    """A search for the task's point or, from one of its `postures`, for its arm."""
    body = (
        ArmBody(task, task.arm, family, attempt, postures) if task.arm else PointBody(task, family, attempt)
    )
    return Search(task, family, body, settings, costs)


@dataclasses.dataclass
class _Planner:
    settings: PlanSettings
    costs: Sequence[Cost]
    on_update: Callable[[Update], object] | None
    history: list[Update] = dataclasses.field(default_factory=list)

    def solve(self, task: Task) -> tuple[Motion, Candidate]:
        family, rng = Family(task, self.settings), np.random.default_rng(self.settings.seed)
        failures = []
        starts = itertools.cycle(_feasible_variants(task))
        for attempt, (variant, postures) in zip(range(self.settings.attempts), starts, strict=False):
            search = new_search(variant, family, self.settings, postures, attempt, self.costs)
            if attempt == 0:
                best = self._record(search.unchanged(), attempt, task)
                if best.dangers.max() <= search.body.margin / 2 and not self.costs:
                    try:
                        return verified(search, best), best
                    except NoPlanError:
                        pass
            for best in search.run(rng, breadth=1 + attempt / 2):
                self._record(best, attempt, task)
            try:
                return verified(search, best), best
            except NoPlanError as error:
                failures.append((best.cost, error))
        raise min(failures, key=lambda failure: failure[0])[1]

    def _record(self, best: Candidate, attempt: int, task: Task) -> Candidate:
        positions = best.path[:, : task.dimensions].copy()
        numbers = float(best.cost), float(best.strength), float(best.via_miss)
        self.history.append(Update(len(self.history), attempt, *numbers, positions))
        if self.on_update:
            self.on_update(self.history[-1])
        return best


def _feasible_variants(task: Task) -> Iterator[tuple[Task, np.ndarray]]:
    """The variants whose fixed points are clear, each with the arm's postures at its start."""
    variants, refusals = task.variants(), []
    for variant in variants:
        try:
            yield variant, check_fixed_points(variant)
        except NoPlanError as error:
            refusals.append(error)
    if len(refusals) == len(variants):
        raise refusals[0]


def _strays_touched(task: Task, motion: Motion) -> int:
    """The number of stray points if `motion` comes within the clearance of any, else 0."""
    if not len(task.strays):
        return 0
    strays = Obstacles(points=task.strays, grain=0)
    if task.arm and motion.joints is not None:
        joints = motion.joints
        distances = task.arm.swept_clearance(
            joints[:-1], joints[1:], strays, None, 2 * task.clearance + 1e-3
        ).obstacles
    else:
        positions = in_space(motion.path.positions)
        distances = strays.distance(positions[:-1], positions[1:])
    return len(task.strays) if distances.min() <= task.clearance else 0

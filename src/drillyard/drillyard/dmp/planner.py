"""From a DMP and a scene to a safe plan: check the ends, search, verify, and search wider if need be."""

import contextlib
import dataclasses
import functools
import itertools
import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from drillyard.arm import Arm, Obstacles
from drillyard.arm.surfaces import Mesh
from drillyard.dmp.bodies import ArmBody, PointBody
from drillyard.dmp.clouds import Cloud
from drillyard.dmp.family import Family
from drillyard.dmp.geometry import matrices_of
from drillyard.dmp.planes import Plane, plane_of
from drillyard.dmp.primitive import DMP
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.scene import Scene
from drillyard.dmp.search import Candidate, Cost, Search
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.task import Task, in_space, prepare
from drillyard.dmp.trajectory import Trajectory
from drillyard.dmp.verify import Motion, check_fixed_points, verified

# A tool within this angle of a plane's normal faces it.
FACING = math.radians(30)
# A flat path this many times as long as its size works over a surface, rather than crossing it once.
WINDING = 2.5

_log = logging.getLogger(__name__)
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
    """A safe motion. With a robot, `joints`, `velocities` and `accelerations` (samples, n) go with the path's
    times.

    `reference` is the demonstration, carried to the scene's start and goal, at the `shares` (samples,) of
    its duration that the path's samples have reached. `deviation` is the mean distance from it, and
    `clearance` a lower bound on the distance from obstacles and the table; both are in metres.
    """

    path: Trajectory
    joints: np.ndarray | None
    velocities: np.ndarray | None
    accelerations: np.ndarray | None
    shares: np.ndarray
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
    files: Mapping[str, Cloud] | None = None,
    costs: Sequence[Cost] = (),
    on_update: Callable[[Update], object] | None = None,
) -> Plan:
    """A plan that keeps the motion's shape and touches nothing, or a `NoPlanError` that says why not.

    `points` (count, 3) is a cloud besides the scene's. `arm` is the scene's robot and `files` what its cloud
    files hold, if they are loaded already. `costs` are added to the built-in ones. An
    exception raised by `on_update` stops the search.

    >>> line = Trajectory(np.linspace(0, 1, 50), np.linspace([0, 0], [1, 0], 50))
    >>> scene = Scene.of(clearance=0.05, obstacles=[{"sphere": {"center": [0.5, 0], "radius": 0.1}}])
    >>> plan(line, scene).clearance >= 0.05
    True
    """
    with _thread_pools().limit(limits=1):  # The matrices are so small that BLAS's threads only slow it.
        settings = settings or PlanSettings()
        dmp = motion if isinstance(motion, DMP) else DMP.fit(motion, settings.bases)
        return _plan(prepare(dmp, scene or Scene(), points, arm, files), _Planner(settings, costs, on_update))


def warm_up() -> None:
    """Compile or load every kernel now, so that the first real plan is as quick as the rest."""
    line = Trajectory(np.linspace(0, 0.5, 50), np.linspace([0.45, 0.3, 0.3], [0.45, -0.3, 0.3], 50))
    Mesh.covered([np.eye(3)], 1.0, np.zeros(3), 1.0).encloses(np.zeros(3))
    for points in ([[0.45, 0, 0.29]], None):  # The first is searched for, and the second slowed.
        with contextlib.suppress(NoPlanError):
            plan(line, Scene(robot="panda"), PlanSettings(updates=2, attempts=1), points=points)


def _plan(task: Task, planner: "_Planner") -> Plan:
    result, best = planner.solve(task)
    ignored = _strays_touched(task, result)
    if ignored:
        # A lone point is most likely noise, but it costs little to avoid one where that can be done.
        careful = task.obstacles.with_points(task.strays)
        try:
            result, best = planner.solve(dataclasses.replace(task, obstacles=careful))
            ignored = 0
        except NoPlanError:
            pass
    reference = dataclasses.replace(task.dmp.at(result.shares), times=result.path.times)
    arm_motion = result.arm_motion
    return Plan(
        path=result.path,
        joints=arm_motion.joints if arm_motion else None,
        velocities=arm_motion.velocities if arm_motion else None,
        accelerations=arm_motion.accelerations if arm_motion else None,
        shares=result.shares,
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
        """The motion as demonstrated if that is safe, or else the first search's result that is."""
        family = Family(task, self.settings)
        starts, starts_again = itertools.tee(_feasible_variants(task))
        searches = (
            new_search(one, family, self.settings, postures, 0, self.costs) for one, postures in starts
        )
        first = next(searches)
        shown = self._record(first.unchanged(), 0, task)
        is_obstructed = first.body.is_obstructed(shown.dangers, shown.joints)
        if not is_obstructed and not self.costs:
            # With nothing in the way, another heading of the tool is better than another path.
            tries = itertools.chain([(first, shown)], ((other, other.unchanged()) for other in searches))
            for search, candidate in tries:
                with contextlib.suppress(NoPlanError):
                    return verified(search, candidate), candidate
        return self._searched(task, family, itertools.cycle(starts_again), is_obstructed)

    def _searched(
        self, task: Task, family: Family, starts: Iterator[tuple[Task, np.ndarray]], is_obstructed: bool
    ) -> tuple[Motion, Candidate]:
        rng = np.random.default_rng(self.settings.seed)
        attempts = self.settings.attempts
        plane = plane_of(family.reference) if task.dimensions == 3 else None
        flat_attempts = _flat_attempts(task, family, plane, is_obstructed, attempts) if plane else 0
        failures = []
        for attempt, (variant, postures) in zip(range(attempts), starts, strict=False):
            paths = family.within(plane) if plane and attempt < flat_attempts else family
            search = new_search(variant, paths, self.settings, postures, attempt, self.costs)
            for best in search.run(rng, breadth=1 + attempt / 2):
                self._record(best, attempt, task)
            try:
                motion = verified(search, best)
            except NoPlanError as error:
                failures.append((best.cost, error))
                continue
            if 0 < flat_attempts <= attempt:
                _log.warning(
                    "The motion is flat, but no safe path was found in its plane, so the plan leaves it."
                )
            return motion, best
        refusal = min(failures, key=lambda failure: failure[0])[1]
        if flat_attempts == attempts and refusal.reason is not Reason.TOO_FAST:
            raise NoPlanError(
                refusal.reason, f"{refusal.detail}; the motion is flat, so it keeps to its plane"
            )
        raise refusal

    def _record(self, best: Candidate, attempt: int, task: Task) -> Candidate:
        positions = best.path[:, : task.dimensions].copy()
        numbers = float(best.cost), float(best.strength), float(best.via_miss)
        self.history.append(Update(len(self.history), attempt, *numbers, positions))
        if self.on_update:
            self.on_update(self.history[-1])
        return best


def _flat_attempts(task: Task, family: Family, plane: Plane, is_obstructed: bool, attempts: int) -> int:
    """How many of the attempts keep a flat motion in its plane.

    Any plain arch is flat too, with the tool hanging along it, and may pass an obstacle on either side. But a
    tool that faces the plane and winds about in it works on a surface, which it must neither leave nor enter.
    """
    tool_axes = matrices_of(task.orientations(family.times))[:, :, 2]
    faces_plane = np.abs(tool_axes @ plane.normal).min() > math.cos(FACING)
    winds = family.length > WINDING
    if task.arm and faces_plane and winds:
        return attempts
    return math.ceil(attempts / 2) if faces_plane or winds or not is_obstructed else 0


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
    if task.arm and motion.arm_motion:
        joints = motion.arm_motion.joints
        distances = task.arm.swept_clearance(
            joints[:-1], joints[1:], strays, None, 2 * task.clearance + 1e-3
        ).obstacles
    else:
        positions = in_space(motion.path.positions)
        distances = strays.distance(positions[:-1], positions[1:])
    return len(task.strays) if distances.min() <= task.clearance else 0

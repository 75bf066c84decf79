"""From a DMP and a scene to a safe plan: check the ends, search, verify, and search wider if need be."""

import contextlib
import dataclasses
import functools
import itertools
import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from drillyard.arm import Arm, Obstacles
from drillyard.arm.surfaces import Mesh
from drillyard.dmp.files.clouds import Cloud
from drillyard.dmp.planning.finishing import VerifiedMotion, finish
from drillyard.dmp.planning.fixed_points import FeasibleVariant, feasible_variants
from drillyard.dmp.planning.preparation import prepare
from drillyard.dmp.planning.results import Plan, SearchUpdate
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.primitive.planes import Plane, plane_of
from drillyard.dmp.primitive.quaternions import matrices_of
from drillyard.dmp.primitive.trajectory import Trajectory, in_space
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.scene import PlanningScene
from drillyard.dmp.search.costs import UserCost
from drillyard.dmp.search.family import PathFamily
from drillyard.dmp.search.optimiser import Candidate, PathSearch
from drillyard.dmp.settings import PlanSettings

# A tool within this angle of a plane's normal faces it.
FACING = math.radians(30)
# A flat path this many times as long as its size works over a surface, rather than crossing it once.
WINDING = 2.5
# Distances from stray points are measured this far beyond twice the clearance, which may be zero.
STRAY_HORIZON = 1e-3  # m

_log = logging.getLogger(__name__)
_thread_pools = functools.cache(ThreadpoolController)


def plan(
    motion: DMP | Trajectory | Sequence[Trajectory],
    scene: PlanningScene | None = None,
    settings: PlanSettings | None = None,
    *,
    points: ArrayLike | None = None,
    arm: Arm | None = None,
    files: Mapping[str, Cloud] | None = None,
    costs: Sequence[UserCost] = (),
    on_update: Callable[[SearchUpdate], object] | None = None,
) -> Plan:
    """A plan that keeps the motion's shape and touches nothing, or a `NoPlanError` that says why not.

    `points` (count, 3) is a cloud besides the scene's. `arm` is the scene's robot and `files` what its cloud
    files hold, if they are loaded already. `costs` are added to the built-in ones. An exception raised by
    `on_update` stops the search.

    >>> line = Trajectory(np.linspace(0, 1, 50), np.linspace([0, 0], [1, 0], 50))
    >>> scene = PlanningScene.of(clearance=0.05, obstacles=[{"sphere": {"center": [0.5, 0], "radius": 0.1}}])
    >>> plan(line, scene).clearance >= 0.05
    True
    """
    settings = settings or PlanSettings()
    with _thread_pools().limit(limits=1):  # The matrices are so small that BLAS's threads only slow it.
        dmp = motion if isinstance(motion, DMP) else DMP.fit(motion, settings.bases)
        problem = prepare(dmp, scene or PlanningScene(), points, arm, files)
        return _Planner(settings, costs, on_update).plan(problem)


def warm_up() -> None:
    """Compile or load every kernel now, so that the first real plan is as quick as the rest."""
    origin = np.zeros(3)
    Mesh.covered([np.eye(3)], 1.0, origin, 1.0).encloses(origin)

    hasty_line = Trajectory(np.linspace(0, 0.5, 50), np.linspace([0.45, 0.3, 0.3], [0.45, -0.3, 0.3], 50))
    on_the_line = [[0.45, 0, 0.29]]
    for points in (on_the_line, None):  # The first is searched for, and the second slowed.
        with contextlib.suppress(NoPlanError):
            plan(hasty_line, PlanningScene(robot="panda"), PlanSettings(updates=2, attempts=1), points=points)


class _Solution(NamedTuple):
    motion: VerifiedMotion
    candidate: Candidate  # What it was made from.


class _FailedAttempt(NamedTuple):
    cost: float
    refusal: NoPlanError


@dataclasses.dataclass
class _Planner:
    """Makes one plan, and keeps the history of its searches."""

    settings: PlanSettings
    costs: Sequence[UserCost]
    on_update: Callable[[SearchUpdate], object] | None
    history: list[SearchUpdate] = dataclasses.field(default_factory=list)

    def plan(self, problem: PlanningProblem) -> Plan:
        solution = self._solve(problem)
        ignored_strays = 0
        if _touches_strays(problem, solution.motion):
            # A lone point is most likely noise, but it costs little to avoid one where that can be done.
            with_strays = problem.obstacles.with_points(problem.strays)
            try:
                solution = self._solve(dataclasses.replace(problem, obstacles=with_strays))
            except NoPlanError:
                ignored_strays = len(problem.strays)

        motion = solution.motion
        arm_motion = motion.arm_motion
        reference = dataclasses.replace(problem.dmp.at(motion.shares), times=motion.path.times)
        deviations = np.linalg.norm(motion.path.positions - reference.positions, axis=1)
        return Plan(
            path=motion.path,
            joints=arm_motion.joints if arm_motion else None,
            velocities=arm_motion.velocities() if arm_motion else None,
            accelerations=arm_motion.accelerations() if arm_motion else None,
            shares=motion.shares,
            reference=reference,
            clearance=motion.clearance,
            deviation=float(deviations.mean()),
            via_miss=motion.via_miss,
            strength=float(solution.candidate.strength),
            ignored_strays=ignored_strays,
            history=self.history,
            problem=problem,
        )

    def _solve(self, problem: PlanningProblem) -> _Solution:
        """The motion as demonstrated if that is safe, or else the first search's result that is."""
        family = PathFamily(problem, self.settings)
        # Each variant is checked only when it is first needed, and then remembered for the searches.
        variants, variants_for_searches = itertools.tee(feasible_variants(problem))

        search = self._new_search(next(variants), family, attempt=0)
        shown = search.unchanged()
        self._record(shown, problem, attempt=0)
        is_obstructed = search.body.is_obstructed(shown.dangers, shown.joints)
        if not is_obstructed and not self.costs:
            with contextlib.suppress(NoPlanError):
                return _Solution(finish(search, shown), shown)
            # With nothing in the way, another heading of the tool is better than another path.
            for variant in variants:
                search = self._new_search(variant, family, attempt=0)
                shown = search.unchanged()
                with contextlib.suppress(NoPlanError):
                    return _Solution(finish(search, shown), shown)
        return self._search(problem, family, itertools.cycle(variants_for_searches), is_obstructed)

    def _search(
        self,
        problem: PlanningProblem,
        family: PathFamily,
        variants: Iterator[FeasibleVariant],
        is_obstructed: bool,
    ) -> _Solution:
        """Search ever more widely, each time with the next of `variants`, until a result is safe."""
        rng = np.random.default_rng(self.settings.seed)
        attempts = self.settings.attempts
        plane = plane_of(family.reference) if problem.dimensions == 3 else None
        flat_attempts = _flat_attempts(problem, family, plane, is_obstructed, attempts) if plane else 0
        flat_family = family.within(plane) if plane else family

        failures = []
        for attempt in range(attempts):
            keeps_plane = attempt < flat_attempts
            search = self._new_search(next(variants), flat_family if keeps_plane else family, attempt)
            for best in search.run(rng):
                self._record(best, problem, attempt)
            try:
                motion = finish(search, best)
            except NoPlanError as refusal:
                failures.append(_FailedAttempt(best.cost, refusal))
                continue
            if flat_attempts and not keeps_plane:
                _log.warning(
                    "The motion is flat, but no safe path was found in its plane, so the plan leaves it."
                )
            return _Solution(motion, best)

        nearest = min(failures, key=lambda failure: failure.cost).refusal
        if flat_attempts == attempts and nearest.reason is not Reason.TOO_FAST:
            raise NoPlanError(
                nearest.reason, f"{nearest.detail}; the motion is flat, so it keeps to its plane"
            )
        raise nearest

    def _new_search(self, variant: FeasibleVariant, family: PathFamily, attempt: int) -> PathSearch:
        return PathSearch(variant.problem, family, self.settings, variant.postures, attempt, self.costs)

    def _record(self, best: Candidate, problem: PlanningProblem, attempt: int) -> None:
        update = SearchUpdate(
            number=len(self.history),
            attempt=attempt,
            cost=float(best.cost),
            strength=float(best.strength),
            via_miss=float(best.via_miss),
            positions=best.path[:, : problem.dimensions].copy(),
        )
        self.history.append(update)
        if self.on_update:
            self.on_update(update)


def _flat_attempts(
    problem: PlanningProblem, family: PathFamily, plane: Plane, is_obstructed: bool, attempts: int
) -> int:
    """How many of the attempts keep a flat motion in its plane.

    Any plain arch is flat too, with the tool hanging along it, and may pass an obstacle on either side. But a
    tool that faces the plane and winds about in it works on a surface, which it must neither leave nor enter.
    """
    tool_z_axes = matrices_of(problem.orientations(family.times))[:, :, 2]
    faces_plane = np.abs(tool_z_axes @ plane.normal).min() > math.cos(FACING)
    winds = family.length > WINDING
    if problem.arm and faces_plane and winds:
        return attempts
    if faces_plane or winds or not is_obstructed:
        return math.ceil(attempts / 2)
    return 0


def _touches_strays(problem: PlanningProblem, motion: VerifiedMotion) -> bool:
    """Whether `motion` comes within the clearance of any of the clouds' lone points."""
    if not len(problem.strays):
        return False
    strays = Obstacles(points=problem.strays, grain=0)
    if problem.arm and motion.arm_motion:
        joints = motion.arm_motion.joints
        horizon = 2 * problem.clearance + STRAY_HORIZON
        found = problem.arm.swept_clearance(joints[:-1], joints[1:], strays, table=None, horizon=horizon)
        distances = found.obstacles
    else:
        positions = in_space(motion.path.positions)
        distances = strays.distance(positions[:-1], positions[1:])
    return bool(distances.min() <= problem.clearance)

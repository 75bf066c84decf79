"""An arm's limits, kinematics and clearance. Every method takes batches: joints are (..., n)."""

import dataclasses
import functools
import math
from typing import Literal, NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm.collision.clearance import (
    ITSELF_ROW,
    OBSTACLES_ROW,
    TABLE_ROW,
    ClearanceQuery,
    measure_batch,
)
from drillyard.arm.collision.model import CollisionModel, capsules_at
from drillyard.arm.collision.sweeps import cut_motions
from drillyard.arm.geometry.capsules import farthest_extents
from drillyard.arm.kinematics.chain import SerialChain
from drillyard.arm.kinematics.inverse import (
    AXIS_ROWS,
    POSE_ROWS,
    POSITION_ROWS,
    Linkage,
    NewtonOptions,
    follow_paths,
)
from drillyard.arm.obstacles import Obstacles

Match = Literal["position", "axis", "pose"]

POINTING_DOWN = np.diag([1.0, -1.0, -1.0])
REACHED = 1e-5  # m; a smaller miss is a solution
# What the arm keeps from itself. It needs less than from obstacles, since its own links are known exactly.
SELF_CLEARANCE = 0.004  # m

_ROWS_TO_MATCH = {"position": POSITION_ROWS, "axis": AXIS_ROWS, "pose": POSE_ROWS}
_SOLVE_ITERATIONS = 60  # a guess may be far off, unlike the last sample of a path
_NO_OBSTACLES = Obstacles()
_SWEEP_BATCH = 4096  # postures at a time, which bounds the memory for their frames


class Clearance(NamedTuple):
    """The least distances of the arm, in metres; negative where it overlaps."""

    obstacles: np.ndarray
    table: np.ndarray
    itself: np.ndarray

    @property
    def least(self) -> np.ndarray:
        """The least of the three."""
        return np.minimum(np.minimum(self.obstacles, self.table), self.itself)


@dataclasses.dataclass(frozen=True, eq=False)
class Arm(SerialChain):
    """A serial chain with limits and a shape. `load_arm` makes one.

    Units are radians (metres for a sliding joint), seconds and newton metres. The arrays are (n,).
    """

    max_speed: np.ndarray
    acceleration_limits: np.ndarray
    jerk_limits: np.ndarray
    limits_source: str  # Where the acceleration limits come from, in words.
    max_torque: np.ndarray  # Infinite where the model gives none.
    endless: np.ndarray  # Joints that turn without end; `lower` and `upper` span two turns of them.
    home: np.ndarray
    tool_name: str  # The link or site, as the model names it.
    tool_site: str
    collision_model: CollisionModel = dataclasses.field(repr=False)
    source: mujoco.MjSpec = dataclasses.field(repr=False)

    def spec(self) -> mujoco.MjSpec:
        """A copy of the MuJoCo model to add to and compile. Its site `tool_site` marks the tool."""
        return self.source.copy()

    def around(self, joints: ArrayLike) -> "Arm":
        """The same arm, with each endless joint free to turn once either way from `joints` (n,)."""
        if not self.endless.any():
            return self
        joints = self._checked(joints)
        whole_turns = np.round((joints - self.home) / math.tau) * math.tau
        return dataclasses.replace(
            self,
            lower=np.where(self.endless, joints - math.tau, self.lower),
            upper=np.where(self.endless, joints + math.tau, self.upper),
            home=self.home + self.endless * whole_turns,
        )

    @property
    def first(self) -> np.ndarray:
        """The row (n + 2,) at which each link's capsules begin; see `CollisionModel`."""
        return self.collision_model.first

    @functools.cached_property
    def levers(self) -> np.ndarray:
        """For each joint (n,), the farthest that any point of the arm can move per unit of its motion."""
        link_extents = np.maximum.reduceat(farthest_extents(self.collision_model.capsules), self.first[:-1])
        link_lengths = self._link_lengths()
        strokes = self._strokes()
        levers = np.empty(self.dof)
        beyond = 0.0  # how far the rest of the arm extends from the next joint
        for joint in reversed(range(self.dof)):
            link = joint + 1
            levers[joint] = max(link_extents[link], link_lengths[link] + beyond)
            beyond = levers[joint] + strokes[joint]
        return np.where(self.slides, 1.0, levers)

    @functools.cached_property
    def extent(self) -> float:
        """A distance from the base frame's origin that no moving part can exceed."""
        moving_capsules = self.collision_model.capsules[self.first[1] :]
        return self.reach + float(farthest_extents(moving_capsules).max())

    def placed_capsules(self, joints: ArrayLike) -> np.ndarray:
        """The capsules (..., count, 7) that enclose the arm: both ends of the axis, then the radius."""
        placed = capsules_at(self.frames(joints), self.collision_model.capsules, self.first)
        shells = self.first[:-1]
        return np.delete(placed, shells, axis=-2)

    def clearance(
        self,
        joints: ArrayLike,
        obstacles: Obstacles = _NO_OBSTACLES,
        table: float | None = 0.0,
        horizon: float = math.inf,
        self_horizon: float = math.inf,
        slack: float = 0.0,
    ) -> Clearance:
        """Distances (...) from `obstacles`, from a table at height `table`, and between the arm's own links.

        Distances beyond `horizon` read as `horizon`, and those between links stop at `self_horizon` too.
        One from a cloud may be up to `slack` too large. All three make the search much quicker.
        """
        frames = self.frames(joints)
        query = ClearanceQuery(
            tree=obstacles.tree,
            boxes=obstacles.half_boxes,
            table=-math.inf if table is None else float(table),
            horizon=float(horizon),
            self_horizon=float(min(horizon, self_horizon)),
            slack=float(slack),
        )
        distances = np.empty((3, *frames.shape[:-3]))
        batch = frames.reshape(-1, self.dof + 2, 3, 4)
        measure_batch(self.collision_model, batch, query, distances.reshape(3, -1))
        return Clearance(distances[OBSTACLES_ROW], distances[TABLE_ROW], distances[ITSELF_ROW])

    def swept_clearance(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        obstacles: Obstacles = _NO_OBSTACLES,
        table: float | None = 0.0,
        horizon: float = math.inf,
        resolution: float = 0.001,
    ) -> Clearance:
        """Lower bounds (...) on the clearance all along straight joint motions, at most `resolution` too low.

        Each motion is cut into pieces so short that no point of the arm strays more than `resolution` from
        where it is in the middle of the piece.
        """
        starts, ends = np.broadcast_arrays(self._checked(starts), self._checked(ends))
        pieces = cut_motions(
            starts.reshape(-1, self.dof), ends.reshape(-1, self.dof), self.levers, resolution
        )
        batches = np.split(pieces.middles, range(_SWEEP_BATCH, len(pieces.middles), _SWEEP_BATCH))
        at_middles = [self.clearance(batch, obstacles, table, horizon + resolution) for batch in batches]
        least = np.minimum.reduceat(np.hstack(at_middles), pieces.first, axis=1)
        bounds = np.minimum(least - pieces.strays, horizon)
        return Clearance(*bounds.reshape(3, *starts.shape[:-1]))

    def solve(
        self,
        positions: ArrayLike,
        guesses: ArrayLike,
        rotations: ArrayLike = POINTING_DOWN,
        match: Match = "pose",
    ) -> tuple[np.ndarray, np.ndarray]:
        """Joints (..., n) within limits, near `guesses`, that put the tool at `positions` (..., 3).

        `match` says how much of `rotations` (..., 3, 3) is met: none, the z axis, or all. Also returns the
        misses (...) in metres, a radian counting as 0.25 m: below `REACHED` where a solution was found.
        """
        shape = np.broadcast_shapes(
            np.shape(positions)[:-1], np.shape(guesses)[:-1], np.shape(rotations)[:-2]
        )
        # Each pose is a path of one sample.
        path_positions = np.broadcast_to(positions, (*shape, 3))[..., None, :]
        path_rotations = np.asarray(rotations)[..., None, :, :]
        joints, misses = self.follow(
            path_positions, guesses, path_rotations, match, iterations=_SOLVE_ITERATIONS
        )
        return joints[..., 0, :], misses[..., 0]

    def follow(
        self,
        positions: ArrayLike,
        start: ArrayLike,
        rotations: ArrayLike = POINTING_DOWN,
        match: Match = "pose",
        pushes: ArrayLike = 0.0,
        relax: float = 0.0,
        tolerance: float = 1e-7,
        iterations: int = 12,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Joints (..., samples, n) that move least from `start` (..., n) along `positions` (..., samples, 3).

        Each sample's search begins at the previous solution plus `pushes` (..., samples, n), which is how to
        steer a redundant arm's elbow; joints near a limit also retreat by the share `relax` of the way out
        of its zone. Returns the misses too, as `solve` does.
        """
        positions = np.array(positions, dtype=float, order="C")
        shape = positions.shape[:-1]
        samples = positions.shape[-2]
        paths_share_rotations = np.ndim(rotations) <= 3
        each_rotation = np.empty((samples, 3, 3) if paths_share_rotations else (*shape, 3, 3))
        each_rotation[:] = rotations

        joints = np.empty((*shape, self.dof))
        joints[:] = pushes
        joints[..., 0, :] += self._checked(start)
        misses = np.empty(shape)
        follow_paths(
            Linkage(self.origins, self.slides, self.lower, self.upper),
            NewtonOptions(_ROWS_TO_MATCH[match], float(relax), float(tolerance), iterations),
            positions.reshape(-1, samples, 3),
            each_rotation.reshape(-1, samples, 3, 3),
            joints.reshape(-1, samples, self.dof),
            misses.reshape(-1, samples),
        )
        return joints, misses

    def postures(
        self, position: ArrayLike, rotation: ArrayLike = POINTING_DOWN, match: Match = "pose", tries: int = 64
    ) -> np.ndarray:
        """Ways (count, n) to reach one pose, nearest to `home` first; none if it is out of reach."""
        random_joints = self.random_joints(np.random.default_rng(0), tries)
        # The first half of the guesses spread out from home, and the rest lie anywhere.
        shares = np.linspace(0, 2, tries).clip(max=1)[:, None]
        guesses = self.home + shares * (random_joints - self.home)
        joints, misses = self.solve(position, guesses, rotation, match)
        solutions = joints[misses < REACHED]
        return solutions[np.linalg.norm(solutions - self.home, axis=1).argsort()]

"""An arm's limits, kinematics and clearance. Every method takes batches: joints are (..., n)."""

import dataclasses
import functools
import math
from typing import Literal, NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm import distances, kinematics
from drillyard.arm.hulls import Hulls
from drillyard.arm.obstacles import Obstacles
from drillyard.core.errors import InputError

Match = Literal["position", "axis", "pose"]
_ROWS = {"position": 3, "axis": 5, "pose": 6}
_NO_OBSTACLES = Obstacles()

POINTING_DOWN = np.diag([1.0, -1.0, -1.0])
REACHED = 1e-5  # m
# What the arm keeps from itself. It needs less than from obstacles, since its own links are known exactly.
SELF_CLEARANCE = 0.004  # m
MAX_SWEEP_SAMPLES = 2_000_000
_SWEEP_BATCH = 4096


class Clearance(NamedTuple):
    """The least distances of the arm, in metres; negative where it overlaps."""

    obstacles: np.ndarray
    table: np.ndarray
    itself: np.ndarray

    @property
    def least(self) -> np.ndarray:
        return np.minimum(np.minimum(self.obstacles, self.table), self.itself)


@dataclasses.dataclass(frozen=True, eq=False)
class Arm:
    """A serial chain of n joints from a fixed base to a tool. `load_arm` makes one.

    Units are radians (metres for a sliding joint), seconds and newton metres.
    """

    name: str
    joint_names: tuple[str, ...]
    lower: np.ndarray
    upper: np.ndarray
    max_speed: np.ndarray
    acceleration_limits: np.ndarray
    jerk_limits: np.ndarray
    limits_source: str  # Where the acceleration limits come from, in words.
    max_torque: np.ndarray  # Infinite where the model gives none.
    endless: np.ndarray  # Joints that turn without end; `lower` and `upper` span two turns of them.
    home: np.ndarray
    tool_name: str  # The link or site, as the model names it.
    tool_site: str
    # The kernels' view of the arm; see `kinematics` and `distances`.
    origins: np.ndarray = dataclasses.field(repr=False)
    slides: np.ndarray = dataclasses.field(repr=False)
    capsules: np.ndarray = dataclasses.field(repr=False)
    first: np.ndarray = dataclasses.field(repr=False)
    pairs: np.ndarray = dataclasses.field(repr=False)
    lifts: np.ndarray = dataclasses.field(repr=False)
    hulls: Hulls = dataclasses.field(repr=False)
    source: mujoco.MjSpec = dataclasses.field(repr=False)

    def spec(self) -> mujoco.MjSpec:
        """A copy of the MuJoCo model to add to and compile. Its site `tool_site` marks the tool."""
        return self.source.copy()

    def around(self, joints: ArrayLike) -> "Arm":
        """The same arm, with each endless joint free to turn once either way from `joints` (n,)."""
        if not self.endless.any():
            return self
        joints = self._joints(joints)
        whole_turns = np.round((joints - self.home) / math.tau) * math.tau
        return dataclasses.replace(
            self,
            lower=np.where(self.endless, joints - math.tau, self.lower),
            upper=np.where(self.endless, joints + math.tau, self.upper),
            home=self.home + self.endless * whole_turns,
        )

    @property
    def dof(self) -> int:
        return len(self.joint_names)

    @functools.cached_property
    def levers(self) -> np.ndarray:
        """For each joint, the farthest that any point of the arm can move per unit of its motion."""
        extents = np.linalg.norm(self.capsules[:, :6].reshape(-1, 2, 3), axis=2).max(axis=1)
        extents = np.maximum.reduceat(extents + self.capsules[:, 6], self.first[:-1])[1:]
        travel = np.where(self.slides, np.maximum(-self.lower, self.upper), 0)
        offsets = np.linalg.norm(self.origins[:, :, 3], axis=1)
        levers, beyond = np.empty(self.dof), 0.0
        for j in reversed(range(self.dof)):
            levers[j] = max(extents[j], offsets[j + 1] + beyond)
            beyond = levers[j] + travel[j]
        return np.where(self.slides, 1.0, levers)

    @functools.cached_property
    def reach(self) -> float:
        """A distance from the base frame's origin that the tool cannot exceed."""
        travel = np.maximum(-self.lower, self.upper)[self.slides].sum()
        return float(np.linalg.norm(self.origins[:, :, 3], axis=1).sum() + travel)

    @functools.cached_property
    def extent(self) -> float:
        """A distance from the base frame's origin that no moving part can exceed."""
        radii = (
            np.linalg.norm(self.capsules[:, :6].reshape(-1, 2, 3), axis=2).max(axis=1) + self.capsules[:, 6]
        )
        return self.reach + float(radii[self.first[1] :].max())

    def frames(self, joints: ArrayLike) -> np.ndarray:
        """The frames [R | p] of the base, each link and the tool: (..., n + 2, 3, 4)."""
        joints = self._joints(joints)
        frames = np.empty((*joints.shape[:-1], self.dof + 2, 3, 4))
        flat = frames.reshape(-1, self.dof + 2, 3, 4)
        kinematics.place(self.origins, self.slides, joints.reshape(-1, self.dof), flat)
        return frames

    def tool_pose(self, joints: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The tool's position (..., 3) and rotation matrix (..., 3, 3). The tool points along its z axis."""
        tool = self.frames(joints)[..., -1, :, :]
        return tool[..., 3].copy(), tool[..., :3].copy()

    def jacobian(self, joints: ArrayLike) -> np.ndarray:
        """The tool's linear and angular velocity (..., 6, n), in the base's axes, per unit of joint speed."""
        frames = self.frames(joints)
        axes, offsets = frames[..., 1:-1, :, 2], frames[..., -1:, :, 3] - frames[..., 1:-1, :, 3]
        slides = self.slides[:, None]
        columns = np.concatenate([np.where(slides, axes, np.cross(axes, offsets)), axes * ~slides], axis=-1)
        return columns.swapaxes(-1, -2)

    def placed_capsules(self, joints: ArrayLike, shells: bool = False) -> np.ndarray:
        """The capsules (..., count, 7) that enclose the arm: both ends of the axis, then the radius."""
        frames = self.frames(joints)[..., np.repeat(np.arange(self.dof + 1), np.diff(self.first)), :, :]
        placed = np.empty((*frames.shape[:-2], 7))
        for end in (slice(0, 3), slice(3, 6)):
            placed[..., end] = (frames[..., :3] @ self.capsules[:, end, None])[..., 0] + frames[..., 3]
        placed[..., 6] = self.capsules[:, 6]
        return placed if shells else np.delete(placed, self.first[:-1], axis=-2)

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
        out = np.empty((3, *frames.shape[:-3]))
        distances.arm_clearance(
            frames.reshape(-1, self.dof + 2, 3, 4),
            self.capsules,
            self.first,
            self.pairs,
            self.lifts,
            self.hulls,
            -math.inf if table is None else float(table),
            obstacles.tree,
            obstacles.half_boxes,
            float(horizon),
            float(min(horizon, self_horizon)),
            float(slack),
            out.reshape(3, -1),
        )
        return Clearance(*out)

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
        starts, ends = np.broadcast_arrays(self._joints(starts), self._joints(ends))
        shape, steps = starts.shape[:-1], (ends - starts).reshape(-1, self.dof)
        travel = np.abs(steps) @ self.levers / 2
        if travel.sum() / resolution > MAX_SWEEP_SAMPLES:
            raise InputError(f"the motion needs more than the limit of {MAX_SWEEP_SAMPLES:,} checks")
        pieces = np.ceil(travel / resolution).clip(1).astype(int)
        owner, first = np.repeat(np.arange(len(steps)), pieces), np.cumsum(pieces) - pieces
        shares = (np.arange(len(owner)) - first[owner] + 0.5) / pieces[owner]
        joints = starts.reshape(-1, self.dof)[owner] + shares[:, None] * steps[owner]
        batches = np.split(joints, range(_SWEEP_BATCH, len(joints), _SWEEP_BATCH))
        found = np.hstack([self.clearance(part, obstacles, table, horizon + resolution) for part in batches])
        bounds = np.minimum(np.minimum.reduceat(found, first, axis=1) - travel / pieces, horizon)
        return Clearance(*bounds.reshape(3, *shape))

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
        joints, misses = self.follow(
            np.broadcast_to(positions, (*shape, 3))[..., None, :],
            guesses,
            np.asarray(rotations)[..., None, :, :],
            match,
            iterations=60,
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
        positions, rotations = np.array(positions, dtype=float, order="C"), np.asarray(rotations, dtype=float)
        shape, samples = positions.shape[:-1], positions.shape[-2]
        joints, misses = np.empty((*shape, self.dof)), np.empty(shape)
        joints[:] = pushes
        joints[..., 0, :] += self._joints(start)
        rotations = np.broadcast_to(rotations, (*(shape if rotations.ndim > 3 else (samples,)), 3, 3)).copy()
        kinematics.follow(
            self.origins,
            self.slides,
            np.array([self.lower, self.upper]),
            positions.reshape(-1, samples, 3),
            rotations.reshape(-1, samples, 3, 3),
            _ROWS[match],
            float(relax),
            float(tolerance),
            iterations,
            joints.reshape(-1, samples, self.dof),
            misses.reshape(-1, samples),
        )
        return joints, misses

    def postures(
        self, position: ArrayLike, rotation: ArrayLike = POINTING_DOWN, match: Match = "pose", tries: int = 64
    ) -> np.ndarray:
        """Ways (count, n) to reach one pose, nearest to `home` first; none if it is out of reach."""
        guesses = self.random_joints(np.random.default_rng(0), tries)
        guesses = self.home + np.linspace(0, 2, tries).clip(max=1)[:, None] * (guesses - self.home)
        joints, misses = self.solve(position, guesses, rotation, match)
        joints = joints[misses < REACHED]
        return joints[np.linalg.norm(joints - self.home, axis=1).argsort()]

    def random_joints(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Joints (count, n) drawn evenly within the limits, whether or not they are clear."""
        return rng.uniform(self.lower, self.upper, (count, self.dof))

    def _joints(self, joints: ArrayLike) -> np.ndarray:
        # A fresh, writable array in C order, so that each kernel is compiled for one type only.
        joints = np.array(joints, dtype=float, order="C")
        if joints.shape[-1:] != (self.dof,):
            raise InputError(f"{self.name} has {self.dof} joints, got an array of shape {joints.shape}")
        if not np.isfinite(joints).all():
            raise InputError("joint positions must be finite numbers")
        return joints

"""A serial chain and its forward kinematics, for batches: joints are (..., n)."""

import dataclasses
import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm.geometry.frames import ORIGIN, ROTATION, Z_AXIS
from drillyard.arm.kinematics.forward import place_batch
from drillyard.core.errors import InputError
from drillyard.core.kernels import kernel

# Among the frames of a posture.
_LINKS = slice(1, -1)
_TOOL = -1


@dataclasses.dataclass(frozen=True, eq=False)
class SerialChain:
    """n joints from a fixed base to a tool. Their positions are in radians, or metres for a sliding joint."""

    name: str
    joint_names: tuple[str, ...]
    lower: np.ndarray  # (n,)
    upper: np.ndarray  # (n,)
    # Each joint's frame in the one before, then the tool's in the last: (n + 1, 3, 4).
    origins: np.ndarray = dataclasses.field(repr=False)
    slides: np.ndarray = dataclasses.field(repr=False)  # (n,), false for a joint that turns

    @property
    def dof(self) -> int:
        """The degrees of freedom, n."""
        return len(self.joint_names)

    @functools.cached_property
    def reach(self) -> float:
        """A distance from the base frame's origin that the tool cannot exceed."""
        return float(self._link_lengths().sum() + self._strokes()[self.slides].sum())

    def frames(self, joints: ArrayLike) -> np.ndarray:
        """The frames [R | p] of the base, each link and the tool: (..., n + 2, 3, 4)."""
        joints = self._checked(joints)
        dof = self.dof
        frames = np.empty((*joints.shape[:-1], dof + 2, 3, 4))
        place_batch(self.origins, self.slides, joints.reshape(-1, dof), frames.reshape(-1, dof + 2, 3, 4))
        return frames

    def tool_pose(self, joints: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The tool's position (..., 3) and rotation matrix (..., 3, 3). The tool points along its z axis."""
        tool = self.frames(joints)[..., _TOOL, :, :]
        return tool[..., ORIGIN].copy(), tool[..., ROTATION].copy()

    def jacobian(self, joints: ArrayLike) -> np.ndarray:
        """The tool's linear and angular velocity (..., 6, n), in the base's axes, per unit of joint speed."""
        frames = self.frames(joints)
        axes = frames[..., _LINKS, :, Z_AXIS]
        to_tool = frames[..., _TOOL:, :, ORIGIN] - frames[..., _LINKS, :, ORIGIN]
        slides = self.slides[:, None]
        linear = np.where(slides, axes, np.cross(axes, to_tool))
        angular = axes * ~slides
        return np.concatenate([linear, angular], axis=-1).swapaxes(-1, -2)

    def random_joints(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Joints (count, n) drawn evenly within the limits, whether or not they are clear."""
        return rng.uniform(self.lower, self.upper, (count, self.dof))

    def _link_lengths(self) -> np.ndarray:
        """The distances (n + 1,) from each frame's origin to the next one's, with all joints at zero."""
        return np.linalg.norm(self.origins[:, :, ORIGIN], axis=1)

    def _strokes(self) -> np.ndarray:
        """How far (n,) each joint can slide from zero."""
        return np.where(self.slides, np.maximum(-self.lower, self.upper), 0)

    def _checked(self, joints: ArrayLike) -> np.ndarray:
        # A fresh, writable array in C order, so that each kernel is compiled for one type only.
        joints = np.array(joints, dtype=float, order="C")
        if joints.shape[-1:] != (self.dof,):
            raise InputError(f"{self.name} has {self.dof} joints, got an array of shape {joints.shape}")
        if not _are_finite(joints.ravel()):
            raise InputError("joint positions must be finite numbers")
        return joints


@kernel
def _are_finite(values: np.ndarray) -> bool:
    """For one arm, NumPy's `isfinite(values).all()` would take longer than the kinematics."""
    are_finite = True
    for value in values:
        are_finite &= math.isfinite(value)
    return are_finite

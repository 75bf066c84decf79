"""Finds the arm in a MuJoCo model: the joints from the base to the tool, their frames and the links' shapes."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np

from drillyard.arm.collision.link_shapes import LinkShapes, link_shapes
from drillyard.arm.description.model_files import ModelFiles
from drillyard.arm.description.tools import ToolMark, mark_tool
from drillyard.arm.geometry.frames import relative_frames
from drillyard.core.errors import InputError

MAX_JOINTS = 32
MAX_SHAPES = 300
_HINGE = mujoco.mjtJoint.mjJNT_HINGE.value
_SLIDE = mujoco.mjtJoint.mjJNT_SLIDE.value


class Mechanism(NamedTuple):
    """What follows from a model's own files, before any limits are added. It is slow to work out."""

    spec: mujoco.MjSpec
    model: mujoco.MjModel
    tool: ToolMark
    chain: list[int]  # MuJoCo's numbers of the joints, from the base to the tool
    joint_names: tuple[str, ...]
    origins: np.ndarray  # as in `SerialChain`
    slides: np.ndarray
    shapes: LinkShapes


@functools.lru_cache(maxsize=4)  # by content, so that an edited file is seen
def find_mechanism(files: ModelFiles, tool: str | None) -> Mechanism:
    """The arm that ends at the link or site `tool`; by default a usual name marks it."""
    spec = files.spec()
    spec.compiler.fusestatic = False  # the tool may be a link that is fixed to another
    for number, joint in enumerate(spec.joints, 1):
        joint.name = joint.name or f"unnamed_joint{number}"
    mark = mark_tool(spec, tool)
    model = spec.compile()
    if model.ngeom > MAX_SHAPES:
        raise InputError(f"the model has more than the limit of {MAX_SHAPES} shapes")
    chain = _joints_up_to(model, model.site(mark.site).bodyid[0])
    _require_serial_arm(model, chain)
    frames = _zero_frames(model, chain, mark.site)
    return Mechanism(
        spec=spec,
        model=model,
        tool=mark,
        chain=chain,
        joint_names=tuple(model.joint(joint).name for joint in chain),
        origins=relative_frames(frames),
        slides=model.jnt_type[chain] == _SLIDE,
        shapes=link_shapes(model, chain, frames),
    )


def _joints_up_to(model: mujoco.MjModel, body: int) -> list[int]:
    """The joints from the base to `body`."""
    chain: list[int] = []
    while body:  # the world is body 0
        chain = np.flatnonzero(model.jnt_bodyid == body).tolist() + chain
        body = model.body_parentid[body]
    return chain


def _require_serial_arm(model: mujoco.MjModel, chain: list[int]) -> None:
    """Each joint must turn or slide, and be free of the others."""
    if not 0 < len(chain) <= MAX_JOINTS:
        raise InputError(f"an arm has 1 to {MAX_JOINTS} joints between its base and tool, not {len(chain)}")
    mimics = model.eq_obj1id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT.value]
    for joint in chain:
        name = model.joint(joint).name
        if model.jnt_type[joint] not in (_HINGE, _SLIDE):
            raise InputError(f"joint {name} must turn or slide, on a fixed base")
        if joint in mimics:
            raise InputError(f"joint {name} mimics another; name a tool that lies before it")


def _zero_frames(model: mujoco.MjModel, chain: list[int], site: str) -> np.ndarray:
    """The base's, joints' and tool's frames (n + 2, 4, 4) with all joints at zero; z is each joint's axis."""
    data = mujoco.MjData(model)
    data.qpos[model.jnt_qposadr[chain]] = 0
    mujoco.mj_kinematics(model, data)
    frames = np.tile(np.eye(4), (len(chain) + 2, 1, 1))
    for link, joint in enumerate(chain, 1):
        z_axis = data.xaxis[joint]
        # Any x across the joint's axis will do. The base's axis that is least like it gives a sound one.
        x_axis = np.cross(z_axis, np.eye(3)[np.abs(z_axis).argmin()])
        x_axis /= np.linalg.norm(x_axis)
        y_axis = np.cross(z_axis, x_axis)
        frames[link, :3] = np.column_stack([x_axis, y_axis, z_axis, data.xanchor[joint]])
    tool = data.site(site)
    frames[-1, :3] = np.column_stack([tool.xmat.reshape(3, 3), tool.xpos])
    return frames

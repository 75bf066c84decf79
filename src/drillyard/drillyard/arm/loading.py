"""Builds an `Arm` from a built-in model, or from a URDF, xacro or MJCF file."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np

from drillyard.arm import distances
from drillyard.arm.capsules import enclose
from drillyard.arm.description.joint_limits import FILE_NAME, StatedLimits, named_limits, nearby_limits
from drillyard.arm.description.limits import combine_limits
from drillyard.arm.description.model_files import ModelFiles, read_model
from drillyard.arm.description.packages import Packages
from drillyard.arm.description.tools import mark_tool
from drillyard.arm.hulls import Hulls
from drillyard.arm.model import Arm
from drillyard.arm.naming import BUILT_IN, built_in_name, split_arguments
from drillyard.arm.shapes import link_shapes
from drillyard.core.errors import InputError

MAX_JOINTS = 32
MAX_SHAPES = 300
# Links that are nearer than NEIGHBOUR_GAP in most postures are neighbours by design. Their parts within
# NEIGHBOUR_RANGE count only once they overlap, and come NEIGHBOUR_PLAY nearer than they usually are.
NEIGHBOUR_GAP = 0.025
NEIGHBOUR_RANGE = 0.06
NEIGHBOUR_PLAY = 0.008
_POSTURES = 100
_NEVER = 1e9  # A height that no table reaches; quantiles cannot take infinity.


class _Mechanism(NamedTuple):
    """What follows from a model's own files, before any limits are added. It is slow to work out."""

    spec: mujoco.MjSpec
    model: mujoco.MjModel
    tool_name: str
    tool_site: str
    chain: list[int]
    joint_names: tuple[str, ...]
    frames: np.ndarray
    links: list[np.ndarray]  # each link's capsules, of which the first encloses the rest
    hulls: Hulls


def load_arm(robot: str | Path, tool: str | None = None, joint_limits: str | Path | None = None) -> Arm:
    """The arm named in `BUILT_IN`, or the one in a URDF, xacro or MJCF file.

    A xacro file's arguments follow its name, as in "ur.urdf.xacro ur_type:=ur5e". `tool` names the link or
    site at the end of the chain; by default a usual name marks it. `joint_limits` names MoveIt's
    joint_limits.yaml, which is otherwise looked for near the model.

    >>> arm = load_arm("panda")
    >>> arm.tool_pose(arm.home)[0].round(3) + 0
    array([0.307, 0.   , 0.487])
    """
    if (name := built_in_name(robot)) and not joint_limits:
        return _built_in(name, tool)
    return _build(*_read(robot, tool, joint_limits))


def arm_files(
    robot: str | Path, tool: str | None = None, joint_limits: str | Path | None = None
) -> dict[str, bytes]:
    """Files that, put in one folder, give the same arm anywhere: the model first, and its limits last."""
    files, _, limits = _read(robot, tool, joint_limits)
    return files.by_name() | {FILE_NAME: limits.as_yaml()}


@functools.cache
def _built_in(name: str, tool: str | None) -> Arm:
    return _build(*_read(name, tool, None))


def _read(
    robot: str | Path, tool: str | None, joint_limits: str | Path | None
) -> tuple[ModelFiles, _Mechanism, StatedLimits]:
    path, arguments = split_arguments(robot)
    if name := built_in_name(robot):
        path = Path(__file__).with_name("models") / f"{name}.xml"
    elif not path.suffix and not path.exists():
        raise InputError(
            f"unknown robot {str(robot)!r}; use {', '.join(BUILT_IN)}, or a URDF, xacro or MJCF file"
        )
    with _blaming(path):
        packages = Packages(path)
        files = read_model(path, arguments, packages)
        mechanism = _mechanism(files, tool)
    joints = mechanism.joint_names
    if joint_limits:
        limits = named_limits(Path(joint_limits).expanduser(), joints)
    elif name:
        limits = StatedLimits({joint: {} for joint in joints})
    else:
        limits = nearby_limits(packages, joints, files.hints)
    return files, mechanism, limits


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Turns the errors of the XML parser and of MuJoCo into one line that names the file."""
    try:
        yield
    except (ElementTree.ParseError, ValueError, RecursionError, OSError) as error:
        problem = " ".join(str(error).removeprefix("Error: ").split())
        raise InputError(problem if str(path) in problem else f"{path}: {problem}") from None


@functools.lru_cache(maxsize=4)  # by content, so that an edited file is seen
def _mechanism(files: ModelFiles, tool: str | None) -> _Mechanism:
    spec = files.spec()
    spec.compiler.fusestatic = False
    for number, joint in enumerate(spec.joints, 1):
        joint.name = joint.name or f"unnamed_joint{number}"
    tool_name, site = mark_tool(spec, tool)
    model = spec.compile()
    if model.ngeom > MAX_SHAPES:
        raise InputError(f"the model has more than the limit of {MAX_SHAPES} shapes")
    chain = _chain(model, model.site(site).bodyid[0])
    names = tuple(model.joint(joint).name for joint in chain)
    frames = _zero_frames(model, chain, site)
    shapes = link_shapes(model, chain, frames)
    links = [np.vstack([enclose(link), link]) for link in shapes.capsules]
    return _Mechanism(spec, model, tool_name, site, chain, names, frames, links, shapes.hulls)


def _build(files: ModelFiles, mechanism: _Mechanism, stated: StatedLimits) -> Arm:
    model = mechanism.model
    chain = mechanism.chain
    frames = mechanism.frames
    limits = combine_limits(model, chain, files.speed_limits(), stated)
    count = sum(map(len, mechanism.links))
    arm = Arm(
        name=files.name,
        joint_names=mechanism.joint_names,
        **limits._asdict(),
        max_torque=np.where(model.jnt_actfrclimited[chain], model.jnt_actfrcrange[chain, 1], np.inf),
        home=(limits.lower + limits.upper) / 2,
        tool_name=mechanism.tool_name,
        tool_site=mechanism.tool_site,
        origins=np.ascontiguousarray((np.linalg.inv(frames[:-1]) @ frames[1:])[:, :3]),
        slides=model.jnt_type[chain] == mujoco.mjtJoint.mjJNT_SLIDE.value,
        capsules=np.vstack(mechanism.links),
        first=np.cumsum([0, *map(len, mechanism.links)]),
        pairs=np.zeros((count, count)),
        lifts=np.zeros(count),
        hulls=mechanism.hulls,
        source=mechanism.spec,
    )
    arm = _with_checks(arm)
    has_home = mechanism.spec.key("home")
    home = model.key("home").qpos[model.jnt_qposadr[chain]] if has_home else _choose_home(arm)
    return dataclasses.replace(arm, home=home.clip(arm.lower, arm.upper))


def _chain(model: mujoco.MjModel, body: int) -> list[int]:
    """The joints from the base to `body`."""
    chain: list[int] = []
    while body:
        chain[:0] = np.flatnonzero(model.jnt_bodyid == body).tolist()
        body = model.body_parentid[body]
    if not 0 < len(chain) <= MAX_JOINTS:
        raise InputError(f"an arm has 1 to {MAX_JOINTS} joints between its base and tool, not {len(chain)}")
    coupled = model.eq_obj1id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT.value]
    for joint in chain:
        if model.jnt_type[joint] not in (
            mujoco.mjtJoint.mjJNT_HINGE.value,
            mujoco.mjtJoint.mjJNT_SLIDE.value,
        ):
            raise InputError(f"joint {model.joint(joint).name} must turn or slide, on a fixed base")
        if joint in coupled:
            raise InputError(
                f"joint {model.joint(joint).name} mimics another; name a tool that lies before it"
            )
    return chain


def _zero_frames(model: mujoco.MjModel, chain: list[int], site: str) -> np.ndarray:
    """The base's, joints' and tool's frames (n + 2, 4, 4) with all joints at zero; z is each joint's axis."""
    data = mujoco.MjData(model)
    data.qpos[model.jnt_qposadr[chain]] = 0
    mujoco.mj_kinematics(model, data)
    frames = np.tile(np.eye(4), (len(chain) + 2, 1, 1))
    for frame, axis, anchor in zip(frames[1:], data.xaxis[chain], data.xanchor[chain], strict=False):
        across = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
        across /= np.linalg.norm(across)
        frame[:3] = np.column_stack([across, np.cross(axis, across), axis, anchor])
    frames[-1, :3] = np.column_stack([data.site(site).xmat.reshape(3, 3), data.site(site).xpos])
    return frames


def _with_checks(arm: Arm) -> Arm:
    """Decide which capsules to check against each other and against the table."""
    placed = arm.placed_capsules(arm.random_joints(np.random.default_rng(0), _POSTURES), shells=True)
    gaps = np.empty((_POSTURES, *arm.pairs.shape))
    for posture, out in zip(placed, gaps, strict=True):
        distances.between_all(posture, out)
    shells, links = arm.first[:-1], np.repeat(np.arange(arm.dof + 1), np.diff(arm.first))
    solid = arm.capsules[:, 6] > 0
    solid[shells] = False
    gaps[:, ~(solid & solid[:, None] & (np.abs(links - links[:, None]) > 1))] = np.inf
    link_gaps = np.minimum.reduceat(np.minimum.reduceat(gaps, shells, axis=1), shells, axis=2)
    usual = np.median(link_gaps, axis=0)[np.ix_(links, links)]
    neighbours = (usual < NEIGHBOUR_GAP) & (np.median(gaps, axis=0) < NEIGHBOUR_RANGE)
    pairs = np.where(neighbours, np.minimum(usual - NEIGHBOUR_PLAY, 0), np.inf)
    pairs[np.isinf(gaps[0])] = -np.inf
    # A part that never rises or sinks is mounted at its height, and a low shoulder is the table's neighbour.
    heights = placed[..., [2, 5]].min(axis=2) - placed[..., 6]
    heights[:, ~solid | (np.ptp(heights, axis=0) < 1e-6)] = _NEVER
    raised = np.quantile(np.minimum.reduceat(heights, shells, axis=1), 0.7, axis=0)[links]
    lifts = np.where(links <= 2, (NEIGHBOUR_GAP - raised).clip(0, NEIGHBOUR_GAP), 0)
    lifts[heights[0] == _NEVER] = np.inf
    return dataclasses.replace(arm, pairs=pairs, lifts=lifts)


def _choose_home(arm: Arm) -> np.ndarray:
    """A clear posture near the middle of the limits, with the tool ahead of the base and pointing down."""
    middle = arm.home
    ahead = arm.postures(np.array([0.35, 0, 0.3]) * arm.reach, match="axis" if arm.dof > 4 else "position")
    offsets = np.linspace(0, 1, 500)[:, None] * (arm.random_joints(np.random.default_rng(0), 500) - middle)
    candidates = np.vstack([ahead, middle + offsets])
    return candidates[arm.clearance(candidates, horizon=0.02).least.argmax()]

"""Builds an `Arm` from a built-in model, a URDF or an MJCF file."""

import dataclasses
import functools
import re
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from drillyard.arm import distances
from drillyard.arm.capsules import enclose
from drillyard.arm.model import Arm
from drillyard.arm.shapes import link_capsules
from drillyard.arm.urdf import read_urdf
from drillyard.errors import InputError
from drillyard.files import read_bytes
from drillyard.settings import unknown

BUILT_IN = ("panda", "zu7", "youbot")
MAX_MEGABYTES = 16
MAX_JOINTS = 32
MAX_SHAPES = 300
DEFAULT_SPEED = 1.0  # rad/s or m/s, for a joint whose file gives none.
# Names that mark the tool, best first.
TOOL_NAMES = ("tcp", "tool", "attachment_site", "pinch", "tool0", "ee", "ee_site", "ee_link", "eef", "flange")
# Links that are nearer than NEIGHBOUR_GAP in most postures are neighbours by design. Their parts within
# NEIGHBOUR_RANGE count only once they overlap, and come NEIGHBOUR_PLAY nearer than they usually are.
NEIGHBOUR_GAP = 0.025
NEIGHBOUR_RANGE = 0.06
NEIGHBOUR_PLAY = 0.008
_TOOL_SITE = "drillyard_tool"
_POSTURES = 100
_NEVER = 1e9  # A height that no table reaches; quantiles cannot take infinity.
_GRIPPER_JOINT = re.compile("grip|finger|jaw", re.IGNORECASE)


def load_arm(robot: str | Path, tool: str | None = None) -> Arm:
    """The arm named in `BUILT_IN`, or the one in a URDF or MJCF file.

    `tool` names the link or site at the end of the chain. By default it is one with a usual name
    (`TOOL_NAMES`), or else the last link before the fingers.

    >>> arm = load_arm("panda")
    >>> arm.tool_pose(arm.home)[0].round(3) + 0
    array([0.307, 0.   , 0.487])
    """
    name = re.sub(r"^(franka|jaka|kuka)|[ _-]", "", str(robot).lower())
    if name in BUILT_IN:
        return _built_in(name, tool)
    path = Path(robot).expanduser()
    if not path.suffix and not path.exists():
        raise InputError(f"unknown robot {str(robot)!r}; use {', '.join(BUILT_IN)}, or a URDF or MJCF file")
    return _load(path, tool)


@functools.cache
def _built_in(name: str, tool: str | None) -> Arm:
    return _load(Path(__file__).with_name("models") / f"{name}.xml", tool)


def _load(path: Path, tool: str | None) -> Arm:
    content = read_bytes(path, MAX_MEGABYTES)
    try:
        root = ElementTree.fromstring(content)
        if root.tag == "robot":
            return _build(path.stem, *read_urdf(root, path), tool)
        if root.tag == "mujoco":
            return _build(path.stem, mujoco.MjSpec.from_file(str(path)), {}, tool)
        raise InputError(f"expected <robot> (URDF) or <mujoco> (MJCF), found <{root.tag}>")
    except (ElementTree.ParseError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {' '.join(str(error).removeprefix('Error: ').split())}") from None


def _build(name: str, spec: mujoco.MjSpec, speeds: dict[str, float], tool: str | None) -> Arm:
    spec.compiler.fusestatic = False
    for number, joint in enumerate(spec.joints, 1):
        joint.name = joint.name or f"unnamed_joint{number}"
    site = _mark_tool(spec, tool)
    model = spec.compile()
    if model.ngeom > MAX_SHAPES:
        raise InputError(f"the model has more than the limit of {MAX_SHAPES} shapes")
    chain = _chain(model, model.site(site).bodyid[0])
    names = tuple(model.joint(joint).name for joint in chain)
    if spec.numeric("max_speed"):
        speeds = dict(zip(names, model.numeric("max_speed").data, strict=False))
    frames = _zero_frames(model, chain, site)
    links = [np.vstack([enclose(link), link]) for link in link_capsules(model, chain, frames)]
    count = sum(map(len, links))
    lower, upper = np.where(model.jnt_limited[chain], model.jnt_range[chain].T, [[-2 * np.pi], [2 * np.pi]])
    accelerations = np.full(len(names), 2.0)
    if spec.numeric("max_acceleration"):
        accelerations = model.numeric("max_acceleration").data.copy()
    arm = Arm(
        name=name,
        joint_names=names,
        lower=lower,
        upper=upper,
        max_speed=np.array([speeds[name] if speeds.get(name, 0) > 0 else DEFAULT_SPEED for name in names]),
        acceleration_limits=accelerations,
        jerk_limits=model.numeric("max_jerk").data if spec.numeric("max_jerk") else 50 * accelerations,
        limits_source="the model" if spec.numeric("max_acceleration") else "a cautious default",
        endless=~model.jnt_limited[chain].astype(bool) & (model.jnt_type[chain] == 3),
        tool_name=model.body(model.site(site).bodyid[0]).name if site == _TOOL_SITE else site,
        max_torque=np.where(model.jnt_actfrclimited[chain], model.jnt_actfrcrange[chain, 1], np.inf),
        home=(lower + upper) / 2,
        tool_site=site,
        origins=np.ascontiguousarray((np.linalg.inv(frames[:-1]) @ frames[1:])[:, :3]),
        slides=model.jnt_type[chain] == mujoco.mjtJoint.mjJNT_SLIDE.value,
        capsules=np.vstack(links),
        first=np.cumsum([0, *map(len, links)]),
        pairs=np.zeros((count, count)),
        lifts=np.zeros(count),
        source=spec,
    )
    arm = _with_checks(arm)
    home = model.key("home").qpos[model.jnt_qposadr[chain]] if spec.key("home") else _choose_home(arm)
    return dataclasses.replace(arm, home=home.clip(lower, upper))


def _mark_tool(spec: mujoco.MjSpec, tool: str | None) -> str:
    """The name of a site at the tool, which is added if need be."""
    sites = [site.name for site in spec.sites if site.name]
    named = sites + [body.name for body in spec.bodies[1:] if body.name]
    if tool is not None and tool not in named:
        raise unknown("tool link or site", tool, named)
    for usual in TOOL_NAMES if tool is None else ():
        matches = list(dict.fromkeys(name for name in named if re.search(f"(^|[_/]){usual}$", name.lower())))
        if len(matches) > 1:
            raise InputError(f"name the tool: it could be any of {', '.join(matches)}")
        if matches:
            tool = matches[0]
            break
    if tool is not None and tool in sites:
        return tool
    (spec.body(tool) if tool else _last_link(spec.worldbody)).add_site(name=_TOOL_SITE)
    return _TOOL_SITE


def _last_link(body: mujoco.MjsBody) -> mujoco.MjsBody:
    while children := sorted(body.bodies, key=lambda child: -len(child.find_all("joint"))):
        if any(_GRIPPER_JOINT.search(joint.name) for joint in children[0].joints):
            break
        joints = [len(child.find_all("joint")) for child in children]
        if len(children) > 1 and joints[1] > 3:
            raise InputError(f"name the tool: arms branch off at {children[0].name} and {children[1].name}")
        if len(children) > 1 and joints[0] <= 3 and (joints[1] or not joints[0]):
            break
        body = children[0]
    return body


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

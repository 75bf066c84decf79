"""Builds an `Arm` from a built-in model, or from a URDF, xacro or MJCF file."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from drillyard.arm.collision.exemptions import collision_model
from drillyard.arm.description.joint_limits import FILE_NAME, StatedLimits, named_limits, nearby_limits
from drillyard.arm.description.limits import combine_limits
from drillyard.arm.description.model_files import ModelFiles, read_model
from drillyard.arm.description.packages import Packages
from drillyard.arm.kinematics.chain import SerialChain
from drillyard.arm.kinematics.inverse import AXIS_ROWS
from drillyard.arm.mechanism import Mechanism, find_mechanism
from drillyard.arm.model import Arm, Match
from drillyard.arm.naming import BUILT_IN, built_in_name, split_arguments
from drillyard.core.errors import InputError

_BUILT_IN_FOLDER = Path(__file__).with_name("models")
# For a model that names no home.
_HOME_TOOL_POSITION = np.array([0.35, 0, 0.3])  # as shares of the arm's reach
_HOME_CLEARANCE = 0.02  # m; more is no better
_HOME_CANDIDATES = 500


class _ArmDescription(NamedTuple):
    """All that an arm's files say."""

    files: ModelFiles
    mechanism: Mechanism
    stated_limits: StatedLimits


def load_arm(robot: str | Path, tool: str | None = None, joint_limits: str | Path | None = None) -> Arm:
    """The arm named in `BUILT_IN`, or the one in a URDF, xacro or MJCF file.

    A xacro file's arguments follow its name, as in "ur.urdf.xacro ur_type:=ur5e". `tool` names the link or
    site at the end of the chain; by default a usual name marks it. `joint_limits` names MoveIt's
    joint_limits.yaml, which is otherwise looked for near the model.

    >>> arm = load_arm("panda")
    >>> arm.tool_pose(arm.home)[0].round(3) + 0
    array([0.307, 0.   , 0.487])
    """
    name = built_in_name(robot)
    if name and not joint_limits:
        return _built_in(name, tool)
    return _build(_read(robot, tool, joint_limits))


def arm_files(
    robot: str | Path, tool: str | None = None, joint_limits: str | Path | None = None
) -> dict[str, bytes]:
    """Files that, put in one folder, give the same arm anywhere: the model first, and its limits last."""
    description = _read(robot, tool, joint_limits)
    return description.files.by_name() | {FILE_NAME: description.stated_limits.as_yaml()}


@functools.cache
def _built_in(name: str, tool: str | None) -> Arm:
    return _build(_read(name, tool, joint_limits=None))


def _read(robot: str | Path, tool: str | None, joint_limits: str | Path | None) -> _ArmDescription:
    path, arguments = split_arguments(robot)
    built_in = built_in_name(robot)
    if built_in:
        path = _BUILT_IN_FOLDER / f"{built_in}.xml"
    elif not path.suffix and not path.exists():
        raise InputError(
            f"unknown robot {str(robot)!r}; use {', '.join(BUILT_IN)}, or a URDF, xacro or MJCF file"
        )
    with _blaming(path):
        packages = Packages(path)
        files = read_model(path, arguments, packages)
        mechanism = find_mechanism(files, tool)
    joints = mechanism.joint_names
    if joint_limits:
        limits = named_limits(Path(joint_limits).expanduser(), joints)
    elif built_in:  # its model holds all its limits
        limits = StatedLimits({joint: {} for joint in joints})
    else:
        limits = nearby_limits(packages, joints, files.hints)
    return _ArmDescription(files, mechanism, limits)


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Turns the errors of the XML parser and of MuJoCo into one line that names the file."""
    try:
        yield
    except (ElementTree.ParseError, ValueError, RecursionError, OSError) as error:
        problem = " ".join(str(error).removeprefix("Error: ").split())
        raise InputError(problem if str(path) in problem else f"{path}: {problem}") from None


def _build(description: _ArmDescription) -> Arm:
    files, mechanism, stated_limits = description
    model = mechanism.model
    joints = mechanism.chain
    limits = combine_limits(model, joints, files.speed_limits(), stated_limits)
    _, greatest_torques = model.jnt_actfrcrange[joints].T
    chain = SerialChain(
        name=files.name,
        joint_names=mechanism.joint_names,
        lower=limits.lower,
        upper=limits.upper,
        origins=mechanism.origins,
        slides=mechanism.slides,
    )
    arm = Arm(
        **dataclasses.asdict(chain),
        max_speed=limits.max_speed,
        acceleration_limits=limits.acceleration_limits,
        jerk_limits=limits.jerk_limits,
        limits_source=limits.limits_source,
        max_torque=np.where(model.jnt_actfrclimited[joints], greatest_torques, np.inf),
        endless=limits.endless,
        home=(limits.lower + limits.upper) / 2,  # for now: it takes an arm to choose a better one
        tool_name=mechanism.tool.name,
        tool_site=mechanism.tool.site,
        collision_model=collision_model(chain, mechanism.shapes),
        source=mechanism.spec,
    )
    has_home = mechanism.spec.key("home") is not None
    home = model.key("home").qpos[model.jnt_qposadr[joints]] if has_home else _choose_home(arm)
    return dataclasses.replace(arm, home=home.clip(arm.lower, arm.upper))


def _choose_home(arm: Arm) -> np.ndarray:
    """A clear posture (n,) near the middle of the limits, with the tool ahead of the base and pointing down."""
    middle = arm.home
    match: Match = "axis" if arm.dof >= AXIS_ROWS else "position"
    ahead = arm.postures(_HOME_TOOL_POSITION * arm.reach, match=match)
    # Should none of those be clear: random postures, farther and farther from the middle.
    random_joints = arm.random_joints(np.random.default_rng(0), _HOME_CANDIDATES)
    shares = np.linspace(0, 1, _HOME_CANDIDATES)[:, None]
    candidates = np.vstack([ahead, middle + shares * (random_joints - middle)])
    # All that are clear enough tie at the horizon, and the first of them wins.
    clearances = arm.clearance(candidates, horizon=_HOME_CLEARANCE).least
    return candidates[clearances.argmax()]

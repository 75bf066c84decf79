"""Decides which link or site of a model is the tool, or refuses to guess."""

import re
from typing import NamedTuple

import mujoco

from drillyard.core.errors import InputError
from drillyard.runs.migrations import TOOL_OF_0_1
from drillyard.settings import unknown

# Names that mark the tool, best first. They may have a prefix, and end in _link, _frame or _site.
TOOL_NAMES = (
    "tcp",
    "tool",
    "gripper_?frame",
    "grasp",
    "attachment_site",
    "pinch",
    "tool0",
    "ee",
    "eef",
    "end_effector",
    "flange",
)
_TOOL_NAMES_OF_0_1 = "tcp tool attachment_site pinch tool0 ee ee_site ee_link eef flange"
ADDED_SITE = "drillyard_tool"
MAX_FINGER_JOINTS = 3
_GRIPPER_JOINT = re.compile("grip|finger|jaw", re.IGNORECASE)
# Sensors, and the stand-ins for self-collision checks that Franka's models have.
_NOT_A_TOOL = re.compile(r"camera|optical|sensor|(^|_)(cam|imu|ft|sc)($|_)", re.IGNORECASE)


class ToolMark(NamedTuple):
    name: str  # of the link or site, as the model has it
    site: str  # the name of a site there


def mark_tool(spec: mujoco.MjSpec, tool: str | None) -> ToolMark:
    """Find the tool, which `tool` may name, and add a site to `spec` if there is none at it."""
    sites = [site.name for site in spec.sites if site.name]
    links = [body.name for body in spec.bodies[1:] if body.name]  # the first body is the world
    names = list(dict.fromkeys(sites + links))
    if tool == TOOL_OF_0_1:
        tool = _as_0_1_chose(spec, names) or None
    if tool is None:
        tool = _by_usual_name(names)
    elif tool not in names:
        raise unknown("tool link or site", tool, names)
    if tool is not None and tool in sites:
        return ToolMark(name=tool, site=tool)
    link = spec.body(tool) if tool else _only_end(spec)
    link.add_site(name=ADDED_SITE)
    return ToolMark(name=link.name or "the last link", site=ADDED_SITE)


def _by_usual_name(names: list[str]) -> str | None:
    """The one of `names` that best marks a tool. Two that are equally good are refused."""
    for usual in TOOL_NAMES:
        pattern = re.compile(f"(^|[_/]){usual}(_link|_frame|_site)?$", re.IGNORECASE)
        matches = [name for name in names if pattern.search(name) and not _NOT_A_TOOL.search(name)]
        if len(matches) > 1:
            raise _ambiguous(matches)
        if matches:
            return matches[0]
    return None


def _as_0_1_chose(spec: mujoco.MjSpec, names: list[str]) -> str:
    """The tip that a stored policy was trained for."""
    for usual in _TOOL_NAMES_OF_0_1.split():
        matches = [name for name in names if re.search(f"(^|[_/]){usual}$", name.lower())]
        if matches:
            return matches[0]
    return _last_link(spec.worldbody, with_sensors=True).name


def _only_end(spec: mujoco.MjSpec) -> mujoco.MjsBody:
    """The last link before the fingers, unless something fixed to it may be meant instead."""
    link = _last_link(spec.worldbody)
    rivals = [name for name in _fixed_ends(link) if name != link.name]
    if rivals:
        raise _ambiguous([link.name, *rivals] if link.name else rivals)
    return link


def _last_link(body: mujoco.MjsBody, with_sensors: bool = False) -> mujoco.MjsBody:
    """Follow the branch with the most joints from `body`, as far as the hand."""
    while True:
        children = body.bodies if with_sensors else _parts(body)
        branches = sorted(children, key=_count_joints, reverse=True)
        if not branches or _is_hand(branches):
            return body
        body = branches[0]


def _is_hand(branches: list[mujoco.MjsBody]) -> bool:
    """Whether the arm ends at a link with these children, which are sorted with the most joints first."""
    longest, *others = branches
    if any(_GRIPPER_JOINT.search(joint.name) for joint in longest.joints):
        return True
    if not others:
        return False
    second = others[0]
    if _count_joints(second) > MAX_FINGER_JOINTS:
        raise InputError(f"name the tool: arms branch off at {longest.name} and {second.name}")
    are_fingers = _count_joints(second) > 0 and _count_joints(longest) <= MAX_FINGER_JOINTS
    are_all_fixed = _count_joints(longest) == 0
    return are_fingers or are_all_fixed


def _fixed_ends(body: mujoco.MjsBody) -> list[str]:
    """The names of the sites on `body`, and of the sites and last links that are fixed to it."""
    names = [site.name for site in body.sites if not _NOT_A_TOOL.search(site.name)]
    for child in _parts(body):
        if child.joints:
            continue
        if not child.bodies:
            names.append(child.name)
        names += _fixed_ends(child)
    return [name for name in names if name]


def _parts(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    """Its children, less the sensors that end a branch."""
    return [child for child in body.bodies if not _is_sensor(child)]


def _is_sensor(body: mujoco.MjsBody) -> bool:
    """Whether it is named as one, is fixed, and carries nothing but sensors."""
    return bool(_NOT_A_TOOL.search(body.name)) and not body.joints and all(map(_is_sensor, body.bodies))


def _count_joints(body: mujoco.MjsBody) -> int:
    """Its own and all those beyond it."""
    return len(body.find_all("joint"))


def _ambiguous(names: list[str]) -> InputError:
    return InputError(f"name the tool: it could be any of {', '.join(names)}")

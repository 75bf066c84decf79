"""Decides which link or site of a model is the tool, or refuses to guess."""

import re

import mujoco

from drillyard.core.errors import InputError
from drillyard.runs.migrations import TOOL_OF_0_1
from drillyard.settings import unknown

# Names that mark the tool, best first. They may have a prefix, and end in _link, _frame or _site.
TOOL_NAMES = (
    *("tcp", "tool", "gripper_?frame", "grasp", "attachment_site", "pinch"),
    *("tool0", "ee", "eef", "end_effector", "flange"),
)
_TOOL_NAMES_OF_0_1 = "tcp tool attachment_site pinch tool0 ee ee_site ee_link eef flange"
ADDED_SITE = "drillyard_tool"
MAX_FINGER_JOINTS = 3
_GRIPPER_JOINT = re.compile("grip|finger|jaw", re.IGNORECASE)
# Sensors, and the stand-ins for self-collision checks that Franka's models have.
_NOT_A_TOOL = re.compile(r"camera|optical|sensor|(^|_)(cam|imu|ft|sc)($|_)", re.IGNORECASE)


def mark_tool(spec: mujoco.MjSpec, tool: str | None) -> tuple[str, str]:
    """The tool's name in the model, and that of a site there, which is added if need be."""
    sites = [site.name for site in spec.sites if site.name]
    named = list(dict.fromkeys(sites + [body.name for body in spec.bodies[1:] if body.name]))
    if tool == TOOL_OF_0_1:
        tool = _as_0_1_chose(spec, named) or None
    if tool is not None and tool not in named:
        raise unknown("tool link or site", tool, named)
    tool = tool or _by_usual_name(named)
    if tool is not None and tool in sites:
        return tool, tool
    link = spec.body(tool) if tool else _only_end(spec)
    link.add_site(name=ADDED_SITE)
    return link.name or "the last link", ADDED_SITE


def _by_usual_name(names: list[str]) -> str | None:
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
        if matches := [name for name in names if re.search(f"(^|[_/]){usual}$", name.lower())]:
            return matches[0]
    return _last_link(spec.worldbody, with_sensors=True).name


def _only_end(spec: mujoco.MjSpec) -> mujoco.MjsBody:
    """The last link before the fingers, unless something fixed to it may be meant instead."""
    link = _last_link(spec.worldbody)
    if rivals := [name for name in _fixed_ends(link) if name != link.name]:
        raise _ambiguous([link.name, *rivals] if link.name else rivals)
    return link


def _last_link(body: mujoco.MjsBody, with_sensors: bool = False) -> mujoco.MjsBody:
    while children := sorted(body.bodies if with_sensors else _parts(body), key=_count_joints, reverse=True):
        if any(_GRIPPER_JOINT.search(joint.name) for joint in children[0].joints):
            break
        if len(children) > 1:
            most, second = map(_count_joints, children[:2])
            if second > MAX_FINGER_JOINTS:
                raise InputError(
                    f"name the tool: arms branch off at {children[0].name} and {children[1].name}"
                )
            are_fingers = second > 0 and most <= MAX_FINGER_JOINTS
            if are_fingers or most == 0:
                break
        body = children[0]
    return body


def _fixed_ends(body: mujoco.MjsBody) -> list[str]:
    """The names of the sites on `body`, and of the sites and last links that are fixed to it."""
    names = [site.name for site in body.sites if not _NOT_A_TOOL.search(site.name)]
    for child in _parts(body):
        if not child.joints:
            names += _fixed_ends(child) if child.bodies else [child.name, *_fixed_ends(child)]
    return [name for name in names if name]


def _parts(body: mujoco.MjsBody) -> list[mujoco.MjsBody]:
    """Its children, less the sensors that end a branch."""
    return [child for child in body.bodies if not _is_sensor(child)]


def _is_sensor(body: mujoco.MjsBody) -> bool:
    return bool(_NOT_A_TOOL.search(body.name)) and not body.joints and all(map(_is_sensor, body.bodies))


def _count_joints(body: mujoco.MjsBody) -> int:
    return len(body.find_all("joint"))


def _ambiguous(names: list[str]) -> InputError:
    return InputError(f"name the tool: it could be any of {', '.join(names)}")

"""MoveIt's joint_limits.yaml, which holds the acceleration and jerk limits that a URDF has no place for."""

import math
import re
import reprlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from drillyard.arm.description.packages import Packages
from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.core.yaml_files import MAX_MEGABYTES, parse_yaml

FILE_NAME = "joint_limits.yaml"
# Each limit, and the switch that turns it off.
SWITCHES = {
    "min_position": "has_position_limits",
    "max_position": "has_position_limits",
    "max_velocity": "has_velocity_limits",
    "max_acceleration": "has_acceleration_limits",
    "max_jerk": "has_jerk_limits",
}
_PLACES_IN_A_PACKAGE = (f"config/*{FILE_NAME}", f"config/*/*{FILE_NAME}")
# Universal Robots writes angles with xacro's tags.
_ANGLE = re.compile(rb"!(?P<unit>degrees|radians)\s+(?P<value>[-+.\deE]+)")
# These tell no arm from another.
_COMMON_WORDS = {"config", "joint", "limits", "yaml", "description"}

LimitsByJoint = dict[str, dict[str, float]]


class StatedLimits(NamedTuple):
    """What files say of each of an arm's joints, under the keys of `SWITCHES`."""

    by_joint: LimitsByJoint
    sources: tuple[Path, ...] = ()  # the files that gave accelerations

    def as_yaml(self) -> bytes:
        """One file that says the same."""
        joints = {}
        for name, limits in self.by_joint.items():
            switches = {SWITCHES[key]: True for key in limits}
            joints[name] = switches | limits
        return yaml.safe_dump({"joint_limits": joints}, sort_keys=False).encode()


def named_limits(path: Path, joints: Sequence[str]) -> StatedLimits:
    """The limits in a file that the user chose, which must be for this arm."""
    found = _read(path, joints)
    missing = [name for name in joints if name not in found]
    if missing:
        raise InputError(
            f"{path} has no entry for {', '.join(missing)}; expected MoveIt's form, "
            f"such as joint_limits: {{{missing[0]}: {{has_acceleration_limits: true, max_acceleration: 5}}}}"
        )
    return _tightest({path: found}, joints)


def nearby_limits(packages: Packages, joints: Sequence[str], hints: Iterable[str]) -> StatedLimits:
    """The limits in files that name all these joints: beside the model, or else where makers keep them.

    That is in the packages of the model and its meshes, and in MoveIt packages that depend on those. A maker's
    arms often share their joints' names, so a file is passed over if another's path has all its words of
    `hints` and more. Of the rest, the tightest limits count.
    """
    beside = packages.folder / FILE_NAME
    found = _read(beside, joints) if beside.is_file() else {}
    if found:
        return _tightest({beside: found}, joints)
    folders = sorted(package.folder for package in packages.used)
    if not folders:  # the model is in no package, but may be laid out as one
        folders = [packages.folder, packages.folder.parent]
    files = _best_files(folders, joints, hints) | _best_files(_moveit_folders(packages), joints, hints)
    return _tightest(files, joints)


def _moveit_folders(packages: Packages) -> list[Path]:
    """Those of the MoveIt packages that depend on a package which the model uses."""
    used = {package.name for package in packages.used}
    if not used:  # spare the search of the disk
        return []
    return [
        package.folder
        for package in packages.by_name.values()
        if "moveit" in package.name and package.dependencies & used
    ]


def _best_files(
    folders: list[Path], joints: Sequence[str], hints: Iterable[str]
) -> dict[Path, LimitsByJoint]:
    """The files in `folders` that name all `joints`, less those whose paths fit `hints` worse than another's."""
    wanted_words = _words(" ".join(hints))
    matched_words = {}
    for folder in folders:
        for place in _PLACES_IN_A_PACKAGE:
            for path in sorted(folder.glob(place)):
                matched_words[path] = wanted_words & _words(str(path.relative_to(folder.parent)))
    best: dict[Path, LimitsByJoint] = {}
    for path in sorted(matched_words, key=lambda path: len(matched_words[path]), reverse=True):
        is_outdone = any(matched_words[path] < matched_words[other] for other in best)  # a proper subset
        if is_outdone:
            continue
        found = _read(path, joints)
        if len(found) == len(joints):
            best[path] = found
    return best


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", text.lower())) - _COMMON_WORDS


def _tightest(files: dict[Path, LimitsByJoint], joints: Sequence[str]) -> StatedLimits:
    """For each joint and key, the limit among `files` that allows least."""
    by_joint: LimitsByJoint = {name: {} for name in joints}
    sources = []
    for path, found in files.items():
        for name, limits in found.items():
            for key, value in limits.items():
                tighter = max if key == "min_position" else min
                by_joint[name][key] = tighter(value, by_joint[name].get(key, value))
        if any("max_acceleration" in limits for limits in found.values()):
            sources.append(path)
    return StatedLimits(by_joint, tuple(sources))


def _read(path: Path, joints: Sequence[str]) -> LimitsByJoint:
    """The limits of those of `joints` that the file names. The model's names may have a prefix."""
    text = _ANGLE.sub(_in_radians, read_bytes(path, MAX_MEGABYTES))
    entries = _entries(parse_yaml(text, source=path))
    found = {}
    for joint in joints:
        names = [name for name in map(str, entries) if joint.endswith(name)]
        if not names:
            continue
        entry = entries.get(max(names, key=len))
        if isinstance(entry, dict):
            found[joint] = _limits(entry, f"{path}: {joint}")
    return found


def _in_radians(angle: re.Match[bytes]) -> bytes:
    """A tagged angle as a plain number. One that is no number is left for the YAML parser to refuse."""
    try:
        value = float(angle["value"])
    except ValueError:
        return angle.group()
    if angle["unit"] == b"degrees":
        value = math.radians(value)
    return b"%.17e" % value


def _entries(content: Any) -> dict:
    """What stands under `joint_limits`, which a file of ROS parameters has some levels down."""
    if not isinstance(content, dict):
        return {}
    if isinstance(content.get("joint_limits"), dict):
        return content["joint_limits"]
    for value in content.values():
        entries = _entries(value)
        if entries:
            return entries
    return {}


def _limits(entry: dict, place: str) -> dict[str, float]:
    """The limits in one joint's `entry` that are switched on. `place` names the entry in an error."""
    limits = {}
    for key, switch in SWITCHES.items():
        is_switched_off = str(entry.get(switch)).lower() == "false"
        if key not in entry or is_switched_off:
            continue
        try:
            value = float(str(entry[key]))
        except ValueError:
            value = math.nan
        is_position = switch == "has_position_limits"
        if value == 0 and not is_position:  # MoveIt's Setup Assistant writes that for a limit that it lacks
            continue
        if not math.isfinite(value) or (value < 0 and not is_position):
            expected = "a number" if is_position else "a positive number"
            raise InputError(f"{place}: {key} must be {expected}, got {reprlib.repr(entry[key])}")
        limits[key] = value
    return limits

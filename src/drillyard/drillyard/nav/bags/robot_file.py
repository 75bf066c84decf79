"""Drafts a robot file from a bag's survey. Each line says whether it was measured, given or guessed."""

import itertools
import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import yaml

from drillyard.core.errors import InputError
from drillyard.nav.bags.response import LEAST_MOTION
from drillyard.nav.bags.survey import Survey
from drillyard.nav.drive.pilot import LATENCY
from drillyard.nav.robot.model import Robot
from drillyard.settings import build, describe, normal_key

MEASURED = "measured"
GIVEN = "given"
GUESSED = "GUESSED"

USUAL_RADIUS = 0.2  # m
BODY_MARGIN = 0.05  # m beyond the wheels' middles and the lidar's
CAUTIOUS_SPEED = 0.2  # m/s
LEAST_TURN_RATE = 0.4  # rad/s; a robot that never turned faster was probably not asked to
UNMET_COMMAND = 1.15  # times what the robot did; such a command shows a limit
PERIODS = (0.1, 0.2)  # s; the shortest and the longest of the built-in robots
LONGEST_REACTION = 3.0  # s that the driver takes
ALL_ROUND = math.radians(350)
OFF_CENTRE = 0.02  # rad
LEAST_LOST_SHARE = 0.001
DECIMALS = 3
HEADING = "# Drafted from a bag by `drillyard replay`, in metres, seconds and radians. Check each line that is GUESSED."


class Entry(NamedTuple):
    value: Any
    origin: str
    remark: str = ""


class Draft:
    """`entries` go by their keys, with dots for the nesting, as in lidar.height. What is `given` wins."""

    def __init__(self, survey: Survey, given: Mapping[str, Any]) -> None:
        chosen = {key: Entry(value, GIVEN) for key, value in _flattened(given).items()}
        self.entries = _body(survey) | _limits(survey) | _mount(survey) | _lidar(survey)
        if "footprint" in chosen:
            del self.entries["radius"]
            self.entries = {"footprint": chosen["footprint"]} | self.entries
        self.entries |= chosen
        _check_nesting(self.entries)
        self._delay = survey.response.delay
        values = _nested({key: entry.value for key, entry in self.entries.items()})
        self.robot = build(Robot, values, source="the robot file (mend it with --set)")

    @property
    def guessed(self) -> list[str]:
        return [key for key, entry in self.entries.items() if entry.origin == GUESSED]

    @property
    def reaction_time(self) -> float | None:
        """What the driver must allow for, if the robot answers later than it assumes."""
        if not self._delay > LATENCY:
            return None
        between_scans = max(self.robot.period, 1 / self.robot.lidar.rate)
        return round(min(between_scans + self._delay, LONGEST_REACTION), 2)

    def text(self) -> str:
        """No name from the bag goes into it, so none can break it."""
        if math.isnan(self._delay):
            delay = f"# Delay: {GUESSED} to be within the {LATENCY} s that the driver allows for."
        else:
            delay = f"# Delay: {MEASURED}, {self._delay:.2f} s from a command until the odometry shows it."
        if self.reaction_time:
            delay += f" Drive with reaction_time {self.reaction_time:g}."
        return "\n".join([HEADING, delay, *_lines(_nested(self.entries)), ""])


def _body(survey: Survey) -> dict[str, Entry]:
    separation = survey.wheel_separation()
    if not separation:
        return {"radius": Entry(USUAL_RADIUS, GUESSED, "a bag does not show the outline")}
    to_lidar = 0.0 if survey.mount is None else math.hypot(*survey.mount[:2, 3])
    radius = max(separation / 2, to_lidar) + BODY_MARGIN
    return {
        "radius": Entry(_rounded(radius), GUESSED, "a little beyond the wheels and the lidar"),
        "wheel_separation": Entry(_rounded(separation), MEASURED, "between the wheels' frames in tf"),
    }


def _limits(survey: Survey) -> dict[str, Entry]:
    speed, turn_rate = survey.speeds.fastest
    reverse_speed = survey.speeds.fastest_reverse
    has_moved = survey.speeds.fastest > LEAST_MOTION
    is_limit = has_moved & (survey.fastest_command > UNMET_COMMAND * survey.speeds.fastest)
    speed_remark, turn_remark = (
        "it did no more when commands asked for more"
        if shown
        else "the most that it kept up; it may manage more"
        for shown in is_limit
    )
    entries = {
        "max_speed": Entry(CAUTIOUS_SPEED, GUESSED, "the bag does not show it driving"),
        "max_reverse_speed": _default("max_reverse_speed", "the bag does not show it reversing"),
        "max_turn_rate": _default("max_turn_rate", f"the bag shows no more than {turn_rate:.2f}"),
    }
    if has_moved[0]:
        entries["max_speed"] = Entry(_rounded(speed), MEASURED, speed_remark)
    if survey.lidar.field_of_view > ALL_ROUND:
        remark = "half its speed, since its lidar sees behind it; the bag does not show it reversing"
        entries["max_reverse_speed"] = Entry(_rounded(entries["max_speed"].value / 2), GUESSED, remark)
    if reverse_speed > LEAST_MOTION[0]:
        entries["max_reverse_speed"] = Entry(_rounded(reverse_speed), MEASURED, "the most that it kept up")
    if is_limit[1] or turn_rate > LEAST_TURN_RATE:
        entries["max_turn_rate"] = Entry(_rounded(turn_rate), MEASURED, turn_remark)

    response = survey.response
    unshown = (
        "the odometry does not show it against the commands" if survey.commands else "no commands in the bag"
    )
    fitted = {"max_acceleration": response.acceleration, "max_turn_acceleration": response.turn_acceleration}
    for key, value in fitted.items():
        if math.isnan(value):
            entries[key] = _default(key, unshown)
        else:
            entries[key] = Entry(round(value, 2), MEASURED, "fitted to the odometry against the commands")
    period = np.clip(np.nan_to_num(1 / survey.scans.rate), *PERIODS)
    entries["period"] = Entry(round(float(period), 1), GUESSED, "from the lidar's rate")
    return entries


def _mount(survey: Survey) -> dict[str, Entry]:
    mount = survey.mount
    if mount is None:
        return {
            "lidar.position": Entry([0.0, 0.0], GUESSED, "the bag's tf does not give the mount"),
            "lidar.yaw": Entry(0.0, GUESSED),
        }
    # A robot file's field of view is centred on the lidar's yaw.
    middle = survey.lidar.middle
    x, y = mount[:2, :2] @ [math.cos(middle), math.sin(middle)]
    remark = "from tf"
    if survey.is_upside_down:
        remark += "; it is upside down, which the driver takes from tf too"
    if abs(middle) > OFF_CENTRE:
        remark += f"; the middle of its view, which is at {middle:.3f} in its scans"
    entries = {
        "lidar.position": Entry([_rounded(part) for part in mount[:2, 3]], MEASURED, "from tf"),
        "lidar.yaw": Entry(_rounded(math.atan2(y, x)), MEASURED, remark),
    }
    height = _rounded(mount[2, 3])
    if height > 0:
        entries["lidar.height"] = Entry(height, MEASURED, "from tf, above the robot's base frame")
    return entries


def _lidar(survey: Survey) -> dict[str, Entry]:
    lidar = survey.lidar
    beams = int(lidar.beams.median)
    limits = [_rounded(lidar.range_min.median), _rounded(lidar.range_max.median)]
    entries = {
        "lidar.field_of_view": Entry(round(lidar.field_of_view, 4), MEASURED),
        "lidar.beams": Entry(beams, MEASURED),
        "lidar.range": Entry(
            limits, MEASURED, f"as its scans claim; it saw nothing beyond {lidar.farthest:.1f}"
        ),
    }
    if math.isfinite(survey.scans.rate):
        entries["lidar.rate"] = Entry(round(survey.scans.rate, 2), MEASURED)
    spread = int(lidar.beams.quantile(0.95) - lidar.beams.quantile(0.05)) // 2
    if spread:
        entries["lidar.habits.beam_spread"] = Entry(min(spread, beams - 1), MEASURED)
    if lidar.no_return:
        usual = lidar.no_return[0]
        entries["lidar.habits.no_return"] = Entry([usual], MEASURED, "what it mostly sends for no return")
        if usual != "inf":
            entries["lidar.habits.too_near"] = Entry(usual, GUESSED, "as for no return")
    if lidar.lost_share >= LEAST_LOST_SHARE:
        remark = "single beams that are lost on a surface"
        entries["lidar.habits.lost_share"] = Entry(_rounded(lidar.lost_share), MEASURED, remark)
    return entries


def _default(key: str, remark: str) -> Entry:
    return Entry(describe(Robot)[key].default, GUESSED, remark)


def _rounded(value: float) -> float:
    return round(float(value), DECIMALS) + 0.0  # the sum turns -0.0 into 0.0


def _flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """
    >>> _flattened({"lidar": {"rate": 5}, "lidar.yaw": 1})
    {'lidar.rate': 5, 'lidar.yaw': 1}
    """
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = prefix + normal_key(key)
        flat |= _flattened(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _check_nesting(keys: Collection[str]) -> None:
    for group, key in itertools.permutations(keys, 2):
        if key.startswith(f"{group}."):
            raise InputError(f"--set: the robot file cannot have both {group} and {key}")


def _nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse."""
    nested = {key: value for key, value in flat.items() if "." not in key}
    groups: dict[str, dict[str, Any]] = {}
    for key, value in flat.items():
        group, dot, rest = key.partition(".")
        if dot:
            groups.setdefault(group, {})[rest] = value
    return nested | {group: _nested(values) for group, values in groups.items()}


def _lines(entries: Mapping[str, Any], indent: str = "") -> list[str]:
    lines = []
    for key, entry in entries.items():
        if isinstance(entry, Entry):
            comment = f"{entry.origin}: {entry.remark}" if entry.remark else entry.origin
            lines.append(f"{indent}{key}: {_on_one_line(entry.value)}  # {comment}")
        else:
            lines += [f"{indent}{key}:", *_lines(entry, indent + "  ")]
    return lines


def _on_one_line(value: Any) -> str:
    """As YAML. It is dumped within a list, since a lone value would get a line that ends the document."""
    return yaml.safe_dump([value], default_flow_style=True, width=math.inf).strip()[1:-1]

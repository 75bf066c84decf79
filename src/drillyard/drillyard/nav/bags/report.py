"""A replay's findings, as plain values for JSON and as text. None stands for what the bag does not show."""

import math
from typing import Any

from drillyard.nav.bags.open_loop import Replay
from drillyard.nav.bags.survey import Survey
from drillyard.nav.bags.timing import Timing
from drillyard.nav.robot.frames import planar

Report = dict[str, Any]

DECIMALS = 4
MAX_PRINTED = 100  # holds
LONG_UNITS = (("days", 86400.0), ("hours", 3600.0))  # and their seconds


def findings(survey: Survey, replay: Replay) -> Report:
    holds = replay.holds
    topics = survey.topics
    return {
        "topics": {
            "scan": topics.scan,
            "odometry": topics.odometry or None,
            "commands": topics.commands or None,
            "transforms": list(topics.transforms),
        },
        "lidar": _lidar(survey) | {"shown_lag": _number(replay.scan_lags.median)},
        "odometry": _odometry(survey) if survey.odometry.count else None,
        "response": {name: _number(value) for name, value in survey.response._asdict().items()},
        "replayed_scans": holds.scans,
        "held_scans": holds.held_scans.total(),
        "sensor_fault_scans": holds.sensor_fault_scans,
        "sensor_fault_share": _number(holds.sensor_fault_scans / max(holds.scans, 1)),
        "held_seconds": _number(holds.seconds),
        "hold_count": holds.count,
        "holds": [
            {
                "start": _number(spell.start),
                "seconds": _number(spell.end - spell.start),
                "scans": spell.scans,
                "cause": spell.hold.name.lower(),
                "reason": spell.reason,
            }
            for spell in holds.spells
        ],
    }


def _lidar(survey: Survey) -> Report:
    lidar = survey.lidar
    return {
        **_timing(survey.scans),
        "frame": survey.scan_frame,
        "mount": None if survey.mount is None else [_number(part) for part in planar(survey.mount)],
        "upside_down": survey.is_upside_down,
        "beams": int(lidar.beams.median),
        "field_of_view": _number(lidar.field_of_view),
        "range": [_number(lidar.range_min.median), _number(lidar.range_max.median)],
        "invalid_share": _number(lidar.invalid_share),
    }


def _odometry(survey: Survey) -> Report:
    speed, turn_rate = survey.speeds.fastest
    return {
        **_timing(survey.odometry),
        "frame": survey.base_frame,
        "top_speed": _number(speed),
        "top_turn_rate": _number(turn_rate),
    }


def _timing(timing: Timing) -> Report:
    return {
        "messages": timing.count,
        "rate": _number(timing.rate),
        "longest_gap": _number(timing.longest_gap),
        "lag": _number(timing.lags.median),
        "worst_lag": _number(timing.lags.quantile(1)),
        "clock_offset": _number(timing.clock_offset),
    }


def _number(value: float) -> float | None:
    return round(float(value), DECIMALS) + 0.0 if math.isfinite(value) else None


def describe(report: Report) -> str:
    """The whole report of `replay_bag`, for a reader."""
    lines = [f"{report['bag']}: {report['seconds']:.1f} s", ""]
    sections = {
        "Lidar": _lidar_lines(report),
        "Odometry": _odometry_lines(report),
        "Commands": _command_lines(report),
        "Holds": _hold_lines(report),
        "Notes": report["notes"],
        "Written": _file_lines(report),
    }
    for title, section in sections.items():
        lines += [f"{'' if index else title:<10}{line}" for index, line in enumerate(section)]
    return "\n".join(lines)


def _lidar_lines(report: Report) -> list[str]:
    lidar = report["lidar"]
    nearest, farthest = lidar["range"]
    lines = [
        f"{report['topics']['scan']!r}: {lidar['beams']} beams over {math.degrees(lidar['field_of_view']):.0f}°, "
        f"{nearest:g} to {farthest:g} m; {lidar['invalid_share']:.1%} of the readings are invalid"
    ]
    if lidar["mount"]:
        x, y, yaw = lidar["mount"]
        flipped = ", upside down" if lidar["upside_down"] else ""
        lines.append(f"mounted at x {x:.3f} m, y {y:.3f} m, yaw {math.degrees(yaw):.0f}°{flipped}")
    lines += _timing_lines(lidar)
    if lidar["shown_lag"] is not None:
        lines.append(
            f"whatever their stamps, the scans show the robot's motion {lidar['shown_lag']:.1f} s late"
        )
    return lines


def _odometry_lines(report: Report) -> list[str]:
    odometry = report["odometry"]
    if not odometry:
        return ["none"]
    source = repr(report["topics"]["odometry"] or "tf")
    motion = f"{source}: up to {odometry['top_speed']:.2f} m/s and {odometry['top_turn_rate']:.2f} rad/s"
    return [motion, *_timing_lines(odometry)]


def _timing_lines(timing: Report) -> list[str]:
    rate = f" at {timing['rate']:.1f} Hz" if timing["rate"] else ""
    count = f"{timing['messages']:,} messages{rate}; the longest gap is {timing['longest_gap']:.2f} s"
    offset = timing["clock_offset"]
    if offset is None:
        return [count, "they have no stamps"]
    side = "behind" if offset >= 0 else "ahead of"
    return [
        count,
        f"lag {timing['lag']:.3f} s as a rule and {timing['worst_lag']:.3f} s at worst; "
        f"stamps are {_duration(abs(offset))} {side} the recorder's clock",
    ]


def _command_lines(report: Report) -> list[str]:
    topic = report["topics"]["commands"]
    delay = report["response"]["delay"]
    if not topic:
        return ["none"]
    if delay is None:
        return [f"{topic!r}: the odometry does not show how late the robot obeys"]
    return [f"{topic!r}: the odometry shows them {delay:.2f} s later"]


def _hold_lines(report: Report) -> list[str]:
    lines = [
        f"the pilot {report['pilot']!r} would have held the robot {report['robot']!r} "
        f"at {report['held_scans']:,} of {report['replayed_scans']:,} scans, for {report['held_seconds']:.1f} s in all",
        f"scans held for a sensor fault: {report['sensor_fault_scans']:,} ({report['sensor_fault_share']:.1%})",
    ]
    for hold in report["holds"][:MAX_PRINTED]:
        lines.append(f"at {hold['start']:6.1f} s for {hold['seconds']:5.2f} s: {hold['reason']}")
    if report["hold_count"] > MAX_PRINTED:
        lines.append(f"and {report['hold_count'] - MAX_PRINTED:,} more; --json lists them")
    return lines


def _file_lines(report: Report) -> list[str]:
    lines = [report["animation"]] if report["animation"] else []
    if report["robot_file"]:
        guessed = f", with guesses for {', '.join(report['guessed'])}" if report["guessed"] else ""
        lines.append(report["robot_file"] + guessed)
    return lines


def _duration(seconds: float) -> str:
    for unit, length in LONG_UNITS:
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.3f} s"

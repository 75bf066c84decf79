"""`drillyard replay`, from a bag to a report, a robot file and an animation."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError
from drillyard.core.files import make_folder, write_text
from drillyard.nav.bags.open_loop import Replay
from drillyard.nav.bags.readings import read, without_needless_transforms
from drillyard.nav.bags.report import Report, findings
from drillyard.nav.bags.robot_file import Draft
from drillyard.nav.bags.storage import Bag
from drillyard.nav.bags.survey import Survey
from drillyard.nav.bags.topics import Topics, find_topics
from drillyard.nav.drive.loading import make_pilot
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import SafetySettings
from drillyard.nav.robot.model import Robot, find_robot
from drillyard.policy.files import SHIPPED, load_policy
from drillyard.settings import build, describe, own_values, unknown

USUAL_PILOT = "burger"


@dataclasses.dataclass(frozen=True)
class ReplayRequest:
    bag: Path
    topics: Topics = dataclasses.field(default_factory=Topics)
    pilot: str = ""  # a run, a model file or a shipped pilot's name
    robot: str = ""  # by default the one that is written, or else the pilot's own
    robot_file: Path | None = None
    animation: Path | None = None
    shown: tuple[float, float] | None = None  # the seconds that the animation covers; by default all
    # Those of the stop rules or of the robot file.
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)


def replay_bag(request: ReplayRequest) -> Report:
    """Whatever can be checked without the bag is checked first, since a long bag takes minutes."""
    safety, robot_values = _split_settings(request)
    _check_outputs(request)
    if request.robot:
        find_robot(request.robot)
    pilot_name = request.pilot or (request.robot if request.robot in SHIPPED else USUAL_PILOT)
    policy = load_policy(pilot_name)

    with Bag(request.bag) as bag:
        survey = Survey(bag, find_topics(bag, request.topics))
        _check_times(request, survey)
        draft = _write_robot(request.robot_file, survey, robot_values) if request.robot_file else None
        robot = request.robot or (str(request.robot_file.absolute()) if request.robot_file else "")
        if draft and not safety.reaction_time:
            safety = dataclasses.replace(safety, reaction_time=draft.reaction_time)
        pilot = make_pilot(policy, {"robot": robot} if robot else {}, "", safety, is_live=False)
        replay, animation = _replay(request, bag, survey, pilot)

    return {
        "bag": str(request.bag),
        "seconds": round(bag.duration, 3),
        "pilot": pilot_name,
        "robot": pilot.robot.name,
        **findings(survey, replay),
        "notes": bag.notes,
        "animation": str(animation) if animation else None,
        "robot_file": str(request.robot_file) if draft else None,
        "guessed": draft.guessed if draft else [],
    }


def _split_settings(request: ReplayRequest) -> tuple[SafetySettings, dict[str, Any]]:
    of_safety = own_values(SafetySettings, request.settings)
    of_robot = {key: value for key, value in request.settings.items() if key not in of_safety}
    for key in of_robot:
        group = key.partition(".")[0]
        if group not in describe(Robot):
            raise unknown("setting", group, [*describe(Robot), *describe(SafetySettings)])
        if not request.robot_file:
            raise InputError(f"{key} is a key of a robot file; add --write-robot FILE to make one with it")
    return build(SafetySettings, of_safety), of_robot


def _check_outputs(request: ReplayRequest) -> None:
    for path, suffixes in ((request.robot_file, (".yaml", ".yml")), (request.animation, (".gif",))):
        if path and path.exists():
            raise InputError(f"{path} already exists; choose another name")
        if path and path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: its name must end in {suffixes[0]}")


def _check_times(request: ReplayRequest, survey: Survey) -> None:
    scans = survey.scans
    if survey.odometry.first > scans.last:
        raise InputError(f"{request.bag}: its scans end at {scans.last:.1f} s, before its odometry begins")
    if request.shown:
        start, end = request.shown
        if not (start < end and start <= scans.last and end >= scans.first):
            raise InputError(
                f"--between takes a start and a later end; the scans are from {scans.first:.1f} to {scans.last:.1f} s"
            )


def _write_robot(path: Path, survey: Survey, values: Mapping[str, Any]) -> Draft:
    draft = Draft(survey, values)
    make_folder(path.parent)
    write_text(path, draft.text())
    return draft


def _replay(request: ReplayRequest, bag: Bag, survey: Survey, pilot: Pilot) -> tuple[Replay, Path | None]:
    """Returns the finished replay, and the animation's file if one was drawn."""
    replay = Replay(pilot, survey)
    moments = replay.run(read(bag, without_needless_transforms(survey.topics), "Replaying"))
    if not request.animation:
        for _ in moments:
            pass
        return replay, None

    from drillyard.nav.bags.film import Film  # it loads the simulator, for its colours and outlines

    start, end = request.shown or (0.0, survey.scans.last)
    film = Film(pilot, max(start, survey.scans.first), min(end, survey.scans.last))
    for moment in moments:
        film.add(moment)
    if not film.frames:
        bag.note("No scan came in the time to be shown, so there is no animation.")
        return replay, None
    make_folder(request.animation.parent)
    film.save(request.animation)
    return replay, request.animation

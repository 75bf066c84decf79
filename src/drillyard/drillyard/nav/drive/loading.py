"""Makes a pilot from a policy's file."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drillyard.core.errors import InputError
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import SafetySettings
from drillyard.nav.drive.steering import ManualSteering, PolicySteering, Steering, fitted_helm
from drillyard.nav.robot.model import Robot, find_robot
from drillyard.nav.routes.search import warm_up
from drillyard.nav.settings import GENERATED_WORLDS, NavSettings, trained_with
from drillyard.policy.files import SHIPPED, load_policy
from drillyard.policy.policy import Policy
from drillyard.settings import build

if TYPE_CHECKING:
    from drillyard.nav.routes.atlas import Atlas


def load_pilot(
    run_or_name: str | os.PathLike,
    map: str | os.PathLike | None = None,
    robot: str | os.PathLike | None = None,
    observations: Sequence[str] = (),
    **safety: Any,
) -> Pilot:
    """The driver of a run, a model file or a shipped pilot: burger, waffle or jackal.

    `map` is a Nav2 map or a world file, in whose frame goals and poses then are. `robot` is a name or a file, in
    place of the one that the policy was trained for. A policy with terms of your own needs its `observations`
    again. Further keywords are `reaction_time` and `patience`.
    """
    given: dict[str, Any] = {"robot": os.fspath(robot)} if robot else {}
    if observations:
        given["observations"] = observations
    return make_pilot(load_policy(run_or_name), given, os.fspath(map or ""), build(SafetySettings, safety))


def make_pilot(
    policy: Policy, task: Mapping[str, Any], map_file: str, safety: SafetySettings, is_live: bool = True
) -> Pilot:
    """`task` holds the settings of the manual's task that the user gave. A pilot's policy takes only `robot`.

    A pilot that `is_live` moves a robot, so it cannot wait for its kernels to be loaded on the way.
    """
    steering = _pilot_steering(policy, task) if is_pilot(policy) else _manual_steering(policy, task)
    atlas = _load_atlas(map_file, steering) if map_file else None
    if is_live:
        warm_up()
    return Pilot(steering, safety, atlas)


def is_pilot(policy: Policy) -> bool:
    return policy.about.get("skill") == "pilot"


def shipped_pilot_for(robot: str) -> str:
    """The name of the shipped pilot whose robot this name or file describes."""
    described = find_robot(robot)
    for name in SHIPPED:
        if dataclasses.replace(described, name=name) == find_robot(name):
            return name
    raise InputError(
        f"no shipped pilot is for the {described.name}; train one with `drillyard train pilot --robot {robot}`, "
        "and give its run as model_file"
    )


def trained_robot(policy: Policy) -> Robot:
    """The one that a policy's file holds, whatever has become of the robot's own file."""
    if not policy.interface:
        raise InputError("this policy's file does not say what robot it is for")
    return build(Robot, policy.interface.robot, source="the policy's robot")


def _pilot_steering(policy: Policy, task: Mapping[str, Any]) -> Steering:
    for name in task.keys() - {"robot"}:
        raise InputError(
            f"{name}: only a policy of the manual's task has this setting, and this one is a pilot"
        )
    robot = find_robot(task["robot"]) if task.get("robot") else trained_robot(policy)
    return PolicySteering(policy, fitted_helm(policy, robot))


def _manual_steering(policy: Policy, task: Mapping[str, Any]) -> Steering:
    return ManualSteering(policy, build(NavSettings, trained_with(policy), task))


def _load_atlas(map_file: str, steering: Steering) -> "Atlas":
    if map_file.lower() in GENERATED_WORLDS:
        raise InputError(
            f"world: {map_file.lower()} rooms are for training; give the robot's own map, or no world"
        )
    # These need Numba, SciPy and Pillow, which a robot's small install lacks.
    from drillyard.nav.routes.atlas import Atlas
    from drillyard.nav.world.files import read_world

    atlas = Atlas(read_world(Path(map_file).expanduser()), steering.route_shape)
    atlas.grid  # noqa: B018, it is made now, and not while the robot moves
    return atlas

"""The world that the settings name, and the copies that a run keeps so that it outlives its user's files."""

from pathlib import Path

import numpy as np
import yaml

from drillyard.nav.robot.model import is_robot_file
from drillyard.nav.settings import GATHERINGS, GENERATED_WORLDS, SceneSettings
from drillyard.nav.world.files import read_world, stage_file, world_copies
from drillyard.nav.world.world import World
from drillyard.settings import as_dict

ROBOT_COPY = "robot.yaml"


def named_world(settings: SceneSettings) -> World:
    """The stage, world file, map or recording."""
    return read_world(Path(settings.world).expanduser() if settings.world else stage_file(settings.stage))


def peopled(
    world: World, settings: SceneSettings, rng: np.random.Generator, is_generated: bool = False
) -> World:
    """See `strolls.with_people`, which is imported only if there are any."""
    if world.name in GATHERINGS or not (settings.people or world.strollers.count or world.has_people):
        return world
    from drillyard.nav.people.strolls import with_people

    return with_people(world, settings, rng, is_generated)


def scene_inputs(settings: SceneSettings) -> dict[str, dict[str, bytes]]:
    """For each setting that names a file, the copies by their names; the setting's own comes first."""
    inputs = {}
    if settings.world not in ("", *GENERATED_WORLDS):
        inputs["world"] = world_copies(Path(settings.world).expanduser())
    if is_robot_file(settings.robot):
        text = yaml.safe_dump(as_dict(settings.robot_model), sort_keys=False)
        inputs["robot"] = {ROBOT_COPY: text.encode()}
    return inputs

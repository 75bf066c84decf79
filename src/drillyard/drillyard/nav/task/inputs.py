"""The files that a navigation run keeps, so that it outlives its user's own."""

from pathlib import Path

import yaml

from drillyard.nav.robot.model import is_robot_file
from drillyard.nav.settings import GENERATED_WORLDS, SceneSettings
from drillyard.nav.world.files import world_copies
from drillyard.settings import as_dict

ROBOT_COPY = "robot.yaml"


def scene_inputs(settings: SceneSettings) -> dict[str, dict[str, bytes]]:
    """For each setting that names a file, the copies by their names; the setting's own comes first."""
    inputs = {}
    if settings.world not in ("", *GENERATED_WORLDS):
        inputs["world"] = world_copies(Path(settings.world).expanduser())
    if is_robot_file(settings.robot):
        text = yaml.safe_dump(as_dict(settings.robot_model), sort_keys=False)
        inputs["robot"] = {ROBOT_COPY: text.encode()}
    return inputs

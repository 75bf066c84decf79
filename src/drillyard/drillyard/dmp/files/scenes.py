"""Reads a scene's YAML file, and the clouds and meshes that it names."""

from pathlib import Path
from typing import Any

import yaml

from drillyard.arm.naming import anchored
from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.core.yaml_files import MAX_MEGABYTES, read_yaml
from drillyard.dmp.files.clouds import Cloud, read_cloud
from drillyard.dmp.scene import PlanningScene
from drillyard.settings import as_dict, build, normal_key

MAX_QUOTED_CHARACTERS = 40


def read_scene(path: Path | str) -> PlanningScene:
    """The scene in a YAML file. Files that it names are found from its own folder."""
    path = Path(path)
    given = read_yaml(path)
    if not given:
        raise InputError(f"{path} is empty; to move a bare point among no obstacles, give no scene")
    _refuse_blanks(given, path)

    keys = as_dict(build(PlanningScene, given, source=path))
    if keys["robot"]:
        keys["robot"] = anchored(keys["robot"], path.parent)
    if keys["joint_limits"]:
        keys["joint_limits"] = _beside(path, keys["joint_limits"])
    for obstacle in keys["obstacles"]:
        if obstacle["cloud"]:
            obstacle["cloud"] = _beside(path, obstacle["cloud"])
    return build(PlanningScene, keys)


def read_scene_clouds(scene: PlanningScene) -> dict[str, Cloud]:
    """What each of the scene's cloud files holds, by its name. A file that is named twice is read once."""
    names = dict.fromkeys(obstacle.cloud for obstacle in scene.obstacles if obstacle.cloud is not None)
    return {name: read_cloud(Path(name)) for name in names}


def _beside(scene_path: Path, name: str) -> str:
    return str(scene_path.parent / Path(name).expanduser())


def _refuse_blanks(given: dict[str, Any], path: Path) -> None:
    """A value that was left out of `path`, whose content is `given`, would drop what it stood for unseen.

    YAML reads a blank as null, so only the text tells `table:` from the deliberate `table: null`.
    """
    last_key = ""
    for event in yaml.parse(read_bytes(path, MAX_MEGABYTES), yaml.CSafeLoader):
        if not isinstance(event, yaml.ScalarEvent):
            continue
        if not event.value.strip():
            line = event.start_mark.line + 1 if event.start_mark else "?"
            raise InputError(
                f"{path}, line {line}: there is a blank after {last_key!r}; fill it in, or remove it"
            )
        last_key = event.value[:MAX_QUOTED_CHARACTERS]
    if any(normal_key(key) == "robot" and value is None for key, value in given.items()):
        raise InputError(f"{path}: robot is null; name one or, to move a bare point, leave the key out")

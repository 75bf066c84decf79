"""The worlds of a curriculum: what their names mean, and the settings, copies and environments of each.

A run's `curriculum` holds only the worlds before its own `stage` or `world`, which is always the last.
"""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from drillyard.core.errors import InputError
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.curriculum import OpenWorld
from drillyard.learn.validation import Validation
from drillyard.runs.folder import item_key
from drillyard.settings import as_dict, build, describe, merged
from drillyard.settings.ignored import IgnoredSetting, refuse_ignored
from drillyard.skills import Skill

STAGE_NAME = re.compile(r"stage(\d{1,9})", re.IGNORECASE)


def with_last_world(skill: Skill, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """The settings as a run keeps them. With no stage or world given, the curriculum's last is the run's own."""
    worlds = list(skill.schema.pick(given, "curriculum"))
    if not worlds:
        return given
    if "stage" not in describe(skill.settings):
        raise IgnoredSetting("curriculum", "nav and pilot")
    values = merged(skill.schema.describe(), given)
    if "stage" not in values and not values.get("world"):
        values |= _world_settings(worlds[-1])
    own = _world_settings(skill.schema.pick(values, "world") or f"stage{skill.schema.pick(values, 'stage')}")
    while worlds and _world_settings(worlds[-1]) == own:
        worlds.pop()
    return values | {"curriculum": worlds}


def require_usable(skill: Skill, config: TrainingSettings) -> None:
    """Refuse a curriculum that would fail in mid-run, as in a world with no room for an episode."""
    if not config.loop.curriculum:
        refuse_ignored(config.loop, {"curriculum_success": "a curriculum of two or more worlds"})
    elif config.task.sim != "embedded":
        raise InputError("curriculum: it needs the embedded simulator; in Gazebo, chain runs with start_from")
    for name in config.loop.curriculum:
        with _naming(name):
            skill.scoring_task(_task_in(name, config), episodes=1).close()


def curriculum_inputs(skill: Skill, config: TrainingSettings) -> dict[str, dict[str, bytes]]:
    """The copies that a run keeps of each earlier world's files, in a folder for each."""
    inputs = {}
    for index, name in enumerate(config.loop.curriculum):
        files = skill.inputs(_task_in(name, config)).get("world")
        if files:
            copies = {f"curriculum/{index + 1}/{file}": content for file, content in files.items()}
            inputs[item_key("curriculum", index)] = copies
    return inputs


def earlier_worlds(skill: Skill, config: TrainingSettings) -> list[OpenWorld]:
    """Each is opened only when training gets there."""
    return [functools.partial(_open_world, skill, config, name) for name in config.loop.curriculum]


def _open_world(skill: Skill, config: TrainingSettings, name: str) -> tuple[TaskVectorEnv, Validation]:
    task = _task_in(name, config)
    loop = dataclasses.replace(config.loop, target=config.loop.curriculum_success)
    validation = skill.validation(dataclasses.replace(config, task=task, loop=loop))
    return TaskVectorEnv(skill.training_task(task)), validation


def _task_in(name: str, config: TrainingSettings) -> Any:
    """The run's task, in another world."""
    return build(type(config.task), as_dict(config.task), _world_settings(name))


def _world_settings(name: str) -> dict[str, Any]:
    """
    >>> _world_settings("stage2"), _world_settings("room.yaml")
    ({'stage': 2, 'world': ''}, {'world': 'room.yaml'})
    """
    stage = STAGE_NAME.fullmatch(name)
    return {"stage": int(stage[1]), "world": ""} if stage else {"world": name}


@contextlib.contextmanager
def _naming(world: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"curriculum: {world}: {error}") from None

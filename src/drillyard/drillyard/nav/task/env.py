"""The entry points of `drillyard/Nav-v0`.

Keywords are the task's settings. `reward` may also be a function, and `observations` may hold functions and terms.
"""

import os
from typing import Any, TypeVar

from drillyard.envs.single_env import TaskEnv
from drillyard.envs.vector_env import METADATA, TaskVectorEnv, task_keywords
from drillyard.nav.rewards import Reward, checked, find_reward
from drillyard.nav.settings import NavSettings, SceneSettings, require_one_world
from drillyard.nav.task.scenario import load_scenario
from drillyard.nav.task.simulated import SimulatedNavTask
from drillyard.settings import build

Settings = TypeVar("Settings", bound=SceneSettings)


def read_keywords(
    kind: type[Settings], num_envs: int, keywords: dict[str, Any]
) -> tuple[Settings, Reward | None]:
    """The settings, and the reward if it was given as a function. A file may be given as a Path."""
    values = task_keywords(num_envs, keywords)
    reward = checked(values.pop("reward")) if callable(values.get("reward")) else None
    values |= {key: os.fspath(value) for key, value in values.items() if isinstance(value, os.PathLike)}
    values["world"] = values.get("world") or ""
    require_one_world(values)
    return build(kind, values), reward


def _has_objects(terms: Any) -> bool:
    """Whether it is a list with more than names, which a setting could not hold."""
    return isinstance(terms, list | tuple) and not all(isinstance(term, str) for term in terms)


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> TaskVectorEnv:
    terms = keywords.pop("observations") if _has_objects(keywords.get("observations")) else ()
    settings, reward = read_keywords(NavSettings, num_envs, keywords)
    reward = reward or find_reward(settings.reward)
    task = SimulatedNavTask(load_scenario(settings), num_envs, reward, terms=terms)
    return TaskVectorEnv(task, render_mode)


make_vector_env.metadata = METADATA  # type: ignore[attr-defined]


class NavEnv(TaskEnv):
    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(make_vector_env(1, render_mode, **keywords))

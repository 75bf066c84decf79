"""The entry points of `drillyard/Pilot-v0`. Keywords are the task's settings, and `reward` may also be a function."""

import os
from typing import Any

from drillyard.envs.single_env import TaskEnv
from drillyard.envs.vector_env import METADATA, TaskVectorEnv, task_keywords
from drillyard.nav.pilot.reward import find_pilot_reward
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.pilot.task import PilotTask
from drillyard.nav.rewards import checked
from drillyard.nav.settings import require_one_world
from drillyard.settings import build


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> TaskVectorEnv:
    values = task_keywords(num_envs, keywords)
    function = values.pop("reward") if callable(values.get("reward")) else None
    values |= {key: os.fspath(value) for key, value in values.items() if isinstance(value, os.PathLike)}
    require_one_world(values)
    settings = build(PilotSettings, values)
    reward = checked(function) if function else find_pilot_reward(settings)
    return TaskVectorEnv(PilotTask(settings, num_envs, reward), render_mode)


make_vector_env.metadata = METADATA  # type: ignore[attr-defined]


class PilotEnv(TaskEnv):
    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(make_vector_env(1, render_mode, **keywords))

"""The entry points of `drillyard/Pilot-v0`. Keywords are the task's settings, and `reward` may also be a function."""

from typing import Any

from drillyard.envs.single_env import TaskEnv
from drillyard.envs.vector_env import METADATA, TaskVectorEnv
from drillyard.nav.pilot.reward import find_pilot_reward
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.pilot.task import PilotTask
from drillyard.nav.task.env import read_keywords


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> TaskVectorEnv:
    settings, reward = read_keywords(PilotSettings, num_envs, keywords)
    return TaskVectorEnv(PilotTask(settings, num_envs, reward or find_pilot_reward(settings)), render_mode)


make_vector_env.metadata = METADATA  # type: ignore[attr-defined]


class PilotEnv(TaskEnv):
    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(make_vector_env(1, render_mode, **keywords))

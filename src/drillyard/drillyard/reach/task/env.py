"""The entry points of `drillyard/Reach-v0`. Keywords are the task's settings."""

from typing import Any

from drillyard.envs.single_env import TaskEnv
from drillyard.envs.vector_env import METADATA, TaskVectorEnv, task_keywords
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.task import training_task
from drillyard.settings import build
from drillyard.settings.ignored import refuse_ignored


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> TaskVectorEnv:
    settings = build(ReachSettings, task_keywords(num_envs, keywords))
    refuse_ignored(settings, settings.ignored_outside_training())
    return TaskVectorEnv(training_task(settings, num_envs), render_mode)


make_vector_env.metadata = METADATA  # type: ignore[attr-defined]


class ReachEnv(TaskEnv):
    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(make_vector_env(1, render_mode, **keywords))

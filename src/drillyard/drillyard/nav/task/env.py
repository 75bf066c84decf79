"""The entry points of `drillyard/Nav-v0`. Keywords are the task's settings, and `reward` may also be a function."""

from typing import Any

from drillyard.envs.single_env import TaskEnv
from drillyard.envs.vector_env import METADATA, TaskVectorEnv, task_keywords
from drillyard.nav.rewards import checked, find_reward
from drillyard.nav.settings import NavSettings, require_one_world
from drillyard.nav.task.scenario import load_scenario
from drillyard.nav.task.simulated import SimulatedNavTask
from drillyard.settings import build


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **keywords: Any) -> TaskVectorEnv:
    values = task_keywords(num_envs, keywords)
    function = values.pop("reward") if callable(values.get("reward")) else None
    if "world" in values:  # it may be a Path
        values["world"] = str(values["world"] or "")
    require_one_world(values)
    settings = build(NavSettings, values)
    scenario = load_scenario(settings)
    reward = checked(function) if function else find_reward(settings.reward)
    return TaskVectorEnv(SimulatedNavTask(scenario, num_envs, reward), render_mode)


make_vector_env.metadata = METADATA  # type: ignore[attr-defined]


class NavEnv(TaskEnv):
    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(make_vector_env(1, render_mode, **keywords))

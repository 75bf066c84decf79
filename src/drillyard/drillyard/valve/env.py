"""The entry point of `drillyard/Valve-v0`."""

from typing import Any

from drillyard.envs.single_env import TaskEnv
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.settings import build
from drillyard.valve.settings import ValveSettings
from drillyard.valve.simulated import SimulatedValve


class ValveEnv(TaskEnv):
    """Keywords are the valve's settings.

    `reset` takes the options `in_place`, to go on from where the handle is, and `degrees`, the turn to make.

    >>> env = ValveEnv(friction=0.1)
    >>> env.reset(seed=0)[0]
    14
    >>> env.step(0)[-1]["failed"], env.step(2)[-1]["turned_degrees"] > 15
    (True, True)
    """

    task: SimulatedValve

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(TaskVectorEnv(SimulatedValve(build(ValveSettings, keywords)), render_mode))

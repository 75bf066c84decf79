"""A task as an ordinary Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from drillyard.envs.task import Outcome
from drillyard.envs.vector_env import RENDER_MODES, Info, TaskVectorEnv


class TaskEnv(gymnasium.Env):
    """One robot: a batch of one that waits to be reset."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012, as Gymnasium declares it

    def __init__(self, batch: TaskVectorEnv) -> None:
        self.task = batch.task
        self.render_mode = batch.render_mode
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self.metadata = self.metadata | {"render_fps": self.task.render_fps}
        self._batch = batch

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        observations, info = self._batch.reset(seed=seed, options=options)
        return _first(observations), _first_of_each(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        result = self._batch.advance([action])
        outcome = Outcome(result.outcomes.item())
        terminated = outcome in (Outcome.GOAL, Outcome.COLLISION)
        truncated = outcome is Outcome.TIME_LIMIT
        info = _first_of_each(self.task.info()) | {"outcome": outcome, "is_success": outcome is Outcome.GOAL}
        return _first(result.observations), float(result.rewards[0]), terminated, truncated, info

    def render(self) -> Any:
        images = self._batch.render()
        return images[0] if images else None

    def close(self) -> None:
        self._batch.close()


def _first(values: np.ndarray) -> Any:
    """The only robot's row, or its number as Python's own."""
    return values[0] if values.ndim > 1 else values.item()


def _first_of_each(info: Info) -> Info:
    return {key: _first(values) for key, values in info.items()}

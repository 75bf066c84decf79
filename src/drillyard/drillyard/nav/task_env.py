"""The task and a simulator as a Gymnasium vector environment, wherever its episodes come from."""

import abc
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from drillyard.core.errors import InputError
from drillyard.nav.rewards import Reward
from drillyard.nav.robot.model import RANGE_MAX
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import Simulator
from drillyard.nav.task.task import Outcome, Result, Task, state_size

MAX_GOAL_DISTANCE = 100_000.0
StepResults = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]


def nav_spaces(config: NavSettings) -> tuple[Box, Discrete]:
    """One robot's observations and actions."""
    beams, pi = state_size(config) - 2, np.float32(np.pi) + 1e-6
    low, high = [0, -pi] + [0] * beams, [MAX_GOAL_DISTANCE, pi] + [RANGE_MAX] * beams
    return Box(np.array(low, np.float32), np.array(high, np.float32)), Discrete(len(config.turn_rates))


def step_results(state: np.ndarray, result: Result) -> StepResults:
    """Gymnasium's five values, from a result and the states that follow any resets."""
    ended, truncated = result.outcome != 0, result.outcome == int(Outcome.TIME_LIMIT)
    info: dict[str, Any] = {"outcome": result.outcome, "is_success": result.outcome == int(Outcome.GOAL)}
    if ended.any():
        final_info = info | {"_outcome": ended, "_is_success": ended}
        info |= {
            "final_obs": result.state,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended,
        }
    return state, result.reward, ended ^ truncated, truncated, info


class NavSpaces(VectorEnv):
    """A robot whose episode ends starts the next within the same step.

    Its last state is then in `info["final_obs"]`. `info["outcome"]` holds an `Outcome` for each robot.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": AutoresetMode.SAME_STEP,
        "render_modes": ["rgb_array"],
        "render_fps": 5,
    }

    def __init__(self, config: NavSettings, count: int) -> None:
        self.config, self.num_envs = config, count
        self.single_observation_space, self.single_action_space = nav_spaces(config)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)


class TaskEnv(NavSpaces, abc.ABC):
    """`reset(options={"evaluation": True})` gives the evaluation's episodes, until the next reset."""

    def __init__(self, config: NavSettings, simulator: Simulator, reward: Reward) -> None:
        super().__init__(config, simulator.count)
        self.simulator, self.task = simulator, Task(config, simulator.count, reward)
        self._everyone, self._was_reset = np.arange(simulator.count), False

    @abc.abstractmethod
    def next_episodes(self, outcomes: np.ndarray) -> np.ndarray:
        """An episode for each robot whose last one ended so; at a reset the outcomes are RUNNING."""

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        state = self._begin(self._everyone, np.zeros(self.num_envs, np.uint8))
        self._was_reset = True
        return state, {}

    def step(self, actions: Any) -> StepResults:
        result = self.advance(actions)
        state, ended = result.state, np.flatnonzero(result.outcome)
        if len(ended):
            state = state.copy()
            state[ended] = self._begin(ended, result.outcome[ended])
        return step_results(state, result)

    def advance(self, actions: Any) -> Result:
        """One step, with no reset after it."""
        actions = np.asarray(actions)
        if not self._was_reset:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if actions.shape != (self.num_envs,):
            raise InputError(f"expected {self.num_envs} actions, got shape {actions.shape}")
        readings = self.simulator.advance(self._everyone, self.task.commands(actions))
        self.poses = readings.pose
        return self.task.judge(self._everyone, actions, readings)

    def close_extras(self, **kwargs: Any) -> None:
        self.simulator.close()

    def _begin(self, robots: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        episodes = self.next_episodes(outcomes)
        return self.task.begin(robots, episodes, self.simulator.place(robots, episodes))

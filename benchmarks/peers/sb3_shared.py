"""What Stable-Baselines3 needs to train on our simulators. It runs in the peers' environment."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
import torch._dynamo  # its first optimiser would import this, and that is not training
from gymnasium.vector import VectorEnv
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from drillyard.policy.layers import Layer


class NativeEnv(VecEnv):
    """A native vector environment in Stable-Baselines3's interface, which costs it no Python loop a robot."""

    def __init__(self, envs: VectorEnv, seed: int, reward_scale: float = 1.0) -> None:
        self._envs, self._seed, self._reward_scale = envs, seed, reward_scale
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> np.ndarray:
        return self._envs.reset(seed=self._seed)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        infos: list[dict] = [{}] * self.num_envs
        for robot in np.flatnonzero(terminated | truncated):
            last = info["final_obs"][robot]
            infos[robot] = {"terminal_observation": last, "TimeLimit.truncated": truncated[robot]}
        return observations, (self._reward_scale * rewards).astype(np.float32), terminated | truncated, infos

    def get_attr(self, *_: Any, **__: Any) -> list:
        return [None] * self.num_envs

    def env_is_wrapped(self, *_: Any, **__: Any) -> list[bool]:
        return [False] * self.num_envs

    close = set_attr = env_method = get_attr  # type: ignore[assignment]


class Until(BaseCallback):
    """Ends a training once `is_done(model)`, which is asked `every` so many steps, or after `give_up` seconds."""

    def __init__(self, is_done: Callable[[Any], bool], every: int, give_up: float) -> None:
        super().__init__()
        self._is_done, self._every, self._deadline = is_done, every, time.perf_counter() + give_up

    def _on_step(self) -> bool:
        if self.num_timesteps % self._every:
            return True
        return not self._is_done(self.model) and time.perf_counter() < self._deadline


def numpy_layers(modules: Iterable[torch.nn.Module], last_activation: str) -> list[Layer]:
    """A network of ReLU layers, so that a peer's policy is validated as quickly as ours."""
    *hidden, last = (
        Layer(module.weight.detach().numpy().T.copy(), module.bias.detach().numpy(), "relu")
        for module in modules
        if isinstance(module, torch.nn.Linear)
    )
    return [*hidden, last._replace(activation=last_activation)]

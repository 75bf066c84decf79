"""Our vector environments for Stable-Baselines3, which has to be installed separately."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from drillyard.core.errors import InputError

Info = dict[str, Any]


class Sb3VecEnv(VecEnv):
    """One of `gymnasium.make_vec("drillyard/...")` in Stable-Baselines3's interface.

    A robot's `info` is empty until its episode ends, since copying entries for each robot would cost more than
    the step itself. It then has `terminal_observation`, `TimeLimit.truncated`, `episode` as from a `Monitor`,
    and the task's own entries, such as `is_success`.

    The robots share one environment. So they have one seed and one set of reset options, and attributes and
    methods are that environment's.
    """

    def __init__(self, envs: VectorEnv) -> None:
        if not isinstance(envs, VectorEnv):
            raise InputError(f"expected what gymnasium.make_vec returns, got a {type(envs).__name__}")
        if envs.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError(
                "Stable-Baselines3 needs an environment that resets in the step that ends an episode; "
                'give make_vec vectorization_mode="sync" and vector_kwargs={"autoreset_mode": "SameStep"}'
            )
        if isinstance(envs.single_observation_space, gymnasium.spaces.Dict | gymnasium.spaces.Tuple):
            raise InputError("expected observations that are one array; flatten them with a wrapper")
        self.envs = envs
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, int)
        self._start_time = time.perf_counter()
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata.get("render_fps")

    def set_options(self, options: list[dict] | dict | None = None) -> None:
        if isinstance(options, list):
            raise InputError("the robots share their reset options, so give one dict")
        super().set_options(options)

    def reset(self) -> np.ndarray:
        observations, info = self.envs.reset(seed=self._seeds[0], options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        self._lengths[:] = 0
        self.reset_infos = _split(info, np.arange(self.num_envs))
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[Info]]:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        (ended,) = dones.nonzero()
        if len(ended):
            seconds = time.perf_counter() - self._start_time
            for robot, final in zip(ended.tolist(), _split(info["final_info"], ended), strict=True):
                final["terminal_observation"] = info["final_obs"][robot]
                final["TimeLimit.truncated"] = not terminated[robot]
                final["episode"] = {
                    "r": self._returns.item(robot),
                    "l": self._lengths.item(robot),
                    "t": seconds,
                }
                infos[robot] = final
            self._returns[ended] = 0
            self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[np.ndarray | None]:
        images: Any = self.envs.render()
        return images or [None] * self.num_envs

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._for_each(getattr(self._owner_of(attr_name), attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self._owner_of(attr_name), attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """It is called once, for all robots."""
        self._require_all(indices)
        return self._for_each(getattr(self._owner_of(method_name), method_name)(*args, **kwargs), indices)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """It does a `Monitor`'s job, which is how `evaluate_policy` learns that `info["episode"]` is there."""
        return self._for_each(wrapper_class is Monitor, indices)

    def _owner_of(self, name: str) -> VectorEnv:
        return self.envs if hasattr(self.envs, name) else self.envs.unwrapped

    def _for_each(self, value: Any, indices: VecEnvIndices) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def _require_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the robots share one environment, so this cannot be done for only some of them")


def _split(info: Info, robots: np.ndarray) -> list[Info]:
    """Gymnasium's dict of arrays, as a dict for each of these robots. Keys that begin with _ are its masks."""
    infos: list[Info] = [{} for _ in robots]
    for key, values in info.items():
        if key.startswith("_"):
            continue
        if isinstance(values, dict):
            entries: Any = _split(values, robots)
        else:
            entries = values[robots].tolist() if values.ndim == 1 else values[robots]
        for own, entry in zip(infos, entries, strict=True):
            own[key] = entry
    return infos

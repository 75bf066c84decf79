"""`drillyard/Reach-v0`: the task and a simulator behind Gymnasium's two interfaces."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from drillyard.core.errors import InputError
from drillyard.envs.reset_options import reset_options
from drillyard.reach.episodes import EpisodeStream, Purpose
from drillyard.reach.observations import LIMIT
from drillyard.reach.settings import MAX_ARMS, ReachSettings
from drillyard.reach.simulators import open_simulator
from drillyard.reach.task import Task, View
from drillyard.settings import build, unknown
from drillyard.settings.ignored import refuse_ignored

RENDERING = {"render_modes": ["rgb_array"], "render_fps": 20}


class ReachVectorEnv(VectorEnv):
    """Arms that each have a table to themselves. Actions are joint speeds, in rad/s or m/s.

    An arm whose episode ends starts the next within the same step. `info` describes the observations that
    come with it, so the end of an episode is in `info["final_obs"]` and `info["final_info"]`.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.SAME_STEP, **RENDERING}  # type: ignore[misc]

    def __init__(self, config: ReachSettings, num_envs: int, render_mode: str | None = None) -> None:
        self.task, self.num_envs, self.render_mode = Task(config), num_envs, render_mode
        arm = self.task.arm
        self.simulator = open_simulator(arm, config, num_envs)
        fastest = arm.max_speed.astype(np.float32)
        self.single_action_space = Box(-fastest, fastest)
        self.single_observation_space = Box(-LIMIT, LIMIT, (self.task.observation_size,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everyone, self._steps = np.arange(num_envs), np.zeros(num_envs, int)
        self._starts, self._targets = np.zeros((num_envs, arm.dof)), np.zeros((num_envs, 3))
        self._stream: EpisodeStream | None = None
        EpisodeStream(arm, config, 0, Purpose.TRAINING).take(1)  # refuses a task with no targets

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        reset_options(options)
        super().reset(seed=seed)
        if seed is not None or self._stream is None:
            seed = int(self.np_random.integers(2**63))
            self._stream = EpisodeStream(self.task.arm, self.task.config, seed, Purpose.TRAINING)
        self.view = self._begin(self._everyone, np.zeros(self.num_envs, bool))
        return self.view.observations.copy(), describe(self.view)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        rewards, terminated, truncated = self.advance(actions)
        ended = terminated | truncated
        info: dict[str, Any] = {"is_success": terminated}
        if ended.any():
            final = describe(self.view) | info
            final |= {f"_{key}": ended for key in final}
            info |= {"final_obs": self.view.observations.copy(), "_final_obs": ended}
            info |= {"final_info": final, "_final_info": ended}
            arms = np.flatnonzero(ended)
            for whole, part in zip(self.view, self._begin(arms, truncated[arms]), strict=True):
                whole[arms] = part
        return self.view.observations.copy(), rewards, terminated, truncated, info | describe(self.view)

    def advance(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One step with no reset after it: the rewards, and which episodes succeeded or ran out of time."""
        if self._stream is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        task, before, speeds = self.task, self.view, np.asarray(actions, float)
        if speeds.shape != before.joints.shape:
            raise InputError(f"expected joint speeds of shape {before.joints.shape}, got {speeds.shape}")
        if not np.isfinite(speeds).all():
            raise InputError("joint speeds must be finite numbers")
        speeds = speeds.clip(-task.arm.max_speed, task.arm.max_speed)
        allowed = task.guard.safe_speeds(before.joints, speeds)
        joints = self.simulator.advance(self._everyone, allowed)
        self.view = task.look(joints, before.targets)
        self._steps += 1
        reached = self.view.reached.copy()
        blocked = (np.abs(speeds - allowed) / task.arm.max_speed).sum(axis=1)
        rewards = task.rewards(before, speeds, self.view) - task.config.blocked_cost * blocked
        return rewards, reached, ~reached & (self._steps >= task.config.max_steps)

    def render(self) -> tuple[np.ndarray, ...] | None:
        """An image for each arm."""
        if self.render_mode is None or self._stream is None:
            return None
        from drillyard.reach.drawing import picture

        return tuple(picture(self.task.arm, *pair) for pair in zip(*self.view[:2], strict=True))

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that `restore` needs to go on exactly from here."""
        assert self._stream is not None
        moving = {"joints": self.view.joints, "speeds": self.simulator.speeds, "steps": self._steps}
        draws = {"stream": self._stream.place, "rng": json.dumps(self.np_random.bit_generator.state)}
        episodes = {"starts": self._starts, "targets": self._targets}
        return {key: np.array(part) for key, part in (moving | draws | episodes).items()}

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        self._stream = EpisodeStream(self.task.arm, self.task.config, *snapshot["stream"].tolist())
        self.np_random.bit_generator.state = json.loads(str(snapshot["rng"]))
        self._starts[:], self._targets[:] = snapshot["starts"], snapshot["targets"]
        self.simulator.joints[:], self.simulator.speeds[:] = snapshot["joints"], snapshot["speeds"]
        self.view, self._steps[:] = self.task.look(snapshot["joints"], snapshot["targets"]), snapshot["steps"]

    def _begin(self, arms: np.ndarray, failed: np.ndarray) -> View:
        assert self._stream is not None
        fresh = arms[~failed | (self.np_random.random(len(arms)) >= self.task.config.retries)]
        self._starts[fresh], self._targets[fresh] = self._stream.take(len(fresh))
        starts, targets = self._starts[arms], self._targets[arms]
        self.simulator.place(arms, starts)
        self._steps[arms] = 0
        return self.task.look(starts, targets)


def describe(view: View) -> dict[str, Any]:
    """The entries of `info`."""
    parts = {"joint_positions": view.joints, "target": view.targets, "distance": view.distances}
    return {key: part.copy() for key, part in parts.items()}


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **values: Any) -> ReachVectorEnv:
    """The entry point of `gymnasium.make_vec`. `values` are settings."""
    if not 1 <= num_envs <= MAX_ARMS:
        raise InputError(f"num_envs must be from 1 to {MAX_ARMS:,}, got {num_envs}")
    if render_mode not in (None, "rgb_array"):
        raise unknown("render_mode", render_mode, ["rgb_array"])
    if (steps := values.pop("max_episode_steps", None)) and values.setdefault("max_steps", steps) != steps:
        raise InputError("max_episode_steps and max_steps are the same setting; give one")
    config = build(ReachSettings, values)
    refuse_ignored(config, config.ignored_outside_training())
    return ReachVectorEnv(config, num_envs, render_mode)


make_vector_env.metadata = ReachVectorEnv.metadata  # type: ignore[attr-defined]


class ReachEnv(gymnasium.Env):
    """One arm: a batch of one that waits to be reset."""

    metadata: ClassVar[dict[str, Any]] = dict(RENDERING)  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None, **values: Any) -> None:
        self.batch = make_vector_env(1, render_mode, **values)
        self.render_mode = render_mode
        self.observation_space = self.batch.single_observation_space
        self.action_space = self.batch.single_action_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        observations, info = self.batch.reset(seed=seed, options=options)
        return observations[0], {key: part[0] for key, part in info.items()}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        (reward,), (reached,), (late,) = self.batch.advance([action])
        view = self.batch.view
        info = {key: part[0] for key, part in describe(view).items()} | {"is_success": bool(reached)}
        return view.observations[0], float(reward), bool(reached), bool(late), info

    def render(self) -> Any:
        images = self.batch.render()
        return images[0] if images else None

"""`drillyard/Nav-v0`: the task and a simulator behind Gymnasium's two interfaces."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from drillyard.core.errors import InputError
from drillyard.envs.reset_options import reset_options
from drillyard.nav.rewards import Reward, checked, find_reward
from drillyard.nav.settings import MAX_ROBOTS, NavSettings, require_one_world
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.task.task import Outcome, Task
from drillyard.nav.task_env import TaskEnv, nav_spaces
from drillyard.nav.world.world import EpisodeStream, Purpose, World, load_world
from drillyard.settings import build


class NavVectorEnv(TaskEnv):
    """Robots in one world, whose episodes follow from the seed."""

    def __init__(
        self, world: World, simulator: WorldSimulator, reward: Reward, render_mode: str | None = None
    ) -> None:
        super().__init__(world.config, simulator, reward)
        self.simulator: WorldSimulator = simulator
        self.world, self.render_mode, self.task.guide = world, render_mode, world.guide(simulator.count)
        self._training: EpisodeStream | None = None  # it waits while an evaluation's episodes are played

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        is_evaluation = reset_options(options, evaluation=False)["evaluation"]
        VectorEnv.reset(self, seed=seed)
        if is_evaluation:
            self._draw_from(EpisodeStream(self.world, seed or 0, Purpose.EVALUATION))
            return super().reset()
        if seed is not None or not self._training:
            self._training = EpisodeStream(self.world, int(self.np_random.integers(2**63)), Purpose.TRAINING)
        self._draw_from(self._training)
        return super().reset()

    def next_episodes(self, outcomes: np.ndarray) -> np.ndarray:
        return self._stream.take(len(outcomes))

    def render(self) -> tuple[np.ndarray, ...] | None:
        """An image for each robot."""
        from drillyard.nav.evaluation.drawing import render_robots

        return (
            render_robots(self.world, map(self.simulator.look, range(self.num_envs)))
            if self.render_mode
            else None
        )

    def snapshot(self) -> dict[str, np.ndarray]:
        """All that `restore` needs to go on exactly from here; nothing for a simulator that cannot."""
        if not isinstance(self.simulator, EmbeddedSimulator):
            return {}
        return {"stream": np.array([self._stream.seed, self._stream.taken]), **self._arrays(self.simulator)}

    def restore(self, snapshot: Mapping[str, np.ndarray]) -> None:
        assert isinstance(self.simulator, EmbeddedSimulator)
        seed, taken = snapshot["stream"].tolist()
        self._training = EpisodeStream(self.world, seed, Purpose.TRAINING, taken)
        self._draw_from(self._training)
        self._was_reset = True
        for name, array in self._arrays(self.simulator).items():
            array[:] = snapshot[name]
        if self.task.guide:
            self.task.guide.set_goals(self._everyone, self.task.goals, self.task.goals)

    def _draw_from(self, stream: EpisodeStream) -> None:
        self._stream = stream
        self.world = self.simulator.world = stream.world

    def _arrays(self, simulator: EmbeddedSimulator) -> dict[str, np.ndarray]:
        task = {name: getattr(self.task, name) for name in Task.SAVED}
        return task | {"episodes": simulator.episodes, "motion": simulator.motion}


def make_vector_env(num_envs: int = 1, render_mode: str | None = None, **values: Any) -> NavVectorEnv:
    """The entry point of `gymnasium.make_vec`. `values` are settings; `reward` may also be a function."""
    if not 1 <= num_envs <= MAX_ROBOTS:
        raise InputError(f"num_envs must be from 1 to {MAX_ROBOTS:,}, got {num_envs}")
    function = values.pop("reward") if callable(values.get("reward")) else None
    if "max_episode_steps" in values:
        values["max_steps"] = values.pop("max_episode_steps")
    if "world" in values:
        values["world"] = str(values["world"] or "")
    require_one_world(values)
    config = build(NavSettings, values)
    world = load_world(config)
    reward = checked(function) if function else find_reward(config.reward)
    return NavVectorEnv(world, EmbeddedSimulator(world, num_envs), reward, render_mode)


make_vector_env.metadata = NavVectorEnv.metadata  # type: ignore[attr-defined]


class NavEnv(gymnasium.Env):
    """One robot: a batch of one that waits to be reset."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 5}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None, **values: Any) -> None:
        self.batch, self.render_mode = make_vector_env(1, render_mode, **values), render_mode
        self.observation_space, self.action_space = nav_spaces(self.batch.world.config)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        return self.batch.reset(seed=seed, options=options)[0][0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        state, reward, outcomes = self.batch.advance([action])
        outcome = Outcome(outcomes[0])
        info = {"outcome": outcome, "is_success": outcome is Outcome.GOAL}
        terminated = outcome in (Outcome.GOAL, Outcome.COLLISION)
        return state[0], float(reward[0]), terminated, outcome is Outcome.TIME_LIMIT, info

    def render(self) -> Any:
        images = self.batch.render()
        return images[0] if images else None

"""A task as a Gymnasium vector environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from drillyard.core.archive import Arrays, generator_array, prefixed, restore_generator, section
from drillyard.core.errors import EpisodesLost, InputError
from drillyard.core.memory import MAX_ROBOTS
from drillyard.core.notices import notify
from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.envs.reset_options import reset_options
from drillyard.envs.spaces import action_space, observation_space
from drillyard.envs.task import GOAL, IS_SUCCESS, IS_TRUNCATION, RUNNING, StepResult, Task
from drillyard.policy.interface import Interface
from drillyard.settings import unknown

RENDER_MODES = ["rgb_array"]
METADATA: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": RENDER_MODES}

Info = dict[str, Any]
GymnasiumStep = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]


class InterfaceVectorEnv(VectorEnv):
    """A robot whose episode ends starts the next within the same step.

    `info` describes the observations that come with it, so the end of an episode is in `info["final_obs"]` and
    `info["final_info"]`. `info["outcome"]` holds an `Outcome` for each robot.
    """

    metadata = METADATA

    def __init__(self, interface: Interface, count: int) -> None:
        self.interface = interface
        self.num_envs = count
        self.single_observation_space = observation_space(interface.observations)
        self.single_action_space = action_space(interface.actions)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)


def gymnasium_step(result: StepResult, observations: np.ndarray, before: Info, after: Info) -> GymnasiumStep:
    """Gymnasium's five values. `observations` follow any resets, and so does the task's info `after`."""
    ended = result.outcomes != RUNNING
    truncated = IS_TRUNCATION.take(result.outcomes)
    outcome = {"outcome": result.outcomes, "is_success": IS_SUCCESS.take(result.outcomes)}
    info = after | outcome
    if np.count_nonzero(ended):
        final_info = before | outcome
        final_info |= {f"_{key}": ended for key in final_info}  # Gymnasium's masks of who has each entry
        info |= {"final_obs": result.observations, "_final_obs": ended}
        info |= {"final_info": final_info, "_final_info": ended}
    return observations, result.rewards, ended ^ truncated, truncated, info


class TaskVectorEnv(InterfaceVectorEnv):
    """Its episodes follow from the seed. Where the task has the reset option `evaluation`, that gives the
    evaluation's episodes until the next reset.
    """

    def __init__(self, task: Task, render_mode: str | None = None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", render_mode, RENDER_MODES)
        super().__init__(task.interface, task.count)
        self.task = task
        self.render_mode = render_mode
        self.metadata = METADATA | {"render_fps": task.render_fps}
        self._everyone = np.arange(task.count)
        self._was_reset = False
        self._stream: EpisodeStream | None = None
        # It waits while an evaluation's episodes are played.
        self._training_stream: EpisodeStream | None = None
        self._latest_episodes = np.empty(0)  # each robot's, if the task has retries

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, Info]:
        options = reset_options(options, **self.task.reset_options)
        super().reset(seed=seed)
        self._was_reset = False  # if an option is refused, the old episodes' worlds may be gone
        self.choose_episodes(seed, options.get("evaluation", False))
        episodes = self.next_episodes(self._everyone, np.full(self.num_envs, RUNNING))
        self.task.apply_reset(episodes, seed, options)
        observations = self.task.begin(self._everyone, episodes)
        self._was_reset = True
        return observations, self.task.info()

    def step(self, actions: Any) -> GymnasiumStep:
        result = self.advance(actions)
        info = self.task.info()
        (ended,) = result.outcomes.nonzero()
        if not len(ended):
            return gymnasium_step(result, result.observations, info, info)
        observations = result.observations.copy()
        observations[ended] = self.task.begin(ended, self.next_episodes(ended, result.outcomes[ended]))
        return gymnasium_step(result, observations, info, self.task.info())

    def advance(self, actions: Any) -> StepResult:
        """One step, with no reset after it."""
        if not self._was_reset:
            raise gymnasium.error.ResetNeeded("call reset before step")
        actions = np.asarray(actions)
        if actions.shape[:1] != (self.num_envs,):
            raise InputError(f"expected {self.num_envs} actions, got shape {actions.shape}")
        return self.task.step(self._everyone, actions)

    def choose_episodes(self, seed: int | None, is_evaluation: bool) -> None:
        """Decide at a reset which stream the episodes come from."""
        if is_evaluation:
            self._stream = self.task.stream(StreamPosition(seed or 0, Purpose.EVALUATION))
            return
        if seed is not None or not self._training_stream:
            position = StreamPosition(int(self.np_random.integers(2**63)), Purpose.TRAINING)
            self._training_stream = self.task.stream(position)
        elif self._stream is not self._training_stream:
            self._training_stream = self.task.stream(self._training_stream.position)
        self._stream = self._training_stream

    def next_episodes(self, robots: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """An episode for each of these robots, whose last one ended so. At a reset the outcomes are RUNNING."""
        assert self._stream
        if not self.task.retries:
            return self._stream.take(len(robots))
        has_failed = outcomes > GOAL
        is_repeated = has_failed & (self.np_random.random(len(robots)) < self.task.retries)
        fresh = self._stream.take(int((~is_repeated).sum()))
        if len(fresh) == self.num_envs:
            self._latest_episodes = fresh
        else:
            self._latest_episodes[robots[~is_repeated]] = fresh
        return self._latest_episodes[robots]

    def render(self) -> tuple[np.ndarray, ...] | None:
        """An image for each robot."""
        return self.task.render() if self.render_mode and self._was_reset else None

    def snapshot(self) -> Arrays:
        """All that `restore` needs to go on exactly from here; nothing for a task that cannot."""
        if not self.task.can_restore:
            return {}
        assert self._stream
        arrays = {"stream": np.array(self._stream.position)} | prefixed("task", self.task.snapshot())
        if self.task.retries:
            arrays |= {"rng": generator_array(self.np_random), "episodes": self._latest_episodes}
        return arrays

    def restore(self, snapshot: Arrays) -> bool:
        """Returns whether the task could take the episodes up."""
        if not self.task.can_restore:
            return False
        self._training_stream = self.task.stream(StreamPosition(*snapshot["stream"].tolist()))
        self._stream = self._training_stream
        try:
            self.task.restore(section(snapshot, "task"))
        except EpisodesLost as error:
            notify(f"{error}, so the episodes under way begin anew.")
            return False
        if self.task.retries:
            restore_generator(self.np_random, snapshot["rng"])
            self._latest_episodes = snapshot["episodes"]
        self._was_reset = True
        return True

    def close_extras(self, **kwargs: Any) -> None:
        self.task.close()


def task_keywords(num_envs: int, keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `gymnasium.make_vec` as settings: Gymnasium's name for the time limit becomes ours."""
    if not 1 <= num_envs <= MAX_ROBOTS:
        raise InputError(f"num_envs must be from 1 to {MAX_ROBOTS:,}, got {num_envs}")
    values = dict(keywords)
    time_limit = values.pop("max_episode_steps", None)
    if time_limit and values.setdefault("max_steps", time_limit) != time_limit:
        raise InputError("max_episode_steps and max_steps are the same setting; give one")
    return values

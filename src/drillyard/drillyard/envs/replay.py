"""Plays one episode of an evaluation again, and keeps what it looked like and what the policy made of it.

A network's outputs differ in their last digits with the size of the batch, which can change an episode's course.
So the episode is played among the same others as in the evaluation.
"""

import contextlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import JobError
from drillyard.envs.rollouts import EndCounter, OnEnded, Recorder, Rollouts, play
from drillyard.envs.task import Outcome, StepResult, Task
from drillyard.policy.function import FunctionPolicy
from drillyard.policy.policy import Policy
from drillyard.policy.terms import Actions

MAX_PICTURES = 256  # a longer episode shows every second step, or every fourth, and so on
NOT_REPEATABLE = "the episode took another course with the same actions, so it depends on more than its seed"

Viewer = Callable[[], np.ndarray]  # gives an RGB image of the watched robot as it is now


class Decision(NamedTuple):
    action: np.ndarray
    outputs: np.ndarray  # one for each of `Actions.labels`


class Replay(NamedTuple):
    played: Rollouts  # of this one episode
    pictures: dict[int, np.ndarray]  # by the number of steps made
    decisions: Sequence[Decision | None]  # for each step; None where the policy was not asked
    actions: Actions


def decision_of(policy: Policy, observation: np.ndarray, action: np.ndarray) -> Decision:
    """A function gives no values, so the action that it chose counts as 1, and the others as 0."""
    if policy.kind == "continuous":
        return Decision(action.copy(), action.copy())
    if isinstance(policy, FunctionPolicy):
        return Decision(action, (np.arange(policy.output_size) == action).astype(float))
    return Decision(action, policy.outputs(observation[None])[0])


class Camera(Recorder):
    """Takes evenly spaced pictures of one episode, and one of its end."""

    def __init__(self, viewer: Viewer, number: int) -> None:
        self.pictures: dict[int, np.ndarray] = {}
        self._viewer = viewer
        self._number = number
        self._steps = 0
        self._stride = 1

    def began(self, robots: np.ndarray, numbers: np.ndarray) -> None:
        if self._number in numbers:
            self._take_picture()

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        is_watched = numbers == self._number
        if not is_watched.any():
            return
        self._steps += 1
        if len(self.pictures) == MAX_PICTURES:
            self._stride *= 2
            self.pictures = {step: image for step, image in self.pictures.items() if step % self._stride == 0}
        if self._steps % self._stride == 0 or result.outcomes[is_watched] != Outcome.RUNNING:
            self._take_picture()

    def _take_picture(self) -> None:
        self.pictures[self._steps] = np.array(self._viewer())  # a copy, in case it reuses its buffer


class _NotingController(Recorder):
    """The greedy policy, which notes its decisions from the start of one episode on."""

    def __init__(self, policy: Policy, number: int) -> None:
        self.decisions: list[Decision] = []
        self._policy = policy
        self._number = number
        self._robot: int | None = None

    def __call__(self, observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        actions = self._policy.act(observations)
        if self._robot is not None:
            row = robots.searchsorted(self._robot)
            self.decisions.append(decision_of(self._policy, observations[row], actions[row]))
        return actions

    def began(self, robots: np.ndarray, numbers: np.ndarray) -> None:
        if self._number in numbers:
            self._robot = robots[numbers == self._number].item()


def replay(
    policy: Policy,
    open_task: Callable[[int], tuple[Task, np.ndarray]],
    viewer_of: Callable[[Task], Viewer],
    count: int,
    number: int,
    on_ended: OnEnded,
) -> Replay:
    """`open_task` gives the task and the episodes for an evaluation of so many. `viewer_of` shows a first robot."""
    task, episodes = open_task(count)
    controller = _NotingController(policy, number)
    with contextlib.closing(task):
        cameras = [Camera(viewer_of(task), number)] if task.count == 1 else []
        recorders = [controller, EndCounter(on_ended), *cameras]
        played = play(controller, task, episodes, recorders, until=number).one(number)
    if not cameras:  # a task draws all of its robots or none, so one with a single robot repeats the actions
        lone_task, _ = open_task(1)
        with contextlib.closing(lone_task):
            cameras = [Camera(viewer_of(lone_task), 0)]
            _repeat(controller.decisions, lone_task, episodes[[number]], played, cameras)
    return Replay(played, cameras[0].pictures, controller.decisions, task.interface.actions)


def _repeat(
    decisions: Sequence[Decision], task: Task, episode: np.ndarray, first: Rollouts, cameras: Sequence[Camera]
) -> None:
    """Take the same actions, which must lead to the same end as the `first` time."""
    waiting = iter(decisions)

    def act(observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        decision = next(waiting, None)
        if decision is None:
            raise JobError(NOT_REPEATABLE)
        return np.array([decision.action])

    again = play(act, task, episode, cameras)
    has_same_end = (again.outcomes, again.steps) == (first.outcomes, first.steps)
    if not has_same_end or not np.allclose(again.returns, first.returns, rtol=1e-3, atol=1e-3):
        raise JobError(NOT_REPEATABLE)

"""Scores a policy, and plain inverse kinematics on the same episodes."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drillyard.core.rates import rate_scores
from drillyard.policy.policy import Policy
from drillyard.reach.episodes import EpisodeStream, Purpose
from drillyard.reach.settings import ReachSettings, ReachTraining
from drillyard.reach.simulators import EmbeddedArms, open_simulator
from drillyard.reach.task import Task, View
from drillyard.skills import OnEnded, Scores

BATCH = 2048
ESTIMATE_EPISODES = 200
SCREEN_EPISODES, SCREEN_SLACK = 64, 0.02

Controller = Callable[[View], np.ndarray]


class Rollouts(NamedTuple):
    """One entry an episode."""

    reached: np.ndarray
    steps: np.ndarray
    returns: np.ndarray
    touched: np.ndarray
    paths: list[list[np.ndarray]]  # the joints at each step, for the first few episodes


def play(
    act: Controller,
    task: Task,
    simulator: EmbeddedArms,
    episodes: tuple[np.ndarray, np.ndarray],
    keep_paths: int = 0,
    on_ended: OnEnded | None = None,
) -> Rollouts:
    """Play from these starts to these targets, as many at a time as the simulator has arms."""
    (starts, targets), size = episodes, len(simulator.joints)
    paths = [[start] for start in starts[:keep_paths]]
    played = Rollouts(*(np.zeros(len(starts), kind) for kind in (bool, int, float, bool)), paths)  # type: ignore
    for first in range(0, len(starts), size):
        view = task.look(starts[first : first + size], targets[first : first + size])
        arms = np.arange(len(view.joints))
        simulator.place(arms, view.joints)
        for step in range(1, task.config.max_steps + 1):
            before, speeds, indices = view, act(view), first + arms
            joints = simulator.advance(arms, task.guard.safe_speeds(before.joints, speeds))
            view = task.look(joints, before.targets)
            played.returns[indices] += task.rewards(before, speeds, view)
            played.reached[indices], played.steps[indices] = view.reached, step
            played.touched[indices] = simulator.touched[arms]
            for index, posture in zip(indices[indices < len(paths)], joints, strict=False):
                paths[index].append(posture)
            running = np.flatnonzero(~view.reached & (step < task.config.max_steps))
            if on_ended:
                on_ended(len(arms) - len(running))
            if not len(running):
                break
            arms, view = arms[running], View(*(part[running] for part in view))
    return played


def greedy(policy: Policy) -> Controller:
    return lambda view: policy.act(view.observations)


def inverse_kinematics(task: Task) -> Controller:
    """Heads straight for the nearest posture that solves the target, as fast as the joints allow."""

    def act(view: View) -> np.ndarray:
        solutions, _ = task.arm.solve(view.targets, view.joints, match="position")
        speeds = (solutions - view.joints) / task.config.period
        return speeds / np.maximum(np.abs(speeds / task.arm.max_speed).max(axis=1, keepdims=True), 1)

    return act


def validator(config: ReachTraining) -> Callable[[Policy], float]:
    """A policy's success rate on the same validation episodes each time."""
    task = Task(config)
    stream = EpisodeStream(task.arm, config, config.seed, Purpose.VALIDATION)
    episodes = stream.take(config.validation_episodes)
    simulator = open_simulator(task.arm, config, min(config.validation_episodes, BATCH))
    return lambda policy: float(play(greedy(policy), task, simulator, episodes).reached.mean())


def success_rate(policy: Policy, config: ReachTraining) -> float:
    """A quick estimate, from validation episodes."""
    Task(config).require_fit(policy)
    return validator(dataclasses.replace(config, validation_episodes=ESTIMATE_EPISODES))(policy)


def screen(config: ReachTraining) -> Callable[[Policy], bool]:
    """Whether a few episodes go well enough for a whole validation to be worth its cost."""
    validate = validator(dataclasses.replace(config, validation_episodes=SCREEN_EPISODES))
    return lambda policy: validate(policy) >= (config.target or 1) - SCREEN_SLACK


def evaluate(policy: Policy, config: ReachSettings, count: int, seed: int, on_ended: OnEnded) -> Scores:
    task = Task(config)
    task.require_fit(policy)
    episodes = EpisodeStream(task.arm, config, seed, Purpose.EVALUATION).take(count)
    size = min(count, BATCH)
    played = play(greedy(policy), task, open_simulator(task.arm, config, size), episodes, on_ended=on_ended)
    solved = play(inverse_kinematics(task), task, EmbeddedArms(task.arm, size, config.period), episodes)
    about = {"task": config.task, "robot": task.arm.name, "sim": config.sim, "reward": config.reward}
    contacts = rate_scores("contact", played.touched.sum(), count) if config.sim == "mujoco" else {}
    return _scores(played) | contacts | about | {"baseline": _scores(solved)}


def _scores(played: Rollouts) -> Scores:
    count = len(played.reached)
    scores: Scores = {"episodes": count} | rate_scores("success", played.reached.sum(), count)
    return scores | {"mean_steps": float(played.steps.mean()), "mean_return": float(played.returns.mean())}

"""Plays given episodes to their ends, on any simulator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drillyard.nav.sim.protocol import Simulator
from drillyard.nav.task.task import Outcome, Task
from drillyard.nav.world.world import World

Controller = Callable[[np.ndarray], np.ndarray]


class Rollouts(NamedTuple):
    """One entry an episode."""

    outcomes: np.ndarray
    steps: np.ndarray
    lengths: np.ndarray  # metres driven
    paths: list[np.ndarray]  # (steps + 1, 3) poses, for the first few episodes

    @property
    def success_rate(self) -> float:
        return float(np.mean(self.outcomes == Outcome.GOAL))


def play(
    act: Controller,
    world: World,
    simulator: Simulator,
    episodes: np.ndarray,
    keep_paths: int = 0,
    on_ended: Callable[[int], object] | None = None,
) -> Rollouts:
    """Drive with `act`, as many episodes at a time as the simulator has robots."""
    total = len(episodes)
    played = Rollouts(np.zeros(total, np.uint8), np.zeros(total, int), np.zeros(total), [])
    trails: list[list[np.ndarray]] = [[] for _ in range(min(keep_paths, total))]
    for first in range(0, total, simulator.count):
        batch = episodes[first : first + simulator.count]
        robots, task = np.arange(len(batch)), Task(world.config, len(batch), guide=world.guide(len(batch)))
        readings = simulator.place(robots, batch)
        state, pose = task.begin(robots, batch, readings), readings.pose
        _extend(trails, first + robots, pose)
        while len(robots):
            actions = act(state)
            readings = simulator.advance(robots, task.commands(actions))
            state, _, outcome = task.judge(robots, actions, readings)
            moved, pose, indices = readings.pose - pose, readings.pose, first + robots
            played.lengths[indices] += np.hypot(moved[:, 0], moved[:, 1])
            _extend(trails, indices, pose)
            if outcome.any():
                played.outcomes[indices], played.steps[indices] = outcome, task.steps[robots]
                running = np.flatnonzero(outcome == 0)
                if on_ended:
                    on_ended(len(robots) - len(running))
                robots, state, pose = robots[running], state.take(running, axis=0), pose.take(running, axis=0)
    return played._replace(paths=[np.array(trail) for trail in trails])


def _extend(trails: list[list[np.ndarray]], indices: np.ndarray, poses: np.ndarray) -> None:
    if trails:
        for index, pose in zip(indices[indices < len(trails)], poses, strict=False):
            trails[index].append(pose.copy())

"""The rules of reaching, on either simulator. Each arm has a table to itself."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from drillyard.core.archive import Arrays
from drillyard.envs.episodes import Draw, Purpose
from drillyard.envs.reset_options import chosen_rows
from drillyard.envs.rollouts import MAX_BATCH
from drillyard.envs.task import StepResult, Task, outcomes_of
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task import rewards
from drillyard.reach.task.arm_files import arm_of
from drillyard.reach.task.episodes import ReachEpisodes, require_starts, require_targets
from drillyard.reach.task.interface import View, Viewer
from drillyard.reach.task.simulators import open_simulator


class ReachTask(Task):
    """Actions are joint speeds, in rad/s or m/s. A guard trims them before they reach an arm."""

    can_restore = True
    reset_options = {"start": None, "goal": None}  # noqa: RUF012, it is never changed

    def __init__(self, settings: ReachSettings, count: int) -> None:
        self.count = count
        self.settings = settings
        self.retries = settings.retries
        self.arm = arm_of(settings)
        self.viewer = Viewer(self.arm, settings)
        self.interface = self.viewer.interface
        self.simulator = open_simulator(self.arm, settings, count)
        self.targets = np.zeros((count, 3))
        self._tips = np.zeros((count, 3))
        self._distances = np.zeros(count)
        self._steps = np.zeros(count, int)

    def episode_source(self, seed: int, purpose: Purpose) -> Draw:
        return ReachEpisodes(self.arm, self.settings)

    def apply_reset(self, episodes: np.ndarray, seed: int | None, options: Mapping[str, Any]) -> None:
        chosen = chosen_rows(options, self.count, start=self.arm.joint_names, goal=("x", "y", "z"))
        if "start" in chosen:
            require_starts(self.arm, chosen["start"])
            episodes["start"] = chosen["start"]
        if "goal" in chosen:
            require_targets(self.arm, chosen["goal"])
            episodes["target"] = chosen["goal"]

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self.simulator.place(robots, episodes["start"])
        self.targets[robots] = episodes["target"]
        self._steps[robots] = 0
        return self._look(robots, episodes["start"]).observations

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        speeds = self.interface.actions.commands(actions)
        allowed = self.viewer.guard.safe_speeds(self.simulator.joints.take(robots, axis=0), speeds)
        tips_before = self._tips.take(robots, axis=0)
        view = self._look(robots, self.simulator.advance(robots, allowed))
        steps = self._steps[robots] + 1
        self._steps[robots] = steps
        earned = self.rewards(tips_before, speeds, view)
        if self.settings.blocked_cost:
            blocked = (np.abs(speeds - allowed) / self.arm.max_speed).sum(axis=1)
            earned -= self.settings.blocked_cost * blocked
        outcomes = outcomes_of(view.reached, out_of_time=steps >= self.settings.max_steps)
        return StepResult(view.observations, earned, outcomes)

    def rewards(self, tips_before: np.ndarray, speeds: np.ndarray, after: View) -> np.ndarray:
        """For a step at the commanded `speeds`, which cost the same whether or not the arm could follow."""
        settings = self.settings
        if settings.direction == "motion":
            angles = rewards.angle_between(after.targets - tips_before, after.tips - tips_before)
        else:
            angles = rewards.angle_between(after.targets - after.tips, rewards.rotation_axis(after.rotations))
        step = rewards.ArmStep(after.distances, after.reached, angles, speeds, settings.period)
        return rewards.REWARDS[settings.reward](step) + settings.success_bonus * after.reached

    def info(self) -> dict[str, np.ndarray]:
        return {
            "joint_positions": self.simulator.joints.copy(),
            "tip": self._tips.copy(),
            "target": self.targets.copy(),
            "distance": self._distances.copy(),
        }

    def render(self) -> tuple[np.ndarray, ...]:
        from drillyard.reach.picture import picture

        pairs = zip(self.simulator.joints, self.targets, strict=True)
        return tuple(picture(self.arm, joints, target) for joints, target in pairs)

    def snapshot(self) -> Arrays:
        return {
            "joints": self.simulator.joints,
            "speeds": self.simulator.speeds,
            "targets": self.targets,
            "steps": self._steps,
        }

    def restore(self, snapshot: Arrays) -> None:
        for name, array in self.snapshot().items():
            array[:] = snapshot[name]
        self._look(np.arange(self.count), self.simulator.joints)

    def _look(self, robots: np.ndarray, joints: np.ndarray) -> View:
        view = self.viewer.look(joints, self.targets.take(robots, axis=0))
        self._tips[robots] = view.tips
        self._distances[robots] = view.distances
        return view


def training_task(settings: ReachSettings, count: int) -> ReachTask:
    """It refuses a task with no targets now, not in mid-run."""
    task = ReachTask(settings, count)
    task.episodes(0, Purpose.TRAINING, 1)
    return task


def scoring_task(settings: ReachSettings, episodes: int) -> ReachTask:
    """With as many arms as suits that many episodes. Its rewards are the paper's, without training's own cost."""
    return ReachTask(dataclasses.replace(settings, blocked_cost=0.0), min(episodes, MAX_BATCH))

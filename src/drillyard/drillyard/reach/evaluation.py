"""Scores a policy, and plain inverse kinematics on the same episodes."""

import dataclasses

import numpy as np

from drillyard.arm import Arm
from drillyard.core.rates import rate_scores
from drillyard.envs.episode_table import Columns, Ends, Evaluation, columns_of
from drillyard.envs.episodes import Purpose
from drillyard.envs.rollouts import Controller, EndCounter, OnEnded, Recorder, greedy, play
from drillyard.envs.task import StepResult
from drillyard.policy.policy import Policy
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.arm_files import require_unchanged
from drillyard.reach.task.simulators import EmbeddedArms
from drillyard.reach.task.task import ReachTask, scoring_task


class Contacts(Recorder):
    """`touched` says of each episode whether its arm touched the table or itself."""

    def __init__(self, simulator: EmbeddedArms, episodes: int) -> None:
        self.touched = np.zeros(episodes, bool)
        self._simulator = simulator

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        self.touched[numbers] = self._simulator.touched[robots]


def inverse_kinematics(task: ReachTask) -> Controller:
    """Heads straight for the nearest posture that solves the target, as fast as the joints allow."""

    def act(observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        joints = task.simulator.joints[robots]
        solutions, _ = task.arm.solve(task.targets[robots], joints, match="position")
        speeds = (solutions - joints) / task.settings.period
        excess = np.abs(speeds / task.arm.max_speed).max(axis=1, keepdims=True)
        return speeds / np.maximum(excess, 1)

    return act


def task_for(policy: Policy, settings: ReachSettings, episodes: int) -> ReachTask:
    """A task for trying the policy, which must have been made for it."""
    task = scoring_task(settings, episodes)
    require_unchanged(policy, settings)
    policy.require_fit(task.interface)
    return task


def evaluate(policy: Policy, settings: ReachSettings, count: int, seed: int, on_ended: OnEnded) -> Evaluation:
    task = task_for(policy, settings, count)
    episodes = task.episodes(seed, Purpose.EVALUATION, count)
    contacts = Contacts(task.simulator, count)
    ends = Ends(lambda robots: task.simulator.joints[robots], count, task.arm.dof)
    played = play(greedy(policy), task, episodes, [contacts, ends, EndCounter(on_ended)])
    scores = played.scores()
    details = _reach_columns(task.arm, episodes, ends.places)
    if settings.sim == "mujoco":
        details["touched"] = contacts.touched.astype(int)
        scores |= rate_scores("contact", contacts.touched.sum(), count)
        task = scoring_task(dataclasses.replace(settings, sim="embedded"), count)
    baseline = play(inverse_kinematics(task), task, episodes).scores()
    about = {"task": settings.task, "robot": task.arm.name, "sim": settings.sim, "reward": settings.reward}
    return Evaluation(scores | about | {"baseline": baseline}, played, details)


def _reach_columns(arm: Arm, episodes: np.ndarray, end_joints: np.ndarray) -> Columns:
    """Where the tip started, was to go and ended, and then the joints at both times."""
    starts, _ = arm.tool_pose(episodes["start"])
    ends, _ = arm.tool_pose(end_joints)
    joints = range(1, arm.dof + 1)
    return {
        **columns_of("start", starts, "xyz"),
        **columns_of("goal", episodes["target"], "xyz"),
        **columns_of("end", ends, "xyz"),
        "end_distance": np.linalg.norm(episodes["target"] - ends, axis=1),
        **columns_of("start_joint", episodes["start"], joints),
        **columns_of("end_joint", end_joints, joints),
    }

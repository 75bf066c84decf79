"""The task, written once for the embedded simulator, MuJoCo and a real arm. One arm is a batch of one."""

from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm, load_arm
from drillyard.arm.description.joint_limits import FILE_NAME as LIMITS_FILE
from drillyard.arm.loading import arm_files
from drillyard.arm.naming import built_in_name
from drillyard.core.errors import InputError
from drillyard.policy.policy import Policy
from drillyard.reach import rewards
from drillyard.reach.guard import Guard
from drillyard.reach.observations import kinematic, plain
from drillyard.reach.settings import ReachSettings
from drillyard.runs.folder import digest

KEPT_FOLDER = "robot"


class View(NamedTuple):
    """Arms and their targets at one moment."""

    joints: np.ndarray
    targets: np.ndarray
    tips: np.ndarray
    rotations: np.ndarray
    distances: np.ndarray
    reached: np.ndarray
    observations: np.ndarray


def arm_of(config: ReachSettings) -> Arm:
    return load_arm(config.robot, config.tool or None, config.joint_limits or None)


def kept_files(config: ReachSettings) -> dict[str, dict[str, bytes]]:
    """For `robot` and `joint_limits`, if they name files, all that a run needs to build the same arm."""
    kept = {}
    if not built_in_name(config.robot) or config.joint_limits:
        files = arm_files(config.robot, config.tool or None, config.joint_limits or None)
        if not built_in_name(config.robot):
            kept["robot"] = {f"{KEPT_FOLDER}/{name}": content for name, content in files.items()}
        if config.joint_limits:
            kept["joint_limits"] = {f"{KEPT_FOLDER}/{LIMITS_FILE}": files[LIMITS_FILE]}
    return kept


class Task:
    def __init__(self, config: ReachSettings) -> None:
        self.config, self.arm = config, arm_of(config)
        self.guard = Guard(self.arm, config.period)
        self._observe = plain if config.observation == "plain" else kinematic
        self.observation_size = self.look(self.arm.home[None], np.zeros((1, 3))).observations.shape[1]

    def look(self, joints: np.ndarray, targets: np.ndarray) -> View:
        """For `joints` (arms, n) and `targets` (arms, 3), which the view copies."""
        joints, targets = np.array(joints, float, order="C"), np.array(targets, float, order="C")
        frames = self.arm.frames(joints)
        tips, rotations = frames[:, -1, :, 3], frames[:, -1, :, :3]
        distances = np.sqrt(np.square(targets - tips).sum(axis=1))
        observations = self._observe(self.guard, joints, frames, targets)
        return View(
            joints, targets, tips, rotations, distances, distances < self.config.tolerance, observations
        )

    def rewards(self, before: View, speeds: np.ndarray, after: View) -> np.ndarray:
        """For a step at the commanded `speeds`, which cost the same whether or not the arm could follow."""
        if self.config.direction == "motion":
            angles = rewards.angle_between(before.targets - before.tips, after.tips - before.tips)
        else:
            angles = rewards.angle_between(after.targets - after.tips, rewards.rotation_axis(after.rotations))
        step = rewards.Step(after.distances, after.reached, angles, speeds, self.config.period)
        return rewards.REWARDS[self.config.reward](step) + self.config.success_bonus * after.reached

    def require_fit(self, policy: Policy) -> None:
        """Refuse a policy that was made for another skill, another number of joints, or an edited model."""
        policy.require_sizes(self.observation_size, self.arm.dof)
        if policy.kind != "continuous":
            raise InputError(f"reaching needs a continuous policy, not a {policy.kind} one")
        _require_unchanged(policy, self.config)


def _require_unchanged(policy: Policy, config: ReachSettings) -> None:
    """A policy file on its own names the model that it was trained on, which may have been edited since."""
    then = policy.about.get("digests", {}).get(config.robot)
    trained = policy.about.get("settings", {})
    if not then or any(trained.get(key) != getattr(config, key) for key in ("tool", "joint_limits")):
        return
    if digest(kept_files(config)["robot"].values()) != then:
        raise InputError(
            f"{config.robot}, its meshes or its limits have changed since this policy was trained; "
            f"give the run's folder, or give as robot the model in the run's {KEPT_FOLDER}/"
        )

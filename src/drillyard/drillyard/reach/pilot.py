"""A policy at the controls of one arm, real or simulated. It needs neither ROS nor TensorFlow."""

import numpy as np

from drillyard.errors import InputError
from drillyard.learn.policy import Policy
from drillyard.reach.config import ReachSettings
from drillyard.reach.episodes import reachable
from drillyard.reach.task import Task
from drillyard.settings import setting, settings


@settings
class PilotSettings:
    speed: float = setting(0.25, "The share of the policy's speeds that the arm is sent.", ge=0.01, le=1)
    stale_after: float = setting(0.15, "A joint's position is stale at this age.", unit="s", gt=0, le=2)


class Pilot:
    def __init__(self, policy: Policy, config: ReachSettings, speed: float) -> None:
        self.policy, self.task, self.speed = policy, Task(config), speed
        self.arm = self.task.arm
        self.task.require_fit(policy)
        # Twice the steps of an episode, since a real arm lags.
        self.time_limit = 2 * config.max_steps * config.period / speed
        (tip,), _ = self.arm.tool_pose(self.arm.home[None])
        reachable(self.arm, tip[None])
        self.command(self.arm.home, tip + 1)  # both are compiled now, not while the arm moves

    def require_reachable(self, target: np.ndarray) -> None:
        if not np.isfinite(target).all() or not reachable(self.arm, target[None])[0]:
            place = ", ".join(f"{value:.3g}" for value in target)
            raise InputError(
                f"({place}) m is out of reach: {self.arm.name} has no posture there "
                "that is clear of the table and of itself"
            )

    def command(self, joints: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
        """Joint speeds for one period, which are zero at the target, and the distance that is left."""
        view, guard = self.task.look(joints[None], target[None]), self.task.guard
        if view.reached[0]:
            return np.zeros(self.arm.dof), float(view.distances[0])
        # The whole step is checked first, which leaves a slowed arm room to stop; then the step that is sent.
        speeds = self.speed * guard.safe_speeds(view.joints, self.policy.act(view.observations))
        return guard.safe_speeds(view.joints, speeds)[0], float(view.distances[0])

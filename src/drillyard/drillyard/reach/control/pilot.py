"""Chooses joint speeds for an arm that cannot stop at once, from a policy that was trained on one that can."""

import math

import numpy as np

from drillyard.arm import load_arm
from drillyard.errors import InputError
from drillyard.learn.policy import Policy
from drillyard.reach.config import ReachSettings
from drillyard.reach.control.ramp import Ramp
from drillyard.reach.episodes import reachable
from drillyard.reach.guard import Guard
from drillyard.reach.task import Task
from drillyard.settings import setting, settings

# The arm moves no faster than it can stop from in this time, so that any fault ends a motion quickly.
BRAKING_TIME = 0.28  # s
FIRST_BRAKING_TIME = 0.12  # s, until its joints have been seen to follow
LATE_COMMANDS = 1.5  # how much longer braking may take on a busy computer
LIMIT_MARGIN = 0.01  # rad or m, kept from each joint's limits
SLOWER_TRIES = 6  # each at half the speed of the last


@settings
class PilotSettings:
    speed: float = setting(0.25, "The most of the policy's speeds that the arm is sent.", ge=0.01, le=1)
    rate: float = setting(
        1000.0, "Commands a second; at least the controller's rate.", unit="Hz", ge=50, le=2000
    )
    joint_limits: str = setting("", "MoveIt's joint_limits.yaml for the arm, in place of the run's.")
    stale_after: float = setting(0.15, "A joint's position is stale at this age.", unit="s", gt=0, le=2)
    max_lag: float = setting(
        0.12, "The joints must be seen to follow a command within this time.", unit="s", ge=0.02, le=2
    )


class Pilot:
    """Call `command` once a period of the task, and pass what it returns through `ramp` at each tick."""

    def __init__(self, policy: Policy, task: ReachSettings, config: PilotSettings) -> None:
        self.policy = policy
        self.config = config
        self.task = Task(task)
        self.task.require_fit(policy)
        # The policy sees the arm that it was trained on, and commands keep the limits of the real one.
        self.arm = self.task.arm
        if config.joint_limits:
            self.arm = load_arm(task.robot, task.tool or None, config.joint_limits)
        self.ramp = Ramp(self.arm, 1 / config.rate)
        self._guard = Guard(self.arm, task.period)
        self._turns = np.zeros(self.arm.dof)
        # Twice the steps of an episode, since a real arm lags, at the pace of its slowest joint.
        pace = (self._top_speeds(BRAKING_TIME) / self.task.arm.max_speed).min()
        self.time_limit = math.ceil(2 * task.max_steps * task.period / pace)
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

    def begin(self, joints: np.ndarray) -> None:
        """Start a motion. The policy will see endless joints without the whole turns that they have made."""
        self._turns = self.arm.around(joints).home - self.arm.home

    def distance(self, joints: np.ndarray, target: np.ndarray) -> float:
        return float(np.linalg.norm(self.arm.tool_pose(joints)[0] - target))

    def command(self, joints: np.ndarray, target: np.ndarray, is_following: bool = True) -> np.ndarray:
        """The speeds (n,) to head for during one period; zero if braking now ends at the target.

        The policy is shown where the arm would come to rest, since that is the place which it can still choose.
        """
        joints = joints - self._turns
        rest = joints + self.ramp.braking_move(self.ramp.speeds)
        view = self.task.look(rest[None], target[None])
        if view.reached[0]:
            return np.zeros(self.arm.dof)
        speeds = self._guard.safe_speeds(view.joints, self.policy.act(view.observations))[0]
        speeds *= self.config.speed
        top = self._top_speeds(BRAKING_TIME if is_following else FIRST_BRAKING_TIME)
        speeds /= max((np.abs(speeds) / top).max(), 1)
        for _ in range(SLOWER_TRIES):
            # A shorter step may be blocked where the whole one was not; the joints that are free still move.
            speeds = self._guard.safe_speeds(view.joints, self._short_of_limits(rest, speeds)[None])[0]
            if self._can_stop(joints, speeds):
                return speeds
            speeds /= 2
        return np.zeros(self.arm.dof)

    def _top_speeds(self, braking_time: float) -> np.ndarray:
        return np.minimum(self.config.speed * self.arm.max_speed, self.ramp.top_speeds(braking_time))

    def _short_of_limits(self, joints: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        period = self.task.config.period
        lowest = np.minimum(self.arm.lower + LIMIT_MARGIN - joints, 0) / period
        highest = np.maximum(self.arm.upper - LIMIT_MARGIN - joints, 0) / period
        return speeds.clip(lowest, highest)

    def _can_stop(self, joints: np.ndarray, wanted: np.ndarray) -> bool:
        """Whether the arm could head for `wanted` for a period and then brake, within limits and in the clear."""
        ramp = self.ramp
        period = self.task.config.period
        speeds = ramp.speeds_after(wanted, period)
        ramping = min(ramp.time_for(wanted - ramp.speeds), period)
        move = (ramp.speeds + speeds) / 2 * ramping + speeds * (period - ramping)
        # The arm may also be further on than its reports say.
        overrun = LATE_COMMANDS * ramp.braking_move(speeds) + self.config.max_lag * speeds
        return self._guard.allows(joints, move) and self._guard.allows(joints + move, overrun)

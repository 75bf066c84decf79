"""Chooses joint speeds for an arm that cannot stop at once, from a policy that was trained on one that can."""

import math

import numpy as np

from drillyard.arm import load_arm
from drillyard.core.errors import InputError
from drillyard.policy.policy import Policy
from drillyard.reach.control.ramp import Ramp
from drillyard.reach.guard import Guard
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.arm_files import arm_of, require_unchanged
from drillyard.reach.task.episodes import reachable
from drillyard.reach.task.interface import Viewer
from drillyard.settings import setting, settings

# The arm moves no faster than it can stop from in this time, so that any fault ends a motion quickly.
BRAKING_TIME = 0.25  # s
FIRST_BRAKING_TIME = 0.12  # s, until its joints have been seen to follow
LATE_COMMANDS = 1.5  # how much longer braking may take on a busy computer
LIMIT_MARGIN = 0.01  # rad or m, kept from each joint's limits
APPROACH_TIME = 0.2  # s; the time constant at the last waypoint, long enough for an arm that lags
LEAST_GAIN = 0.5  # within the tolerance, a step must leave less than this share of the distance
SLACK = 0.002  # m, by which the tip may stop short of the last waypoint
BLOCKED = 0.9  # a joint that loses this share of the fastest one's speed makes the policy choose again
SLOWER_TRIES = 6  # each at half the speed of the last


@settings
class ArmPilotSettings:
    speed: float = setting(0.25, "The most of the joints' speed limits that is used.", ge=0.01, le=1)
    rate: float = setting(
        1000.0, "Commands a second; at least the controller's rate.", unit="Hz", ge=50, le=2000
    )
    joint_limits: str = setting("", "MoveIt's joint_limits.yaml for the arm, in place of the run's.")
    stale_after: float = setting(0.15, "A joint's position is stale at this age.", unit="s", gt=0, le=2)
    max_lag: float = setting(
        0.12, "The joints must be seen to follow a command within this time.", unit="s", ge=0.02, le=2
    )


class ArmPilot:
    """The policy lays waypoints in joint space, a whole step apart, and the arm follows them at its own pace.

    Call `begin`, then `command` once a period of the task, and pass that through `ramp` at each tick.
    """

    def __init__(self, policy: Policy, task: ReachSettings, config: ArmPilotSettings) -> None:
        self.policy = policy
        self.config = config
        self.task = task
        self.viewer = Viewer(arm_of(task), task)
        require_unchanged(policy, task)
        policy.require_fit(self.viewer.interface)
        # The policy sees the arm that it was trained on, and commands keep the limits of the real one.
        self.arm = self.viewer.arm
        if config.joint_limits:
            self.arm = load_arm(task.robot, task.tool or None, config.joint_limits)
        self.ramp = Ramp(self.arm, 1 / config.rate)
        self._guard = Guard(self.arm, task.period)
        self.begin(self.arm.home)
        # Twice the steps of an episode, since a real arm lags, at the pace of its slowest joint.
        pace = (self._top_speeds(BRAKING_TIME) / self.viewer.arm.max_speed).min()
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
        self._waypoint = joints - self._turns
        self._is_last = False

    def distance(self, joints: np.ndarray, target: np.ndarray) -> float:
        return float(np.linalg.norm(self.arm.tool_pose(joints)[0] - target))

    def command(self, joints: np.ndarray, target: np.ndarray, is_following: bool = True) -> np.ndarray:
        """The speeds (n,) to head for during one period; zero if braking now ends at the target."""
        joints = joints - self._turns
        period = self.task.period
        top = self._top_speeds(BRAKING_TIME if is_following else FIRST_BRAKING_TIME)
        # Where the arm would come to rest is the nearest place that can still be chosen, so steer that.
        rest = joints + self.ramp.braking_move(self.ramp.speeds)
        if not self._is_last and (np.abs(self._waypoint - rest) <= top * period).all():
            self._take_policy_step(target)
        near_enough = min(self.distance(self._waypoint, target) + SLACK, self.task.tolerance)
        if self._is_last and self.distance(rest, target) < near_enough:
            return np.zeros(self.arm.dof)
        way = self._waypoint - rest
        wanted = way / max((np.abs(way) / top).max(), period, APPROACH_TIME if self._is_last else 0)
        # The arm rounds the corners between waypoints, where something may be in its way.
        speeds = self._guard.safe_speeds(rest[None], wanted[None])[0]
        if np.abs(speeds - wanted).max() > BLOCKED * np.abs(wanted).max():
            self._waypoint = rest
            self._is_last = False
        for _ in range(SLOWER_TRIES):
            if self._can_stop(joints, speeds):
                return speeds
            speeds /= 2
        self._waypoint = rest
        self._is_last = False
        return np.zeros(self.arm.dof)

    def _take_policy_step(self, target: np.ndarray) -> None:
        """Move the waypoint on by one whole step, as in training."""
        view = self.viewer.look(self._waypoint[None], target[None])
        wanted = self._short_of_limits(self._waypoint, self.policy.act(view.observations))
        following = self._waypoint + self._guard.safe_speeds(view.joints, wanted)[0] * self.task.period
        # Within the tolerance it goes on while that gains much, since at the very edge noise would matter.
        self._is_last = view.reached[0] and self.distance(following, target) >= LEAST_GAIN * view.distances[0]
        if not self._is_last:
            self._waypoint = following

    def _top_speeds(self, braking_time: float) -> np.ndarray:
        return np.minimum(self.config.speed * self.arm.max_speed, self.ramp.top_speeds(braking_time))

    def _short_of_limits(self, joints: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        period = self.task.period
        lowest = np.minimum(self.arm.lower + LIMIT_MARGIN - joints, 0) / period
        highest = np.maximum(self.arm.upper - LIMIT_MARGIN - joints, 0) / period
        return speeds.clip(lowest, highest)

    def _can_stop(self, joints: np.ndarray, wanted: np.ndarray) -> bool:
        """Whether the arm could head for `wanted` for a period and then brake, within limits and in the clear."""
        ramp = self.ramp
        period = self.task.period
        speeds = ramp.speeds_after(wanted, period)
        ramping = min(ramp.time_for(wanted - ramp.speeds), period)
        move = (ramp.speeds + speeds) / 2 * ramping + speeds * (period - ramping)
        # The arm may also be further on than its reports say.
        overrun = LATE_COMMANDS * ramp.braking_move(speeds) + self.config.max_lag * speeds
        return self._guard.allows(joints, move) and self._guard.allows(joints + move, overrun)

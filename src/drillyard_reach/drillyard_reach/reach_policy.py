"""`reach_policy`: a trained policy takes an arm's tip to the targets of the action `reach`."""

import contextlib
import math
import time
from collections.abc import Callable

import numpy as np
from drillyard_msgs.action import Reach
from geometry_msgs.msg import PointStamped

from drillyard.core.errors import InputError
from drillyard.jobs import open_policy
from drillyard.reach.control.pilot import ArmPilot, ArmPilotSettings
from drillyard.reach.skill import SKILL
from drillyard.settings import setting, settings
from drillyard_reach.controller import ControllerSettings, VelocityController
from drillyard_reach.scene import ArmScene
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.display.arms import base_frame
from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node, PeerError
from drillyard_ros.transforms import EXPIRY_SECONDS, Transforms

Result = Reach.Result
SETTLING_STEPS = 3  # at rest within the tolerance, so that an arm that coasts through has not arrived
CHECK_PERIOD = 0.01  # s
LISTENING = 0.05  # s before a motion, in which the joint states that had queued up pass
MAX_MEASURED_LAG = 3.0  # s
SUSPENDED = "the node was suspended, and the arm may have been moved since"


@settings
class ReacherSettings(ArmPilotSettings, ControllerSettings):
    model: str = setting("", "A reaching run, or its policy.npz.")
    robot: str = setting("", "The arm's URDF, xacro or MJCF file, in place of the run's.")
    base_frame: str = setting("", "The frame of the model's origin; by default its first link.")
    patience: float = setting(5.0, "A goal waits this long for the arm and for transforms.", unit="s", gt=0)


class Reacher(Node):
    def __init__(self) -> None:
        super().__init__("reach_policy")
        config = self.settings(ReacherSettings)
        self.config = config
        if not config.model:
            raise InputError("model: give a run folder; `drillyard train reach` makes one")
        policy, skill, task = open_policy(config.model, {"robot": config.robot} if config.robot else {})
        if skill is not SKILL:
            raise InputError(f"model: {config.model} has learned {skill.name}, not reach")
        self._pilot = ArmPilot(policy, task, config)
        self._frame = config.base_frame or base_frame(self._pilot.arm)
        self._transforms = Transforms(self)
        self._arm = VelocityController(self, self._pilot, config)
        self._scene = ArmScene(self, self._pilot.arm, self._frame)
        self._target: np.ndarray | None = None
        self._was_halted = False
        self.create_timer(0.1, self._draw)
        self._goals = Goals(self, Reach, "reach")

    def work(self) -> None:
        arm = self._pilot.arm
        self.log.info(f"The tool is {arm.tool_name}. Acceleration limits come from {arm.limits_source}.")
        self.log.info(f"Waiting for targets in the frame {self._frame}, on the action reach.")
        self._goals.serve(self._pursue)

    def halt(self) -> None:
        self._arm.halt()
        self._was_halted = True

    def _pursue(self, goal: Goal) -> str:
        self._was_halted = False
        target = self._locate(goal, goal.request.target)
        try:
            self._pilot.require_reachable(target)
        except InputError as error:
            raise GoalEnded(Result.OUT_OF_REACH, str(error)) from None
        self._target = target
        arm = self._arm
        self._await(goal, f"a controller on {arm.commands.topic_name}", arm.commands.get_subscription_count)
        self.pause(LISTENING)
        arm.watch.forget()
        self._await(goal, "joint_states", lambda: not arm.state_fault())
        self._check(goal)
        self._pilot.begin(arm.watch.reported)
        try:
            return self._steer(goal, target)
        finally:
            arm.brake()

    def _steer(self, goal: Goal, target: np.ndarray) -> str:
        pilot = self._pilot
        watch = self._arm.watch
        task = pilot.task
        began = time.monotonic()  # the wall clock, which runs even if a simulated one stops
        settled = 0
        while settled < SETTLING_STEPS:
            now = time.monotonic()
            if now - began > pilot.time_limit:
                raise GoalEnded(Result.TIMED_OUT, f"the target was not reached in {pilot.time_limit:g} s")
            distance = pilot.distance(watch.reported, target)
            goal.outcome["distance"] = distance
            goal.report(distance=distance)
            settled = settled + 1 if distance < task.tolerance and pilot.ramp.is_at_rest else 0
            speeds = pilot.command(watch.estimate(self._arm.now()), target, watch.has_moved)
            self._head_for(goal, speeds, until=now + task.period)
        return f"the tip is {1000 * distance:.1f} mm from the target"

    def _head_for(self, goal: Goal, speeds: np.ndarray, until: float) -> None:
        """Send commands at the controller's rate, and watch for any reason to stop."""
        next_check = 0.0
        while True:
            self._arm.send(speeds)
            self.spinner.spin_once(0)
            if self._was_halted or time.monotonic() >= next_check:
                self._check(goal)
                next_check = time.monotonic() + CHECK_PERIOD
            if time.monotonic() >= until:
                return

    def _check(self, goal: Goal) -> None:
        """Raise for any reason to stop."""
        self._check_goal(goal)
        fault = self._arm.state_fault()
        if fault:
            raise GoalEnded(Result.STALE_STATE, fault)
        if not self._arm.commands.get_subscription_count():
            raise GoalEnded(Result.NO_CONTROLLER, f"nothing listens to {self._arm.commands.topic_name}")
        fault = self._arm.watch.following_fault()
        if fault:
            self._arm.brake()
            raise self._not_following(goal, fault)

    def _check_goal(self, goal: Goal) -> None:
        goal.check()
        if self._was_halted:
            self._goals.refuse_waiting(Result.NODE_FAULT, SUSPENDED)
            raise GoalEnded(Result.NODE_FAULT, SUSPENDED)

    def _not_following(self, goal: Goal, fault: str) -> GoalEnded:
        """With the arm at rest. If the stamps allow that the states are only late, wait for them to show it."""
        watch = self._arm.watch
        if not watch.has_moved and watch.stamps_behind > self.config.max_lag:
            wait = min(watch.stamps_behind, MAX_MEASURED_LAG)
            self._await(
                goal, "the joints to move, in case joint_states is late", lambda: watch.has_moved, wait
            )
        lag = watch.lag()
        if self.config.max_lag < lag < math.inf:
            return GoalEnded(
                Result.STALE_STATE,
                f"joint_states comes {lag:.1f} s late, by how it follows the commands; "
                f"max_lag allows a lag of {self.config.max_lag:g} s",
            )
        return GoalEnded(
            Result.NOT_FOLLOWING,
            f"the joints do not follow the commands: {fault}. The arm may be blocked or its controller "
            f"inactive, or joint_states may be frozen or over {self.config.max_lag:g} s late",
        )

    def _locate(self, goal: Goal, target: PointStamped) -> np.ndarray:
        """In the base frame, by the transform at the target's stamp. It stays there while the arm moves."""
        frames = target.header.frame_id or self._frame, self._frame
        what = "a transform between the frames {!r} and {!r}".format(*frames)
        stamp = seconds_of(target.header.stamp)
        is_new = abs(self._arm.now() - stamp) < EXPIRY_SECONDS

        def is_known() -> bool:
            return self._transforms.pose(*frames, stamp) is not None

        if is_new:
            self._await(goal, what, is_known, EXPIRY_SECONDS)
            if not is_known():  # tf has another clock than the sender's and ours, or has stopped
                stamp = 0.0
        self._await(goal, what, is_known)
        pose = self._transforms.pose(*frames, stamp)
        if pose is None:
            raise GoalEnded(Result.UNKNOWN_FRAME, self._transforms.why_missing(*frames, stamp))
        return pose[:3] @ [target.point.x, target.point.y, target.point.z, 1]

    def _await(
        self, goal: Goal, what: str, is_ready: Callable[[], object], timeout: float | None = None
    ) -> None:
        """Wait for `timeout`, or else for `patience`. The caller says what is wrong if it does not come."""

        def has_come() -> object:
            self._check_goal(goal)
            return is_ready()

        with contextlib.suppress(PeerError):
            self.wait_for(what, has_come, timeout or self.config.patience)

    def _draw(self) -> None:
        joints = self._arm.watch.reported
        if np.isfinite(joints).all():
            self._scene.show_if_due(lambda: self._scene.markers(joints, self._target))

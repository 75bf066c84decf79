"""`reach_policy`: a trained policy takes an arm's tip to the targets of the action `reach`."""

import contextlib
import time
from collections.abc import Callable

import numpy as np
from drillyard_msgs.action import Reach
from geometry_msgs.msg import PointStamped

from drillyard.errors import InputError
from drillyard.jobs import open_policy
from drillyard.reach.pilot import Pilot, PilotSettings
from drillyard.reach.skill import SKILL
from drillyard.settings import setting, settings
from drillyard_reach.controller import Controller, ControllerSettings
from drillyard_reach.scene import ArmScene
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.arms import base_frame
from drillyard_ros.node import Node, PeerError
from drillyard_ros.transforms import Transforms

Result = Reach.Result
SETTLING_STEPS = 3  # at rest within the tolerance, so that an arm that coasts through has not arrived


@settings
class ReacherSettings(PilotSettings, ControllerSettings):
    model: str = setting("", "A reaching run, or its policy.npz.")
    robot: str = setting("", "The arm's URDF or MJCF, if it is no longer where the run has it.")
    base_frame: str = setting("", "The frame of the model's origin; by default its first link.")
    patience: float = setting(5.0, "A goal waits this long for the arm and for transforms.", unit="s", gt=0)


class Reacher(Node):
    def __init__(self) -> None:
        super().__init__("reach_policy")
        self.config = config = self.settings(ReacherSettings)
        if not config.model:
            raise InputError("model: give a run folder; `drillyard train reach` makes one")
        policy, skill, task = open_policy(config.model, {"robot": config.robot} if config.robot else {})
        if skill is not SKILL:
            raise InputError(f"model: {config.model} has learned {skill.name}, not reach")
        self._pilot = Pilot(policy, task, config.speed)
        arm = self._pilot.arm
        self._frame, self._transforms = config.base_frame or base_frame(arm), Transforms(self)
        self._arm = Controller(self, arm, config, config.stale_after)
        self._scene = ArmScene(self, arm, self._frame)
        self._target: np.ndarray | None = None
        self.create_timer(0.1, self._draw)
        self._goals = Goals(self, Reach, "reach")

    def work(self) -> None:
        self.log.info(f"Waiting for targets in the frame {self._frame}, on the action reach.")
        self._goals.serve(self._pursue)

    def close(self) -> None:
        self._arm.halt()
        super().close()

    def _pursue(self, goal: Goal) -> str:
        target = self._locate(goal, goal.request.target)
        try:
            self._pilot.require_reachable(target)
        except InputError as error:
            raise GoalEnded(Result.OUT_OF_REACH, str(error)) from None
        self._target, arm = target, self._arm
        self._await(goal, "joint_states", lambda: not arm.state_fault())
        self._await(goal, f"a controller on {arm.commands.topic_name}", arm.commands.get_subscription_count)
        try:
            return self._steer(goal, target)
        finally:
            arm.halt()

    def _steer(self, goal: Goal, target: np.ndarray) -> str:
        pilot, task, began, settled = self._pilot, self._pilot.task.config, time.monotonic(), 0
        while settled < SETTLING_STEPS:
            now = time.monotonic()  # the wall clock, which runs even if a simulated one stops
            self._check(goal)
            if now - began > pilot.time_limit:
                raise GoalEnded(Result.TIMED_OUT, f"the target was not reached in {pilot.time_limit:g} s")
            speeds, distance = pilot.command(self._arm.positions, target)
            self._arm.send(speeds)
            goal.outcome["distance"] = distance
            goal.report(distance=distance)
            settled = settled + 1 if distance < task.tolerance else 0
            while (left := now + task.period - time.monotonic()) > 0:
                self.spinner.spin_once(left)
                self._check(goal)
        return f"the tip is {1000 * distance:.1f} mm from the target"

    def _check(self, goal: Goal) -> None:
        """Raise for any reason to stop."""
        goal.check()
        if fault := self._arm.state_fault():
            raise GoalEnded(Result.STALE_STATE, fault)
        if not self._arm.commands.get_subscription_count():
            raise GoalEnded(Result.NO_CONTROLLER, f"nothing listens to {self._arm.commands.topic_name}")

    def _locate(self, goal: Goal, target: PointStamped) -> np.ndarray:
        """In the base frame. A target stays where it was when its goal began."""
        frame, point = target.header.frame_id or self._frame, target.point
        what = f"a transform between the frames {frame!r} and {self._frame!r}"
        self._await(goal, what, lambda: self._transforms.pose(frame, self._frame) is not None)
        if (pose := self._transforms.pose(frame, self._frame)) is None:
            raise GoalEnded(Result.UNKNOWN_FRAME, f"waited {self.config.patience:g} s in vain for {what}")
        return pose[:3] @ [point.x, point.y, point.z, 1]

    def _await(self, goal: Goal, what: str, is_ready: Callable[[], object]) -> None:
        """The caller says what is wrong if it does not come."""

        def has_come() -> object:
            goal.check()
            return is_ready()

        with contextlib.suppress(PeerError):
            self.wait_for(what, has_come, self.config.patience)

    def _draw(self) -> None:
        if not self._arm.state_fault():
            self._scene.show_if_due(lambda: self._scene.markers(self._arm.positions, self._target))

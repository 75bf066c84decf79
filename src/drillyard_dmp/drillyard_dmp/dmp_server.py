"""`dmp_server`: learns motions, and plans them into joint trajectories. It never moves the arm itself."""

from pathlib import Path

import numpy as np
from drillyard_msgs.action import PlanMotion

from drillyard.core.errors import InputError
from drillyard.dmp.files.scenes import read_scene
from drillyard.dmp.planning.planner import plan, warm_up
from drillyard.dmp.planning.results import Plan, SearchUpdate
from drillyard.dmp.refusals import NoPlanError
from drillyard.dmp.scene import PlanningScene
from drillyard.dmp.serving.notices import library_notices
from drillyard.dmp.serving.rest import NoStartState
from drillyard.dmp.serving.store import MotionStore
from drillyard.dmp.serving.workcell import Workcell
from drillyard.dmp.settings import PlanSettings
from drillyard.settings import build, setting, settings
from drillyard_dmp.conversions import joint_trajectory, joints_of, scene_changes
from drillyard_dmp.display import PlanDisplay
from drillyard_dmp.frames import BaseFrames
from drillyard_dmp.joint_states import watch_joint_states
from drillyard_dmp.motions import MotionServices
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.display.arms import base_frame
from drillyard_ros.messages import seconds_now
from drillyard_ros.node import Node

Result = PlanMotion.Result


@settings
class DmpServerSettings:
    scene: str = setting("", "A scene file, which every goal starts from. It is read once.")
    robot: str = setting("", "panda, zu7, youbot, or a robot's file; by default the scene's, or panda.")
    tool: str = setting("", "The robot's link or site that follows the path; by default the scene's.")
    joint_limits: str = setting("", "MoveIt's joint_limits.yaml for the robot; by default the scene's.")
    base_frame: str = setting("", "The tf frame of the arm's base; by default its first link's name.")
    motions: str = setting("~/.drillyard/motions", "The folder that keeps the learned motions.")


class DmpServer(Node):
    """Serves the action `plan_motion`, one goal at a time, and the services of `MotionServices`."""

    def __init__(self) -> None:
        super().__init__("dmp_server")
        plan_keys, server_keys = self.given(PlanSettings, DmpServerSettings)
        config = self.declare(build(DmpServerSettings, server_keys))
        self._plan_settings = self.declare(PlanSettings.of(plan_keys))
        scene = read_scene(Path(config.scene).expanduser()) if config.scene else PlanningScene()
        self._workcell = Workcell(scene, config.robot, config.tool, config.joint_limits)
        self._store = MotionStore(Path(config.motions).expanduser())
        self.log.info("Loading the planner; its first start compiles it, which takes 10 to 20 seconds.")
        warm_up()

        arm = self._workcell.arm
        frame = config.base_frame or base_frame(arm)
        self._frames = BaseFrames(self, frame)
        self._joints = watch_joint_states(self, arm)
        self._display = PlanDisplay(self, arm, self._joints, frame)
        self._motion_services = MotionServices(self, self._frames, self._store, self._plan_settings.bases)
        self._goals = Goals(self, PlanMotion, "plan_motion")
        self.log.info(f"Ready to plan for the {arm.name}, in the frame {frame}.")
        self.log.info(f"The tool's frame is {arm.tool_name!r}.")
        self.log.info(f"The acceleration limits are from {arm.limits_source}.")

    def work(self) -> None:
        self._goals.serve(self._pursue)

    def _pursue(self, goal: Goal) -> str:
        """Fill in the goal's result, and return its `reason`."""
        try:
            with library_notices() as notices:
                planned = self._plan(goal)
        except NoPlanError as error:
            self._display.fail(str(error))
            raise GoalEnded(getattr(Result, error.reason.name), str(error)) from None
        except NoStartState as error:
            raise GoalEnded(Result.NO_START_STATE, str(error)) from None
        except InputError as error:
            raise GoalEnded(Result.INVALID_GOAL, str(error)) from None

        trajectory = joint_trajectory(self._workcell.arm.joint_names, planned)
        goal.check()
        goal.outcome = {
            "trajectory": trajectory,
            "clearance": planned.clearance,
            "deviation": planned.deviation,
        }
        self._display.finish(planned)
        reason = f"planned {planned.path.duration:.3g} s of motion"
        if planned.ignored_strays:
            reason += ", near lone points of the cloud that were taken for noise"
        return ". ".join([reason, *notices])

    def _plan(self, goal: Goal) -> Plan:
        def on_update(update: SearchUpdate) -> None:
            goal.report(update=update.number, cost=update.cost, strength=update.strength)
            self._display.update(update)
            goal.check()  # Stops the search if the goal has been cancelled.

        request = goal.request
        workcell = self._workcell
        dmp = self._store.load(request.name)
        clouds = [self._frames.placed_points(cloud) for cloud in request.clouds]
        points = np.vstack([np.empty((0, 3)), *clouds])
        scene = workcell.scene_for(scene_changes(request), self._start_joints(request))
        self._display.begin(scene, points, workcell.files.values())
        return plan(
            dmp,
            scene,
            self._plan_settings,
            points=points,
            arm=workcell.arm,
            files=workcell.files,
            on_update=on_update,
        )

    def _start_joints(self, request: PlanMotion.Goal) -> list[float] | None:
        """The goal's own, or where the arm rests now; None if the planner is to choose them."""
        state = request.start_state
        is_given = bool(state.name or state.position)
        if request.from_demonstrated_start:
            if is_given:
                raise InputError("give start_state or set from_demonstrated_start, not both")
            return None
        if is_given:
            return joints_of(state, self._workcell.arm.joint_names)
        return self._joints.resting(seconds_now(self))

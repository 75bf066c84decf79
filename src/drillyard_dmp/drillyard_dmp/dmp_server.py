"""`dmp_server`: learns motions, and plans them into joint trajectories. It never moves the arm itself."""

from pathlib import Path
from typing import Any

import numpy as np
from drillyard_msgs.action import PlanMotion

from drillyard.arm import load_arm
from drillyard.core.errors import InputError
from drillyard.dmp.planner import Plan, Update, plan, warm_up
from drillyard.dmp.refusals import NoPlanError
from drillyard.dmp.scene import Scene, read_scene
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.task import scene_files
from drillyard.settings import as_dict, build, setting, settings
from drillyard_dmp.conversions import joint_trajectory, joints_of, scene_keys
from drillyard_dmp.display import Display
from drillyard_dmp.joint_states import JointStates, NoStartState
from drillyard_dmp.motions import Motions
from drillyard_dmp.notices import library_notices
from drillyard_dmp.senses import Senses
from drillyard_ros.actions import Goal, GoalEnded, Goals
from drillyard_ros.arms import base_frame
from drillyard_ros.node import Node

Result = PlanMotion.Result


@settings
class ServerSettings:
    scene: str = setting("", "A scene file, which every goal starts from. It is read once.")
    robot: str = setting("", "panda, zu7, youbot, or a robot's file; by default the scene's, or panda.")
    tool: str = setting("", "The robot's link or site that follows the path; by default the scene's.")
    joint_limits: str = setting("", "MoveIt's joint_limits.yaml for the robot; by default the scene's.")
    base_frame: str = setting("", "The tf frame of the arm's base; by default its first link's name.")
    motions: str = setting("~/.drillyard/motions", "The folder that keeps the learned motions.")


class Server(Node):
    def __init__(self) -> None:
        super().__init__("dmp_server")
        search, own = self.given(PlanSettings, ServerSettings)
        config, self._search = self.declare(build(ServerSettings, own)), self.declare(PlanSettings.of(search))
        scene = read_scene(Path(config.scene).expanduser()) if config.scene else Scene()
        robot = config.robot or scene.robot or "panda"
        self._arm = load_arm(robot, config.tool or scene.tool, config.joint_limits or scene.joint_limits)
        self._files = scene_files(scene)
        self._scene: dict[str, Any] = as_dict(scene) | {"robot": robot}
        self.log.info("Loading the planner; its first start compiles it, which takes 10 to 20 seconds.")
        warm_up()
        frame = config.base_frame or base_frame(self._arm)
        self._senses = Senses(self, frame)
        self._states = JointStates(self, self._arm)
        self._display = Display(self, self._arm, self._states, frame)
        self._motions = Motions(self, self._senses, Path(config.motions).expanduser(), self._search.bases)
        self._goals = Goals(self, PlanMotion, "plan_motion")
        self.log.info(f"Ready to plan for the {self._arm.name}, in the frame {frame}.")
        self.log.info(f"The tool's frame is {self._arm.tool_name!r}.")
        self.log.info(f"The acceleration limits are from {self._arm.limits_source}.")

    def work(self) -> None:
        self._goals.serve(self._pursue)

    def _pursue(self, goal: Goal) -> str:
        try:
            with library_notices() as notices:
                result = self._plan(goal)
        except NoPlanError as error:
            self._display.fail(str(error))
            raise GoalEnded(getattr(Result, error.reason.name), str(error)) from None
        except NoStartState as error:
            raise GoalEnded(Result.NO_START_STATE, str(error)) from None
        except InputError as error:
            raise GoalEnded(Result.INVALID_GOAL, str(error)) from None
        trajectory = joint_trajectory(self._arm.joint_names, result)
        goal.check()
        goal.outcome = {
            "trajectory": trajectory,
            "clearance": result.clearance,
            "deviation": result.deviation,
        }
        self._display.finish(result)
        noise = ", near lone points of the cloud that were taken for noise" if result.ignored_strays else ""
        return ". ".join([f"planned {result.path.duration:.3g} s of motion{noise}", *notices])

    def _plan(self, goal: Goal) -> Plan:
        def on_update(update: Update) -> None:
            goal.report(update=update.number, cost=update.cost, strength=update.strength)
            self._display.update(update)
            goal.check()

        request = goal.request
        dmp = self._motions.load(request.name)
        points = np.vstack([np.empty((0, 3)), *map(self._senses.placed_points, request.clouds)])
        changes = scene_keys(request, self._scene["obstacles"])
        scene = build(Scene, self._scene, changes, self._start(request))
        self._display.begin(scene, points, self._files.values())
        return plan(
            dmp, scene, self._search, points=points, arm=self._arm, files=self._files, on_update=on_update
        )

    def _start(self, request: PlanMotion.Goal) -> dict[str, Any]:
        state = request.start_state
        is_given = bool(state.name or state.position)
        if request.from_demonstrated_start:
            if is_given:
                raise InputError("give start_state or set from_demonstrated_start, not both")
            return {}
        joints = joints_of(state, self._arm.joint_names) if is_given else self._states.resting()
        return {"start": None, "start_joints": joints}

"""`reach_arm`: a simulated arm in real time, with the topics that ros2_control gives a real one."""

import time
from typing import Literal

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from drillyard.envs.task import FIRST_ROBOT
from drillyard.jobs import open_policy
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.arm_files import arm_of
from drillyard.reach.task.simulators import open_simulator
from drillyard.settings import as_dict, build, setting, settings
from drillyard_reach.controller import ControllerSettings
from drillyard_ros.display.arms import joint_state
from drillyard_ros.node import Node

PERIOD = 0.01  # s
MAX_CATCHING_UP = 0.5  # s
SPINS = 2  # a step: for the latest command, and for a service


@settings
class SimulatedArmSettings(ControllerSettings):
    model: str = setting("", "A reaching run, whose arm this is.")
    robot: str = setting(
        "", "zu7, panda, youbot, or a URDF, xacro or MJCF file; by default the run's, or zu7."
    )
    sim: Literal["mujoco", "embedded"] = setting("mujoco", "MuJoCo's dynamics, or kinematics.")


class SimulatedArm(Node):
    """As a real forward controller does, it keeps its last command until another comes."""

    def __init__(self) -> None:
        super().__init__("reach_arm")
        config = self.settings(SimulatedArmSettings)
        given = {"robot": config.robot} if config.robot else {}
        values = as_dict(open_policy(config.model, given).settings) if config.model else given
        values = {key: values[key] for key in ("robot", "tool", "joint_limits", "servo_lag") if key in values}
        task = build(ReachSettings, values, {"sim": config.sim, "period": PERIOD})
        self._arm = arm_of(task)
        self._names, self._order = config.names(self._arm)
        self._simulator = open_simulator(self._arm, task, 1)
        self._speeds = np.zeros(self._arm.dof)
        self.stand_in_for_robot("joint_states")
        self._states = self.create_publisher(JointState, "joint_states", 10)
        self.create_subscription(Float64MultiArray, config.command_topic, self._obey, 1)

    def work(self) -> None:
        self.log.info(f"Simulating {self._arm.name}.")
        due = time.monotonic()
        while not self.stop.is_set():
            # A real arm does not wait for a busy computer, so lost time is made up with the last command.
            due = max(due, time.monotonic() - MAX_CATCHING_UP)
            for _ in range(1 + int((time.monotonic() - due) / PERIOD)):
                self._simulator.advance(FIRST_ROBOT, self._speeds[None])
                due += PERIOD
            (joints,) = self._simulator.joints
            (speeds,) = self._simulator.speeds
            self._states.publish(joint_state(self, self._names, joints, speeds))
            time.sleep(max(due - time.monotonic(), 0))
            for _ in range(SPINS):
                self.spinner.spin_once(0)

    def _obey(self, command: Float64MultiArray) -> None:
        arm = self._arm
        speeds = np.array(command.data)
        if len(speeds) != arm.dof or not np.isfinite(speeds).all():
            self.log.error(f"Stopped: a command must be {arm.dof} finite speeds.", throttle_duration_sec=1)
            speeds = np.zeros(arm.dof)
        self._speeds[self._order] = speeds
        self._speeds.clip(-arm.max_speed, arm.max_speed, out=self._speeds)

"""`reach_arm`: a simulated arm in real time, with the topics that ros2_control gives a real one."""

import time
from typing import Any, Literal

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from drillyard.arm import load_arm
from drillyard.jobs import open_policy
from drillyard.reach.config import ReachSettings
from drillyard.reach.simulators import open_simulator
from drillyard.settings import as_dict, build, setting, settings
from drillyard_reach.controller import ControllerSettings
from drillyard_ros.arms import joint_state
from drillyard_ros.node import Node

PERIOD = 0.01  # s
ONLY_ARM = np.zeros(1, int)


@settings
class ArmSettings(ControllerSettings):
    model: str = setting("", "A reaching run, whose arm this is.")
    robot: str = setting("", "zu7, panda, youbot, or a URDF or MJCF file; by default the run's, or zu7.")
    sim: Literal["mujoco", "embedded"] = setting("mujoco", "MuJoCo's dynamics, or kinematics.")


class SimulatedArm(Node):
    """As a real forward controller does, it keeps its last command until another comes."""

    def __init__(self) -> None:
        super().__init__("reach_arm")
        config = self.settings(ArmSettings)
        trained = as_dict(open_policy(config.model, {})[2]) if config.model else {}
        values: dict[str, Any] = {
            key: trained[key] for key in ("robot", "tool", "servo_lag") if key in trained
        }
        values |= {"sim": config.sim, "period": PERIOD} | ({"robot": config.robot} if config.robot else {})
        task = build(ReachSettings, values)
        self._arm = load_arm(task.robot, task.tool or None)
        self._names, self._order = config.names(self._arm)
        self._simulator, self._speeds = open_simulator(self._arm, task, 1), np.zeros(self._arm.dof)
        self._states = self.create_publisher(JointState, "joint_states", 10)
        self.create_subscription(Float64MultiArray, config.command_topic, self._obey, 10)

    def work(self) -> None:
        self.log.info(f"Simulating {self._arm.name}.")
        due = time.monotonic()
        while not self.stop.is_set():
            (joints,) = self._simulator.advance(ONLY_ARM, self._speeds[None])
            self._states.publish(joint_state(self, self._names, joints, self._simulator.speeds[0]))
            due = max(
                due + PERIOD, time.monotonic()
            )  # time that a busy machine lost is not made up in a leap
            self.spinner.spin_once(0)
            while (left := due - time.monotonic()) > 0:
                self.spinner.spin_once(left)

    def _obey(self, command: Float64MultiArray) -> None:
        speeds, arm = np.array(command.data), self._arm
        if len(speeds) != arm.dof or not np.isfinite(speeds).all():
            self.log.error(f"Stopped: a command must be {arm.dof} finite speeds.", throttle_duration_sec=1)
            speeds = np.zeros(arm.dof)
        self._speeds[self._order] = speeds
        self._speeds.clip(-arm.max_speed, arm.max_speed, out=self._speeds)

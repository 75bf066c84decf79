"""An arm under ros2_control: a joint state broadcaster, and a forward velocity controller."""

import math
import time

import numpy as np
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from drillyard.arm import Arm
from drillyard.errors import InputError
from drillyard.settings import setting, settings
from drillyard_ros.messages import packed, seconds_of
from drillyard_ros.node import Node

ZEROS, ZERO_GAP = 3, 0.005  # a controller may listen with best effort, and lose one


@settings
class ControllerSettings:
    command_topic: str = setting("forward_velocity_controller/commands", "The velocity controller's topic.")
    joints: tuple[str, ...] = setting((), "The joints' names from base to tip, if they are not the model's.")
    command_joints: tuple[str, ...] = setting((), "The controller's `joints`, if in another order.")

    def names(self, arm: Arm) -> tuple[tuple[str, ...], list[int]]:
        """The joints from base to tip, and which of them each value of a command is for."""
        names = self.joints or arm.joint_names
        if len(names) != arm.dof or len(set(names)) != arm.dof:
            raise InputError(f"joints: {arm.name} needs {arm.dof} different names, got {', '.join(names)}")
        if sorted(self.command_joints or names) != sorted(names):
            raise InputError(f"command_joints: expected each of {', '.join(names)} once")
        return names, [names.index(name) for name in self.command_joints or names]


class Controller:
    """Joints are read by name, so they may come in any order, among others, and from several nodes."""

    def __init__(self, node: Node, arm: Arm, config: ControllerSettings, stale_after: float) -> None:
        self._node, self._stale_after = node, stale_after
        self._names, self._order = config.names(arm)
        self.positions = np.full(arm.dof, np.nan)
        self._arrived, self._delays = np.full(arm.dof, -math.inf), np.zeros(arm.dof)
        self.commands = node.create_publisher(Float64MultiArray, config.command_topic, 10)
        node.create_subscription(JointState, "joint_states", self._note, qos_profile_sensor_data)

    def state_fault(self) -> str:
        """Why `positions` must not be acted on; empty if they may be."""
        silences, limit = time.monotonic() - self._arrived, self._stale_after
        faults = {
            "has no position of": np.isinf(silences),
            "has a position that is not finite for": ~np.isfinite(self.positions),
            f"has been silent for over {limit:g} s on": silences > limit,
            f"has stamps over {limit:g} s old (check the clocks and use_sim_time) for": self._delays > limit,
        }
        for fault, joints in faults.items():
            if joints.any():
                return f"joint_states {fault} {', '.join(np.compress(joints, self._names))}"
        return ""

    def send(self, speeds: np.ndarray) -> None:
        self.commands.publish(Float64MultiArray(data=packed(speeds[self._order], "d")))

    def halt(self) -> None:
        """Send zero, and see it delivered: a forward controller keeps its last command for ever."""
        for _ in range(ZEROS):
            self.send(np.zeros(len(self._names)))
            time.sleep(ZERO_GAP)
        self.commands.wait_for_all_acked(Duration(seconds=0.5))

    def _note(self, state: JointState) -> None:
        stamp = seconds_of(state.header.stamp)
        delay = self._node.get_clock().now().nanoseconds * 1e-9 - stamp if stamp else 0.0
        for name, position in zip(state.name, state.position, strict=False):
            if name in self._names:
                index = self._names.index(name)
                self.positions[index], self._delays[index] = position, delay
                self._arrived[index] = time.monotonic()

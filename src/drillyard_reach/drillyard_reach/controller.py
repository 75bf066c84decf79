"""An arm under ros2_control: a joint state broadcaster, and a forward velocity controller."""

import math
import time

import numpy as np
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from drillyard.arm import Arm
from drillyard.core.errors import InputError
from drillyard.reach.control.pilot import ArmPilot
from drillyard.reach.control.watch import JointWatch
from drillyard.settings import setting, settings
from drillyard_ros.messages import packed, seconds_now, seconds_of
from drillyard_ros.node import Node

ZEROS = 3  # a controller may listen with best effort, and lose one
ZERO_GAP = 0.005  # s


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


class VelocityController:
    """Feeds `watch` with the joint states, and sends commands through the pilot's ramp."""

    def __init__(self, node: Node, pilot: ArmPilot, config: ControllerSettings) -> None:
        self._node = node
        self._ramp = pilot.ramp
        self._stale_after = pilot.config.stale_after
        names, self._order = config.names(pilot.arm)
        self._rest = np.zeros(len(names))
        self._last_sent = -math.inf
        self._last_heard = -math.inf
        self.watch = JointWatch(pilot.arm, names, self._stale_after, pilot.config.max_lag)
        self.commands = node.create_publisher(Float64MultiArray, config.command_topic, 10)
        node.create_subscription(JointState, "joint_states", self._note, qos_profile_sensor_data)

    def now(self) -> float:
        return seconds_now(self._node)

    def state_fault(self) -> str:
        """Why the joints' positions must not be acted on; empty if they may be."""
        fault = self.watch.report_fault(self.now())
        if not fault and time.monotonic() - self._last_heard > self._stale_after:  # a simulation has paused
            return f"joint_states has been silent for over {self._stale_after:g} s"
        return fault

    def send(self, wanted: np.ndarray) -> None:
        """Wait for the ramp's next tick, and send its next command on the way to the speeds `wanted`.

        Lost time is not made up, since two commands within one cycle of the controller would be one large step.
        """
        speeds = self._ramp.step(wanted)
        command = Float64MultiArray(data=packed(speeds[self._order], "d"))
        time.sleep(max(self._last_sent + self._ramp.tick - time.monotonic(), 0))
        self._last_sent = time.monotonic()
        self.commands.publish(command)
        self.watch.note_command(speeds, self.now())

    def brake(self) -> None:
        """Ramp down to zero. A forward controller keeps its last command for ever."""
        while not self._ramp.is_at_rest:
            self.send(self._rest)
        for _ in range(ZEROS):
            self.send(self._rest)
            time.sleep(ZERO_GAP)

    def halt(self) -> None:
        """Brake, and see that delivered, since the process is about to end or sleep."""
        self.brake()
        self.commands.wait_for_all_acked(Duration(seconds=0.5))

    def _note(self, state: JointState) -> None:
        self._last_heard = time.monotonic()
        self.watch.note_report(state.name, state.position, seconds_of(state.header.stamp), self.now())

"""`valve_sim`: the youBot and the valve in MuJoCo. Time passes only during a move."""

import json
import secrets
import time

import numpy as np
from drillyard_msgs.srv import ResetValve, StepValve
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from drillyard.core.errors import DrillyardError, InputError, JobError
from drillyard.settings import as_dict
from drillyard.valve.env import ValveEnv
from drillyard.valve.rig import TICK
from drillyard.valve.settings import ValveSettings
from drillyard_ros.display.arms import joint_state
from drillyard_ros.display.markers import MarkerScene
from drillyard_ros.messages import reply_of
from drillyard_ros.node import Node
from drillyard_valve.markers import FRAME, rig_markers

SLOWEST = 0.1  # Times real time.
STATE_PERIOD = 0.02  # s; the least time between states, however fast the simulation runs.


class ValveSimulator(Node):
    def __init__(self) -> None:
        super().__init__("valve_sim")
        self.config = self.settings(ValveSettings)
        self._env = ValveEnv(**as_dict(self.config))
        self._env.task.on_tick = self._tick
        self._session = 0
        self._speed = 0.0
        self._due = 0.0  # when the next tick is, at that speed
        self._next_state = 0.0
        self._joints = self.create_publisher(JointState, "joint_states", 10)
        self._angles = self.create_publisher(Float64, "valve_angle", 10)
        self._scene = MarkerScene(self, FRAME, period=0.1)
        self.create_timer(TICK, lambda: self._publish(is_moving=False))
        self.create_service(ResetValve, "reset_valve", self._reset)
        self.create_service(StepValve, "step_valve", self._step)
        self.log.info("The valve is ready.")

    def _reset(self, request: ResetValve.Request, answer: ResetValve.Response) -> ResetValve.Response:
        options = {"in_place": request.in_place, "degrees": request.degrees}
        seed = None if request.seed < 0 else request.seed
        try:
            answer.cell, info = self._env.reset(seed=seed, options=options)
        except InputError as error:
            answer.reply = reply_of(error)
            return answer
        self._session = secrets.randbits(63) + 1
        answer.session = self._session
        answer.settings = json.dumps(as_dict(self.config))
        answer.angle = info["angle"]
        return answer

    def _step(self, request: StepValve.Request, answer: StepValve.Response) -> StepValve.Response:
        try:
            if not self._session:
                raise JobError("no episode has begun since the valve node started")
            if request.session != self._session:
                raise InputError("another client has reset the valve since")
            if not (request.speed == 0 or request.speed >= SLOWEST):
                raise InputError(f"speed must be 0 or at least {SLOWEST}, got {request.speed:g}")
            self._speed = request.speed
            self._due = time.monotonic()
            answer.cell, reward, answer.turned_fully, answer.truncated, info = self._env.step(request.action)
        except DrillyardError as error:
            answer.reply = reply_of(error)
            return answer
        answer.reward = reward
        answer.turned_degrees = info["turned_degrees"]
        answer.angle = info["angle"]
        return answer

    def _tick(self) -> None:
        if self._speed:
            self._due += TICK / self._speed
            self.stop.wait(max(self._due - time.monotonic(), 0))
        self._publish(is_moving=True)

    def _publish(self, is_moving: bool) -> None:
        if time.monotonic() < self._next_state:
            return
        self._next_state = time.monotonic() + STATE_PERIOD
        rig = self._env.task.rig
        speeds = rig.speeds if is_moving else np.zeros_like(rig.speeds)
        self._joints.publish(joint_state(self, rig.arm.joint_names, rig.joints, speeds, rig.torques))
        self._angles.publish(Float64(data=rig.angle))
        self._scene.show_if_due(lambda: rig_markers(self.config, rig))

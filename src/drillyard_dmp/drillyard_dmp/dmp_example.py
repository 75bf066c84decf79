"""`dmp_example`: a client of dmp_server.

It has a demonstration learned and planned, then stands in for the arm and plays the result on `joint_states`.
"""

import itertools
import time
from pathlib import Path

from drillyard_msgs.action import PlanMotion
from drillyard_msgs.srv import LearnMotion
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from drillyard.core.errors import InputError, JobError
from drillyard.settings import REQUIRED, setting, settings
from drillyard_ros.display.arms import joint_state
from drillyard_ros.messages import check_reply, seconds_of
from drillyard_ros.node import Node

PEER = "dmp_server"
MOTION_NAME = "dmp_example"
REST = 1.0  # s, between plays.


@settings
class DmpExampleSettings:
    demo: str = setting(REQUIRED, "The demonstration's CSV file, or a saved DMP.")
    plays: int = setting(0, "How often to play the trajectory; 0 is until stopped.", ge=0)
    peer_timeout: float = setting(300.0, "How long to wait for a missing peer.", unit="s", gt=0)


class DmpExample(Node):
    def __init__(self) -> None:
        super().__init__("dmp_example")
        self.config = self.settings(DmpExampleSettings)
        self._states = self.create_publisher(JointState, "joint_states", 10)

    def work(self) -> None:
        self._learn()
        trajectory = self._plan()
        plays = range(self.config.plays) if self.config.plays else itertools.count()
        for _ in plays:
            self._play(trajectory)
            self.pause(REST)

    def _learn(self) -> None:
        file = str(Path(self.config.demo).expanduser().absolute())
        client = self.create_client(LearnMotion, "learn_motion")
        request = LearnMotion.Request(name=MOTION_NAME, files=[file], replace=True)
        answer = self.call(client, request, PEER, self.config.peer_timeout)
        check_reply(answer.reply, PEER)

    def _plan(self) -> JointTrajectory:
        goal = PlanMotion.Goal(name=MOTION_NAME, from_demonstrated_start=True)
        result = self.call_action(PlanMotion, "plan_motion", goal, PEER, self.config.peer_timeout)
        if result.code == result.INVALID_GOAL:
            raise InputError(result.reason)
        if result.code != result.PLANNED:
            raise JobError(result.reason)
        self.log.info(f"Playing the plan, which keeps {result.clearance:.3f} m from every obstacle.")
        return result.trajectory

    def _play(self, trajectory: JointTrajectory) -> None:
        began = time.monotonic()
        for point in trajectory.points:
            due = began + seconds_of(point.time_from_start)
            is_stopped = self.stop.wait(max(due - time.monotonic(), 0))
            if is_stopped:
                return
            self._states.publish(joint_state(self, trajectory.joint_names, point.positions, point.velocities))

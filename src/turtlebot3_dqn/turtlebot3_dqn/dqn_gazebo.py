"""`dqn_gazebo STAGE`: goals and resets, in whichever simulator is running."""

import json
import sys
from functools import partial

from rclpy.utilities import remove_ros_args
from std_msgs.msg import String
from turtlebot3_msgs.srv import Goal

from drillyard.core.errors import DrillyardError, InputError
from drillyard.nav.settings import NavSettings, require_one_world
from drillyard.nav.task.goals import GoalSequence, goal_from_start
from drillyard.settings import build, setting, settings
from drillyard_ros.node import LATCHED, Node
from turtlebot3_dqn.resetters import GazeboClassic, GzSim, OurSimulator, Resetter

SEARCH_TIMEOUT = 12.0


@settings
class EpisodeSettings:
    seed: int = setting(0, "The same seed gives the same goals.", ge=0, lt=2**63)


class GoalServer(Node):
    """Goals are given as seen from the robot's last start, which in the stages is the world's origin."""

    def __init__(self) -> None:
        super().__init__("dqn_gazebo")
        task, own = self.given(NavSettings, EpisodeSettings)
        arguments = remove_ros_args(sys.argv)[1:]
        if len(arguments) > 1:
            raise InputError(f"expected one argument, the stage, got {' '.join(arguments)}")
        if arguments:
            task["stage"] = arguments[0]
        require_one_world(task)
        self.task = self.declare(build(NavSettings, {"stage": 1}, task))
        self._sequence = GoalSequence(self.task, self.declare(build(EpisodeSettings, own)).seed)
        self._episode = self._sequence.from_start()
        self._link = self.helper("link")
        self._resetters: list[Resetter] = [
            kind(self._link, self.task) for kind in (OurSimulator, GazeboClassic, GzSim)
        ]
        self._resetter: Resetter | None = None
        about = {name: getattr(self.task, name) for name in ("stage", "world", "robot")}
        self._world = self.create_publisher(String, "world_settings", LATCHED)
        self._world.publish(String(data=json.dumps(about)))
        for service, move_robot in (("initialize_env", True), ("task_failed", True), ("task_succeed", False)):
            self.create_service(Goal, service, partial(self._serve, move_robot))
        self.log.info(f"Serving goals and resets for {self.task.world_name}.")

    def _serve(self, move_robot: bool, request: Goal.Request, response: Goal.Response) -> Goal.Response:
        episode = self._sequence.from_start() if move_robot else self._sequence.after_arrival(self._episode)
        try:
            self._resetter = self._resetter or self._find_simulator()
            self._resetter.arrange(episode, move_robot)
        except DrillyardError as error:
            self.log.error(f"The reset failed: {error}")
            self._resetter = None
            return response
        self._episode = episode
        response.pose_x, response.pose_y = goal_from_start(episode).tolist()
        response.success = True
        return response

    def _find_simulator(self) -> Resetter:
        def find() -> Resetter | None:
            self._resetter = next((resetter for resetter in self._resetters if resetter.is_running()), None)
            return self._resetter

        names = ", or ".join(resetter.name for resetter in self._resetters)
        self._link.wait_for(f"a simulator ({names})", find, SEARCH_TIMEOUT)
        assert self._resetter
        self.log.info(f"Found {self._resetter.name}.")
        return self._resetter

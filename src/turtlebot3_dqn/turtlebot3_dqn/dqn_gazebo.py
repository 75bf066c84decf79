"""`dqn_gazebo STAGE`: goals and resets, in whichever simulator is running."""

import json
import sys
from functools import partial

import numpy as np
from rclpy.utilities import remove_ros_args
from std_msgs.msg import String
from turtlebot3_msgs.srv import Goal

from drillyard.core.errors import DrillyardError, InputError
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.settings import NavSettings, require_one_world
from drillyard.nav.world.world import EpisodeStream, Purpose, load_world
from drillyard.settings import build, setting, settings
from drillyard_ros.node import LATCHED, Node
from turtlebot3_dqn.resetters import GazeboClassic, GzSim, Resetter, SimulatorNode

SEARCH_TIMEOUT = 12.0
GOAL_DRAWS = 200


@settings
class EpisodeSettings:
    seed: int = setting(0, "The same seed gives the same goals.", ge=0, lt=2**63)


class Episodes(Node):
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
        self._stream = EpisodeStream(load_world(self.task), 0, Purpose.TRAINING)
        self._stream.seed = self.declare(build(EpisodeSettings, own)).seed  # the rooms stay the simulator's
        self._episode = self._stream.take(1)[0]
        self._link = self.helper("link")
        self._resetters: list[Resetter] = [
            kind(self._link, self.task) for kind in (SimulatorNode, GazeboClassic, GzSim)
        ]
        self._resetter: Resetter | None = None
        about = {name: getattr(self.task, name) for name in ("stage", "world", "robot")}
        self._world = self.create_publisher(String, "world_settings", LATCHED)
        self._world.publish(String(data=json.dumps(about)))
        for service, move_robot in (("initialize_env", True), ("task_failed", True), ("task_succeed", False)):
            self.create_service(Goal, service, partial(self._serve, move_robot))
        self.log.info(f"Serving goals and resets for {self.task.world_name}.")

    def _serve(self, move_robot: bool, request: Goal.Request, response: Goal.Response) -> Goal.Response:
        episode = self._stream.take(1)[0] if move_robot else self._with_next_goal()
        try:
            self._resetter = self._resetter or self._find_simulator()
            self._resetter.arrange(episode, move_robot)
        except DrillyardError as error:
            self.log.error(f"The reset failed: {error}")
            self._resetter = None
            return response
        self._episode = episode
        response.pose_x, response.pose_y = compose(invert(episode["start"]), episode["goal"]).tolist()
        response.success = True
        return response

    def _with_next_goal(self) -> np.void:
        """The robot stays at the last goal, so the next must be away from that and reachable from it."""
        episode = self._episode.copy()
        room = self._stream.world.rooms[episode["room"]]
        goals = room.draw(np.random.default_rng(episode["noise_seed"]), GOAL_DRAWS)
        distances = np.linalg.norm(goals["goal"] - episode["goal"], axis=1)
        usable = room.connects(goals["goal"], episode["goal"][None]) & (distances > 0)
        apart = np.minimum(distances, room.goals.min_distance + self.task.goal_radius) * usable
        episode["goal"] = goals["goal"][apart.argmax()] if usable.any() else episode["start"][:2]
        episode["noise_seed"] = self._stream.take(1)["noise_seed"][0]
        return episode

    def _find_simulator(self) -> Resetter:
        def find() -> Resetter | None:
            self._resetter = next((resetter for resetter in self._resetters if resetter.is_running()), None)
            return self._resetter

        self._link.wait_for(
            f"a simulator ({', or '.join(r.name for r in self._resetters)})", find, SEARCH_TIMEOUT
        )
        assert self._resetter
        self.log.info(f"Found {self._resetter.name}.")
        return self._resetter

"""The task on the topics' robot, with goals and resets from dqn_gazebo."""

import json
from typing import Any

import numpy as np
from std_msgs.msg import String
from turtlebot3_msgs.srv import Goal

from drillyard.core.errors import InputError
from drillyard.envs.task import Outcome
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.nav.rewards import Reward
from drillyard.nav.robot.lidar import NEARLY_A_TURN
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.task.task import NavTask
from drillyard_ros.node import LATCHED, Node, PeerError
from turtlebot3_dqn.environment.topics_robot import TopicsRobot

FINDING_TIMEOUT = 5.0
RESET_TIMEOUT = 30.0
SERVICES = {
    Outcome.RUNNING: "initialize_env",
    Outcome.GOAL: "task_succeed",
    Outcome.COLLISION: "task_failed",
    Outcome.TIME_LIMIT: "task_failed",
}


class GoalSource:
    """The client's side of dqn_gazebo."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._world = "{}"
        self._clients = {name: node.create_client(Goal, name) for name in set(SERVICES.values())}
        self._worlds = node.create_subscription(String, "world_settings", self._note_world, LATCHED)

    def world_settings(self) -> dict[str, Any]:
        """Which world the goals are in; upstream's dqn_gazebo does not say."""
        self._find("initialize_env")
        if self._node.count_publishers(self._worlds.topic_name):
            self._node.wait_for("dqn_gazebo to name its world", lambda: self._world != "{}", FINDING_TIMEOUT)
        return json.loads(self._world)

    def ask(self, service: str) -> tuple[float, float]:
        self._find(service)
        answer = self._node.call(self._clients[service], Goal.Request(), "dqn_gazebo", RESET_TIMEOUT)
        if not answer.success:
            raise PeerError(f"dqn_gazebo reports that {service} failed; its log says why")
        return answer.pose_x, answer.pose_y

    def _find(self, service: str) -> None:
        self._node.wait_for(
            f"dqn_gazebo to offer {service}", self._clients[service].service_is_ready, FINDING_TIMEOUT
        )

    def _note_world(self, message: String) -> None:
        self._world = message.data


class TopicsEnv(TaskVectorEnv):
    """As upstream, a robot that arrives drives on from there; in an evaluation it is put back."""

    def __init__(self, settings: NavSettings, robot: TopicsRobot, goals: GoalSource, reward: Reward) -> None:
        _require_rear_view(settings)
        robot.settings = settings
        super().__init__(NavTask(settings, robot, reward))
        self._robot = robot
        self._goals = goals

    def choose_episodes(self, seed: int | None, is_evaluation: bool) -> None:
        self._is_evaluation = is_evaluation

    def next_episodes(self, robots: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        self._robot.stand()
        outcome = Outcome(outcomes[0])
        episodes = np.zeros(1, EPISODE)
        episodes["goal"] = self._goals.ask(SERVICES[outcome])
        if outcome is Outcome.GOAL and self._is_evaluation:
            episodes["goal"] = self._goals.ask("initialize_env")
        elif outcome is Outcome.GOAL:
            episodes["start"] = np.nan
        return episodes

    def close_extras(self, **kwargs: Any) -> None:
        self._robot.stand()


def _require_rear_view(settings: NavSettings) -> None:
    """Here only the scan ends an episode before the robot touches something."""
    robot = settings.robot_model
    if robot.lidar.field_of_view < NEARLY_A_TURN and any(speed < 0 for speed, _ in settings.commands):
        raise InputError(
            f"actions: the {robot.name}'s lidar cannot see behind it, so here it may not back up"
        )

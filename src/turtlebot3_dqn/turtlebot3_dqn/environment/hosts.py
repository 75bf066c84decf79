"""Where dqn_environment's robots are: behind the topics, or in a simulator of its own."""

import abc
from typing import TYPE_CHECKING, Any

from drillyard.envs.task import FIRST_ROBOT
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.nav.rewards import Reward
from drillyard.nav.settings import NavSettings
from drillyard_ros.node import Node
from turtlebot3_dqn.environment.topics_env import GoalSource, TopicsEnv
from turtlebot3_dqn.environment.topics_robot import TopicsRobot

if TYPE_CHECKING:
    from drillyard.nav.task.simulated import SimulatedNavTask


class Host(abc.ABC):
    def world_settings(self) -> dict[str, Any]:
        """Settings that the robots' world dictates."""
        return {}

    @abc.abstractmethod
    def open(self, settings: NavSettings, robots: int, reward: Reward) -> TaskVectorEnv:
        """A new environment, in place of the last."""

    def stepped(self) -> None:
        """Called after each step."""

    def attend(self) -> None:
        """Called between requests, and ten times a second when there are none."""

    def halt(self) -> None:
        """Stop a robot that would drive on by itself."""

    def close(self) -> None:
        """Release the simulator, if there is one."""


class TopicsHost(Host):
    def __init__(self, node: Node, settings: NavSettings) -> None:
        link = node.helper("link")
        self._robot = TopicsRobot(link, settings)
        self._goals = GoalSource(link)

    def world_settings(self) -> dict[str, Any]:
        return self._goals.world_settings()

    def open(self, settings: NavSettings, robots: int, reward: Reward) -> TaskVectorEnv:
        return TopicsEnv(settings, self._robot, self._goals, reward)

    def attend(self) -> None:
        self._robot.stand_if_idle()

    def halt(self) -> None:
        self._robot.close()


class SimulatorHost(Host):
    """It imports its simulator late, because Numba and SciPy take a second that the topics can do without."""

    def __init__(self, node: Node, settings: NavSettings, sim: str, gui: bool) -> None:
        from drillyard.nav.task.scenario import load_scenario
        from drillyard_sim.arena import Arena

        self._sim = sim
        self._gui = gui
        self._task: SimulatedNavTask | None = None
        self._arena = Arena(node)
        self._arena.show_world(load_scenario(settings).worlds[0])

    def open(self, settings: NavSettings, robots: int, reward: Reward) -> TaskVectorEnv:
        from drillyard.nav.task.scenario import load_scenario
        from drillyard.nav.task.simulated import SimulatedNavTask

        task = self._task
        if task and settings == task.settings and (self._sim == "gazebo" or robots == task.count):
            return self._env
        self.close()
        self._task = SimulatedNavTask(load_scenario(settings), robots, reward, self._sim, self._gui)
        self._env: TaskVectorEnv = TaskVectorEnv(self._task)
        return self._env

    def stepped(self) -> None:
        assert self._task
        ((x, y, _),) = self._task.simulator.poses(FIRST_ROBOT)
        self._arena.follow(x, y)
        self._arena.show(self._task.simulator, self._task.settings)

    def close(self) -> None:
        if self._task:
            self._task.close()
        self._task = None

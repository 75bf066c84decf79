"""Where dqn_environment's robots are: behind the topics, or in a simulator of its own."""

from typing import Any

from drillyard.nav.rewards import Reward
from drillyard.nav.settings import NavSettings
from drillyard.nav.task_env import TaskEnv
from drillyard_ros.node import Node
from turtlebot3_dqn.environment.topics_env import GoalSource, TopicsEnv
from turtlebot3_dqn.environment.topics_robot import TopicsRobot


class Host:
    def world_settings(self) -> dict[str, Any]:
        """Settings that the robots' world dictates."""
        return {}

    def open(self, config: NavSettings, robots: int, reward: Reward) -> TaskEnv:
        """A new environment, in place of the last."""
        raise NotImplementedError

    def stepped(self) -> None: ...

    def attend(self) -> None:
        """Called between requests, and ten times a second when there are none."""

    def halt(self) -> None:
        """Stop a robot that would drive on by itself."""

    def close(self) -> None: ...


class TopicsHost(Host):
    def __init__(self, node: Node, config: NavSettings) -> None:
        link = node.helper("link")
        self._robot, self._goals = TopicsRobot(link, config), GoalSource(link)

    def world_settings(self) -> dict[str, Any]:
        return self._goals.world_settings()

    def open(self, config: NavSettings, robots: int, reward: Reward) -> TaskEnv:
        return TopicsEnv(config, self._robot, self._goals, reward)

    def attend(self) -> None:
        self._robot.stand_if_idle()

    def halt(self) -> None:
        self._robot.close()


class SimulatorHost(Host):
    def __init__(self, node: Node, config: NavSettings, sim: str, gui: bool) -> None:
        # Imported here because Numba and SciPy take a second, which the topics can do without.
        from drillyard.nav.task.env import NavVectorEnv
        from drillyard.nav.world.world import load_world
        from drillyard_sim.arena import Arena

        self._sim, self._gui, self._arena, self._world = sim, gui, Arena(node), load_world(config)
        self._env: NavVectorEnv | None = None
        self._arena.show_room(self._world.rooms[0])

    def open(self, config: NavSettings, robots: int, reward: Reward) -> TaskEnv:
        from drillyard.nav.evaluation.scoring import open_simulator
        from drillyard.nav.task.env import NavVectorEnv
        from drillyard.nav.world.world import load_world

        if (
            self._env
            and config == self._world.config
            and (self._sim == "gazebo" or robots == self._env.num_envs)
        ):
            return self._env
        self.close()
        self._world = load_world(config)
        self._env = NavVectorEnv(
            self._world, open_simulator(self._world, self._sim, robots, self._gui), reward
        )
        return self._env

    def stepped(self) -> None:
        assert self._env
        self._arena.follow(*self._env.poses[0, :2])
        self._arena.show(self._env.simulator)

    def close(self) -> None:
        if self._env:
            self._env.close()
        self._env = None

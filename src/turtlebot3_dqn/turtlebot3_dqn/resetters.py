"""The simulators that dqn_gazebo can set an episode up in."""

import time
from typing import Any, Protocol

import numpy as np
from drillyard_msgs.srv import PlaceRobot
from std_srvs.srv import Empty

from drillyard.core.errors import InputError
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.gazebo.external import ExternalGazebo
from drillyard.nav.sim.gazebo.install import gz_command
from drillyard.nav.sim.gazebo.sdf import MARKER, marker_model
from drillyard_ros.messages import check_reply, point
from drillyard_ros.node import Node, PeerError

TIMEOUT = 10.0
PLACING_TIMEOUT = 60.0  # a change of room restarts Gazebo
GZ_SEARCH_PERIOD = 3.0


class Resetter(Protocol):
    name: str

    def is_running(self) -> bool: ...

    def arrange(self, episode: np.void, move_robot: bool) -> None:
        """Show the goal, and put the robot at the start if asked. Raises DrillyardError if that failed."""


class OurSimulator:
    name = "Drillyard's simulator node"

    def __init__(self, node: Node, config: NavSettings) -> None:
        self._node = node
        self._world = config.world_name
        self._client = node.create_client(PlaceRobot, "place_robot")

    def is_running(self) -> bool:
        return self._client.service_is_ready()

    def arrange(self, episode: np.void, move_robot: bool) -> None:
        fields = {name: episode[name].tolist() for name in ("start", "goal", "clock", "noise_seed")}
        request = PlaceRobot.Request(
            world=self._world, move_robot=move_robot, room=int(episode["world"]), **fields
        )
        answer = self._node.call(self._client, request, "the simulator", PLACING_TIMEOUT)
        check_reply(answer.reply, "the simulator")


class GazeboClassic:
    name = "Gazebo Classic"

    def __init__(self, node: Node, config: NavSettings) -> None:
        self._node = node
        self._marker = f'<sdf version="1.6">{marker_model(config.goal_radius)}</sdf>'
        self._reset = node.create_client(Empty, "reset_simulation")
        self._spawn: Any = None
        self._delete: Any = None

    def is_running(self) -> bool:
        return self._reset.service_is_ready()

    def arrange(self, episode: np.void, move_robot: bool) -> None:
        from gazebo_msgs.srv import DeleteEntity, SpawnEntity  # only a machine with Gazebo Classic has them

        if episode["start"].any():
            raise InputError(
                "Gazebo Classic can only put the robot back at the origin, and this world starts elsewhere"
            )
        self._spawn = self._spawn or self._node.create_client(SpawnEntity, "spawn_entity")
        self._delete = self._delete or self._node.create_client(DeleteEntity, "delete_entity")
        # There may be no marker yet, so the answer does not matter.
        self._node.call(self._delete, DeleteEntity.Request(name=MARKER), self.name, TIMEOUT)
        if move_robot:
            self._node.call(self._reset, Empty.Request(), self.name, TIMEOUT)
        request = SpawnEntity.Request(name=MARKER, xml=self._marker)
        request.initial_pose.position = point(episode["goal"])
        answer = self._node.call(self._spawn, request, self.name, TIMEOUT)
        if not answer.success:
            raise PeerError(f"{self.name} did not place the goal: {answer.status_message}")


class GzSim:
    name = "a Gazebo with the world dqn"

    def __init__(self, node: Node, config: NavSettings) -> None:
        gz = gz_command()
        self._gazebo = ExternalGazebo(gz, config.robot, config.goal_radius) if gz else None
        self._next_search = time.monotonic() + GZ_SEARCH_PERIOD  # a search is slow, so the others go first

    def is_running(self) -> bool:
        if not self._gazebo or time.monotonic() < self._next_search:
            return False
        found = self._gazebo.is_running()
        self._next_search = time.monotonic() + GZ_SEARCH_PERIOD
        return found

    def arrange(self, episode: np.void, move_robot: bool) -> None:
        assert self._gazebo
        self._gazebo.arrange(episode["goal"], episode["start"] if move_robot else None)

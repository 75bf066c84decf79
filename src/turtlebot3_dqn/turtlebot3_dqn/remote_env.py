"""dqn_environment as a Gymnasium vector environment, so that the nodes and the command share one loop."""

import json
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from drillyard_msgs.srv import ResetRobots, StepRobots

from drillyard.core.errors import EpisodesLost, InputError
from drillyard.envs.reset_options import reset_options
from drillyard.envs.task import StepResult
from drillyard.envs.vector_env import GymnasiumStep, InterfaceVectorEnv, gymnasium_step
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.interface import nav_interface
from drillyard.settings import as_dict, build
from drillyard.settings.files import named_code
from drillyard_ros.messages import check_reply, packed
from drillyard_ros.node import Node, PeerError

PEER = "dqn_environment"
STEP_TIMEOUT = 45.0
# DDS can lose the first answer to a new client, but Gazebo may be slow to start: so the wait grows.
FIRST_RESET_TIMEOUT = 6.0


class RemoteEnv(InterfaceVectorEnv):
    """`required` settings of the task must hold in the environment.

    It may override those that `prefer` gives. These can depend on the world and robot, once it has named them.
    """

    def __init__(
        self,
        node: Node,
        required: Mapping[str, Any],
        prefer: Callable[[dict[str, Any]], dict[str, Any]],
        robots: int,
        peer_timeout: float,
    ) -> None:
        self._node = node
        self._peer_timeout = peer_timeout
        self._resets = node.create_client(ResetRobots, "reset_robots")
        self._steps = node.create_client(StepRobots, "step_robots")
        self._required = dict(required)
        self._request = ResetRobots.Request(robots=robots)
        self._request.settings = json.dumps(prefer({}) | self._required)
        answer = self._reset()
        actual = json.loads(answer.settings)
        informed = prefer({key: actual[key] for key in ("world", "robot")})
        if informed != prefer({}):
            self._request.settings = json.dumps(informed | self._required)
            answer = self._reset()
        self.settings = build(NavSettings, json.loads(answer.settings))
        self._refuse_foreign_code()
        self.sim = answer.sim
        super().__init__(nav_interface(self.settings), answer.robots)
        # From here on, an environment that is started again must come back as it was.
        self._required = as_dict(self.settings)
        self._request.settings = answer.settings
        self._request.robots = answer.robots

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        self._request.evaluation = bool(reset_options(options, evaluation=False)["evaluation"])
        self._request.seed = seed or 0
        answer = self._reset()
        if answer.robots != self.num_envs:
            raise InputError(f"{PEER} came back with {answer.robots} robots, not {self.num_envs}")
        return self._rows(answer.states), {}

    def step(self, actions: Any) -> GymnasiumStep:
        request = StepRobots.Request(session=self._session, actions=packed(actions, "B"))
        try:
            answer = self._node.call(self._steps, request, PEER, min(STEP_TIMEOUT, self._peer_timeout))
            check_reply(answer.reply, PEER)
        except PeerError as error:
            raise EpisodesLost(str(error)) from None
        states = self._rows(answer.states)
        outcomes = np.asarray(answer.outcomes)
        last_states = states
        if answer.final_states:
            last_states = states.copy()
            last_states[outcomes != 0] = self._rows(answer.final_states)
        return gymnasium_step(StepResult(last_states, np.asarray(answer.rewards), outcomes), states, {}, {})

    def _refuse_foreign_code(self) -> None:
        """This node runs the observation terms too, and a message may not choose code for it."""
        names = list(self.settings.observations)
        if named_code({"observations": names}) and self._required.get("observations") != names:
            raise InputError(
                f"{PEER} has observations that name code; "
                f"if you trust it, start this node too with observations:={json.dumps(names)}"
            )

    def _rows(self, values: Any) -> np.ndarray:
        return np.asarray(values).reshape(-1, self.interface.observations.size)

    def _reset(self) -> ResetRobots.Response:
        deadline = time.monotonic() + self._peer_timeout
        timeout = FIRST_RESET_TIMEOUT
        while True:
            self._node.wait_for(f"{PEER} to start", self._resets.service_is_ready, self._peer_timeout)
            try:
                answer = self._node.call(self._resets, self._request, PEER, min(timeout, self._peer_timeout))
                check_reply(answer.reply, PEER)
                break
            except PeerError as error:
                if time.monotonic() > deadline:
                    raise
                self._node.log.warning(f"{error}; trying again")
                self._node.pause(1)
                timeout *= 2
        actual = json.loads(answer.settings)
        for key, value in self._required.items():
            if actual[key] != value:
                raise InputError(f"{PEER} has {key} = {actual[key]!r}, and this node needs {value!r}")
        self._session = answer.session
        return answer

"""valve_sim as a Gymnasium environment, so that the nodes and the command share one loop."""

import json
from typing import Any

import gymnasium
from drillyard_msgs.srv import ResetValve, StepValve
from gymnasium.spaces import Discrete

from drillyard.core.errors import EpisodesLost, JobError
from drillyard.envs.reset_options import reset_options
from drillyard.settings import build
from drillyard.valve.env import RESET_OPTIONS
from drillyard.valve.grid import DIRECTIONS
from drillyard.valve.settings import ValveSettings
from drillyard_ros.messages import check_reply
from drillyard_ros.node import Node, PeerError

PEER = "valve_sim"


class RemoteValve(gymnasium.Env):
    """Making one does not move the valve. `speed` is in times real time; 0 is as fast as possible."""

    def __init__(self, node: Node, peer_timeout: float) -> None:
        self._node, self._timeout, self.speed = node, peer_timeout, 0.0
        self._resets = node.create_client(ResetValve, "reset_valve")
        self._steps = node.create_client(StepValve, "step_valve")
        self._settings = self._reset(in_place=True).settings
        self.config = build(ValveSettings, json.loads(self._settings))
        self.observation_space, self.action_space = Discrete(self.config.grid**2), Discrete(len(DIRECTIONS))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        options = reset_options(options, **RESET_OPTIONS)
        answer = self._reset(seed=-1 if seed is None else seed % 2**63, **options)
        if answer.settings != self._settings:
            raise JobError(f"{PEER} came back with other settings; start this node again too")
        return answer.cell, {"is_success": False, "turned_degrees": 0.0, "angle": answer.angle}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        request = StepValve.Request(session=self._session, action=int(action), speed=self.speed)
        try:
            if not self._steps.service_is_ready():
                raise PeerError(f"{PEER} went away")
            answer = self._node.call(self._steps, request, PEER, self._timeout)
            check_reply(answer.reply, PEER)
        except PeerError as error:
            raise EpisodesLost(str(error)) from None
        info = {
            "is_success": answer.turned_fully,
            "turned_degrees": answer.turned_degrees,
            "angle": answer.angle,
        }
        return answer.cell, answer.reward, answer.turned_fully, answer.truncated, info

    def _reset(self, **fields: Any) -> ResetValve.Response:
        answer = self._node.call(self._resets, ResetValve.Request(**fields), PEER, self._timeout)
        check_reply(answer.reply, PEER)
        self._node.wait_for(f"{PEER} to offer step_valve", self._steps.service_is_ready, self._timeout)
        self._session = answer.session
        return answer

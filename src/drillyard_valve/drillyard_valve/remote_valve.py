"""valve_sim as a task, so that the nodes and the command share one loop."""

import json
from typing import Any

import numpy as np
from drillyard_msgs.srv import ResetValve, StepValve

from drillyard.core.errors import EpisodesLost, JobError
from drillyard.envs.task import StepResult, outcomes_of
from drillyard.settings import build
from drillyard.valve.settings import ValveSettings
from drillyard.valve.task import ValveTask
from drillyard_ros.messages import check_reply
from drillyard_ros.node import Node, PeerError

PEER = "valve_sim"


class RemoteValve(ValveTask):
    """Making one does not move the valve. `speed` is in times real time; 0 is as fast as possible."""

    def __init__(self, node: Node, peer_timeout: float) -> None:
        self.speed = 0.0
        self._node = node
        self._timeout = peer_timeout
        self._resets = node.create_client(ResetValve, "reset_valve")
        self._steps = node.create_client(StepValve, "step_valve")
        self._settings_text = self._reset(in_place=True).settings
        super().__init__(build(ValveSettings, json.loads(self._settings_text)))

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        degrees, in_place, seed = episodes.item()
        answer = self._reset(degrees=degrees, in_place=in_place, seed=seed)
        if answer.settings != self._settings_text:
            raise JobError(f"{PEER} came back with other settings; start this node again too")
        return np.array([answer.cell])

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        request = StepValve.Request(session=self._session, action=actions.item(), speed=self.speed)
        try:
            if not self._steps.service_is_ready():
                raise PeerError(f"{PEER} went away")
            answer = self._node.call(self._steps, request, PEER, self._timeout)
            check_reply(answer.reply, PEER)
        except PeerError as error:
            raise EpisodesLost(str(error)) from None
        self._turned_degrees = answer.turned_degrees
        self._angle = answer.angle
        outcomes = outcomes_of(np.array([answer.turned_fully]), out_of_time=np.array([answer.truncated]))
        return StepResult(np.array([answer.cell]), np.array([answer.reward]), outcomes)

    def info(self) -> dict[str, np.ndarray]:
        return {"turned_degrees": np.array([self._turned_degrees]), "angle": np.array([self._angle])}

    def _reset(self, **fields: Any) -> ResetValve.Response:
        answer = self._node.call(self._resets, ResetValve.Request(**fields), PEER, self._timeout)
        check_reply(answer.reply, PEER)
        self._node.wait_for(f"{PEER} to offer step_valve", self._steps.service_is_ready, self._timeout)
        self._session = answer.session
        self._turned_degrees = 0.0
        self._angle = answer.angle
        return answer

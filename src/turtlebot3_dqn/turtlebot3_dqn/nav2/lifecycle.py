"""The states through which Nav2's lifecycle manager takes a server, and the heartbeat by which it watches one."""

import uuid
from collections.abc import Callable
from typing import Any

from bond.msg import Status
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState

from drillyard_ros.node import Node

UNCONFIGURED = State(id=State.PRIMARY_STATE_UNCONFIGURED, label="unconfigured")
INACTIVE = State(id=State.PRIMARY_STATE_INACTIVE, label="inactive")
ACTIVE = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
FINALIZED = State(id=State.PRIMARY_STATE_FINALIZED, label="finalized")
# A transition's id and label, and the states before and after it.
TRANSITIONS = (
    (Transition.TRANSITION_CONFIGURE, "configure", UNCONFIGURED, INACTIVE),
    (Transition.TRANSITION_CLEANUP, "cleanup", INACTIVE, UNCONFIGURED),
    (Transition.TRANSITION_ACTIVATE, "activate", INACTIVE, ACTIVE),
    (Transition.TRANSITION_DEACTIVATE, "deactivate", ACTIVE, INACTIVE),
    (Transition.TRANSITION_UNCONFIGURED_SHUTDOWN, "shutdown", UNCONFIGURED, FINALIZED),
    (Transition.TRANSITION_INACTIVE_SHUTDOWN, "shutdown", INACTIVE, FINALIZED),
    (Transition.TRANSITION_ACTIVE_SHUTDOWN, "shutdown", ACTIVE, FINALIZED),
)
HEARTBEAT_PERIOD = 0.1  # s
HEARTBEAT_TIMEOUT = 4.0  # s
BOND_DEPTH = 5  # messages


class Lifecycle:
    """A node that is not managed begins active. `set_active` is called at the start and at each change."""

    def __init__(self, node: Node, is_managed: bool, set_active: Callable[[bool], None]) -> None:
        self._node = node
        self._set_active = set_active
        self._state = UNCONFIGURED if is_managed else ACTIVE
        self._instance = ""  # of the bond; empty while there is none
        self._bond = node.create_publisher(Status, "bond", BOND_DEPTH)
        node.create_service(GetState, "~/get_state", self._tell_state)
        node.create_service(ChangeState, "~/change_state", self._change_state)
        if is_managed:
            node.every(HEARTBEAT_PERIOD, self._beat)
        set_active(not is_managed)

    def _tell_state(self, _: Any, response: GetState.Response) -> GetState.Response:
        response.current_state = self._state
        return response

    def _change_state(self, request: Any, response: ChangeState.Response) -> ChangeState.Response:
        wanted = request.transition
        for number, label, before, after in TRANSITIONS:
            is_wanted = wanted.label == label if wanted.label else wanted.id == number
            if is_wanted and before is self._state:
                self._enter(after)
                response.success = True
                break
        return response

    def _enter(self, state: State) -> None:
        self._state = state
        self._node.log.info(f"The lifecycle's state is {state.label}.")
        self._set_active(state is ACTIVE)
        self._instance = str(uuid.uuid4()) if state is ACTIVE else ""

    def _beat(self) -> None:
        if not self._instance:
            return
        status = Status(
            id=self._node.get_name(),
            instance_id=self._instance,
            active=True,
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            heartbeat_period=HEARTBEAT_PERIOD,
        )
        status.header.stamp = self._node.get_clock().now().to_msg()
        self._bond.publish(status)

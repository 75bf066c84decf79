"""An action client for the checks."""

from typing import Any

from rclpy.action import ActionClient
from rclpy.qos import QoSProfile

from drillyard_system_tests.system import Probe


class Asker:
    """`feedback` holds that of the latest goal."""

    def __init__(self, probe: Probe, kind: Any, name: str) -> None:
        self._probe, self._kind = probe, kind
        self._client = ActionClient(probe, kind, name, feedback_sub_qos_profile=QoSProfile(depth=1000))
        self.feedback: list = []
        self.status = 0
        probe.until(f"the action {name}", self._client.server_is_ready)
        probe.pause(0.7)  # a server that has not yet discovered us in turn drops its answer

    def send(self, **fields: Any) -> Any:
        """The accepted goal's handle."""
        feedback = self.feedback = []
        sent = self._client.send_goal_async(
            self._kind.Goal(**fields), lambda got: feedback.append(got.feedback)
        )
        self._probe.until("the goal to be accepted", sent.done)
        return sent.result()

    def result_of(self, handle: Any) -> Any:
        ended = handle.get_result_async()
        self._probe.until("the goal's result", ended.done)
        self.status = ended.result().status
        return ended.result().result

    def result(self, **fields: Any) -> Any:
        return self.result_of(self.send(**fields))

    def cancelled(self, **fields: Any) -> Any:
        """The result of a goal that is cancelled at its first feedback."""
        handle = self.send(**fields)
        self._probe.until("feedback", lambda: self.feedback)
        handle.cancel_goal_async()
        return self.result_of(handle)

"""An action client for the checks."""

from typing import Any

from rclpy.action import ActionClient
from rclpy.qos import QoSProfile

from drillyard_system_tests.system import TIMEOUT, Probe

FEEDBACK_DEPTH = 1000  # messages; none may be dropped


class Asker:
    """Sends goals to one action. `feedback` and `status` are those of the latest goal."""

    def __init__(self, probe: Probe, kind: Any, name: str) -> None:
        self._probe = probe
        self._kind = kind
        self._client = ActionClient(
            probe, kind, name, feedback_sub_qos_profile=QoSProfile(depth=FEEDBACK_DEPTH)
        )
        self.feedback: list = []
        self.status = 0
        probe.until(f"the action {name}", self._client.server_is_ready)
        probe.await_discovery(kind, name, TIMEOUT)

    def send(self, **fields: Any) -> Any:
        """The accepted goal's handle."""
        feedback: list = []  # a list of its own, which an earlier goal's late feedback cannot reach
        self.feedback = feedback
        goal = self._kind.Goal(**fields)
        sent = self._client.send_goal_async(goal, lambda message: feedback.append(message.feedback))
        self._probe.until("the goal to be accepted", sent.done)
        return sent.result()

    def result_of(self, handle: Any) -> Any:
        """Wait for this goal to end."""
        ended = handle.get_result_async()
        self._probe.until("the goal's result", ended.done)
        self.status = ended.result().status
        return ended.result().result

    def result(self, **fields: Any) -> Any:
        """Send a goal and wait for it to end."""
        return self.result_of(self.send(**fields))

    def cancelled(self, **fields: Any) -> Any:
        """The result of a goal that is cancelled at its first feedback."""
        handle = self.send(**fields)
        self._probe.until("feedback", lambda: self.feedback)
        handle.cancel_goal_async()
        return self.result_of(handle)

"""An action server whose goals wait in a queue for the node's own loop, so that a node needs no threads.

The action's result has a `code`, of which 0 is success, with CANCELED and NODE_FAULT, and a `reason`.
"""

import collections
import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.qos import QoSProfile

from drillyard.core.errors import DrillyardError
from drillyard_ros.node import POLL, Node, Stopped

SUCCESS = 0
CANCELLED = "the goal was cancelled"
SHUTTING_DOWN = "the node is shutting down"
MAX_WAITING = 100  # goals
FEEDBACK_DEPTH = 1000  # messages
POLL_PERIOD = 0.02  # s
RESULT_SECONDS = 60  # rclpy keeps each goal, a cloud and all, until its result expires
_SPINS = 8  # Enough for a request that is waiting to be served, or for a result to go out.
_LAST_SPIN_TIMEOUT = 0.01  # s


class GoalEnded(Exception):
    """Raise this to end the goal at hand."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Goal:
    """`outcome` holds the result's fields so far, which go out however the goal ends."""

    def __init__(self, server: "Goals", handle: Any) -> None:
        self._server = server
        self.handle = handle
        self.request = handle.request
        self.outcome: dict[str, Any] = {}

    def report(self, **feedback: Any) -> None:
        """Publish feedback."""
        self.handle.publish_feedback(self._server.kind.Feedback(**feedback))

    def check(self) -> None:
        """Raise `GoalEnded` if the goal was cancelled. Call it often: it also serves the node's callbacks."""
        self._server.poll_if_due()
        if self._server.node.stop.is_set():
            raise Stopped
        if self.handle.is_cancel_requested:
            raise GoalEnded(self._server.kind.Result.CANCELED, CANCELLED)


class Goals(ActionServer):
    """Goals are pursued one at a time, in the order in which they came."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        """`kind` is the action's type."""
        self.node = node
        self.kind = kind
        self._next_poll = 0.0
        self.waiting: collections.deque[Goal] = collections.deque()
        super().__init__(
            node,
            kind,
            name,
            execute_callback=lambda _: kind.Result(),  # never called; see `notify_execute`
            goal_callback=self._admit,
            handle_accepted_callback=lambda handle: self.waiting.append(Goal(self, handle)),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            feedback_pub_qos_profile=QoSProfile(depth=FEEDBACK_DEPTH),
            result_timeout=RESULT_SECONDS,
        )

    def serve(self, pursue: Callable[[Goal], str]) -> None:
        """Until the node is told to end, serve callbacks and give each goal to `pursue`.

        It returns the reason for a success, or raises `GoalEnded`. Any other error is a NODE_FAULT.
        """
        try:
            while not self.node.stop.is_set():
                self.node.spinner.spin_once(0 if self.waiting else POLL)
                if self.waiting:
                    self._pursue(self.waiting.popleft(), pursue)
        finally:
            self.refuse_waiting(self.kind.Result.NODE_FAULT, SHUTTING_DOWN)
            for _ in range(_SPINS):
                self.node.spinner.spin_once(_LAST_SPIN_TIMEOUT)

    def poll_if_due(self) -> None:
        """Serve the callbacks that are ready, without waiting, unless that was done a moment ago."""
        if time.monotonic() < self._next_poll:
            return
        for _ in range(_SPINS):
            self.node.spinner.spin_once(0)
        cancelled = [goal for goal in self.waiting if goal.handle.is_cancel_requested]
        for goal in cancelled:
            self.waiting.remove(goal)
            self._end(goal, self.kind.Result.CANCELED, CANCELLED)
        self._next_poll = time.monotonic() + POLL_PERIOD

    def refuse_waiting(self, code: int, reason: str) -> None:
        """End every goal in the queue."""
        while self.waiting:
            goal = self.waiting.popleft()
            goal.handle.execute()
            self._end(goal, code, reason)

    def notify_execute(self, *_: Any) -> None:
        """Put off until `_end`. A coroutine that awaited the result would be polled at every spin."""

    def _admit(self, _: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if len(self.waiting) < MAX_WAITING else GoalResponse.REJECT

    def _pursue(self, goal: Goal, pursue: Callable[[Goal], str]) -> None:
        # These stand if the node is stopped on the way.
        code = self.kind.Result.NODE_FAULT
        reason = SHUTTING_DOWN
        goal.handle.execute()
        try:
            goal.check()
            reason = pursue(goal)
            code = SUCCESS
        except GoalEnded as ended:
            code = ended.code
            reason = str(ended)
        except DrillyardError as error:
            reason = str(error)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
        finally:
            self._end(goal, code, reason)
        self.node.spinner.spin_once(0)  # The result is set before the next goal begins.

    def _end(self, goal: Goal, code: int, reason: str) -> None:
        def finish(handle: Any) -> Any:
            if code == self.kind.Result.CANCELED:
                handle.canceled()
            elif code == SUCCESS:
                handle.succeed()
            else:
                handle.abort()
            return self.kind.Result(code=code, reason=reason, **goal.outcome)

        self.node.log.info(f"Goal ended: {reason}")
        super().notify_execute(goal.handle, finish)

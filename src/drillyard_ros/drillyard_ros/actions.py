"""Action servers whose goals wait in a queue for the node's own loop, so that a node needs no threads.

The first action's result has a `code`, of which 0 is success, with CANCELED and NODE_FAULT, and a `reason`.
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

    def __init__(self, goals: "Goals", server: "Server", handle: Any) -> None:
        self._goals = goals
        self.server = server
        self.handle = handle
        self.request = handle.request
        self.outcome: dict[str, Any] = {}
        self.ending: GoalEnded | None = None  # from outside the loop that pursues it

    def report(self, **feedback: Any) -> None:
        """Publish feedback."""
        self.handle.publish_feedback(self.server.kind.Feedback(**feedback))

    def check(self) -> None:
        """Raise `GoalEnded` if the goal was cancelled. Call it often: it also serves the node's callbacks."""
        self._goals.poll_if_due()
        self.raise_if_ended()

    def raise_if_ended(self) -> None:
        """`check`, for a loop that spins by itself."""
        if self._goals.node.stop.is_set():
            raise Stopped
        if self.handle.is_cancel_requested:
            raise GoalEnded(self._goals.codes.CANCELED, CANCELLED)
        if self.ending:
            raise self.ending


class Server(ActionServer):
    """One action, whose goals join `goals`. `make_result` takes `code`, `reason` and a goal's `outcome`."""

    def __init__(self, goals: "Goals", kind: Any, name: str, make_result: Callable[..., Any]) -> None:
        self.kind = kind
        self._goals = goals
        self._make_result = make_result
        super().__init__(
            goals.node,
            kind,
            name,
            execute_callback=lambda _: kind.Result(),  # never called; see `notify_execute`
            goal_callback=lambda _: GoalResponse.ACCEPT if goals.has_room else GoalResponse.REJECT,
            handle_accepted_callback=lambda handle: goals.waiting.append(Goal(goals, self, handle)),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            feedback_pub_qos_profile=QoSProfile(depth=FEEDBACK_DEPTH),
            result_timeout=RESULT_SECONDS,
        )

    def notify_execute(self, *_: Any) -> None:
        """Put off until `end`. A coroutine that awaited the result would be polled at every spin."""

    def end(self, goal: Goal, code: int, reason: str) -> None:
        def finish(handle: Any) -> Any:
            if code == self._goals.codes.CANCELED:
                handle.canceled()
            elif code == SUCCESS:
                handle.succeed()
            else:
                handle.abort()
            return self._make_result(code=code, reason=reason, **goal.outcome)

        super().notify_execute(goal.handle, finish)


class Goals:
    """Goals are pursued one at a time, in the order in which they came. A further `Server` may add its own."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        """`kind` is the first action's type."""
        self.node = node
        self.codes = kind.Result
        self.is_open = True  # or else new goals are rejected
        self.current: Goal | None = None
        self.waiting: collections.deque[Goal] = collections.deque()
        self._next_poll = 0.0
        Server(self, kind, name, kind.Result)

    @property
    def has_room(self) -> bool:
        return self.is_open and len(self.waiting) < MAX_WAITING

    def serve(self, pursue: Callable[[Goal], str]) -> None:
        """Until the node is told to end, serve callbacks and give each goal to `pursue`.

        It returns the reason for a success, or raises `GoalEnded`. Any other error is a NODE_FAULT.
        """
        try:
            while not self.node.stop.is_set():
                self.node.spinner.spin_once(0 if self.waiting else POLL)
                if self.waiting:
                    self._pursue(pursue)
        finally:
            self.refuse_waiting(self.codes.NODE_FAULT, SHUTTING_DOWN)
            for _ in range(_SPINS):
                self.node.spinner.spin_once(_LAST_SPIN_TIMEOUT)

    def hand_over(self, code: int, reason: str) -> Goal:
        """From within `pursue`: end the goal at hand, and go on with the next that waits."""
        assert self.current
        self.current.server.end(self.current, code, reason)
        return self._take_next()

    def poll_if_due(self) -> None:
        """Serve the callbacks that are ready, without waiting, unless that was done a moment ago."""
        if time.monotonic() < self._next_poll:
            return
        for _ in range(_SPINS):
            self.node.spinner.spin_once(0)
        cancelled = [goal for goal in self.waiting if goal.handle.is_cancel_requested]
        for goal in cancelled:
            self.waiting.remove(goal)
            self._end(goal, self.codes.CANCELED, CANCELLED)
        self._next_poll = time.monotonic() + POLL_PERIOD

    def refuse_waiting(self, code: int, reason: str) -> None:
        """End every goal in the queue."""
        while self.waiting:
            goal = self.waiting.popleft()
            goal.handle.execute()
            self._end(goal, code, reason)

    def end_all(self, code: int, reason: str) -> None:
        """Those in the queue, and at its next check the one at hand."""
        self.refuse_waiting(code, reason)
        if self.current:
            self.current.ending = GoalEnded(code, reason)

    def _take_next(self) -> Goal:
        self.current = self.waiting.popleft()
        self.current.handle.execute()
        return self.current

    def _pursue(self, pursue: Callable[[Goal], str]) -> None:
        # These stand if the node is stopped on the way.
        code = self.codes.NODE_FAULT
        reason = SHUTTING_DOWN
        goal = self._take_next()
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
            assert self.current
            self._end(self.current, code, reason)
            self.current = None
        self.node.spinner.spin_once(0)  # The result is set before the next goal begins.

    def _end(self, goal: Goal, code: int, reason: str) -> None:
        self.node.log.info(f"Goal ended: {reason}")
        goal.server.end(goal, code, reason)

"""Keeps the first answer of a service or an action from being lost.

A client may ask before the server has discovered it in turn. Fast DDS then waits 0.1 s and drops the answer, and
rclpy only warns of it, so the client would wait in vain.
"""

import collections
import functools
import time
import warnings
from collections.abc import Callable
from typing import Any

import rclpy.node
from rclpy.service import Service

RESENDING_SECONDS = 10.0
ASKING_PERIOD = 0.2  # s


class Outbox:
    """A server's dropped answers. Call `resend` at each spin."""

    def __init__(self) -> None:
        self._dropped: collections.deque[tuple[Callable[[], None], float]] = collections.deque()

    def __len__(self) -> int:
        return len(self._dropped)

    def watch(self, service: Service) -> None:
        """From now on, keep those of this service's answers that are dropped."""
        send_response = service.send_response

        def send_or_keep(response: Any, header: Any) -> None:
            deadline = time.monotonic() + RESENDING_SECONDS
            self._send(functools.partial(send_response, response, header), deadline)

        service.send_response = send_or_keep

    def resend(self) -> None:
        """Try one again, which may block for 0.1 s."""
        if self._dropped:
            self._send(*self._dropped.popleft())

    def _send(self, send: Callable[[], None], deadline: float) -> None:
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", RuntimeWarning)
            send()
        was_dropped = any("failed to send response" in str(warning.message) for warning in raised)
        if was_dropped and time.monotonic() < deadline:
            self._dropped.append((send, deadline))


class Handshake:
    """Tells when an action's server has discovered a client of this node that was made before.

    A goal cannot be sent on trial, so this asks for the result of a goal that does not exist. DDS announces a node's
    readers in order, so a server that answers that knows the action client's too.
    """

    def __init__(self, node: rclpy.node.Node, kind: Any, action: str) -> None:
        self._service = kind.Impl.GetResultService
        self.client = node.create_client(self._service, f"{action}/_action/get_result")
        self._answers: list[Any] = []
        self._next_request = 0.0

    def is_answered(self) -> bool:
        """Call it between spins, until it is true."""
        if time.monotonic() >= self._next_request:
            self._answers.append(self.client.call_async(self._service.Request()))
            self._next_request = time.monotonic() + ASKING_PERIOD
        return any(answer.done() for answer in self._answers)

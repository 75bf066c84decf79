"""An executor that keeps up with thousands of messages a second."""

import time
from collections.abc import Callable
from typing import Any, ClassVar

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from drillyard_ros.answers import Outbox

CHORE_PERIOD = 0.05  # s


class Executor(SingleThreadedExecutor):
    """rclpy builds its wait set anew, in Python, twice for each message. Most entries are chores: the parameter
    services and each topic's QoS events. This one leaves them out, except once in a `CHORE_PERIOD`.
    """

    # Called before and after each spin of every executor in the process.
    between_callbacks: ClassVar[Callable[[], None] | None] = None

    def __init__(self, node: Node) -> None:
        """`node` has no services of its own yet."""
        super().__init__()
        self._parameter_services = set(node.services)
        self._next_chores = 0.0
        self._does_chores = True
        self.outbox = Outbox()
        for service in self._parameter_services:
            self.outbox.watch(service)
        self.add_node(node)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        self._does_chores = time.monotonic() >= self._next_chores
        if Executor.between_callbacks:
            Executor.between_callbacks()
        self.outbox.resend()
        super().spin_once(timeout_sec)
        if Executor.between_callbacks:
            Executor.between_callbacks()

    def can_execute(self, entity: Any) -> bool:
        """rclpy asks this of each entity, to decide whether it joins the wait set."""
        is_chore = entity in self._parameter_services or hasattr(entity, "event_type")
        if is_chore:
            if not self._does_chores:
                return False
            self._next_chores = time.monotonic() + CHORE_PERIOD
        return super().can_execute(entity)

"""Brings a node's robot to rest before the process ends or is suspended."""

import contextlib
import os
import signal
from collections.abc import Iterator

from drillyard.core.signals import handling
from drillyard_ros.executor import Executor
from drillyard_ros.node import Node


class Brake:
    """Calls `Node.halt` between callbacks. A signal handler could land in the middle of a command."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._is_halting = False
        self._has_seen_stop = False
        self._should_suspend = False

    def note_signal(self, number: int, _frame: object) -> None:
        """Ctrl-Z asks for a suspension, and SIGCONT withdraws one that has not begun."""
        self._should_suspend = number == signal.SIGTSTP

    def apply_if_asked(self) -> None:
        """Halt if the node has been told to end, or halt and sleep after Ctrl-Z."""
        if self._is_halting:
            return
        if self._node.stop.is_set() and not self._has_seen_stop:
            self._has_seen_stop = True
            self.apply()
        if self._should_suspend:
            self.apply()
        if self._should_suspend:  # still, though halting took a moment
            self._should_suspend = False
            os.kill(os.getpid(), signal.SIGSTOP)

    def apply(self) -> None:
        """Halt now. Halting may spin the node, which must not begin another halt."""
        self._is_halting = True
        try:
            self._node.halt()
        finally:
            self._is_halting = False


@contextlib.contextmanager
def halting(node: Node) -> Iterator[None]:
    """Halt `node` as soon as it is told to end, at each Ctrl-Z, and however the block is left."""
    if not node.moves_robot():  # it may never spin, and Ctrl-Z can take effect at once
        yield
        return
    brake = Brake(node)
    with (
        handling([signal.SIGTSTP, signal.SIGCONT], brake.note_signal),
        # The terminal suspends a background job that uses it with these.
        handling([signal.SIGTTIN, signal.SIGTTOU], signal.SIG_IGN),
    ):
        Executor.between_callbacks = brake.apply_if_asked
        try:
            yield
        finally:
            Executor.between_callbacks = None
            brake.apply()

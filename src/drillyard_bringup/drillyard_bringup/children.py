"""The processes that a launch has started, so that it can end them in good order."""

import contextlib
import os
import signal
import time

POLL_PERIOD = 0.05  # s


class Children:
    """Child processes of this one, by their ids."""

    def __init__(self) -> None:
        self._running: set[int] = set()

    def add(self, pid: int) -> None:
        self._running.add(pid)

    def forget(self, pid: int) -> None:
        self._running.discard(pid)

    def interrupt(self) -> None:
        """Do as Ctrl-C does, and wake any that Ctrl-Z has suspended."""
        for pid in self._running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)
                os.kill(pid, signal.SIGCONT)

    def end_and_wait(self, timeout: float) -> None:
        """Interrupt those that still run, and give them `timeout` seconds."""
        self.interrupt()
        deadline = time.monotonic() + timeout
        while self._running and time.monotonic() < deadline:
            time.sleep(POLL_PERIOD)
            self._running = {pid for pid in self._running if _is_running(pid)}


def _is_running(pid: int) -> bool:
    try:
        ended_pid, _ = os.waitpid(pid, os.WNOHANG)
    except ChildProcessError:  # launch has seen its end
        return False
    return ended_pid == 0

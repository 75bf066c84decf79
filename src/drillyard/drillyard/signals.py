"""Lets work end in good order on Ctrl-C."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

# `ros2 launch` forwards the Ctrl-C that the terminal has already sent, so a quick second one means nothing.
REPEAT_AFTER = 3.0


@contextlib.contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that SIGINT, SIGTERM and SIGHUP set. One that comes seconds later raises KeyboardInterrupt."""
    stop, first = threading.Event(), 0.0

    def handle(*_: object) -> None:
        nonlocal first
        if not first:
            first = time.monotonic()
            stop.set()
        elif time.monotonic() - first > REPEAT_AFTER:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as nohup sets it
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

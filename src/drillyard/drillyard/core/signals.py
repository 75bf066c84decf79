"""Lets work end in good order on Ctrl-C, and on the other signals that ask a process to end."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator

# `ros2 launch` forwards the Ctrl-C that the terminal has already sent, so a quick second one means nothing.
REPEAT_AFTER = 3.0
# Ctrl-C, kill, Ctrl-\, and the warnings that batch systems send before they kill.
ENDING_SIGNALS = (
    signal.SIGINT,
    signal.SIGTERM,
    signal.SIGQUIT,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGXCPU,
)


@contextlib.contextmanager
def handling(numbers: Iterable[int], handler: Callable[..., None] | signal.Handlers) -> Iterator[None]:
    """Give these signals a handler for a while."""
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def is_under_nohup() -> bool:
    """Whether the process was started to outlive its terminal."""
    return signal.getsignal(signal.SIGHUP) is signal.SIG_IGN


@contextlib.contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that `ENDING_SIGNALS` and SIGHUP set. One that comes seconds later raises KeyboardInterrupt.

    A terminal that is closed after Ctrl-C does not cut the saving short.
    """
    stop = threading.Event()
    first_signal_at = 0.0

    def handle(number: int, _frame: object) -> None:
        nonlocal first_signal_at
        if not first_signal_at:
            first_signal_at = time.monotonic()
            stop.set()
        elif number != signal.SIGHUP and time.monotonic() - first_signal_at > REPEAT_AFTER:
            raise KeyboardInterrupt

    with handling(ENDING_SIGNALS if is_under_nohup() else (*ENDING_SIGNALS, signal.SIGHUP), handle):
        yield stop

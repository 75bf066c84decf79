"""Ends a node with whatever started it. `ros2 launch` and `ros2 run` leave their nodes behind when killed."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path

import psutil

from drillyard.core.signals import is_under_nohup

WATCH_PERIOD = 0.05  # s
SHELLS = {"sh", "ash", "bash", "busybox", "dash", "fish", "ksh", "tcsh", "zsh"}


class Launchers:
    """The node's parent, and any `ros2` command above it. Make one before signals get their handlers."""

    def __init__(self) -> None:
        ancestors = psutil.Process().parents()
        self._programs = [ancestor for ancestor in ancestors if _is_ros2(ancestor)]
        self._shells: list[psutil.Process] = []
        leads_session = os.getsid(0) == os.getpid()  # as after setsid
        is_detached = is_under_nohup() or leads_session
        # A container's first process has no parent, and one with no command has just ended.
        if ancestors and _command(ancestors[0]):
            parent = ancestors[0]
            if not _is_shell(parent):
                self._programs.append(parent)
            elif not is_detached:
                self._shells.append(parent)
        is_in_background = signal.getsignal(signal.SIGINT) is signal.SIG_IGN  # as a script's & sets it
        self._ended_early = not is_detached and not is_in_background and _is_adopted()

    def watch(self, stop: threading.Event, moves_robot: bool, warn: Callable[[str], object]) -> None:
        """Set `stop` when one of them ends. Only a node that moves a robot ends with a shell too."""
        watched = list(self._programs)
        if moves_robot:
            watched += self._shells

        def wait_for_an_end() -> None:
            while not self._ended_early and all(map(_is_alive, watched)):
                if stop.wait(WATCH_PERIOD):
                    return
            stop.set()
            warn("The program that started this node has ended, so the node ends too.")

        threading.Thread(target=wait_for_an_end, daemon=True).start()


def _command(process: psutil.Process) -> list[str]:
    """The file names in its command line; none if it has gone, or is hidden from this user."""
    with contextlib.suppress(psutil.Error):
        return [Path(word).name for word in process.cmdline()]
    return []


def _is_ros2(process: psutil.Process) -> bool:
    return "ros2" in _command(process)[:2] and not _is_shell(process)  # the first word may be Python


def _is_shell(process: psutil.Process) -> bool:
    # A login shell's name begins with a dash.
    return any(name.lstrip("-") in SHELLS for name in _command(process)[:1])


def _is_adopted() -> bool:
    """Whether the parent ended while Python started: its place is then taken from outside the session."""
    try:
        return os.getsid(os.getppid()) != os.getsid(0)
    except ProcessLookupError:
        return True


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

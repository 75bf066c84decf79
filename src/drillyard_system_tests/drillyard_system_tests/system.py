"""Real node processes for system tests and benchmarks, without ROS 2's launch tools."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python.packages import get_package_prefix

from drillyard_ros.node import Node
from drillyard_ros.process.confinement import should_stay_local
from drillyard_ros.process.running import start_ros

TIMEOUT = 90.0


class Probe(Node):
    """A test's own node."""

    def collect(self, kind: type, topic: str, qos: Any = 1000) -> list:
        """A list that grows with the topic's messages while this node waits."""
        messages: list = []
        self.create_subscription(kind, topic, messages.append, qos)
        return messages

    def until(self, what: str, is_ready: Callable[[], object], timeout: float = TIMEOUT) -> None:
        self.wait_for(what, is_ready, timeout)

    def ask(self, kind: Any, service: str, **fields: Any) -> Any:
        known = next((client for client in self.clients if client.srv_name == service), None)
        return self.call(
            known or self.create_client(kind, service), kind.Request(**fields), "a node", TIMEOUT
        )


@contextlib.contextmanager
def open_probe(namespace: str = "") -> Iterator[Probe]:
    if not rclpy.ok():
        start_ros(should_stay_local(is_simulation=True), arguments=[])
    with contextlib.closing(Probe("probe", namespace=namespace or None)) as probe:
        yield probe


class Process:
    def __init__(self, words: list[str], log: Path, env: dict[str, str], probe: Probe) -> None:
        self._log, self._probe = log, probe
        with log.open("w") as file:
            self.popen = subprocess.Popen(words, stdout=file, stderr=file, env=env, cwd=log.parent)

    @property
    def log(self) -> str:
        return self._log.read_text()

    def wait_for_log(self, text: str, times: int = 1) -> None:
        self._probe.until(f"{text!r} in {self._log}", lambda: self.log.count(text) >= times or self.has_ended)
        if self.log.count(text) < times:
            raise AssertionError(f"the node ended without saying {text!r}:\n{self.log}")

    @property
    def has_ended(self) -> bool:
        return self.popen.poll() is not None

    def wait(self, timeout: float = TIMEOUT) -> int:
        """The exit status. A traceback in the log is a failure."""
        self._probe.until(f"the end of {self._log}", lambda: self.has_ended, timeout)
        if "Traceback" in self.log:
            raise AssertionError(self.log)
        return self.popen.returncode

    def interrupt(self, number: int = signal.SIGINT) -> int:
        self.popen.send_signal(number)
        return self.wait()


class System:
    """Nodes in a namespace of their own, with `folder` as their home and working folder."""

    def __init__(self, folder: Path, probe: Probe) -> None:
        self.folder, self.probe, self.namespace = folder, probe, probe.get_namespace()
        self.processes: list[Process] = []

    def start(self, package: str, executable: str, *arguments: object, **parameters: Any) -> Process:
        program = Path(get_package_prefix(package), "lib", package, executable)
        return self.run(executable, program, *arguments, **parameters)

    def run(self, name: str, *command: object, **parameters: Any) -> Process:
        """Any program that takes ROS arguments."""
        values = (("-p", f"{name}:={json.dumps(value, default=str)}") for name, value in parameters.items())
        words = [*command, "--ros-args", "-r", f"__ns:={self.namespace}", *itertools.chain(*values)]
        log = self.folder / f"{self.namespace[1:]}-{len(self.processes)}-{name}.log"
        env = {**os.environ, "HOME": str(self.folder), "QT_QPA_PLATFORM": "offscreen"}
        self.processes.append(Process(list(map(str, words)), log, env, self.probe))
        return self.processes[-1]


@contextlib.contextmanager
def open_system(folder: Path) -> Iterator[System]:
    with open_probe(f"test_{uuid.uuid4().hex[:8]}") as probe:
        system = System(folder, probe)
        try:
            yield system
        finally:
            for process in system.processes:
                process.popen.terminate()
            deadline = time.monotonic() + 10
            for process in system.processes:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.popen.wait(max(deadline - time.monotonic(), 0))
                process.popen.kill()
                process.popen.wait()
                print(f"--- {process.popen.args[0]}\n{process.log[-3000:]}")  # type: ignore

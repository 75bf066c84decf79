"""Real node processes for system tests and benchmarks, without ROS 2's launch tools."""

import contextlib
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

TIMEOUT = 90.0  # s, for anything that a test waits for
ENDING_SECONDS = 10.0  # for the nodes that still run after a test, before they are killed
QUEUE_DEPTH = 1000  # messages
LOG_TAIL = 3000  # the characters of each node's log that a failed test shows


class Probe(Node):
    """A test's own node."""

    def collect(self, kind: type, topic: str, qos: Any = QUEUE_DEPTH) -> list:
        """A list that grows with the topic's messages while this node waits."""
        messages: list = []
        self.create_subscription(kind, topic, messages.append, qos)
        return messages

    def until(self, what: str, is_ready: Callable[[], object], timeout: float = TIMEOUT) -> None:
        """Spin until `is_ready`. `what` names the wait in the error."""
        self.wait_for(what, is_ready, timeout)

    def ask(self, kind: Any, service: str, **fields: Any) -> Any:
        """A service's response to a request with these fields."""
        return self.call(self._client_of(kind, service), kind.Request(**fields), "a node", TIMEOUT)

    def _client_of(self, kind: Any, service: str) -> Any:
        for client in self.clients:
            if client.srv_name == service:
                return client
        return self.create_client(kind, service)


@contextlib.contextmanager
def open_probe(namespace: str = "") -> Iterator[Probe]:
    """A probe that, like a simulation, finds only nodes on this host."""
    if not rclpy.ok():
        start_ros(should_stay_local(is_simulation=True), arguments=[])
    with contextlib.closing(Probe("probe", namespace=namespace or None)) as probe:
        yield probe


class Process:
    """A program whose output goes to a log file. The probe spins during every wait for it."""

    def __init__(self, words: list[str], log: Path, env: dict[str, str], probe: Probe) -> None:
        self.program = words[0]
        self._log = log
        self._probe = probe
        with log.open("w") as file:
            self.popen = subprocess.Popen(words, stdout=file, stderr=file, env=env, cwd=log.parent)

    @property
    def log(self) -> str:
        return self._log.read_text()

    def wait_for_log(self, text: str, times: int = 1) -> None:
        """Wait until the log holds `text` this many times."""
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
        """The exit status after this signal."""
        self.popen.send_signal(number)
        return self.wait()

    def kill_at(self, deadline: float) -> None:
        """Let it run until this time of `time.monotonic`, and no longer."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.popen.wait(max(deadline - time.monotonic(), 0))
        self.popen.kill()
        self.popen.wait()


class System:
    """Nodes in a namespace of their own, with `folder` as their home and working folder."""

    def __init__(self, folder: Path, probe: Probe) -> None:
        self.folder = folder
        self.probe = probe
        self.namespace = probe.get_namespace()
        self.processes: list[Process] = []

    def start(self, package: str, executable: str, *arguments: object, **parameters: Any) -> Process:
        """As `ros2 run` would, with the keywords as ROS parameters."""
        program = Path(get_package_prefix(package), "lib", package, executable)
        return self.run(executable, program, *arguments, **parameters)

    def run(self, name: str, *command: object, **parameters: Any) -> Process:
        """Any program that takes ROS arguments."""
        words = [str(word) for word in command]
        words += ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for key, value in parameters.items():
            words += ["-p", f"{key}:={json.dumps(value, default=str)}"]
        log = self.folder / f"{self.namespace.removeprefix('/')}-{len(self.processes)}-{name}.log"
        env = {**os.environ, "HOME": str(self.folder), "QT_QPA_PLATFORM": "offscreen"}
        process = Process(words, log, env, self.probe)
        self.processes.append(process)
        return process

    def close(self) -> None:
        """End every process, and print the end of its log."""
        for process in self.processes:
            process.popen.terminate()
        deadline = time.monotonic() + ENDING_SECONDS
        for process in self.processes:
            process.kill_at(deadline)
            print(f"--- {process.program}\n{process.log[-LOG_TAIL:]}")


@contextlib.contextmanager
def open_system(folder: Path) -> Iterator[System]:
    """A system with no nodes yet, in a namespace that no other test has."""
    namespace = f"test_{uuid.uuid4().hex[:8]}"
    with open_probe(namespace) as probe, contextlib.closing(System(folder, probe)) as system:
        yield system

"""Owns the processes of one Gazebo server: starts them, asks with a time limit, and leaves none behind."""

import contextlib
import json
import logging
import multiprocessing
import os
import signal
import subprocess
import time
import uuid
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from drillyard.core.errors import JobError
from drillyard.nav.sim.gazebo.install import Installation

WORKER = Path(__file__).with_name("worker.py")
START_TIMEOUT = 120.0
STEP_TIMEOUT = 30.0
NOTICE_PERIOD = 10.0
# The window's shell ends its whole group once our end of the pipe closes, however we end.
_UNTIL_WE_END = '"$@" < /dev/null & read -r; kill -KILL 0'
log = logging.getLogger(__name__)


class GazeboServer:
    def __init__(self, gazebo: Installation, world_file: Path, robot: str, substeps: int, gui: bool) -> None:
        self._log_file = world_file.with_name("gazebo.log")
        self._connection, theirs = multiprocessing.Pipe()
        # A partition of its own keeps it apart from every other Gazebo, here or on the network.
        env = {**os.environ, "GZ_PARTITION": f"drillyard-{uuid.uuid4().hex}", "GZ_IP": "127.0.0.1"}
        if not gui:  # the lidar's images are too small for software rendering to gain from threads
            env.setdefault("LP_NUM_THREADS", "0")
        env["_ROS_WHEELS_BOOTSTRAP_COMPLETE"] = "1"
        with self._log_file.open("w") as output:
            # In a session of their own, so that Ctrl-C leaves them to us until the checkpoint is written.
            shared: dict[str, Any] = {
                "env": env,
                "cwd": world_file.parent,  # Python would import the user's own files from theirs
                "stdout": output,
                "stderr": output,
                "start_new_session": True,
            }
            words = gazebo.command(
                gazebo.python, "-c", WORKER.read_text(), world_file, robot, substeps, theirs.fileno()
            )
            with theirs:  # while we hold the worker's end too, its death would look like a hang
                self.processes = [
                    subprocess.Popen(words, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, **shared)
                ]
            self.close = weakref.finalize(self, _end, self.processes)
            self._receive("start", START_TIMEOUT)
            if gui:
                words = ["bash", "-c", _UNTIL_WE_END, "gui", *gazebo.command("gz", "sim", "-g")]
                self.processes.append(subprocess.Popen(words, stdin=subprocess.PIPE, **shared))

    def step(self, wheels: np.ndarray, poses: dict[str, list[float]], seed: int | None = None) -> np.ndarray:
        """See `worker.py`. A step is never retried, for it may have run."""
        with contextlib.suppress(ConnectionError):  # the answer's absence then says why
            self._connection.send_bytes(
                json.dumps({"wheels": wheels.tolist(), "poses": poses, "seed": seed}).encode()
            )
        return np.frombuffer(self._receive("finish a step", STEP_TIMEOUT))

    def _receive(self, doing: str, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        try:
            while not self._connection.poll(min(NOTICE_PERIOD, timeout)):
                if time.monotonic() >= deadline:
                    raise JobError(f"Gazebo hangs: it did not {doing} in {timeout:g} s")
                log.info("Waiting for Gazebo to %s", doing)
            return self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            self.close()
            said = self._log_file.read_text(errors="replace").strip().splitlines()[-1:]
            hint = (
                ". Without a GPU it needs libegl1, libegl-mesa0 and libgl1-mesa-dri"
                if doing == "start"
                else ""
            )
            raise JobError(
                f"Gazebo died before it could {doing}{': ' if said else ''}{''.join(said)}{hint}"
            ) from None
        except BaseException:
            self.close()
            raise


def _end(processes: list[subprocess.Popen]) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

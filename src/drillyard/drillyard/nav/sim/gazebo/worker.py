"""A Gazebo server that steps on request. It runs in Gazebo's own Python, so it imports nothing of ours.

Arguments: the world's SDF file, the robot's name, the physics steps in a period, a socket's descriptor.
A request is JSON: `wheels`, the joint speeds for each physics step; `poses`, the models to move first; and
`seed`, for the lidar's noise. The answer, a period later, is doubles: x, y, yaw, then the scan.
"""

import array
import ctypes
import importlib
import importlib.util
import json
import os
import queue
import signal
import sys
from datetime import timedelta
from multiprocessing.connection import Connection
from typing import Any

# The suffixes of sim, math, transport and msgs: Jetty and later, Ionic, Harmonic.
RELEASES = (("", "", "", ""), ("9", "8", "14", "11"), ("8", "7", "13", "10"))
PR_SET_PDEATHSIG = 1
SCAN_TIMEOUT = 20.0
WARM_UP_PERIODS = 60
# A model is put this many metres into the floor. Else a wheel may fall for a step, stay sunk, and make the robot veer.
SETTLED = 0.0002


class Worker:
    def __init__(self, world_file: str, robot: str, substeps: int) -> None:
        suffixes = next(release for release in RELEASES if importlib.util.find_spec(f"gz.sim{release[0]}"))
        names = ("gz.sim{0}", "gz.math{1}", "gz.transport{2}", "gz.msgs{3}.laserscan_pb2")
        self._sim, self._math, transport, scans = (
            importlib.import_module(n.format(*suffixes)) for n in names
        )
        self._robot = robot
        self._substeps = substeps
        self._models: dict[str, Any] = {}
        self._poses: dict[str, list[float]] = {}
        self._wheels: list[list[float]] = []
        self._scans: queue.SimpleQueue = queue.SimpleQueue()
        self._node = transport.Node()
        self._node.subscribe(scans.LaserScan, "/scan", self._scans.put)
        self._fixture = self._sim.TestFixture(world_file)
        self._fixture.on_pre_update(self._before_physics)
        self._fixture.finalize()
        self._server = self._fixture.server()
        # The renderer starts some periods late.
        if not any(self._run([[0, 0]] * substeps, timeout=0.5) for _ in range(WARM_UP_PERIODS)):
            sys.exit("the lidar gives no scan")

    def step(self, wheels: list[list[float]], poses: dict[str, list[float]], seed: int | None) -> list[float]:
        self._poses = poses
        if seed is not None:
            self._math.Rand.seed(seed)
        scan = self._run(wheels, SCAN_TIMEOUT)
        if not scan:
            sys.exit("the lidar gave no scan for a step")
        pose = self._base.world_pose(self._entities)
        return [pose.x(), pose.y(), pose.yaw(), *scan.ranges]

    def _run(self, wheels: list[list[float]], timeout: float) -> Any:
        """The scan that was taken at the period's end. Rendering lags the physics, so it is awaited."""
        self._wheels = wheels[::-1]
        self._server.run(True, self._substeps, False)
        try:
            while True:
                scan = self._scans.get(timeout=timeout)
                stamp = scan.header.stamp
                if timedelta(seconds=stamp.sec, microseconds=stamp.nsec / 1000) >= self._time:
                    return scan
        except queue.Empty:
            return None

    def _before_physics(self, info: Any, entities: Any) -> None:
        if not self._models:
            self._entities = entities
            self._world = self._sim.World(self._sim.world_entity(entities))
            robot = self._model(self._robot)
            self._joints = [
                self._sim.Joint(robot.joint_by_name(entities, name)) for name in ("left", "right")
            ]
            self._base = self._sim.Link(robot.link_by_name(entities, "base"))
        self._time = info.sim_time
        while self._poses:
            name, (x, y, yaw) = self._poses.popitem()
            self._model(name).set_world_pose_cmd(entities, self._math.Pose3d(x, y, -SETTLED, 0, 0, yaw))
        if self._wheels:
            for joint, speed in zip(self._joints, self._wheels.pop(), strict=True):
                joint.set_velocity(entities, [speed])

    def _model(self, name: str) -> Any:
        if name not in self._models:
            self._models[name] = self._sim.Model(self._world.model_by_name(self._entities, name))
        return self._models[name]


def main(world_file: str, robot: str, substeps: str, descriptor: str) -> None:
    if sys.platform == "linux":  # even a hung server then ends with its owner
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    connection = Connection(int(descriptor))
    worker = Worker(world_file, robot, int(substeps))
    connection.send_bytes(b"")
    while True:
        connection.send_bytes(array.array("d", worker.step(**json.loads(connection.recv_bytes()))))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (EOFError, ConnectionError):
        os.killpg(0, signal.SIGKILL)
    except SystemExit as reason:  # a normal exit would wait for Gazebo's threads
        print(reason, file=sys.stderr, flush=True)
        os._exit(1)

"""Resets in a Gazebo that someone else started, through the `gz` command, which needs no Python bindings."""

import json
import math
import subprocess
from collections.abc import Sequence

import numpy as np

from drillyard.core.errors import JobError
from drillyard.nav.sim.gazebo.sdf import MARKER, WORLD, marker_model

ATTEMPTS = 3
TIMEOUT = 10.0
TOLERANCE = 0.1  # metres; a moving robot coasts a little


class ExternalGazebo:
    def __init__(self, gz: Sequence[str], robot: str, goal_radius: float) -> None:
        self._gz = gz
        self._robot = robot
        self._goal_radius = goal_radius

    def is_running(self) -> bool:
        return f"/world/{WORLD}/set_pose" in self._run("service", "--list").split()

    def arrange(self, goal: np.ndarray, start: np.ndarray | None) -> None:
        """Move the marker, and the robot if `start` is given. Gazebo says yes to anything, so we look."""
        wanted = {MARKER: np.r_[goal, 0]}
        if start is not None:
            wanted[self._robot] = start
        for _ in range(ATTEMPTS):
            for name, (x, y, yaw) in wanted.items():
                orientation = f"orientation: {{z: {math.sin(yaw / 2)}, w: {math.cos(yaw / 2)}}}"
                self._request(
                    "set_pose", "Pose", f'name: "{name}", position: {{x: {x}, y: {y}}}, {orientation}'
                )
            found = self.positions()
            wanted = {
                name: to
                for name, to in wanted.items()
                if name not in found or math.dist(found[name], to[:2]) > TOLERANCE
            }
            if not wanted:
                return
            if self._robot in wanted and self._robot not in found:
                raise JobError(f"the Gazebo world {WORLD!r} has no model {self._robot!r}")
            if MARKER not in found:
                model = f'<sdf version="1.8">{marker_model(self._goal_radius)}</sdf>'
                self._request("create", "EntityFactory", f"sdf: {json.dumps(model)}")
        raise JobError(f"Gazebo did not move {' and '.join(wanted)} in {ATTEMPTS} attempts")

    def positions(self) -> dict[str, tuple[float, float]]:
        """Where each model is."""
        printed = self._run(
            "topic", "--echo", "--num", "1", "--json-output", "--topic", f"/world/{WORLD}/pose/info"
        )
        try:
            poses = json.loads(printed.partition("\n")[0])["pose"]
        except (ValueError, KeyError):
            raise JobError(f"the Gazebo world {WORLD!r} does not publish its poses") from None
        places = {pose["name"]: pose.get("position", {}) for pose in reversed(poses)}
        return {name: (place.get("x", 0.0), place.get("y", 0.0)) for name, place in places.items()}

    def _request(self, service: str, kind: str, request: str) -> None:
        types = ("--reqtype", f"gz.msgs.{kind}", "--reptype", "gz.msgs.Boolean")
        self._run(
            "service", "--service", f"/world/{WORLD}/{service}", *types, "--timeout", "3000", "--req", request
        )

    def _run(self, *words: str) -> str:
        try:
            return subprocess.run([*self._gz, *words], capture_output=True, text=True, timeout=TIMEOUT).stdout
        except subprocess.TimeoutExpired:
            raise JobError(f"Gazebo did not answer `gz {words[0]}` in {TIMEOUT:g} s") from None

"""Shows what a pilot knows and does, for RViz and the dashboard."""

import collections

import numpy as np
from visualization_msgs.msg import Marker

from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import Command
from drillyard.nav.drive.stop_rule import arc_poses
from drillyard.nav.robot.frames import as_pairs, as_points, placed
from drillyard_ros.display.curves import CurvePublisher
from drillyard_ros.display.markers import MarkerScene, many
from drillyard_ros.node import Node

TOPIC = "pilot_markers"
PERIOD = 0.2  # s
KEPT_COMMANDS = 600
MAX_POINTS = 600  # of the local map or the route; a marker's points are slow to fill
ARC_SECONDS = 1.0
ARC_POINTS = 10
WIDTH_SHARE = 0.12  # of the robot's reach, for lines and dots
LOCAL_MAP_COLOR = "#8d5fd3"
ROUTE_COLOR = "#2a9d6f"
FOOTPRINT_COLOR = "#12344f"
COMMAND_COLOR = "#e8a33d"


class PilotDisplay:
    """It costs next to nothing while nobody subscribes."""

    def __init__(self, node: Node, pilot: Pilot) -> None:
        self._pilot = pilot
        self._scene = MarkerScene(node, period=PERIOD, topic=TOPIC)
        self._curves = CurvePublisher(node)
        self._commands: collections.deque[tuple[float, float, float]] = collections.deque(
            maxlen=KEPT_COMMANDS
        )

    def note_command(self, command: Command, now: float) -> None:
        self._commands.append((now, *command))

    def show(self, pose: np.ndarray, frame: np.ndarray, frame_name: str, status: str) -> None:
        """`pose` is the robot's in the goal's frame. That has the pose `frame` in the one that is drawn in."""
        self._scene.frame = frame_name
        if self._scene.show_if_due(lambda: self._markers(pose, frame)):
            times, speeds, turn_rates = np.array(self._commands).T
            curves = {"Speed, m/s": speeds, "Turn rate, rad/s": turn_rates}
            self._curves.publish("seconds", times - times[-1], curves, status)

    def _markers(self, pose: np.ndarray, frame: np.ndarray) -> list[Marker]:
        pilot = self._pilot
        outline = pilot.robot.shape.outline()
        _, *command = self._commands[-1]
        arc, _ = arc_poses(np.tile(command, (ARC_POINTS, 1)) * ARC_SECONDS / ARC_POINTS)
        width = WIDTH_SHARE * pilot.robot.shape.reach
        parts = [
            (Marker.POINTS, _thinned(as_points(pilot.local_map)), LOCAL_MAP_COLOR),
            (Marker.LINE_STRIP, _thinned(as_points(pilot.route)), ROUTE_COLOR),
            (Marker.LINE_STRIP, placed(np.r_[outline, outline[0]], pose), FOOTPRINT_COLOR),
            (Marker.LINE_STRIP, placed(np.r_[0, arc], pose), COMMAND_COLOR),
        ]
        return [
            many(kind, as_pairs(placed(points, frame)), width, color)
            for kind, points, color in parts
            if len(points) > 1
        ]


def _thinned(points: np.ndarray) -> np.ndarray:
    return points[:: len(points) // MAX_POINTS + 1]

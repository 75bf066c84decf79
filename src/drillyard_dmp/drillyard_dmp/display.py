"""Shows a plan in the dashboard and RViz: the search as it goes, then the result and the arm."""

import time
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from visualization_msgs.msg import Marker

from drillyard.arm import Arm
from drillyard.dmp.files.clouds import Cloud
from drillyard.dmp.output.thinning import preview_points
from drillyard.dmp.planning.results import Plan, SearchUpdate
from drillyard.dmp.primitive.trajectory import thinned
from drillyard.dmp.scene import PlanningScene
from drillyard.dmp.serving.rest import RestWatch
from drillyard_ros.display.arms import arm_markers
from drillyard_ros.display.curves import CurvePublisher
from drillyard_ros.display.markers import MarkerScene, many, shape
from drillyard_ros.node import Node

OBSTACLE_COLOUR = "#d6272890"
DEMONSTRATION_COLOUR = "#999999"
PLAN_COLOUR = "#1f6fb2"
VIA_POINT_COLOUR = "#e8833d"
ARM_COLOUR = "#8a97a828"  # Faint, so that it hides no obstacle.
LINE_WIDTH = 0.006  # m
POINT_SIZE = 0.006  # m
VIA_POINT_SIZE = 0.025  # m

MAX_POINTS = 1000
MAX_SOLIDS = 200
MAX_PATH_POINTS = 100
PERIOD = 0.2  # s


class _UndrawnScene(NamedTuple):
    scene: PlanningScene
    points: np.ndarray  # (count, 3): stand for its clouds and meshes


class PlanDisplay:
    """Drawing waits for a timer and for a watcher, so that a plan's result does not wait for it."""

    def __init__(self, node: Node, arm: Arm, joints: RestWatch, frame: str) -> None:
        self._node = node
        self._arm = arm
        self._joints = joints
        self._markers = MarkerScene(node, frame, period=0)
        self._curves = CurvePublisher(node)
        self._undrawn: _UndrawnScene | None = None
        self._history: list[SearchUpdate] = []
        self._paths_by_colour: dict[str, np.ndarray] = {}
        self._status = ""
        self._has_news = False
        self._began = 0.0
        node.create_timer(PERIOD, self._draw)

    def begin(self, scene: PlanningScene, points: np.ndarray, files: Collection[Cloud]) -> None:
        """Show a goal's scene, its own `points` (count, 3), and what the scene's `files` hold."""
        self._undrawn = _UndrawnScene(scene, preview_points(points, files, MAX_POINTS))
        self._history = []
        self._paths_by_colour = {}
        self._began = time.monotonic()

    def update(self, update: SearchUpdate) -> None:
        """Show the best path so far, beside the first, which is the demonstration."""
        self._history.append(update)
        self._show_paths(self._history[0].positions, update.positions)
        self._say(f"Planning: attempt {update.attempt + 1}")

    def finish(self, plan: Plan) -> None:
        self._show_paths(plan.reference.positions, plan.path.positions)
        self._say(f"Planned in {time.monotonic() - self._began:.2f} s, {plan.clearance:.3f} m clear")

    def fail(self, reason: str) -> None:
        self._paths_by_colour.pop(PLAN_COLOUR, None)
        self._say(reason)

    def _show_paths(self, demonstrated: np.ndarray, planned: np.ndarray) -> None:
        self._paths_by_colour = {DEMONSTRATION_COLOUR: demonstrated, PLAN_COLOUR: planned}

    def _say(self, status: str) -> None:
        self._status = status
        self._has_news = True

    def _draw(self) -> None:
        if self._has_news:
            self._has_news = False
            history = self._history
            numbers = [update.number for update in history]
            curves = {
                "Cost": [update.cost for update in history],
                "Strength λ": [update.strength for update in history],
            }
            self._curves.publish("update", numbers, curves, self._status)
        if self._undrawn and self._node.count_subscribers("arena"):
            self._markers.show_fixed(_scene_markers(self._undrawn.scene, self._undrawn.points))
            self._undrawn = None
        self._markers.show_if_due(self._moving_markers)

    def _moving_markers(self) -> list[Marker]:
        markers = []
        joints = self._joints.latest()
        if joints is not None:
            markers.extend(arm_markers(self._arm, joints, ARM_COLOUR))
        for colour, path in self._paths_by_colour.items():
            corners = [*thinned(path, MAX_PATH_POINTS), path[-1]]
            markers.append(many(Marker.LINE_STRIP, corners, LINE_WIDTH, colour))
        return markers


def _scene_markers(scene: PlanningScene, points: np.ndarray) -> list[Marker]:
    via_positions = [via.position for via in scene.via_points]
    markers = [
        many(Marker.POINTS, points, POINT_SIZE, OBSTACLE_COLOUR),
        many(Marker.SPHERE_LIST, via_positions, VIA_POINT_SIZE, VIA_POINT_COLOUR),
    ]
    for obstacle in scene.obstacles[:MAX_SOLIDS]:
        if obstacle.sphere:
            diameters = [2 * obstacle.sphere.radius] * 3
            markers.append(shape(Marker.SPHERE, obstacle.sphere.center, diameters, OBSTACLE_COLOUR))
        if obstacle.box and len(obstacle.box.size) == 3:
            markers.append(shape(Marker.CUBE, obstacle.box.center, obstacle.box.size, OBSTACLE_COLOUR))
    return markers

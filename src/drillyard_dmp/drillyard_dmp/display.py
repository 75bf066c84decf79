"""Shows a plan in the dashboard and RViz: the search as it goes, then the result and the arm."""

import time
from collections.abc import Collection

import numpy as np
from visualization_msgs.msg import Marker

from drillyard.arm import Arm
from drillyard.dmp.clouds import Cloud
from drillyard.dmp.planner import Plan, Update
from drillyard.dmp.scene import Scene as PlanScene
from drillyard.dmp.task import in_space
from drillyard_dmp.joint_states import JointStates
from drillyard_ros.arms import arm_markers
from drillyard_ros.display.feed import CurvePublisher
from drillyard_ros.display.markers import Scene, many, shape
from drillyard_ros.node import Node

OBSTACLE, DEMONSTRATION, PLAN, VIA_POINT = "#d6272890", "#999999", "#1f6fb2", "#e8833d"
ARM = "#8a97a828"  # Faint, so that it hides no obstacle.
MAX_POINTS, MAX_SOLIDS, MAX_PATH_POINTS = 1000, 200, 100
PERIOD = 0.2  # s


class Display:
    """Drawing waits for a timer and for a watcher, so that a plan's result does not wait for it."""

    def __init__(self, node: Node, arm: Arm, states: JointStates, frame: str) -> None:
        self._node = node
        self._arm = arm
        self._states = states
        self._scene, self._curves = Scene(node, frame, period=0), CurvePublisher(node)
        self._world: tuple[PlanScene, np.ndarray] | None = None
        self._history: list[Update] = []
        self._paths: dict[str, np.ndarray] = {}
        self._status, self._is_stale, self._began = "", False, 0.0
        node.create_timer(PERIOD, self._draw)

    def begin(self, scene: PlanScene, points: np.ndarray, files: Collection[Cloud]) -> None:
        """Show a goal's scene, its own `points` (count, 3), and what the scene's `files` hold."""
        clouds = [points, *(file.points for file in files), *(_on_faces(file.triangles) for file in files)]
        shown = np.vstack([in_space(_thinned(cloud, MAX_POINTS)) for cloud in clouds])
        self._world = (scene, _thinned(shown, MAX_POINTS))
        self._history = []
        self._paths = {}
        self._began = time.monotonic()

    def update(self, update: Update) -> None:
        self._history.append(update)
        self._paths = {DEMONSTRATION: self._history[0].positions, PLAN: update.positions}
        self.say(f"Planning: attempt {update.attempt + 1}")

    def finish(self, plan: Plan) -> None:
        self._paths = {DEMONSTRATION: plan.reference.positions, PLAN: plan.path.positions}
        self.say(f"Planned in {time.monotonic() - self._began:.2f} s, {plan.clearance:.3f} m clear")

    def fail(self, reason: str) -> None:
        self._paths.pop(PLAN, None)
        self.say(reason)

    def say(self, status: str) -> None:
        self._status, self._is_stale = status, True

    def _draw(self) -> None:
        if self._is_stale:
            self._is_stale, history = False, self._history
            curves = {"Cost": [one.cost for one in history], "Strength λ": [one.strength for one in history]}
            self._curves.publish("update", [one.number for one in history], curves, self._status)
        if self._world and self._node.count_subscribers("arena"):
            self._scene.show_fixed(_world_markers(*self._world))
            self._world = None
        self._scene.show_if_due(self._moving_markers)

    def _moving_markers(self) -> list[Marker]:
        joints = self._states.latest()
        return ([] if joints is None else arm_markers(self._arm, joints, ARM)) + [
            many(Marker.LINE_STRIP, [*_thinned(path, MAX_PATH_POINTS), path[-1]], 0.006, color)
            for color, path in self._paths.items()
        ]


def _world_markers(scene: PlanScene, points: np.ndarray) -> list[Marker]:
    markers = [
        many(Marker.POINTS, points[np.isfinite(points).all(axis=1)], 0.006, OBSTACLE),
        many(Marker.SPHERE_LIST, [via.position for via in scene.via_points], 0.025, VIA_POINT),
    ]
    for obstacle in scene.obstacles[:MAX_SOLIDS]:
        if sphere := obstacle.sphere:
            markers.append(shape(Marker.SPHERE, sphere.center, [2 * sphere.radius] * 3, OBSTACLE))
        if (box := obstacle.box) and len(box.size) == 3:
            markers.append(shape(Marker.CUBE, box.center, box.size, OBSTACLE))
    return markers


def _on_faces(triangles: np.ndarray) -> np.ndarray:
    """Points (count, 3) scattered over a mesh, which is how the dashboard can draw one."""
    if not len(triangles):
        return np.empty((0, 3))
    rng = np.random.default_rng(0)
    chosen = triangles[rng.integers(len(triangles), size=MAX_POINTS - 1)]
    return np.einsum("pc,pcx->px", rng.dirichlet(np.ones(3), len(chosen)), chosen)


def _thinned(points: np.ndarray, most: int) -> np.ndarray:
    return points[:: len(points) // most + 1].copy()

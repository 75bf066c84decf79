"""Markers, which RViz and the dashboard both draw."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from drillyard_ros.messages import point, yaw_quaternion
from drillyard_ros.node import LATCHED, Node

Vector = Sequence[float] | np.ndarray


def color_of(color: str) -> ColorRGBA:
    """From #rrggbb or #rrggbbaa."""
    r, g, b, a, *_ = (byte / 255 for byte in (*bytes.fromhex(color[1:]), 255))
    return ColorRGBA(r=r, g=g, b=b, a=a)


def shape(kind: int, position: Vector, size: Vector, color: str, yaw: float = 0.0) -> Marker:
    """A CUBE, SPHERE, CYLINDER or ARROW."""
    marker = Marker(type=kind, color=color_of(color))
    marker.pose.position, marker.pose.orientation = point(position), yaw_quaternion(yaw)
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    return marker


def many(kind: int, points: Iterable[Vector], width: float, color: str | Sequence[str]) -> Marker:
    """A LINE_STRIP or LINE_LIST; or POINTS, a CUBE_LIST or a SPHERE_LIST, which may have a colour each."""
    marker = shape(kind, (0, 0), (width, width, width), color if isinstance(color, str) else "#000000")
    marker.points = list(map(point, points))
    marker.colors = [] if isinstance(color, str) else list(map(color_of, color))
    return marker


class Scene:
    """Publishes what stands still on `arena`, and what moves on `markers`. Each replaces its last."""

    def __init__(self, node: Node, frame: str = "map", period: float = 0.2) -> None:
        self._frame, self._period, self._next = frame, period, 0.0
        self._fixed = node.create_publisher(MarkerArray, "arena", LATCHED)
        self._moving = node.create_publisher(MarkerArray, "markers", LATCHED)

    def show_fixed(self, markers: Iterable[Marker]) -> None:
        self._fixed.publish(self._array(markers, "fixed"))

    def show(self, markers: Iterable[Marker]) -> None:
        self._moving.publish(self._array(markers, "moving"))

    def show_if_due(self, make: Callable[[], Iterable[Marker]]) -> None:
        """For a fast loop: costs nothing unless somebody watches and a period has passed."""
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + self._period
            if self._moving.get_subscription_count():
                self.show(make())

    def _array(self, markers: Iterable[Marker], namespace: str) -> MarkerArray:
        listed = list(itertools.chain([Marker(action=Marker.DELETEALL)], markers))
        for index, marker in enumerate(listed):
            marker.header.frame_id, marker.ns, marker.id = self._frame, namespace, index
        return MarkerArray(markers=listed)

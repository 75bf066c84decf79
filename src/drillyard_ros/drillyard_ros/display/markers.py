"""Markers, which RViz and the dashboard both draw."""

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
    red, green, blue, *rest = (byte / 255 for byte in bytes.fromhex(color.removeprefix("#")))
    alpha = rest[0] if rest else 1.0
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)


def shape(kind: int, position: Vector, size: Vector, color: str, yaw: float = 0.0) -> Marker:
    """A CUBE, SPHERE, CYLINDER or ARROW, whose `size` is along its own x, y and z, in metres."""
    marker = Marker(type=kind, color=color_of(color))
    marker.pose.position = point(position)
    marker.pose.orientation = yaw_quaternion(yaw)
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    return marker


def many(kind: int, points: Iterable[Vector], width: float, color: str | Sequence[str]) -> Marker:
    """A LINE_STRIP or LINE_LIST; or POINTS, a CUBE_LIST or a SPHERE_LIST, which may have a colour each."""
    origin = (0, 0)
    size = (width, width, width)
    if isinstance(color, str):
        marker = shape(kind, origin, size, color)
    else:
        marker = shape(kind, origin, size, "#000000")
        marker.colors = [color_of(own) for own in color]
    marker.points = [point(position) for position in points]
    return marker


class MarkerScene:
    """Publishes what stands still on `arena`, and what moves on `markers`. Each replaces its last."""

    def __init__(self, node: Node, frame: str = "map", period: float = 0.2, topic: str = "") -> None:
        """`period` is the least seconds between two scenes from `show_if_due`.

        With a `topic`, it is a layer over another node's scene: what moves goes there, and nothing stands still.
        """
        self.frame = frame
        self._period = period
        self._next_due = 0.0
        if not topic:
            self._fixed = node.create_publisher(MarkerArray, "arena", LATCHED)
        self._moving = node.create_publisher(MarkerArray, topic or "markers", LATCHED)

    def show_fixed(self, markers: Iterable[Marker]) -> None:
        self._fixed.publish(self._array(markers, "fixed"))

    def show(self, markers: Iterable[Marker]) -> None:
        self._moving.publish(self._array(markers, "moving"))

    def show_if_due(self, make: Callable[[], Iterable[Marker]]) -> bool:
        """For a fast loop: costs nothing unless somebody watches and a period has passed. Returns whether so."""
        if time.monotonic() < self._next_due:
            return False
        self._next_due = time.monotonic() + self._period
        is_watched = self._moving.get_subscription_count() > 0
        if is_watched:
            self.show(make())
        return is_watched

    def _array(self, markers: Iterable[Marker], namespace: str) -> MarkerArray:
        listed = [Marker(action=Marker.DELETEALL), *markers]
        for index, marker in enumerate(listed):
            marker.header.frame_id = self.frame
            marker.ns = namespace
            marker.id = index
        return MarkerArray(markers=listed)

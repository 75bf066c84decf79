"""Curves for the dashboard."""

from collections.abc import Mapping
from typing import Any

from drillyard_msgs.msg import Curve, Curves

from drillyard_ros.messages import packed
from drillyard_ros.node import LATCHED, Node


class CurvePublisher:
    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Curves, "curves", LATCHED)

    def publish(self, x_label: str, x: Any, curves: Mapping[str, Any], status: str = "") -> None:
        """Whole curves, by name; the dashboard gives each a plot."""
        listed = [Curve(name=name, x_label=x_label, x=packed(x), y=packed(y)) for name, y in curves.items()]
        self._publisher.publish(Curves(curves=listed, status=status))

"""The markers of `arena`, `markers` and `pilot_markers`, and the grid of `map`, seen along one axis."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from nav_msgs.msg import OccupancyGrid
from pyqtgraph.Qt import QtCore, QtGui
from visualization_msgs.msg import Marker, MarkerArray

from drillyard_monitor.painting import paint_marker
from drillyard_ros.messages import yaw_of
from drillyard_ros.node import LATCHED, Node

FREE_CELL = 0  # in an OccupancyGrid
# Grey levels.
WHITE = 255
BLOCKED_GREY = 80


class Picture(pg.GraphicsObject):
    """Many shapes as one item, which repaints far quicker than an item each."""

    def __init__(self) -> None:
        super().__init__()
        self._picture = QtGui.QPicture()
        self._bounds = QtCore.QRectF()

    def show_markers(self, markers: list[Marker], axes: list[int]) -> None:
        """Replace the picture by one of these markers."""
        self.prepareGeometryChange()
        self._picture = QtGui.QPicture()
        self._bounds = QtCore.QRectF()
        painter = QtGui.QPainter(self._picture)
        for marker in markers:
            if marker.action == Marker.ADD:
                self._bounds |= paint_marker(painter, marker, axes)
        painter.end()
        self.informViewBoundsChanged()
        self.update()

    def paint(self, painter: QtGui.QPainter, *_: object) -> None:
        painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
        self._picture.play(painter)

    def boundingRect(self) -> QtCore.QRectF:
        return self._bounds


class ScenePanel:
    """`view` names the two axes that are seen, such as "xz"."""

    def __init__(self, node: Node, view: str) -> None:
        self.received = 0
        self._axes = ["xyz".index(axis) for axis in view]
        self._latest: dict[str, MarkerArray | OccupancyGrid] = {}  # by topic, until they are drawn
        self.widget = pg.PlotWidget()
        self.widget.setAspectLocked()
        self._map = pg.ImageItem()
        self.pictures = {topic: Picture() for topic in ("arena", "markers", "pilot_markers")}
        for item in (self._map, *self.pictures.values()):
            self.widget.addItem(item)
        for topic, kind in ({"map": OccupancyGrid} | dict.fromkeys(self.pictures, MarkerArray)).items():
            node.create_subscription(kind, topic, partial(self._note, topic), LATCHED)

    def redraw(self) -> None:
        while self._latest:
            topic, message = self._latest.popitem()
            if isinstance(message, MarkerArray):
                self.pictures[topic].show_markers(message.markers, self._axes)
            else:
                self._show_map(message)

    def _show_map(self, grid: OccupancyGrid) -> None:
        info = grid.info
        cells = np.asarray(grid.data).reshape(info.height, info.width)
        greys = np.where(cells == FREE_CELL, WHITE, BLOCKED_GREY).astype(np.uint8)
        self._map.setImage(greys, levels=(0, WHITE))
        cells_to_metres = QtGui.QTransform()
        cells_to_metres.translate(info.origin.position.x, info.origin.position.y)
        cells_to_metres.rotateRadians(yaw_of(info.origin.orientation))
        cells_to_metres.scale(info.resolution, info.resolution)
        self._map.setTransform(cells_to_metres)

    def _note(self, topic: str, message: MarkerArray | OccupancyGrid) -> None:
        self._latest[topic] = message
        self.received += 1

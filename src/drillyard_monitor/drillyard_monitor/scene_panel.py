"""The markers of `arena` and `markers`, and the grid of `map`, seen along one axis."""

import itertools
from functools import partial

import numpy as np
import pyqtgraph as pg
from geometry_msgs.msg import Point, Vector3
from nav_msgs.msg import OccupancyGrid
from pyqtgraph.Qt import QtCore, QtGui
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from drillyard_ros.messages import yaw_of
from drillyard_ros.node import LATCHED, Node

LINES = (Marker.LINE_STRIP, Marker.LINE_LIST)
DOTS = (Marker.POINTS, Marker.SPHERE_LIST, Marker.CUBE_LIST)
BOX = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
BOX_FACES = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]


class Picture(pg.GraphicsObject):
    """Many shapes as one item, which repaints far quicker than an item each."""

    def __init__(self) -> None:
        super().__init__()
        self._picture, self._bounds = QtGui.QPicture(), QtCore.QRectF()

    def show_markers(self, markers: list[Marker], axes: list[int]) -> None:
        self.prepareGeometryChange()
        self._picture, self._bounds = QtGui.QPicture(), QtCore.QRectF()
        painter = QtGui.QPainter(self._picture)
        for marker in markers:
            if marker.action == Marker.ADD:
                self._bounds |= _paint(painter, marker, axes)
        painter.end()
        self.informViewBoundsChanged()
        self.update()

    def paint(self, painter: QtGui.QPainter, *_: object) -> None:
        painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
        self._picture.play(painter)

    def boundingRect(self) -> QtCore.QRectF:
        return self._bounds


class ScenePanel:
    def __init__(self, node: Node, view: str) -> None:
        self.received, self._axes = 0, ["xyz".index(axis) for axis in view]
        self._latest: dict[str, MarkerArray | OccupancyGrid] = {}
        self.widget = pg.PlotWidget()
        self.widget.setAspectLocked()
        self._map = pg.ImageItem()
        self.pictures = {"arena": Picture(), "markers": Picture()}
        for item in (self._map, *self.pictures.values()):
            self.widget.addItem(item)
        for topic, kind in (("map", OccupancyGrid), ("arena", MarkerArray), ("markers", MarkerArray)):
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
        self._map.setImage(np.where(cells == 0, 255, 80).astype(np.uint8), levels=(0, 255))
        place = QtGui.QTransform().translate(info.origin.position.x, info.origin.position.y)
        self._map.setTransform(
            place.rotateRadians(yaw_of(info.origin.orientation)).scale(info.resolution, info.resolution)
        )

    def _note(self, topic: str, message: MarkerArray | OccupancyGrid) -> None:
        self._latest[topic] = message
        self.received += 1


def _paint(painter: QtGui.QPainter, marker: Marker, axes: list[int]) -> QtCore.QRectF:
    """Draw one marker, and return the rectangle around it."""
    center, size = _vector(marker.pose.position), _vector(marker.scale)
    color, margin = _color(marker.color), size[0]
    painter.setPen(QtCore.Qt.PenStyle.NoPen)
    painter.setBrush(color)
    if marker.type in LINES + DOTS or marker.points:
        local = np.array([_vector(point) for point in marker.points]).reshape(-1, 3)
    elif marker.type == Marker.ARROW:
        local, margin = np.outer([0, size[0]], [1, 0, 0]), size[1]
    else:
        local, margin = BOX * size, 0.0
    points = (center + _rotated(local, marker))[:, axes]
    if not len(points) or not np.isfinite(points).all():
        return QtCore.QRectF()
    corners = [QtCore.QPointF(*point) for point in points.tolist()]
    bounds = (
        QtGui.QPolygonF(corners).boundingRect().adjusted(-margin / 2, -margin / 2, margin / 2, margin / 2)
    )
    if marker.type in DOTS:
        for index, (x, y) in enumerate(points - size[0] / 2):
            if index < len(marker.colors):
                painter.setBrush(_color(marker.colors[index]))
            draw = painter.drawEllipse if marker.type == Marker.SPHERE_LIST else painter.drawRect
            draw(QtCore.QRectF(x, y, size[0], size[0]))
    elif marker.type in (*LINES, Marker.ARROW):
        painter.setPen(
            QtGui.QPen(color, margin, QtCore.Qt.PenStyle.SolidLine, QtCore.Qt.PenCapStyle.RoundCap)
        )
        (painter.drawLines if marker.type == Marker.LINE_LIST else painter.drawPolyline)(corners)
    elif marker.type == Marker.SPHERE or (marker.type == Marker.CYLINDER and _faces_viewer(marker, axes)):
        painter.drawEllipse(QtCore.QPointF(*center[axes]), size[0] / 2, size[1] / 2)
    elif marker.type in (Marker.CUBE, Marker.CYLINDER):
        for face in BOX_FACES:
            painter.drawPolygon([corners[index] for index in face])
    return bounds


def _faces_viewer(marker: Marker, axes: list[int]) -> bool:
    return bool(np.abs(_rotated(np.array([[0.0, 0.0, 1.0]]), marker)[0, axes]).max() < 0.5)


def _rotated(points: np.ndarray, marker: Marker) -> np.ndarray:
    q = marker.pose.orientation
    matrix = QtGui.QQuaternion(q.w, q.x, q.y, q.z).normalized().toRotationMatrix()
    return points @ np.reshape(matrix.data(), (3, 3))  # column-major, so already transposed


def _vector(vector: Point | Vector3) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def _color(color: ColorRGBA) -> QtGui.QColor:
    return QtGui.QColor.fromRgbF(color.r, color.g, color.b, color.a)

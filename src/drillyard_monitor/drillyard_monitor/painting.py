"""Paints RViz's markers flat, as seen along one axis.

`axes` are the two of x, y and z, as 0, 1 and 2, that run to the right and upwards. Lengths are in metres.
"""

import itertools

import numpy as np
from geometry_msgs.msg import Point, Vector3
from pyqtgraph.Qt import QtCore, QtGui
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

LINES = (Marker.LINE_STRIP, Marker.LINE_LIST)
DOTS = (Marker.POINTS, Marker.SPHERE_LIST, Marker.CUBE_LIST)
UNIT_BOX = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
BOX_FACES = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]
_MAX_TILT = 0.5  # the sine of the angle up to which a cylinder is seen from its end


def paint_marker(painter: QtGui.QPainter, marker: Marker, axes: list[int]) -> QtCore.QRectF:
    """Draw one marker, and return the rectangle around it."""
    center = _vector(marker.pose.position)
    own_points, width = _skeleton(marker)
    points = (center + _rotated(own_points, marker))[:, axes]
    if not len(points) or not np.isfinite(points).all():
        return QtCore.QRectF()
    corners = [QtCore.QPointF(x, y) for x, y in points.tolist()]

    painter.setPen(QtCore.Qt.PenStyle.NoPen)
    painter.setBrush(_color(marker.color))
    if marker.type in DOTS:
        _paint_dots(painter, marker, points, width)
    elif marker.type in (*LINES, Marker.ARROW):
        _paint_lines(painter, marker, corners, width)
    elif _looks_round(marker, axes):
        painter.drawEllipse(QtCore.QPointF(*center[axes]), marker.scale.x / 2, marker.scale.y / 2)
    elif marker.type in (Marker.CUBE, Marker.CYLINDER):
        for face in BOX_FACES:
            painter.drawPolygon([corners[index] for index in face])

    margin = width / 2
    return QtGui.QPolygonF(corners).boundingRect().adjusted(-margin, -margin, margin, margin)


def _skeleton(marker: Marker) -> tuple[np.ndarray, float]:
    """The points (count, 3) that span a marker, in its own frame, and the width that they are drawn with."""
    scale = marker.scale
    if marker.type in LINES + DOTS or marker.points:
        return np.array([_vector(point) for point in marker.points]).reshape(-1, 3), scale.x
    if marker.type == Marker.ARROW:
        return np.array([[0.0, 0.0, 0.0], [scale.x, 0.0, 0.0]]), scale.y
    return UNIT_BOX * _vector(scale), 0.0


def _paint_dots(painter: QtGui.QPainter, marker: Marker, centers: np.ndarray, width: float) -> None:
    draw = painter.drawEllipse if marker.type == Marker.SPHERE_LIST else painter.drawRect
    for index, (left, bottom) in enumerate(centers - width / 2):
        if index < len(marker.colors):
            painter.setBrush(_color(marker.colors[index]))
        draw(QtCore.QRectF(left, bottom, width, width))


def _paint_lines(
    painter: QtGui.QPainter, marker: Marker, corners: list[QtCore.QPointF], width: float
) -> None:
    color = _color(marker.color)
    painter.setPen(QtGui.QPen(color, width, QtCore.Qt.PenStyle.SolidLine, QtCore.Qt.PenCapStyle.RoundCap))
    if marker.type == Marker.LINE_LIST:
        painter.drawLines(corners)
    else:
        painter.drawPolyline(corners)


def _looks_round(marker: Marker, axes: list[int]) -> bool:
    """Whether it is a sphere, or a cylinder whose axis points at the viewer."""
    if marker.type != Marker.CYLINDER:
        return marker.type == Marker.SPHERE
    own_axis = _rotated(np.array([0.0, 0.0, 1.0]), marker)
    return bool(np.abs(own_axis[axes]).max() < _MAX_TILT)


def _rotated(points: np.ndarray, marker: Marker) -> np.ndarray:
    """`points` (..., 3), turned by the marker's orientation."""
    turn = marker.pose.orientation
    matrix = QtGui.QQuaternion(turn.w, turn.x, turn.y, turn.z).normalized().toRotationMatrix()
    return points @ np.reshape(matrix.data(), (3, 3))  # column-major, so already transposed


def _vector(vector: Point | Vector3) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def _color(color: ColorRGBA) -> QtGui.QColor:
    return QtGui.QColor.fromRgbF(color.r, color.g, color.b, color.a)

"""Learning curves, a plot for each."""

import html
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from drillyard_msgs.msg import Curve, Curves
from std_msgs.msg import Float32MultiArray

from drillyard_ros.display.history import History
from drillyard_ros.messages import packed
from drillyard_ros.node import LATCHED, Node

COLORS = ("#1f6fb2", "#e8833d", "#2a9d6f", "#8d5fd3")
RESULT_NAMES = ("Total reward", "Average max Q-value")
RESULT_QUEUE_DEPTH = 1000
Y_AXIS_WIDTH = 45  # pixels; the same for all plots, so that they line up


class PlotLabels(NamedTuple):
    title: str
    x_label: str


class CurvePanel:
    """Draws `curves`. For an agent that publishes only `result`, as upstream's does, it collects those."""

    def __init__(self, node: Node, limit: int = 6) -> None:
        """`limit` is the most plots to show."""
        self.received = 0
        self._limit = limit
        self._results = History(columns=1 + len(RESULT_NAMES))  # the first is the episode's number
        self._latest: Curves | None = None
        self.widget = pg.GraphicsLayoutWidget()
        self.lines: dict[PlotLabels, pg.PlotDataItem] = {}
        self._status = self.widget.addLabel("Waiting for curves or result")
        node.create_subscription(Curves, "curves", self._note_curves, LATCHED)
        node.create_subscription(Float32MultiArray, "result", self._note_result, RESULT_QUEUE_DEPTH)

    def redraw(self) -> None:
        message = self._latest or self._collected()
        curves = {PlotLabels(curve.name, curve.x_label): curve for curve in message.curves[: self._limit]}
        if list(curves) != list(self.lines):
            self._lay_out(list(curves))
        self._status.setText(html.escape(message.status))
        for labels, curve in curves.items():
            if len(curve.x) == len(curve.y):
                self.lines[labels].setData(np.asarray(curve.x), np.asarray(curve.y), connect="finite")

    def _lay_out(self, plots: list[PlotLabels]) -> None:
        """Start again with the status line and, under it, these plots."""
        self.widget.clear()
        self._status = self.widget.addLabel("", row=0, col=0)
        self.lines = {}
        for index, labels in enumerate(plots):
            plot = self.widget.addPlot(row=index + 1, col=0, title=html.escape(labels.title))
            plot.getAxis("left").setWidth(Y_AXIS_WIDTH)
            plot.getAxis("bottom").enableAutoSIPrefix(False)
            if index == len(plots) - 1:
                plot.setLabel("bottom", html.escape(labels.x_label))
            self.lines[labels] = plot.plot(pen=COLORS[index % len(COLORS)])

    def _collected(self) -> Curves:
        """Curves of all that has come on `result`."""
        episodes, *columns = self._results.means().T
        return Curves(
            curves=[
                Curve(name=name, x_label="episode", x=packed(episodes), y=packed(column))
                for name, column in zip(RESULT_NAMES, columns, strict=True)
            ]
        )

    def _note_curves(self, message: Curves) -> None:
        self._latest = message
        self.received += 1

    def _note_result(self, message: Float32MultiArray) -> None:
        if len(message.data) == len(RESULT_NAMES):
            episode = self._results.count + 1
            self._results.add(np.array([[episode, *message.data]]))
        self.received += 1

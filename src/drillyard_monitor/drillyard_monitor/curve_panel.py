"""Learning curves, a plot for each."""

import html

import numpy as np
import pyqtgraph as pg
from drillyard_msgs.msg import Curve, Curves
from std_msgs.msg import Float32MultiArray

from drillyard_ros.display.history import History
from drillyard_ros.messages import packed
from drillyard_ros.node import LATCHED, Node

COLORS = ("#1f6fb2", "#e8833d", "#2a9d6f", "#8d5fd3")
RESULT_NAMES = ("Total reward", "Average max Q-value")


class CurvePanel:
    """Draws `curves`. For an agent that publishes only `result`, as upstream's does, it collects those."""

    def __init__(self, node: Node, limit: int = 6) -> None:
        self.received, self._limit, self._results = 0, limit, History(3)
        self._latest: Curves | None = None
        self.widget = pg.GraphicsLayoutWidget()
        self.lines: dict[tuple[str, str], pg.PlotDataItem] = {}
        self._status = self.widget.addLabel("Waiting for curves or result")
        node.create_subscription(Curves, "curves", self._note_curves, LATCHED)
        node.create_subscription(Float32MultiArray, "result", self._note_result, 1000)

    def redraw(self) -> None:
        message = self._latest or self._collected()
        curves = {(curve.name, curve.x_label): curve for curve in message.curves[: self._limit]}
        if list(curves) != list(self.lines):
            self._lay_out(list(curves))
        self._status.setText(html.escape(message.status))
        for key, curve in curves.items():
            if len(curve.x) == len(curve.y):
                self.lines[key].setData(np.asarray(curve.x), np.asarray(curve.y), connect="finite")

    def _lay_out(self, keys: list[tuple[str, str]]) -> None:
        self.widget.clear()
        self._status, self.lines = self.widget.addLabel("", row=0, col=0), {}
        for index, (name, x_label) in enumerate(keys):
            plot = self.widget.addPlot(row=index + 1, col=0, title=html.escape(name))
            plot.getAxis("left").setWidth(45)
            plot.getAxis("bottom").enableAutoSIPrefix(False)
            if index == len(keys) - 1:
                plot.setLabel("bottom", html.escape(x_label))
            self.lines[name, x_label] = plot.plot(pen=COLORS[index % len(COLORS)])

    def _collected(self) -> Curves:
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
        if len(message.data) == 2:
            self._results.add(np.array([[self._results.count + 1, *message.data]]))
        self.received += 1

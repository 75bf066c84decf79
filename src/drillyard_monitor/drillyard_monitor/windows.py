"""The windows, each of which is a node."""

import os
from pathlib import Path
from typing import Literal

import pyqtgraph as pg
from pyqtgraph.Qt import QtCore, QtWidgets

from drillyard.core.errors import InputError, JobError
from drillyard.settings import setting, settings
from drillyard_monitor.action_panel import ActionPanel
from drillyard_monitor.curve_panel import CurvePanel
from drillyard_monitor.scene_panel import ScenePanel
from drillyard_ros.node import Node

REDRAW_MILLISECONDS = 200
MAX_MESSAGES = 200  # between redraws, so that a flood of them cannot freeze the window
NICENESS = 10  # training comes first
TEXT_COLOR = "#333333"
DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")

Panel = ActionPanel | CurvePanel | ScenePanel


@settings
class WindowSettings:
    actions: int = setting(5, "Discrete actions to draw bars for; 0 for a skill that has none.", ge=0, le=255)
    view: Literal["xy", "xz", "yz"] = setting("xy", "The plane that the scene is seen on.")
    screenshot: str = setting("", "A PNG file to save the window to when it closes.")


class Window(Node):
    """Panels count messages in `received` as they come, and redraw a few times a second if any came."""

    def __init__(self, name: str, title: str, width: int, height: int) -> None:
        """`name` is the node's. The size is in pixels."""
        super().__init__(name)
        self.config = self.settings(WindowSettings)
        if not any(os.environ.get(variable) for variable in DISPLAY_VARIABLES):
            raise InputError("there is no display to open a window on; set DISPLAY")
        os.nice(NICENESS)
        pg.setConfigOptions(background="w", foreground=TEXT_COLOR, imageAxisOrder="row-major")
        self.application = pg.mkQApp(title)
        namespace = self.get_namespace().strip("/")
        self.widget = QtWidgets.QWidget(windowTitle=f"{title} {namespace}".strip())
        self.widget.setStyleSheet(f"background: white; color: {TEXT_COLOR}")
        self.widget.resize(width, height)
        self.grid = QtWidgets.QGridLayout(self.widget)
        self.panels: list[Panel] = []

    def add(self, panel: Panel, row: int = 0, column: int = 0, row_span: int = 1) -> None:
        """Put a panel in the grid."""
        self.panels.append(panel)
        column_span = 1
        self.grid.addWidget(panel.widget, row, column, row_span, column_span)

    def work(self) -> None:
        timer = QtCore.QTimer(interval=REDRAW_MILLISECONDS)
        timer.timeout.connect(self.refresh)
        timer.start()
        self.widget.show()
        self.log.info("The window is open.")
        self.application.exec()
        if self.config.screenshot:
            self._save_screenshot()

    def refresh(self) -> None:
        """Take the messages that wait, and redraw the panels that got any."""
        for _ in range(MAX_MESSAGES):
            before = self._count_received()
            self.spinner.spin_once(0)
            if self._count_received() == before:
                break
        for panel in self.panels:
            if panel.received:
                panel.received = 0
                panel.redraw()
        if self.stop.is_set():
            self.application.quit()

    def _count_received(self) -> int:
        return sum(panel.received for panel in self.panels)

    def _save_screenshot(self) -> None:
        path = Path(self.config.screenshot).expanduser()
        if not self.widget.grab().save(str(path)):
            raise JobError(f"cannot write {self.config.screenshot}")


class ActionGraph(Window):
    """The action being taken."""

    def __init__(self) -> None:
        super().__init__("action_graph", "Actions", width=460, height=320)
        self.add(ActionPanel(self, self.config.actions))


class ResultGraph(Window):
    """The curves of total reward and Q-value."""

    def __init__(self) -> None:
        super().__init__("result_graph", "Results", width=640, height=560)
        self.add(CurvePanel(self, limit=2))


class Dashboard(Window):
    """On the left the scene, with the actions under it; on the right the curves."""

    def __init__(self) -> None:
        super().__init__("dashboard", "Drillyard", width=1100, height=680)
        self.add(ScenePanel(self, self.config.view), row=0, column=0)
        self.add(CurvePanel(self), row=0, column=1, row_span=2)
        # The columns are equally wide, and the scene is three times as high as the actions.
        self.grid.setColumnStretch(0, 1)
        self.grid.setColumnStretch(1, 1)
        self.grid.setRowStretch(0, 3)
        if self.config.actions:
            self.add(ActionPanel(self, self.config.actions), row=1, column=0)
            self.grid.setRowStretch(1, 1)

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


@settings
class WindowSettings:
    actions: int = setting(5, "Discrete actions to draw bars for; 0 for a skill that has none.", ge=0, le=255)
    view: Literal["xy", "xz", "yz"] = setting("xy", "The plane that the scene is seen on.")
    screenshot: str = setting("", "A PNG file to save the window to when it closes.")


class Window(Node):
    """Panels note messages as they come, and redraw a few times a second if any came."""

    def __init__(self, name: str, title: str, size: tuple[int, int]) -> None:
        super().__init__(name)
        self.config = self.settings(WindowSettings)
        if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise InputError("there is no display to open a window on; set DISPLAY")
        os.nice(10)  # training comes first
        pg.setConfigOptions(background="w", foreground="#333333", imageAxisOrder="row-major")
        self.application = pg.mkQApp(title)
        self.widget = QtWidgets.QWidget(windowTitle=f"{title} {self.get_namespace().strip('/')}".strip())
        self.widget.setStyleSheet("background: white; color: #333333")
        self.widget.resize(*size)
        self.grid = QtWidgets.QGridLayout(self.widget)
        self.panels: list[ActionPanel | CurvePanel | ScenePanel] = []

    def add(self, panel: ActionPanel | CurvePanel | ScenePanel, *cell: int) -> None:
        self.panels.append(panel)
        self.grid.addWidget(panel.widget, *cell)

    def work(self) -> None:
        timer = QtCore.QTimer(interval=REDRAW_MILLISECONDS)
        timer.timeout.connect(self.refresh)
        timer.start()
        self.widget.show()
        self.log.info("The window is open.")
        self.application.exec()
        if self.config.screenshot and not self.widget.grab().save(
            str(Path(self.config.screenshot).expanduser())
        ):
            raise JobError(f"cannot write {self.config.screenshot}")

    def refresh(self) -> None:
        for _ in range(MAX_MESSAGES):
            before = sum(panel.received for panel in self.panels)
            self.spinner.spin_once(0)
            if sum(panel.received for panel in self.panels) == before:
                break
        for panel in self.panels:
            if panel.received:
                panel.received = 0
                panel.redraw()
        if self.stop.is_set():
            self.application.quit()


class ActionGraph(Window):
    def __init__(self) -> None:
        super().__init__("action_graph", "Actions", (460, 320))
        self.add(ActionPanel(self, self.config.actions), 0, 0)


class ResultGraph(Window):
    def __init__(self) -> None:
        super().__init__("result_graph", "Results", (640, 560))
        self.add(CurvePanel(self, limit=2), 0, 0)


class Dashboard(Window):
    def __init__(self) -> None:
        super().__init__("dashboard", "Drillyard", (1100, 680))
        self.add(ScenePanel(self, self.config.view), 0, 0)
        self.add(CurvePanel(self), 0, 1, 2, 1)
        if self.config.actions:
            self.add(ActionPanel(self, self.config.actions), 1, 0)
        self.grid.setRowStretch(0, 3)
        self.grid.setRowStretch(1, int(bool(self.config.actions)))
        self.grid.setColumnStretch(0, 1)
        self.grid.setColumnStretch(1, 1)

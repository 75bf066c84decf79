"""The action being taken, with its reward and the episode's total."""

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt import QtGui
from std_msgs.msg import Float32MultiArray

from drillyard_ros.display.action_names import follow_action_names
from drillyard_ros.node import Node

MANUAL_NAMES = ("left", "half left", "straight", "half right", "right")
MAX_ACTIONS = 255
LEAST_NUMBERS = 3  # in a message: an action, the total and the reward
BAR_COLOR = "#1f6fb2"
BAR_WIDTH = 0.7  # as a share of the room for one
AXIS_HEIGHT = 40  # pixels, for names of two lines
LARGEST_FONT = 12  # pixels
SMALLEST_FONT = 6  # pixels


class ActionPanel:
    """`get_action` holds the action, which may be several numbers, then the total and the reward.

    Bars take their names from `action_names`. Upstream's agent sends none, so five bars get the manual's.
    """

    def __init__(self, node: Node, actions: int) -> None:
        self.received = 0
        self._action_count = actions
        self._names: list[str] = []
        self._latest: np.ndarray | None = None
        self.widget = pg.PlotWidget(title="Waiting for get_action")
        self.widget.hideAxis("left")
        self.widget.setMouseEnabled(x=False, y=False)
        self.widget.getAxis("bottom").setHeight(AXIS_HEIGHT)
        self.bars = pg.BarGraphItem(x=[], height=[], width=BAR_WIDTH, brush=BAR_COLOR, pen=None)
        self.widget.addItem(self.bars)
        self.redraw()
        # Only the latest matters.
        node.create_subscription(Float32MultiArray, "get_action", self._note, qos_profile=1)
        follow_action_names(node, self._note_names)

    def redraw(self) -> None:
        """A discrete action raises its own bar. A continuous one has a bar for each of its numbers."""
        heights = np.zeros(self._action_count)
        is_discrete = True
        if self._latest is not None:
            *action, total, reward = self._latest
            self.widget.setTitle(f"Reward {reward:.2f}, total {total:.2f}")
            is_discrete = len(action) == 1
            heights = self._one_hot(action[0]) if is_discrete else np.array(action)
        self.bars.setOpts(x=np.arange(len(heights)), height=heights)
        self.widget.setXRange(-0.5, len(heights) - 0.5)
        self._label(self._names_of(len(heights), is_discrete))

    def _one_hot(self, action: float) -> np.ndarray:
        """The bars' heights for a discrete action. There are more bars from now on if it needs them."""
        needed = min(int(action) + 1, MAX_ACTIONS)
        self._action_count = max(self._action_count, needed)
        return (np.arange(self._action_count) == action).astype(float)

    def _names_of(self, bars: int, is_discrete: bool) -> list[str]:
        """The published names if there is one for each bar, or else plain ones."""
        if len(self._names) == bars:
            return self._names
        if not is_discrete:
            return [f"joint {number}" for number in range(1, bars + 1)]
        if bars == len(MANUAL_NAMES):
            return list(MANUAL_NAMES)
        return [f"action\n{index}" for index in range(bars)]

    def _label(self, names: list[str]) -> None:
        """Write the names in the largest font at which each fits under its bar."""
        lines = [line for name in names for line in name.splitlines()]
        room = self.widget.getViewBox().width() / max(len(names), 1)
        font = QtGui.QFont()
        for size in range(LARGEST_FONT, SMALLEST_FONT - 1, -1):
            font.setPixelSize(size)
            if all(QtGui.QFontMetrics(font).horizontalAdvance(line) < room for line in lines):
                break
        axis = self.widget.getAxis("bottom")
        axis.setTickFont(font)
        axis.setTicks([list(enumerate(names))])

    def _note(self, message: Float32MultiArray) -> None:
        if len(message.data) >= LEAST_NUMBERS and np.isfinite(message.data).all():
            self._latest = np.array(message.data)
        self.received += 1

    def _note_names(self, names: list[str]) -> None:
        if 0 < len(names) <= MAX_ACTIONS:
            self._names = names
            self._action_count = len(names)
        self.received += 1

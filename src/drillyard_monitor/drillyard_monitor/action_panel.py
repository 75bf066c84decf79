"""The action being taken, with its reward and the episode's total."""

import numpy as np
import pyqtgraph as pg
from std_msgs.msg import Float32MultiArray

from drillyard_ros.node import Node

MANUAL_NAMES = ("left", "half left", "straight", "half right", "right")


class ActionPanel:
    """`get_action` holds the action, which may be several numbers, then the total and the reward."""

    def __init__(self, node: Node, actions: int) -> None:
        self.received, self._actions, self._latest = 0, actions, np.zeros(3)
        self.widget = pg.PlotWidget(title="Waiting for get_action")
        self.widget.hideAxis("left")
        self.widget.setMouseEnabled(False, False)
        self.bars = pg.BarGraphItem(
            x=np.arange(actions), height=np.zeros(actions), width=0.7, brush="#1f6fb2", pen=None
        )
        self.widget.addItem(self.bars)
        if actions == len(MANUAL_NAMES):
            self.widget.getAxis("bottom").setTicks([list(enumerate(MANUAL_NAMES))])
        node.create_subscription(Float32MultiArray, "get_action", self._note, 1)

    def redraw(self) -> None:
        *action, total, reward = self._latest
        if len(action) == 1:
            self._actions = max(self._actions, min(int(action[0]) + 1, 255))
            heights = (np.arange(self._actions) == action[0]).astype(float)
        else:
            heights = np.array(action)
        self.bars.setOpts(x=np.arange(len(heights)), height=heights)
        self.widget.setTitle(f"Reward {reward:.2f}, total {total:.2f}")

    def _note(self, message: Float32MultiArray) -> None:
        if len(message.data) >= 3 and np.isfinite(message.data).all():
            self._latest = np.array(message.data)
        self.received += 1

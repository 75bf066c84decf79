"""What RViz and the dashboard show of an arm at work."""

import numpy as np
from visualization_msgs.msg import Marker

from drillyard.arm import Arm
from drillyard_ros.display.arms import arm_markers
from drillyard_ros.display.markers import MarkerScene, shape
from drillyard_ros.node import Node

TABLE = "#e2ddd2"
TARGET = "#1a9850"
TABLE_THICKNESS = 0.02  # m
# In the arm's reaches.
TABLE_SIDE = 1.6
TARGET_SIZE = 0.04


class ArmScene(MarkerScene):
    def __init__(self, node: Node, arm: Arm, frame: str) -> None:
        super().__init__(node, frame, period=0.1)
        self._arm = arm
        width = TABLE_SIDE * arm.reach
        table = shape(Marker.CUBE, (0, 0, -TABLE_THICKNESS / 2), (width, width, TABLE_THICKNESS), TABLE)
        self.show_fixed([table])

    def markers(self, joints: np.ndarray, target: np.ndarray | None) -> list[Marker]:
        markers = arm_markers(self._arm, joints)
        if target is not None:
            markers.append(shape(Marker.SPHERE, target, [TARGET_SIZE * self._arm.reach] * 3, TARGET))
        return markers

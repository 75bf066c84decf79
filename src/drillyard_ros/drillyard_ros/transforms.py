"""The latest transforms between frames. That is all a driver needs of tf2, whose Python side has no wheels."""

import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from drillyard_ros.node import Node

MAX_DEPTH = 100


class Transforms:
    def __init__(self, node: Node) -> None:
        self._parents: dict[str, tuple[str, Vector3 | Point, Quaternion]] = {}
        node.create_subscription(TFMessage, "tf", self._note, 100)
        static = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "tf_static", self._note, static)

    def add(self, parent: str, child: str, shift: Vector3 | Point, rotation: Quaternion) -> None:
        self._parents[child.strip("/")] = (parent.strip("/"), shift, rotation)

    def lineage(self, frame: str) -> dict[str, np.ndarray]:
        """The frame's 4 x 4 pose in itself and in each of its ancestors."""
        poses = {(frame := frame.strip("/")): (pose := np.eye(4))}
        while frame in self._parents and self._parents[frame][0] not in poses and len(poses) < MAX_DEPTH:
            frame, shift, rotation = self._parents[frame]
            poses[frame] = pose = matrix_of(shift, rotation) @ pose
        return poses

    def pose(self, frame: str, seen_from: str) -> np.ndarray | None:
        """None if the two are not connected."""
        own, other = self.lineage(frame), self.lineage(seen_from)
        common = next((name for name in own if name in other), None)
        return None if common is None else np.linalg.solve(other[common], own[common])

    def _note(self, message: TFMessage) -> None:
        for entry in message.transforms:
            self.add(
                entry.header.frame_id,
                entry.child_frame_id,
                entry.transform.translation,
                entry.transform.rotation,
            )


def matrix_of(shift: Vector3 | Point, q: Quaternion) -> np.ndarray:
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (q.w * cross + cross @ cross) / ((q.w**2 + q.x**2 + q.y**2 + q.z**2) or 1)
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix


def planar(matrix: np.ndarray) -> np.ndarray:
    """x, y and yaw."""
    return np.array([matrix[0, 3], matrix[1, 3], np.arctan2(matrix[1, 0], matrix[0, 0])])

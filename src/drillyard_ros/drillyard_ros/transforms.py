"""Transforms between frames, with stamps.

That is all we need of `tf2_ros`, whose compiled core, `tf2_py`, is not among the ROS 2 wheels.
"""

import math
import time
from functools import partial

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from drillyard.core.frame_tree import EXPIRY_SECONDS, FrameTree
from drillyard.core.poses import RigidPose
from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node

__all__ = ["EXPIRY_SECONDS", "Transforms", "spatial"]

QUEUE_DEPTH = 100
STATIC = QoSProfile(depth=QUEUE_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Transforms(FrameTree):
    """Listens on /tf, where tf2 sends whatever the namespace, and on the namespace's own tf, which wins."""

    def __init__(self, node: Node, static_only: bool = False) -> None:
        super().__init__(time.monotonic, node.get_namespace())
        self._listen(node, "tf_static", is_static=True)
        if not static_only:
            self._listen(node, "tf", is_static=False)

    def _listen(self, node: Node, topic: str, is_static: bool) -> None:
        """Subscribe to `topic` in the node's namespace, and to the shared one if that is another."""
        qos = STATIC if is_static else QUEUE_DEPTH
        note_own = partial(self._note, is_static, False)
        note_shared = partial(self._note, is_static, True)
        node.create_subscription(TFMessage, topic, note_own, qos)
        shared_topic = f"/{topic}"
        if node.resolve_topic_name(shared_topic) != node.resolve_topic_name(topic):
            node.create_subscription(TFMessage, shared_topic, note_shared, qos)

    def _note(self, is_static: bool, is_shared: bool, message: TFMessage) -> None:
        for entry in message.transforms:
            stamp = seconds_of(entry.header.stamp)
            pose = RigidPose.of(entry.transform)
            self.add(entry.header.frame_id, entry.child_frame_id, stamp, pose, is_static, is_shared)


def spatial(pose: np.ndarray) -> np.ndarray:
    """The (4, 4) pose of x, y and yaw."""
    x, y, yaw = pose
    return RigidPose(position=(x, y, 0), quaternion=(0, 0, math.sin(yaw / 2), math.cos(yaw / 2))).matrix()

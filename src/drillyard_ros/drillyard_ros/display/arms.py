"""An arm of `drillyard.arm` as ROS sees it: its base frame, its joint states and its markers."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker

from drillyard_ros.display.markers import many
from drillyard_ros.messages import packed
from drillyard_ros.node import Node

if TYPE_CHECKING:
    from drillyard.arm import Arm  # MuJoCo and Numba are slow to import


def base_frame(arm: "Arm") -> str:
    """The name of the model's first link if that lies at its origin, or else `world`."""
    link = arm.source.worldbody.first_body()
    _, *quaternion_xyz = link.quat
    is_origin = not link.joints and not link.pos.any() and not any(quaternion_xyz)
    return link.name if is_origin and link.name else "world"


def joint_state(
    node: Node, names: Any, positions: Any, velocities: Any = (), efforts: Any = ()
) -> JointState:
    """A message that is stamped now. Each array has an entry for each name, or is empty."""
    state = JointState(name=list(names), position=packed(positions, "d"))
    state.velocity = packed(velocities, "d")
    state.effort = packed(efforts, "d")
    state.header.stamp = node.get_clock().now().to_msg()
    return state


def arm_markers(arm: "Arm", joints: np.ndarray, color: str = "#8a97a8") -> list[Marker]:
    """A thick line for each of the capsules that enclose the arm."""
    markers = []
    for *ends, radius in arm.placed_capsules(joints):
        axis = np.reshape(ends, (2, 3))
        markers.append(many(Marker.LINE_STRIP, axis, 2 * radius, color))
    return markers

"""Feeds the topic `joint_states` to the library's `RestWatch`."""

import time
from collections.abc import Callable

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from drillyard.arm import Arm
from drillyard.dmp.serving.rest import JointReading, RestWatch
from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node, PeerError

TOPIC = "joint_states"


def watch_joint_states(node: Node, arm: Arm) -> RestWatch:
    """A watch that hears the topic for as long as `node` lives."""

    def wait_until(is_ready: Callable[[], bool], timeout: float) -> bool:
        try:
            node.wait_for(TOPIC, is_ready, timeout)
        except PeerError:
            return False
        return True

    def note(state: JointState) -> None:
        stamp = seconds_of(state.header.stamp)
        arrival = time.monotonic()
        speeds = dict(zip(state.name, state.velocity, strict=False))
        for name, position in zip(state.name, state.position, strict=False):
            watch.note(name, JointReading(position, speeds.get(name, 0.0), stamp, arrival))

    watch = RestWatch(arm, wait_until, warn=node.log.warning)
    node.create_subscription(JointState, TOPIC, note, qos_profile_sensor_data)
    return watch

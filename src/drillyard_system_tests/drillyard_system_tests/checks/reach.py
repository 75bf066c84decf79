"""Checks of reach_trainer, and of reach_policy at the controls of reach_arm's Zu 7."""

from collections.abc import Sequence

import numpy as np
from action_msgs.msg import GoalStatus
from drillyard_msgs.action import Reach
from drillyard_msgs.msg import Curves
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from visualization_msgs.msg import Marker, MarkerArray

from drillyard.arm import load_arm
from drillyard_ros.messages import point
from drillyard_ros.node import LATCHED
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

Result = Reach.Result
COMMANDS = "forward_velocity_controller/commands"
TARGETS = [(0.5, 0.3, 0.15), (0.55, 0.0, 0.3)]
FAR_SIDE = (0.3, -0.35, 0.1)
UNREACHABLE = [(2, 0, 0.3), (0.4, 0, -0.2), (np.nan, 0, 0.3)]  # too far, under the table, and nowhere

TOLERANCE = 0.01  # m; a target nearer than this is reached
MAX_COMMAND = 0.25 * 3.14  # rad/s: the default share of the Zu 7's speed limit
REST_SPEED = 0.01  # rad/s
SETTLING_STATES = 30  # joint states that the arm may take to come to rest


def at(position: Sequence[float], frame: str = "") -> PointStamped:
    """A goal's target, by default in the frame of the arm's base."""
    target = PointStamped(point=point(position))
    target.header.frame_id = frame
    return target


def check_training_feeds_the_monitor(probe: Probe) -> None:
    """The dashboard gets the learning curve, the arm and its target."""
    curves = probe.collect(Curves, "curves", LATCHED)
    scenes = probe.collect(MarkerArray, "markers", LATCHED)
    probe.until("a validation and the arm", lambda: scenes and curves and "success" in curves[-1].status)
    assert len(curves[-1].curves[0].y) > 1
    assert {Marker.LINE_STRIP, Marker.SPHERE} <= {marker.type for marker in scenes[-1].markers}


def check_targets_are_reached(probe: Probe) -> None:
    """The arm's own joint states must agree with each result."""
    asker = Asker(probe, Reach, "reach")
    arm = load_arm("zu7")
    states = probe.collect(JointState, "joint_states")
    commands = probe.collect(Float64MultiArray, COMMANDS)
    probe.until("the arm", lambda: states)
    for target in TARGETS:
        result = asker.result(target=at(target))
        assert (result.code, asker.status) == (Result.REACHED, GoalStatus.STATUS_SUCCEEDED), result.reason
        assert result.distance < TOLERANCE < asker.feedback[0].distance
        check_at_rest(probe, states)
        tip, _ = arm.tool_pose(states[-1].position)
        assert np.linalg.norm(tip - target) < TOLERANCE
    assert arm.clearance([state.position for state in states]).least.min() > 0
    assert np.abs([command.data for command in commands]).max() <= MAX_COMMAND + 1e-6


def check_refusals(probe: Probe) -> None:
    """A target out of reach is refused before the arm moves."""
    asker = Asker(probe, Reach, "reach")
    commands = probe.collect(Float64MultiArray, COMMANDS)
    for target in UNREACHABLE:
        result = asker.result(target=at(target))
        assert (result.code, asker.status) == (Result.OUT_OF_REACH, GoalStatus.STATUS_ABORTED)
    assert not any(any(command.data) for command in commands)


def check_cancelling(probe: Probe) -> None:
    """A cancelled goal leaves the arm at rest, short of the target."""
    asker = Asker(probe, Reach, "reach")
    states = probe.collect(JointState, "joint_states")
    result = asker.cancelled(target=at(FAR_SIDE))
    assert (result.code, asker.status) == (Result.CANCELED, GoalStatus.STATUS_CANCELED)
    assert result.distance > TOLERANCE
    check_at_rest(probe, states)


def check_at_rest(probe: Probe, states: list[JointState]) -> None:
    """The simulated arm keeps its last command, so only a zero stops it."""
    seen = len(states)
    probe.until("further joint states", lambda: len(states) > seen + SETTLING_STATES)
    assert np.abs(states[-1].velocity).max() < REST_SPEED

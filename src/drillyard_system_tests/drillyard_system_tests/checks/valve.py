"""Checks of valve_sim and valve_agent, with the default valve."""

import math

from action_msgs.msg import GoalStatus
from drillyard_msgs.action import TurnValve
from drillyard_msgs.msg import Curves
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from visualization_msgs.msg import Marker, MarkerArray

from drillyard_ros.node import LATCHED
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

Result = TurnValve.Result


def check_training_feeds_the_monitor(probe: Probe) -> None:
    curves = probe.collect(Curves, "curves", LATCHED)
    maps, arms = (probe.collect(MarkerArray, topic, LATCHED) for topic in ("arena", "markers"))
    probe.until("training to end", lambda: curves and curves[-1].status.startswith("100%"))
    probe.until("the arrows and the arm", lambda: arms and maps and maps[-1].markers[-1].points)
    assert curves[-1].curves[0].x[-1] == 50 and curves[-1].curves[0].y[-1] > 3
    _, cells, arrows = maps[-1].markers
    assert (cells.type, len(cells.colors), arrows.type) == (Marker.CUBE_LIST, 25, Marker.LINE_LIST)


def check_a_full_turn(probe: Probe) -> None:
    """The hinge's own topic must agree with the action's result."""
    asker = Asker(probe, TurnValve, "turn_valve")
    probe.until("the agent to be ready", lambda: asker.result(degrees=-1.0).code == Result.INVALID_GOAL)
    angles, states = probe.collect(Float64, "valve_angle"), probe.collect(JointState, "joint_states")
    probe.until("the angle and the joints", lambda: angles and states)
    result = asker.result()
    assert (result.code, asker.status) == (Result.TURNED, GoalStatus.STATUS_SUCCEEDED), result.reason
    assert 360 <= result.turned_degrees < 370 and len(asker.feedback) > 10
    wanted = angles[0].data + math.radians(result.turned_degrees)
    probe.until("valve_angle to show the turn", lambda: math.isclose(angles[-1].data, wanted))
    assert states[0].name == [f"arm_joint_{number}" for number in range(1, 6)]
    check_torques(states)


def check_cancelling(probe: Probe) -> None:
    asker = Asker(probe, TurnValve, "turn_valve")
    result = asker.cancelled(degrees=3600.0)
    assert (result.code, asker.status) == (Result.CANCELED, GoalStatus.STATUS_CANCELED)
    assert 0 < result.turned_degrees < 3000
    assert 45 <= asker.result(degrees=45.0).turned_degrees < 55


def check_torques(states: list[JointState]) -> None:
    for state in states:
        assert all(
            abs(torque) <= most for torque, most in zip(state.effort, (9.5, 9.5, 6, 2, 1), strict=True)
        )

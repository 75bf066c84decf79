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

EPISODES = 50  # of a default training
GOOD_RETURN = 3  # a full turn pays 2π, less what its failed moves cost
CELLS = 25
MAX_TORQUES = (9.5, 9.5, 6, 2, 1)  # N·m, for each of the youBot's joints
OVERSHOOT = 10  # degrees that the last move may turn beyond the goal


def check_training_feeds_the_monitor(probe: Probe) -> None:
    """The dashboard gets the whole learning curve, the value map with its arrows, and the arm."""
    curves = probe.collect(Curves, "curves", LATCHED)
    maps = probe.collect(MarkerArray, "arena", LATCHED)
    arms = probe.collect(MarkerArray, "markers", LATCHED)
    probe.until("training to end", lambda: curves and curves[-1].status.startswith("100%"))
    probe.until("the arrows and the arm", lambda: arms and maps and maps[-1].markers[-1].points)

    returns = curves[-1].curves[0]
    assert returns.x[-1] == EPISODES
    assert returns.y[-1] > GOOD_RETURN
    _, cells, arrows = maps[-1].markers
    assert cells.type == Marker.CUBE_LIST
    assert len(cells.colors) == CELLS
    assert arrows.type == Marker.LINE_LIST


def check_a_full_turn(probe: Probe) -> None:
    """The hinge's own topic must agree with the action's result."""
    asker = Asker(probe, TurnValve, "turn_valve")
    probe.until("the agent to be ready", lambda: asker.result(degrees=-1.0).code == Result.INVALID_GOAL)
    angles = probe.collect(Float64, "valve_angle")
    states = probe.collect(JointState, "joint_states")
    probe.until("the angle and the joints", lambda: angles and states)

    result = asker.result()
    assert (result.code, asker.status) == (Result.TURNED, GoalStatus.STATUS_SUCCEEDED), result.reason
    assert 360 <= result.turned_degrees < 360 + OVERSHOOT
    assert len(asker.feedback) > 10
    wanted = angles[0].data + math.radians(result.turned_degrees)
    probe.until("valve_angle to show the turn", lambda: math.isclose(angles[-1].data, wanted))
    assert states[0].name == [f"arm_joint_{number}" for number in range(1, 6)]
    check_torques(states)


def check_cancelling(probe: Probe) -> None:
    """A cancelled goal ends early, and the next one counts from where the handle is."""
    asker = Asker(probe, TurnValve, "turn_valve")
    result = asker.cancelled(degrees=3600.0)
    assert (result.code, asker.status) == (Result.CANCELED, GoalStatus.STATUS_CANCELED)
    assert 0 < result.turned_degrees < 3000
    assert 45 <= asker.result(degrees=45.0).turned_degrees < 45 + OVERSHOOT


def check_torques(states: list[JointState]) -> None:
    for state in states:
        for torque, most in zip(state.effort, MAX_TORQUES, strict=True):
            assert abs(torque) <= most

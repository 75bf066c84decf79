"""A client that does to the driver what Nav2's commander, behaviour tree and lifecycle manager do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from bond.msg import Status
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Odometry, Path

from drillyard_ros.messages import planar_pose
from drillyard_system_tests.checks.nav import GOAL_RADIUS, goal_at
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

SPACING = 0.05  # m between a path's poses
BRAKING_MARGIN = 0.02  # m


def straight_path(
    start: Sequence[float], end: Sequence[float], frame: str = "odom", yaw: float = 0.0
) -> Path:
    count = 2 + round(np.linalg.norm(np.subtract(end, start)) / SPACING)
    path = Path(poses=[goal_at(x, y, frame, yaw) for x, y in np.linspace(start, end, count)])
    path.header.frame_id = frame
    return path


def error_of(result: Any) -> int | None:
    """None on Humble, which has no error codes."""
    return getattr(result, "error_code", None)


def change_state(probe: Probe, node: str, transition: int) -> str:
    """The state's label afterwards; or nothing if the node refuses."""
    if not probe.ask(ChangeState, f"{node}/change_state", transition=Transition(id=transition)).success:
        return ""
    return probe.ask(GetState, f"{node}/get_state").current_state.label


def bring_up(probe: Probe, node: str) -> None:
    beats = probe.collect(Status, "bond")
    assert change_state(probe, node, Transition.TRANSITION_CONFIGURE) == "inactive"
    assert change_state(probe, node, Transition.TRANSITION_ACTIVATE) == "active"
    probe.until("a heartbeat", lambda: beats)
    assert beats[-1].id == node and beats[-1].active and beats[-1].instance_id


def check_following_a_planner(probe: Probe, goal: Sequence[float]) -> None:
    """A new path comes each second, from where the robot is. The last one succeeds, and the others are aborted."""
    odometry = probe.collect(Odometry, "odom")
    asker = Asker(probe, FollowPath, "follow_path")
    probe.until("odometry", lambda: odometry)
    results: list = []
    feedback: list = []
    while not results or not results[-1].done():
        assert len(results) < 60, "the robot did not arrive"
        path = straight_path(planar_pose(odometry[-1].pose.pose)[:2].tolist(), goal)
        results.append(asker.send(path=path, controller_id="FollowPath").get_result_async())
        probe.pause(1.0)
        feedback += asker.feedback
    probe.until("the results", lambda: all(result.done() for result in results))

    statuses = [result.result().status for result in results]
    assert statuses[0] == GoalStatus.STATUS_ABORTED and statuses[-1] == GoalStatus.STATUS_SUCCEEDED
    assert not any(error_of(result.result().result) for result in results)
    assert feedback[0].distance_to_goal > 2 * feedback[-1].distance_to_goal
    assert max(entry.speed for entry in feedback) > 0.1
    assert np.linalg.norm(planar_pose(odometry[-1].pose.pose)[:2] - goal) < GOAL_RADIUS + BRAKING_MARGIN

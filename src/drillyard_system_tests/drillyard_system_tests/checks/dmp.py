"""Checks of dmp_server with a Panda."""

from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from drillyard_msgs.action import PlanMotion
from drillyard_msgs.msg import Curves, Sphere, ViaPoint
from drillyard_msgs.srv import LearnMotion
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState, PointCloud2, PointField
from visualization_msgs.msg import MarkerArray

from drillyard.arm import Obstacles, load_arm
from drillyard.dmp.trajectory import ease
from drillyard_ros.messages import packed, point, seconds_of, stamp_of
from drillyard_ros.node import LATCHED
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

Result = PlanMotion.Result
SWEEP = {"name": "sweep", "from_demonstrated_start": True}
BALL = Sphere(center=point([0.45, 0, 0.3]), radius=0.05)


def poses_of(times: np.ndarray, positions: np.ndarray, frame: str = "") -> list[PoseStamped]:
    """With the hand pointing down."""
    poses = [PoseStamped() for _ in times]
    for pose, time, position in zip(poses, times, positions, strict=True):
        pose.header.stamp, pose.header.frame_id, pose.pose.position = stamp_of(time), frame, point(position)
        pose.pose.orientation.w, pose.pose.orientation.x = 0.0, 1.0
    return poses


def sweep(frame: str = "") -> list[PoseStamped]:
    """A straight line of 4 s, through `BALL`."""
    shares = np.linspace(0, 1, 100)
    return poses_of(
        100 + 4 * shares, np.outer(ease(shares), [0, -0.8, 0]) + np.array([0.45, 0.4, 0.3]), frame
    )


def cloud_of(points: np.ndarray, frame: str = "") -> PointCloud2:
    fields = [
        PointField(name=axis, offset=4 * at, datatype=PointField.FLOAT32, count=1)
        for at, axis in enumerate("xyz")
    ]
    cloud = PointCloud2(height=1, width=len(points), fields=fields, point_step=12, row_step=12 * len(points))
    cloud.header.frame_id, cloud.data = frame, packed(points.astype("<f4").view(np.uint8), "B")
    return cloud


def learn_sweep(probe: Probe) -> Asker:
    answer = probe.ask(
        LearnMotion, "learn_motion", name="sweep", demonstrations=[Path(poses=sweep())], replace=True
    )
    assert (answer.reply.code, round(answer.duration, 6)) == (0, 4), answer.reply.reason
    return Asker(probe, PlanMotion, "plan_motion")


def safe_joints(result: Any, obstacles: Obstacles) -> np.ndarray:
    """The joints of a result that a controller would accept, and that keeps limits and clearance."""
    arm, points = load_arm("panda"), result.trajectory.points
    assert result.code == Result.PLANNED, result.reason
    assert tuple(result.trajectory.joint_names) == arm.joint_names
    times = np.array([seconds_of(one.time_from_start) for one in points])
    joints, velocities = np.array([[one.positions, one.velocities] for one in points]).swapaxes(0, 1)
    assert times[0] == 0 and (np.diff(times) > 0).all() and not velocities[[0, -1]].any()
    assert np.allclose(velocities, np.gradient(joints, times, axis=0), atol=0.02)
    accelerations = np.array([one.accelerations for one in points])
    assert accelerations.shape == joints.shape and not accelerations[[0, -1]].any()
    differences = np.diff(joints, 2, axis=0) / times[1] ** 2
    assert np.allclose(accelerations[1:-1], differences, atol=1.5)
    assert (np.abs([accelerations[1:-1], differences]) <= arm.acceleration_limits).all()
    assert (np.abs(velocities) <= arm.max_speed).all() and (joints == joints.clip(arm.lower, arm.upper)).all()
    assert arm.clearance(np.linspace(joints[:-1], joints[1:], 4), obstacles).least.min() >= 0.02
    return joints


def check_a_plan(probe: Probe) -> None:
    asker, via = learn_sweep(probe), ViaPoint(time=1.0, position=point([0.4, 0.3, 0.35]))
    result = asker.result(**SWEEP, spheres=[BALL], via_points=[via], goal=[point([0.4, -0.4, 0.25])])
    tool = load_arm("panda").tool_pose(safe_joints(result, Obstacles([[0.45, 0, 0.3, 0.05]])))[0]
    assert np.allclose(tool[[0, 100, -1]], [[0.45, 0.4, 0.3], [0.4, 0.3, 0.35], [0.4, -0.4, 0.25]], atol=1e-3)
    assert asker.status == GoalStatus.STATUS_SUCCEEDED and result.clearance >= 0.02
    assert len(asker.feedback) > 20 and asker.feedback[-1].cost < asker.feedback[0].cost


def check_refusals(probe: Probe) -> None:
    asker = learn_sweep(probe)
    refusals: list[tuple[dict[str, Any], int, str]] = [
        ({"goal": [BALL.center], "spheres": [BALL]}, Result.IN_COLLISION, "inside an obstacle"),
        ({"goal": [point([1.5, 0, 0.3])]}, Result.OUT_OF_REACH, "reach"),
        ({"duration": 0.2}, Result.TOO_FAST, "speed limit"),
        ({"name": "sweap"}, Result.INVALID_GOAL, "did you mean 'sweep'"),
        ({"name": "../sweep"}, Result.INVALID_GOAL, "letters"),
        ({"clearance": np.nan}, Result.INVALID_GOAL, "clearance"),
        ({"clouds": [cloud_of(np.ones((5, 3)), "nowhere")]}, Result.INVALID_GOAL, "no transform"),
    ]
    for fields, code, words in refusals:
        result = asker.result(**SWEEP | fields)
        assert (result.code, asker.status) == (code, GoalStatus.STATUS_ABORTED), result.reason
        assert words in result.reason and not result.trajectory.points


def check_the_example(probe: Probe) -> None:
    """It must take the arm to the goal of config/dmp_scene.yaml, and feed the dashboard."""
    states, curves = probe.collect(JointState, "joint_states"), probe.collect(Curves, "curves", LATCHED)
    arenas, moving = (probe.collect(MarkerArray, topic, LATCHED) for topic in ("arena", "markers"))
    arm = load_arm("panda")
    probe.until(
        "the arm to reach the goal",
        lambda: states and np.allclose(arm.tool_pose(states[-1].position)[0], [0.4, -0.4, 0.3], atol=1e-3),
    )
    probe.until(
        "the dashboard's topics", lambda: curves and arenas and moving and len(moving[-1].markers) > 9
    )
    assert [curve.name for curve in curves[-1].curves] == ["Cost", "Strength λ"]
    assert arenas[-1].markers[-1].header.frame_id == "panda_link0"

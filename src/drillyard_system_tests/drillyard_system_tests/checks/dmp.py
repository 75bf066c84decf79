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
from drillyard.dmp.primitive.trajectory import ease
from drillyard_ros.messages import packed, point, seconds_of, stamp_of
from drillyard_ros.node import LATCHED
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

Result = PlanMotion.Result

SWEEP = {"name": "sweep", "from_demonstrated_start": True}  # a goal's fields
SWEEP_START = np.array([0.45, 0.4, 0.3])
SWEEP_TRAVEL = np.array([0, -0.8, 0])
SWEEP_SECONDS = 4
FIRST_STAMP = 100  # s; a demonstration need not begin at 0

BALL_CENTER = [0.45, 0, 0.3]
BALL = Sphere(center=point(BALL_CENTER), radius=0.05)
EXAMPLE_GOAL = [0.4, -0.4, 0.3]  # that of config/dmp_scene.yaml

CLEARANCE = 0.02  # m, by default
TOLERANCE = 1e-3  # m, at the ends and the via points
SAMPLES_A_SECOND = 100
FLOAT_BYTES = 4


def poses_of(times: np.ndarray, positions: np.ndarray, frame: str = "") -> list[PoseStamped]:
    """Poses with the hand pointing down, from times (n,) and positions (n, 3)."""
    poses = []
    for time, position in zip(times, positions, strict=True):
        pose = PoseStamped()
        pose.header.stamp = stamp_of(time)
        pose.header.frame_id = frame
        pose.pose.position = point(position)
        pose.pose.orientation.w = 0.0  # half a turn about x
        pose.pose.orientation.x = 1.0
        poses.append(pose)
    return poses


def sweep(frame: str = "") -> list[PoseStamped]:
    """A demonstration: a straight line through `BALL`."""
    shares = np.linspace(0, 1, 100)
    times = FIRST_STAMP + SWEEP_SECONDS * shares
    positions = SWEEP_START + np.outer(ease(shares), SWEEP_TRAVEL)
    return poses_of(times, positions, frame)


def cloud_of(points: np.ndarray, frame: str = "") -> PointCloud2:
    """A message of points (n, 3)."""
    fields = [
        PointField(name=axis, offset=FLOAT_BYTES * index, datatype=PointField.FLOAT32, count=1)
        for index, axis in enumerate("xyz")
    ]
    cloud = PointCloud2(height=1, width=len(points), fields=fields)
    cloud.header.frame_id = frame
    cloud.point_step = FLOAT_BYTES * len(fields)
    cloud.row_step = cloud.point_step * len(points)
    cloud.data = packed(points.astype("<f4").view(np.uint8), "B")
    return cloud


def learn_sweep(probe: Probe) -> Asker:
    """Teach the server the sweep, and give a client for planning it."""
    demonstration = Path(poses=sweep())
    answer = probe.ask(
        LearnMotion, "learn_motion", name="sweep", demonstrations=[demonstration], replace=True
    )
    assert answer.reply.code == 0, answer.reply.reason
    assert round(answer.duration, 6) == SWEEP_SECONDS
    return Asker(probe, PlanMotion, "plan_motion")


def safe_joints(result: Any, obstacles: Obstacles) -> np.ndarray:
    """The joints (samples, 7) of a result that a controller would accept, and that keeps limits and clearance."""
    arm = load_arm("panda")
    assert result.code == Result.PLANNED, result.reason
    assert tuple(result.trajectory.joint_names) == arm.joint_names
    samples = result.trajectory.points
    times = np.array([seconds_of(sample.time_from_start) for sample in samples])
    joints = np.array([sample.positions for sample in samples])
    velocities = np.array([sample.velocities for sample in samples])
    accelerations = np.array([sample.accelerations for sample in samples])

    # It runs forwards from 0, and is at rest at both ends.
    assert times[0] == 0
    assert (np.diff(times) > 0).all()
    assert velocities.shape == accelerations.shape == joints.shape
    assert not velocities[[0, -1]].any()
    assert not accelerations[[0, -1]].any()

    # The derivatives are those of the positions.
    second_differences = np.diff(joints, 2, axis=0) / times[1] ** 2
    assert np.allclose(velocities, np.gradient(joints, times, axis=0), atol=0.02)
    assert np.allclose(accelerations[1:-1], second_differences, atol=1.5)

    # It keeps the limits, and the clearance between samples too.
    assert (np.abs(accelerations) <= arm.acceleration_limits).all()
    assert (np.abs(second_differences) <= arm.acceleration_limits).all()
    assert (np.abs(velocities) <= arm.max_speed).all()
    assert (joints == joints.clip(arm.lower, arm.upper)).all()
    between_samples = np.linspace(joints[:-1], joints[1:], 4)
    assert arm.clearance(between_samples, obstacles).least.min() >= CLEARANCE
    return joints


def check_a_plan(probe: Probe) -> None:
    """The sweep is planned round the ball, through a via point and to a new goal."""
    via_position = [0.4, 0.3, 0.35]
    via = ViaPoint(time=1.0, position=point(via_position))
    goal = [0.4, -0.4, 0.25]
    asker = learn_sweep(probe)
    result = asker.result(**SWEEP, spheres=[BALL], via_points=[via], goal=[point(goal)])

    joints = safe_joints(result, Obstacles([[*BALL_CENTER, BALL.radius]]))
    tool, _ = load_arm("panda").tool_pose(joints)
    assert np.allclose(tool[0], SWEEP_START, atol=TOLERANCE)
    assert np.allclose(tool[round(via.time * SAMPLES_A_SECOND)], via_position, atol=TOLERANCE)
    assert np.allclose(tool[-1], goal, atol=TOLERANCE)
    assert asker.status == GoalStatus.STATUS_SUCCEEDED
    assert result.clearance >= CLEARANCE
    assert len(asker.feedback) > 20
    assert asker.feedback[-1].cost < asker.feedback[0].cost


def check_refusals(probe: Probe) -> None:
    """Each impossible goal ends with its own code, a reason and no trajectory."""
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
        assert words in result.reason
        assert not result.trajectory.points


def check_the_example(probe: Probe) -> None:
    """It must take the arm to the goal of config/dmp_scene.yaml, and feed the dashboard."""
    states = probe.collect(JointState, "joint_states")
    curves = probe.collect(Curves, "curves", LATCHED)
    arenas = probe.collect(MarkerArray, "arena", LATCHED)
    moving = probe.collect(MarkerArray, "markers", LATCHED)
    arm = load_arm("panda")

    def is_at_goal() -> bool:
        tool, _ = arm.tool_pose(states[-1].position)
        return np.allclose(tool, EXAMPLE_GOAL, atol=TOLERANCE)

    probe.until("the arm to reach the goal", lambda: states and is_at_goal())
    probe.until(
        "the dashboard's topics", lambda: curves and arenas and moving and len(moving[-1].markers) > 9
    )
    assert [curve.name for curve in curves[-1].curves] == ["Cost", "Strength λ"]
    assert arenas[-1].markers[-1].header.frame_id == "panda_link0"

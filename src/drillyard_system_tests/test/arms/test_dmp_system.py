import contextlib
import time
from pathlib import Path

import numpy as np
import pytest
import trimesh
from action_msgs.msg import GoalStatus
from drillyard_msgs.action import PlanMotion
from drillyard_msgs.msg import Reply
from drillyard_msgs.srv import LearnMotion, StopRecording
from geometry_msgs.msg import PoseStamped, TransformStamped
from nav_msgs.msg import Path as PathMessage
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from drillyard.arm import Obstacles, load_arm
from drillyard.dmp import read_demonstration
from drillyard_ros.messages import stamp_of, yaw_quaternion
from drillyard_ros.node import LATCHED
from drillyard_system_tests.checks import dmp as checks
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import open_system

CONFIG = Path(__file__).parents[4] / "config"
JOINTS = [0.6, 0.1, 0.1, -2.0, 0.0, 2.1, 1.2]
Result = PlanMotion.Result


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One server, with a frame `camera` that is 1 m ahead of the base and faces it."""
    with open_system(tmp_path_factory.mktemp("dmp")) as system:
        server = system.start("drillyard_dmp", "dmp_server", motions="motions")
        camera = TransformStamped(child_frame_id="camera")
        camera.header.frame_id = "panda_link0"
        camera.transform.translation.x, camera.transform.rotation = 1.0, yaw_quaternion(np.pi)
        system.probe.create_publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[camera]))
        server.wait_for_log("Ready to plan")
        yield system
        assert server.interrupt() == 0


def test_a_learned_motion_is_planned_round_an_obstacle(served):
    checks.check_a_plan(served.probe)


def test_refusals_have_a_code_and_no_trajectory(served):
    checks.check_refusals(served.probe)


def test_a_cloud_counts_where_its_frame_puts_it(served):
    points = np.random.default_rng(0).uniform([0.5, -0.15, 0.25], [0.6, -0.05, 0.33], (3000, 3))
    cloud = checks.cloud_of(np.vstack([points, [np.nan, np.inf, 0]]), "camera")
    result = checks.learn_sweep(served.probe).result(**checks.SWEEP, clouds=[cloud])
    checks.safe_joints(result, Obstacles(points=points * [-1, -1, 1] + [1, 0, 0], grain=0))
    assert result.deviation > 0.005


def test_a_plan_begins_where_the_arm_rests(served):
    asker, names = checks.learn_sweep(served.probe), load_arm("panda").joint_names
    state = JointState(name=[*names[::-1], "finger"], position=[*JOINTS[::-1], 0.04])
    assert checks.safe_joints(asker.result(name="sweep", start_state=state), Obstacles())[0] == pytest.approx(
        JOINTS
    )

    publisher = served.probe.create_publisher(JointState, "joint_states", 1)
    timer = served.probe.create_timer(0.02, lambda: publisher.publish(state))
    assert checks.safe_joints(asker.result(name="sweep"), Obstacles())[0] == pytest.approx(JOINTS)
    state.velocity = [0.5] * 8
    served.probe.pause(0.1)
    assert "is moving" in asker.result(name="sweep").reason
    timer.cancel()
    assert asker.result(name="sweep").code == Result.NO_START_STATE


@contextlib.contextmanager
def publishing(probe, kind, topic, make):
    """Publish what `make` gives for the time now, 50 times a second."""
    publisher = probe.create_publisher(kind, topic, 10)
    timer = probe.create_timer(0.02, lambda: publisher.publish(make(time.time())))
    try:
        probe.until("the server to listen", publisher.get_subscription_count)
        probe.pause(0.3)
        yield
    finally:
        probe.destroy_timer(timer)
        probe.destroy_publisher(publisher)


def state_at(stamp, first_joint=JOINTS[0]):
    """With no speeds, as many drivers send it."""
    state = JointState(name=load_arm("panda").joint_names, position=[first_joint, *JOINTS[1:]])
    state.header.stamp = stamp_of(stamp)
    return state


def camera_at(stamp, y, parent="panda_link0"):
    camera = TransformStamped(child_frame_id="wrist_camera")
    camera.header.frame_id = parent
    camera.header.stamp = stamp_of(stamp)
    camera.transform.translation.y = float(y)
    return TFMessage(transforms=[camera])


def test_late_joint_states_are_waited_out_and_another_clock_is_no_hindrance(served):
    asker = checks.learn_sweep(served.probe)
    moved = [np.inf]

    def late(now):
        return state_at(now - 1.5, 0.3 if now - 1.5 < moved[0] else 0.6)

    with publishing(served.probe, JointState, "joint_states", late):
        moved[0] = time.time()
        assert checks.safe_joints(asker.result(name="sweep"), Obstacles())[0, 0] == pytest.approx(0.6)
    with publishing(served.probe, JointState, "joint_states", lambda now: state_at(now - 21 * 86400)):
        assert checks.safe_joints(asker.result(name="sweep"), Obstacles())[0] == pytest.approx(JOINTS)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda now: state_at(1000.0), "frozen"),
        (lambda now: state_at(now, now % 1000), "is moving"),
        (lambda now: state_at(now - 1, now % 1000), "lags by"),
    ],
)
def test_frozen_or_moving_joints_are_no_start(served, make, words):
    asker = checks.learn_sweep(served.probe)
    with publishing(served.probe, JointState, "joint_states", make):
        result = asker.result(name="sweep")
    assert result.code == Result.NO_START_STATE
    assert words in result.reason


def test_a_cloud_is_placed_where_its_camera_was_and_a_stale_transform_is_refused(served):
    probe, asker = served.probe, checks.learn_sweep(served.probe)
    points = np.random.default_rng(0).uniform([0.4, -0.05, 0.25], [0.5, 0.05, 0.33], (3000, 3))
    cloud = checks.cloud_of(points, "wrist_camera")
    left = [np.inf]
    with publishing(probe, TFMessage, "tf", lambda now: camera_at(now, 5.0 * (now > left[0]))):
        probe.pause(0.3)
        cloud.header.stamp = stamp_of(time.time())
        left[0] = time.time() + 0.5
        probe.pause(1.0)
        checks.safe_joints(asker.result(**checks.SWEEP, clouds=[cloud]), Obstacles(points=points, grain=0))
    probe.pause(2.0)
    cloud.header.stamp = stamp_of(0)
    result = asker.result(**checks.SWEEP, clouds=[cloud])
    assert result.code == Result.INVALID_GOAL
    assert "stale" in result.reason


def test_recorded_poses_are_placed_by_the_transform_at_their_own_stamps(served):
    """The frame moves at 1 m/s and the tool is fixed in it, but its poses come half a second late."""
    probe, began = served.probe, time.time()
    stamps = []

    def late_pose(now):
        stamps.append(now - 0.5)
        return checks.poses_of(np.array(stamps[-1:]), np.array([[0.4, 0, 0.3]]), "wrist_camera")[0]

    with publishing(probe, TFMessage, "tf", lambda now: camera_at(now, now - began)):
        probe.pause(0.5)
        assert probe.ask(Trigger, "start_recording").success
        with publishing(probe, PoseStamped, "tool_pose", late_pose):
            probe.pause(0.3)
        probe.pause(0.3)
        answer = probe.ask(StopRecording, "stop_recording", name="carried")
    assert answer.reply.code == Reply.OK, answer.reply.reason
    last_y = read_demonstration(served.folder / "motions/carried.csv").positions[-1, 1]
    assert last_y == pytest.approx(stamps[-1] - began, abs=0.2)


def test_the_caller_hears_of_a_column_that_is_not_used(served):
    file = served.folder / "gripper.csv"
    file.write_text("t,x,y,z,gripper\n0,0.4,0,0.3,0\n1,0.5,0,0.3,1\n")
    reply = served.probe.ask(LearnMotion, "learn_motion", name="gripper", files=[str(file)]).reply
    assert reply.code == Reply.OK
    assert "'gripper' is not used" in reply.reason


def test_a_namespaced_server_hears_tf_and_keeps_clear_of_its_scenes_mesh(system):
    crate = [0.45, 0.1, 0.15, 0.2, 0.2, 0.3]
    trimesh.creation.box(crate[3:]).apply_translation(crate[:3]).export(system.folder / "crate.stl")
    (system.folder / "scene.yaml").write_text("obstacles: [cloud: crate.stl]")
    system.start("drillyard_dmp", "dmp_server", scene="scene.yaml")
    base = f"{system.namespace.strip('/')}/panda_link0"
    demonstration = PathMessage(poses=checks.sweep(base))
    system.probe.ask(LearnMotion, "learn_motion", name="sweep", demonstrations=[demonstration])
    points = np.random.default_rng(0).uniform([0.4, -0.2, 0.25], [0.5, -0.15, 0.33], (1000, 3))
    cloud = checks.cloud_of(points - [0, 1, 0], "wrist_camera")
    with publishing(system.probe, TFMessage, "/tf", lambda now: camera_at(now, 1, base)):
        result = Asker(system.probe, PlanMotion, "plan_motion").result(**checks.SWEEP, clouds=[cloud])
    checks.safe_joints(result, Obstacles(boxes=[crate], points=points, grain=0))


def test_a_recording_is_kept_until_it_is_stored(served):
    probe = served.probe
    assert "nothing is recorded" in probe.ask(StopRecording, "stop_recording", name="shown").reply.reason
    publisher = probe.create_publisher(PoseStamped, "tool_pose", 100)
    assert [probe.ask(Trigger, "start_recording").success for _ in range(2)] == [True, False]
    probe.until("the server to listen", publisher.get_subscription_count)
    probe.pause(0.3)
    for pose in checks.sweep("camera"):
        publisher.publish(pose)
        time.sleep(0.005)
    probe.pause(0.3)
    checks.learn_sweep(probe)
    assert probe.ask(StopRecording, "stop_recording", name="sweep").reply.code == Reply.REFUSED
    assert probe.ask(StopRecording, "stop_recording", name="shown").samples > 90
    shown = read_demonstration(served.folder / "motions/shown.csv")
    assert shown.positions[-1] == pytest.approx([0.55, 0.4, 0.3], abs=1e-3)
    assert abs(shown.orientations[-1]) == pytest.approx([0, 0, 1, 0], abs=1e-6)
    result = Asker(probe, PlanMotion, "plan_motion").result(name="shown", from_demonstrated_start=True)
    checks.safe_joints(result, Obstacles())


def test_cancelling_and_shutdown_end_a_long_search(system):
    server = system.start("drillyard_dmp", "dmp_server", updates=100_000)
    asker, goal = checks.learn_sweep(system.probe), checks.SWEEP | {"spheres": [checks.BALL]}
    result = asker.cancelled(**goal)
    assert (result.code, asker.status, result.trajectory.points) == (
        Result.CANCELED,
        GoalStatus.STATUS_CANCELED,
        [],
    )

    running, queued = asker.send(**goal).get_result_async(), asker.send(**goal)
    queued.cancel_goal_async()
    assert asker.result_of(queued).code == Result.CANCELED
    assert server.interrupt() == 0
    system.probe.until("the running goal's result", running.done)
    assert running.result().result.code == Result.NODE_FAULT


def test_the_example_plays_its_plan(system):
    system.start("drillyard_dmp", "dmp_server", scene=CONFIG / "dmp_scene.yaml")
    example = system.start("drillyard_dmp", "dmp_example", demo=CONFIG / "dmp_demo.csv")
    checks.check_the_example(system.probe)
    assert example.interrupt() == 0

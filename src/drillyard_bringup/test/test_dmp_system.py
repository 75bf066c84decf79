import time
from pathlib import Path

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from drillyard_msgs.action import PlanMotion
from drillyard_msgs.msg import Reply
from drillyard_msgs.srv import StopRecording
from geometry_msgs.msg import PoseStamped, TransformStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from drillyard.arm import Obstacles, load_arm
from drillyard.dmp import read_demonstration
from drillyard_bringup.checks import dmp as checks
from drillyard_bringup.checks.goals import Asker
from drillyard_bringup.testing import open_system
from drillyard_ros.messages import yaw_quaternion
from drillyard_ros.node import LATCHED

CONFIG = Path(__file__).parents[1] / "config"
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

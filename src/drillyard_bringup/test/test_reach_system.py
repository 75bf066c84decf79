import signal

import numpy as np
import pytest
from drillyard_msgs.action import Reach
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from tf2_msgs.msg import TFMessage

from drillyard.arm import load_arm
from drillyard_bringup.checks import reach as checks
from drillyard_bringup.checks.goals import Asker
from drillyard_bringup.testing import open_system
from drillyard_ros.arms import joint_state
from drillyard_ros.node import LATCHED

Result = Reach.Result
PATIENT = 2.0  # s of silence, so that a busy test machine does not make a healthy arm stale


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with open_system(tmp_path_factory.mktemp("reach")) as system:
        trainer = system.start("drillyard_reach", "reach_trainer", out="run", steps=32_768)
        checks.check_training_feeds_the_monitor(system.probe)
        assert (trainer.wait(), "To try it" in trainer.log) == (0, True)
    return system.folder / "run"


def test_the_nodes_reach_refuse_cancel_and_stop_on_exit(system, model):
    system.start("drillyard_reach", "reach_arm")
    policy = system.start("drillyard_reach", "reach_policy", model=model, stale_after=PATIENT, patience=30)
    checks.check_targets_are_reached(system.probe)
    checks.check_refusals(system.probe)
    checks.check_cancelling(system.probe)

    asker, states = Asker(system.probe, Reach, "reach"), system.probe.collect(JointState, "joint_states")
    asker.send(target=checks.at((0.25, 0.35, 0.55)))
    system.probe.until("the arm to move", lambda: states and np.abs(states[-1].velocity).max() > 0.3)
    assert policy.interrupt(signal.SIGTERM) == 0
    system.probe.pause(0.2)
    checks.check_at_rest(system.probe, states)


def test_a_driver_with_its_own_names_order_and_frames_that_then_fails(system, model):
    probe, arm, names = system.probe, load_arm("zu7"), list("abcdef")
    options = {"joints": names, "command_joints": names[::-1], "stale_after": 0.5, "patience": 1}
    system.start("drillyard_reach", "reach_policy", model=model, speed=0.5, **options)
    commands = probe.collect(Float64MultiArray, checks.COMMANDS)
    publisher, joints = probe.create_publisher(JointState, "joint_states", 10), arm.home.copy()
    probe.create_subscription(
        Float64MultiArray,
        checks.COMMANDS,
        lambda got: np.add(joints, 0.05 * np.flip(got.data), out=joints),
        100,
    )
    asker, order = Asker(probe, Reach, "reach"), [3, 0, 5, 1, 4, 2]
    probe.until("the policy's commands", lambda: probe.count_publishers(checks.COMMANDS))
    result = asker.result(target=checks.at(checks.FAR_SIDE))
    assert (result.code, "no position of a, b" in result.reason) == (Result.STALE_STATE, True)
    assert (joints == arm.home).all()

    def publish():
        publisher.publish(joint_state(probe, ["finger", *(names[i] for i in order)], [9, *joints[order]]))

    driver = probe.create_timer(0.01, publish)
    shelf = TransformStamped(child_frame_id="shelf")
    shelf.header.frame_id, shelf.transform.translation.x = "link_0", 0.5
    probe.create_publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[shelf]))
    assert asker.result(target=checks.at((0, 0.2, 0.2), "attic")).code == Result.UNKNOWN_FRAME
    assert asker.result(target=checks.at((0, 0.2, 0.2), "shelf")).code == Result.REACHED
    assert arm.tool_pose(joints)[0] == pytest.approx([0.5, 0.2, 0.2], abs=0.01)

    handle = asker.send(target=checks.at(checks.FAR_SIDE))
    probe.until("a command", lambda: any(commands[-1].data))
    driver.cancel()
    result = asker.result_of(handle)
    assert (result.code, "silent" in result.reason) == (Result.STALE_STATE, True)
    probe.until("a zero", lambda: not any(commands[-1].data), timeout=2)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"model": ""}, "give a run folder"), ({"joints": ["a"]}, "6 different names")],
)
def test_bad_parameters_are_refused(system, model, parameters, message):
    policy = system.start("drillyard_reach", "reach_policy", **{"model": model} | parameters)
    assert (policy.wait(), message in policy.log) == (2, True)

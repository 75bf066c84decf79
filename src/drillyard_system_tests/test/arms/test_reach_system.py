import collections
import re
import signal
import time

import numpy as np
import psutil
import pytest
from drillyard_msgs.action import Reach
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from tf2_msgs.msg import TFMessage

from drillyard.arm import load_arm
from drillyard_ros.display.arms import joint_state
from drillyard_ros.messages import stamp_of
from drillyard_ros.node import LATCHED
from drillyard_ros.transforms import EXPIRY_SECONDS
from drillyard_system_tests.checks import reach as checks
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import open_system

Result = Reach.Result
PATIENT = {"stale_after": 2.0, "max_lag": 0.6}  # so that a busy test machine does not fail a healthy arm


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with open_system(tmp_path_factory.mktemp("reach")) as system:
        trainer = system.start("drillyard_reach", "reach_trainer", out="run", steps=32_768)
        checks.check_training_feeds_the_monitor(system.probe)
        assert (trainer.wait(), "To try it" in trainer.log) == (0, True)
    return system.folder / "run"


def test_the_nodes_reach_refuse_cancel_and_stop_on_exit(system, model):
    system.start("drillyard_reach", "reach_arm")
    policy = system.start("drillyard_reach", "reach_policy", model=model, patience=30, **PATIENT)
    checks.check_targets_are_reached(system.probe)
    checks.check_refusals(system.probe)
    checks.check_cancelling(system.probe)

    asker, states = Asker(system.probe, Reach, "reach"), system.probe.collect(JointState, "joint_states")
    asker.send(target=checks.at((0.25, 0.35, 0.55)))
    system.probe.until("the arm to move", lambda: states and np.abs(states[-1].velocity).max() > 0.2)
    assert policy.interrupt(signal.SIGTERM) == 0
    system.probe.pause(0.2)
    checks.check_at_rest(system.probe, states)


class Driver:
    """A Zu 7's driver that keeps its last command, and whose reports can be made late or frozen."""

    def __init__(self, probe, names=None, clock=0.0, lag=0.0):
        self.arm = load_arm("zu7")
        self.joints = self.arm.home.copy()
        self.commands = [np.zeros(6)]
        self.is_frozen = False
        self._probe = probe
        self._names = names or self.arm.joint_names
        self._clock = clock
        self._lag = lag
        self._moved = time.monotonic()
        self._link = collections.deque()
        self._publisher = probe.create_publisher(JointState, "joint_states", 10)
        probe.create_subscription(Float64MultiArray, checks.COMMANDS, self._obey, 5000)
        self.timer = probe.create_timer(0.01, self._report)

    def _move(self):
        now = time.monotonic()
        if not self.is_frozen:
            self.joints += (now - self._moved) * self.commands[-1]
        self._moved = now

    def _obey(self, command):
        self._move()
        self.commands.append(np.array(command.data))

    def _report(self):
        self._move()
        state = joint_state(self._probe, ["finger", *self._names[::-1]], [9, *self.joints[::-1]])
        state.header.stamp = stamp_of(time.time() + self._clock)
        self._link.append((self._moved + self._lag, state))
        while self._link and self._link[0][0] <= self._moved:
            self._publisher.publish(self._link.popleft()[1])

    def wait_until_moving(self):
        self._probe.until("a motion", lambda: np.abs(self.commands[-1]).max() > 0.2)

    def check_ramped_to_rest(self):
        """Each command is one cycle of a controller at 1 kHz."""
        self._probe.until("a zero", lambda: not self.commands[-1].any(), timeout=10)
        assert (np.abs(np.diff(self.commands, axis=0)) <= self.arm.acceleration_limits * 1e-3).all()
        assert (np.abs(np.diff(self.commands, 2, axis=0)) <= self.arm.jerk_limits * 1e-6).all()


def shelf_at(x, stamp=0.0, parent="link_0"):
    shelf = TransformStamped(child_frame_id="shelf")
    shelf.header.frame_id = parent
    shelf.header.stamp = stamp_of(stamp)
    shelf.transform.translation.x = x
    return TFMessage(transforms=[shelf])


def test_a_driver_with_its_own_names_clock_and_frames_that_then_falls_silent(system, model):
    probe, names = system.probe, list("abcdef")
    # The controller lists the joints from tip to base, and the driver takes its commands in that order.
    options = {"joints": names, "command_joints": names[::-1], "patience": 1.0}
    system.start("drillyard_reach", "reach_policy", model=model, **options, **PATIENT)
    asker = Asker(probe, Reach, "reach")
    result = asker.result(target=checks.at(checks.FAR_SIDE))
    assert (result.code, "no position of a, b" in result.reason) == (Result.STALE_STATE, True)

    driver = Driver(probe, names[::-1], clock=-21 * 86_400)
    driver.joints = driver.joints[::-1].copy()
    # As tf2 sends them: on /tf_static, whatever the namespace, with the namespace in the frames' names.
    base = f"{system.namespace[1:]}/link_0"
    probe.create_publisher(TFMessage, "/tf_static", LATCHED).publish(shelf_at(0.5, parent=base))
    result = asker.result(target=checks.at((0, 0.2, 0.2), "attic"))
    assert (result.code, "'attic'" in result.reason) == (Result.UNKNOWN_FRAME, True)
    result = asker.result(target=checks.at((0, 0.2, 0.2), "shelf"))
    assert result.code == Result.REACHED, result.reason
    assert driver.arm.tool_pose(driver.joints[::-1])[0] == pytest.approx([0.5, 0.2, 0.2], abs=0.01)

    handle = asker.send(target=checks.at(checks.FAR_SIDE))
    driver.wait_until_moving()
    driver.timer.cancel()
    result = asker.result_of(handle)
    assert (result.code, "silent" in result.reason) == (Result.STALE_STATE, True)
    driver.check_ramped_to_rest()


def test_frozen_joints_and_ctrl_z_end_the_goal_with_the_arm_at_rest(system, model):
    policy = system.start("drillyard_reach", "reach_policy", model=model, **PATIENT)
    driver, asker = Driver(system.probe), Asker(system.probe, Reach, "reach")
    handle = asker.send(target=checks.at(checks.FAR_SIDE))
    driver.wait_until_moving()
    driver.is_frozen = True
    result = asker.result_of(handle)
    assert (result.code, "do not follow" in result.reason) == (Result.NOT_FOLLOWING, True)
    driver.check_ramped_to_rest()

    driver.is_frozen = False
    handles = [asker.send(target=checks.at(checks.FAR_SIDE)) for _ in range(2)]
    driver.wait_until_moving()
    policy.popen.send_signal(signal.SIGTSTP)
    process = psutil.Process(policy.popen.pid)
    system.probe.until("the suspension", lambda: process.status() == psutil.STATUS_STOPPED)
    try:
        driver.check_ramped_to_rest()
    finally:
        policy.popen.send_signal(signal.SIGCONT)
    sent = len(driver.commands)
    assert all("suspended" in asker.result_of(handle).reason for handle in handles)
    assert not np.any(driver.commands[sent:])


def test_late_joint_states_and_old_transforms_are_named(system, model):
    probe = system.probe
    system.start("drillyard_reach", "reach_policy", model=model, patience=3.0, stale_after=2.0)
    driver, asker = Driver(probe, lag=1.5), Asker(probe, Reach, "reach")
    result = asker.result(target=checks.at(checks.FAR_SIDE))
    assert result.code == Result.STALE_STATE, result.reason
    assert float(re.search(r"([\d.]+) s late", result.reason)[1]) == pytest.approx(1.5, abs=0.4)
    driver.check_ramped_to_rest()

    # The shelf was out of reach when the target was seen, though it is not now.
    transforms = probe.create_publisher(TFMessage, "tf", 10)
    probe.until("a listener to tf", transforms.get_subscription_count)
    target = checks.at((0, 0, 0.2), "shelf")
    target.header.stamp = stamp_of(101)
    for x, stamp in ((5.0, 100), (5.0, 102), (0.5, 103)):
        transforms.publish(shelf_at(x, stamp))
    assert asker.result(target=target).code == Result.OUT_OF_REACH
    probe.pause(EXPIRY_SECONDS + 0.5)
    result = asker.result(target=checks.at((0, 0, 0.2), "shelf"))
    assert (result.code, "stale" in result.reason) == (Result.UNKNOWN_FRAME, True)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"model": ""}, "give a run folder"), ({"joints": ["a"]}, "6 different names")],
)
def test_bad_parameters_are_refused(system, model, parameters, message):
    policy = system.start("drillyard_reach", "reach_policy", **{"model": model} | parameters)
    assert (policy.wait(), message in policy.log) == (2, True)

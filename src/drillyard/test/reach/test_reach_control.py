"""The pilot, ramp and watch together, on an arm that is simulated tick by tick."""

import collections
import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drillyard.arm import load_arm
from drillyard.core.errors import InputError
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy
from drillyard.reach.control.pilot import ArmPilot, ArmPilotSettings
from drillyard.reach.control.ramp import Ramp
from drillyard.reach.control.watch import JointWatch
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.interface import reach_interface

TICK = 0.001
DAYS = 21 * 86_400.0
TARGET = np.array([0.5, 0.3, 0.15])


def least_squares_policy(arm):
    """Takes the damped least-squares step that is among the observations, so no training is needed."""
    names = reach_interface(arm, ReachSettings()).observations.names
    kernel = np.zeros((len(names), arm.dof), np.float32)
    kernel[[name.endswith(".least_squares") for name in names]] = np.diag(arm.max_speed)
    return Policy([Layer(kernel, np.zeros(arm.dof, np.float32), "linear")], "continuous")


def pilot_of(robot, **settings):
    return ArmPilot(
        least_squares_policy(load_arm(robot)), ReachSettings(robot=robot), ArmPilotSettings(**settings)
    )


@dataclasses.dataclass
class Motion:
    commands: np.ndarray
    joints: np.ndarray
    fault: str
    watch: JointWatch

    @property
    def seconds(self):
        """Until the last command that was not zero."""
        return TICK * (np.flatnonzero(self.commands.any(axis=1))[-1] + 1)


def drive(pilot, target, start=None, lag=0.0, clock=0.0, frozen_at=np.inf, gain=1.0, seconds=12.0):
    """What reach_policy does, with reports at 100 Hz that are `lag` late and stamped by a `clock` of their own."""
    arm = pilot.arm
    watch = JointWatch(arm, arm.joint_names, pilot.config.stale_after, pilot.config.max_lag)
    joints = [arm.home if start is None else np.array(start)]
    link = collections.deque(joints * (round(lag / TICK) + 1), maxlen=round(lag / TICK) + 1)
    commands = [np.zeros(arm.dof)] * 2
    noise = np.random.default_rng(0)
    fault = ""
    settled = 0
    pilot.begin(joints[0])
    for tick in range(round(seconds / TICK)):
        now = 1000 + tick * TICK
        if tick % 10 == 0:
            if tick * TICK < frozen_at or not tick:
                report = link[0] + noise.normal(0, 1e-4, arm.dof)
            watch.note_report(arm.joint_names, report.tolist(), now - lag + clock, now)
            fault = fault or watch.report_fault(now) or watch.following_fault()
        if tick % 50 == 0:
            wanted = pilot.command(watch.estimate(now), target, watch.has_moved)
            is_done = fault or pilot.distance(watch.reported, target) < 0.01
            settled = settled + 1 if is_done and pilot.ramp.is_at_rest else 0
            if settled >= 3 and tick * TICK > lag + 0.5:
                break
        commands.append(pilot.ramp.step(0 * wanted if fault else wanted))
        watch.note_command(commands[-1], now)
        joints.append(joints[-1] + gain * TICK * commands[-1])
        link.append(joints[-1])
    return Motion(np.array(commands), np.array(joints), fault, watch)


def assert_within_limits(arm, commands):
    assert (np.abs(np.diff(commands, axis=0)) <= arm.acceleration_limits * TICK).all()
    assert (np.abs(np.diff(commands, 2, axis=0)) <= arm.jerk_limits * TICK**2).all()


@pytest.mark.parametrize("robot", ["panda", "zu7"])
@given(st.integers(0, 2**32))
def test_any_steps_become_ramps_that_end_at_exactly_zero(robot, seed):
    arm = load_arm(robot)
    rng = np.random.default_rng(seed)
    ramp = Ramp(arm, TICK)
    commands = [np.zeros(arm.dof)] * 2
    for wanted in rng.uniform(-0.1, 0.1, (6, arm.dof)):
        commands += [ramp.step(wanted) for _ in range(rng.integers(1, 30))]
    while not ramp.is_at_rest:
        commands.append(ramp.step(np.zeros(arm.dof)))
    assert not commands[-1].any()
    assert_within_limits(arm, np.array(commands))


def test_a_franka_may_miss_a_command():
    arm = load_arm("panda")
    ramp = Ramp(arm, TICK)
    commands = np.array([ramp.step(arm.max_speed) for _ in range(50)])
    assert_within_limits(arm, np.insert(commands, 20, commands[20], axis=0))


@pytest.mark.parametrize(("robot", "speed"), [("panda", 0.25), ("panda", 1.0), ("zu7", 0.25)])
def test_the_tip_arrives_within_the_arms_limits(robot, speed):
    pilot = pilot_of(robot, speed=speed)
    motion = drive(pilot, TARGET)
    assert not motion.fault
    assert pilot.distance(motion.joints[-1], TARGET) < 0.011
    assert (np.abs(motion.commands) <= speed * pilot.arm.max_speed + 1e-9).all()
    assert_within_limits(pilot.arm, motion.commands)


@pytest.mark.parametrize(
    "habit", [{"clock": DAYS}, {"clock": -DAYS}, {"clock": -1.5}, {"lag": 0.1}, {"gain": 0.7}]
)
def test_an_offset_clock_and_an_ordinary_lag_are_no_fault(habit):
    pilot = pilot_of("panda")
    motion = drive(pilot, TARGET, **habit)
    assert not motion.fault
    assert pilot.distance(motion.joints[-1], TARGET) < 0.011


@pytest.mark.parametrize("robot", ["panda", "zu7"])
@pytest.mark.parametrize("frozen_at", [0, 0.1, 0.2, 0.6])
def test_frozen_joints_stop_the_arm_within_half_a_second(robot, frozen_at):
    pilot = pilot_of(robot)
    motion = drive(pilot, TARGET, frozen_at=frozen_at)
    assert "where it was told" in motion.fault
    assert motion.seconds - frozen_at < 0.5
    assert_within_limits(pilot.arm, motion.commands)


@pytest.mark.parametrize("clock", [0, DAYS])
def test_steadily_late_joints_stop_the_arm_and_their_lag_is_measured(clock):
    motion = drive(pilot_of("panda"), TARGET, lag=1.5, clock=clock)
    assert motion.fault and motion.seconds < 0.5
    assert motion.watch.lag() == pytest.approx(1.5, abs=0.02)


def test_a_joint_that_goes_the_wrong_way_stops_the_arm():
    motion = drive(pilot_of("panda"), TARGET, gain=np.array([-1, 1, 1, 1, 1, 1, 1]))
    assert "panda_joint1 moved -" in motion.fault and motion.seconds < 0.5


def test_reports_that_fall_behind_are_named():
    arm = load_arm("zu7")
    watch = JointWatch(arm, "abcdef", stale_after=0.15, max_lag=0.12)
    watch.note_report("abcdef", arm.home, stamp=5.0, now=100.0)
    assert not watch.report_fault(100.1)
    assert "silent" in watch.report_fault(100.2)
    watch.note_report("ab", arm.home, stamp=5.1, now=100.1)
    watch.note_report("cdef", arm.home[2:], stamp=4.1, now=100.1)
    assert watch.report_fault(100.1) == "joint_states now comes 1.00 s late for c, d, e, f"


@pytest.mark.parametrize("lag", [0, 0.1])
def test_the_arm_brakes_before_the_table(lag):
    pilot = pilot_of("panda", speed=1.0)
    start = pilot.arm.postures([0.5, 0, 0.25])[0]
    motion = drive(pilot, np.array([0.5, 0, -0.2]), start, lag=lag, seconds=2)
    assert 0.004 < pilot.arm.clearance(motion.joints[::10]).table.min() < 0.07


def test_targets_out_of_reach_are_refused():
    pilot = pilot_of("zu7")
    for point in ([2, 0, 0.3], [0.4, 0, -0.1], [0, 0, 0.1], [np.nan, 0, 0]):
        with pytest.raises(InputError, match="out of reach"):
            pilot.require_reachable(np.array(point))


def test_an_endless_joint_may_stand_at_any_angle_and_be_reported_wrapped(tmp_path):
    model = load_arm("zu7").spec()
    model.joint("joint_1").range = [0, 0]
    (tmp_path / "arm.xml").write_text(model.to_xml())
    pilot = pilot_of(str(tmp_path / "arm.xml"))
    motion = drive(pilot, TARGET, start=pilot.arm.home + np.eye(6)[0] * 2 * 2 * np.pi)
    assert pilot.distance(motion.joints[-1], TARGET) < 0.011
    assert np.ptp(motion.joints[:, 0]) < 1

    watch = JointWatch(pilot.arm, "abcdef", stale_after=0.15, max_lag=0.12)
    for angle in (3.1, 3.2 - 2 * np.pi):
        watch.note_report("a", [angle], stamp=0, now=1.0)
    assert watch.reported[0] == pytest.approx(3.2)

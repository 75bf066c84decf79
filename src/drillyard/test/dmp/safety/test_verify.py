"""The verifier judges samples that no search made."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest

from drillyard.arm import Obstacles, load_arm
from drillyard.dmp import NoPlanError, Reason
from drillyard.dmp.primitive.trajectory import ease
from drillyard.dmp.safety.requirements import SafetyRequirements
from drillyard.dmp.safety.verify import verify_arm_motion, verify_point_path

FREE = SafetyRequirements(
    obstacles=Obstacles(),
    clearance=0.02,
    table=0.0,
    via_shares=np.empty(0),
    via_positions=np.empty((0, 3)),
    point_range=4.0,
)


def with_ball(centre, radius):
    return dataclasses.replace(FREE, obstacles=Obstacles(spheres=[[*centre, radius]]))


def verify_swing(required=FREE, seconds=4.0, angle=1.0):
    """The Panda turns its first joint from home by `angle`."""
    arm = load_arm("panda")
    shares = np.linspace(0, 1, 101)
    joints = np.tile(arm.home, (len(shares), 1))
    joints[:, 0] += angle * ease(shares)
    return verify_arm_motion(seconds * shares, joints, arm, required, via_tolerance=0.001)


def tool_halfway():
    arm = load_arm("panda")
    position, _ = arm.tool_pose(arm.home + 0.5 * np.eye(7)[0])
    return position


def test_a_point_is_checked_between_its_samples():
    times = np.array([0.0, 1.0])
    ends = np.array([[0.0, 0, 0], [1, 0, 0]])
    assert verify_point_path(times, ends, with_ball([0.5, 0.3, 0], 0.1)) == pytest.approx(0.2)
    with pytest.raises(NoPlanError, match=r"only 0\.01 m from an obstacle"):
        verify_point_path(times, ends, with_ball([0.5, 0.11, 0], 0.1))
    with pytest.raises(NoPlanError, match="strays too far"):
        verify_point_path(times, 5 * ends, FREE)


def test_a_clear_swing_passes_and_meets_its_via_point():
    required = dataclasses.replace(FREE, via_shares=np.array([0.5]), via_positions=tool_halfway()[None])
    safe = verify_swing(required)
    assert safe.clearance >= 0.02
    assert safe.via_miss < 1e-9
    with pytest.raises(NoPlanError, match="misses a via point"):
        verify_swing(dataclasses.replace(required, via_shares=np.array([0.4])))


def test_an_obstacle_on_the_way_is_refused():
    with pytest.raises(NoPlanError, match="inside an obstacle"):
        verify_swing(with_ball(tool_halfway(), 0.02))


def test_the_speed_limit_is_checked_whatever_timed_the_motion():
    # A minimum-jerk turn of 1 rad peaks at 1.875 rad over its duration, and the limit is 2.175 rad/s.
    verify_swing(seconds=0.88)
    with pytest.raises(NoPlanError, match="panda_joint1 would break its speed limit") as refusal:
        verify_swing(seconds=0.85)
    assert refusal.value.reason is Reason.TOO_FAST


def test_a_joint_beyond_its_range_is_refused():
    with pytest.raises(NoPlanError, match="drives panda_joint1 into its limit"):
        verify_swing(angle=3.0)


def test_it_loads_nothing_of_the_planner():
    script = "import sys, drillyard.dmp.safety.verify; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    parts = {name.split(".")[2] for name in modules if name.startswith("drillyard.dmp.")}
    assert parts == {"safety", "refusals"}

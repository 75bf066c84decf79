"""Plans keep the speed, acceleration and jerk limits, as finite differences of their joints show."""

import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from drillyard.arm import load_arm
from drillyard.dmp import NoPlanError, PlanningScene, PlanSettings, Reason, Trajectory, plan
from drillyard.dmp.primitive.trajectory import ease

PANDA_ACCELERATIONS = np.array([15, 7.5, 10, 12.5, 15, 20, 20])


def rates(result, order):
    """Finite differences, with the arm at rest before and after."""
    rested = np.pad(result.joints, ((order, order), (0, 0)), mode="edge")
    return np.abs(np.diff(rested, order, axis=0)) / result.path.times[1] ** order


def shares_of_limits(result):
    arm = result.problem.arm
    limits = (arm.max_speed, arm.acceleration_limits, arm.jerk_limits)
    return np.array([(rates(result, order) / limit).max() for order, limit in enumerate(limits, 1)])


def through(corners, duration):
    """At a steady speed from corner to corner, with no slowing for them or for the ends."""
    places = np.linspace(0, len(corners) - 1, 400)
    positions = [np.interp(places, np.arange(len(corners)), axis) for axis in np.transpose(corners)]
    return Trajectory(np.linspace(0, duration, 400), np.column_stack(positions))


ZIGZAG = [[0.4, 0.3, 0.2], [0.55, 0.1, 0.3], [0.4, -0.1, 0.35], [0.5, -0.3, 0.2]]


@pytest.mark.parametrize("duration", [None, 4.0])
def test_a_hands_tremor_is_smoothed_and_costs_no_time(sweep, duration):
    tremor = 0.002 * np.sin(2 * np.pi * 8 * sweep.times)[:, None] * [1, 0, 1]
    shaky = Trajectory(sweep.times, sweep.positions + tremor)
    result = plan(shaky, PlanningScene(robot="panda", duration=duration), PlanSettings(bases=100))
    assert (rates(result, 2) <= PANDA_ACCELERATIONS).all()
    assert result.path.duration == 4
    assert result.path.positions == pytest.approx(sweep.at(result.path.times).positions, abs=0.002)


def test_a_gentle_motion_is_left_as_shown(sweep):
    result = plan(sweep, PlanningScene(robot="panda"))
    assert result.shares == pytest.approx(result.path.times / 4)
    assert result.deviation < 1e-5


@pytest.mark.parametrize("step", [0.001, 0.01, 0.1])
@pytest.mark.parametrize("robot", ["panda", "zu7"])
def test_sharp_corners_are_slowed_for_but_not_cut(robot, step):
    result = plan(through(ZIGZAG, 1.0), PlanningScene(robot=robot), PlanSettings(step=step))
    assert 0.7 < shares_of_limits(result).max() <= 1
    assert np.linalg.norm(result.path.positions - result.reference.positions, axis=1).max() <= 0.0031


def test_a_low_jerk_limit_is_kept():
    gentle = dataclasses.replace(load_arm("panda"), jerk_limits=np.full(7, 20.0))
    result = plan(through(ZIGZAG, 2.0), PlanningScene(robot="panda"), arm=gentle)
    assert 5 < rates(result, 3).max() <= 20


def test_velocities_and_accelerations_are_those_of_the_joints():
    result = plan(through(ZIGZAG, 1.0), PlanningScene(robot="panda"), PlanSettings(step=0.002))
    times = result.path.times
    assert result.velocities == pytest.approx(np.gradient(result.joints, times, axis=0), abs=0.01)
    assert result.accelerations == pytest.approx(np.gradient(result.velocities, times, axis=0), abs=0.5)
    assert not result.velocities[[0, -1]].any() and not result.accelerations[[0, -1]].any()


def test_one_hasty_part_does_not_slow_the_rest():
    times = np.linspace(0, 6, 900)
    sideways = 0.3 - 0.3 * ease(times / 5) - 0.3 * ease((times - 5.2) / 0.25)
    shown = Trajectory(times, np.column_stack([0.45 + 0 * times, sideways, 0.3 + 0 * times]))
    result = plan(shown, PlanningScene(robot="panda"))
    assert shares_of_limits(result).max() <= 1
    assert result.path.duration == 6
    assert np.diff(result.shares).max() * 6 / 0.01 < 1.26


def test_via_points_are_met_on_time_though_the_timing_between_them_changes():
    vias = [{"time": 1.0, "position": [0.54, 0.14, 0.29]}, {"time": 2.5, "position": [0.42, -0.14, 0.33]}]
    result = plan(through(ZIGZAG, 3.5), PlanningScene.of(robot="panda", via_points=vias))
    assert shares_of_limits(result).max() <= 1
    assert np.abs(result.shares * 3.5 - result.path.times).max() > 0.01
    assert result.path.positions[[100, 250]] == pytest.approx(
        np.array([v["position"] for v in vias]), abs=1e-3
    )


def test_a_duration_too_short_for_the_accelerations_is_refused_with_one_that_will_do(shown):
    nudge = shown(lambda s: (0.45, 0.03 * s, 0.3))
    with pytest.raises(NoPlanError, match="acceleration limit") as refusal:
        plan(nudge, PlanningScene(robot="panda", duration=0.1), PlanSettings(attempts=1))
    assert refusal.value.reason is Reason.TOO_FAST
    factor = float(re.search(r"about (\S+) times", str(refusal.value))[1])
    assert factor < 3
    assert shares_of_limits(plan(nudge, PlanningScene(robot="panda", duration=0.1 * factor))).max() <= 1


@pytest.mark.skipif("DRILLYARD_TEST_DATA" not in os.environ, reason="needs the RoboTasks demonstrations")
def test_real_demonstrations_keep_the_pandas_limits_in_2_3_and_4_seconds(tmp_path):
    script = (
        "import sys, pathlib; from benchmarks.dmp_limits import DURATIONS, plan_all;"
        "plans = plan_all(*map(pathlib.Path, sys.argv[1:]), DURATIONS, with_duration=True);"
        "print(len(plans), max(one.shares.max() for one in plans), max(one.straying for one in plans))"
    )
    folder = Path(os.environ["DRILLYARD_TEST_DATA"], "robottasks")
    output = subprocess.check_output(
        [sys.executable, "-c", script, folder, tmp_path], cwd=Path(__file__).parents[5]
    )
    planned, greatest_share, straying = map(float, output.split())
    assert planned >= 42
    assert greatest_share <= 1
    assert straying < 0.015

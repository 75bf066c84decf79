"""What a plan keeps of the demonstration when its ends move: the plane of a flat motion, and the tool's tilt."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drillyard.arm import load_arm
from drillyard.dmp import DMP, NoPlanError, PlanningScene, PlanSettings, Trajectory, plan
from drillyard.dmp.primitive.quaternions import matrices_of, quaternions_of
from drillyard.dmp.primitive.trajectory import ease

PLANES = {
    "table": Rotation.identity(),
    "slope": Rotation.from_euler("xz", [20, 30], degrees=True),
    "steep slope": Rotation.from_euler("xz", [55, -40], degrees=True),
    "wall": Rotation.from_euler("y", 90, degrees=True),
}


def wipe(plane, centre, radius=0.08, advance=0.2):
    """Five circles that advance along the plane's y axis."""
    times = np.linspace(0, 10, 500)
    flat = np.column_stack([radius * np.cos(np.pi * times), radius * np.sin(np.pi * times), 0 * times])
    flat[:, 1] += advance * times / 10
    return Trajectory(times, plane.apply(flat) + centre)


def thickness(path, plane):
    return np.ptp(path.positions @ plane.apply([0, 0, 1]))


def tilts(quaternions):
    """Which way is up, in the tool's own axes."""
    return matrices_of(quaternions)[:, 2]


def test_a_wipe_that_is_stretched_towards_the_arms_base_stays_on_the_table():
    shown = wipe(PLANES["table"], [0.45, 0, 0.005])
    result = plan(shown, PlanningScene(robot="panda", table=None, goal=(0.53, 0.4, 0.005)))
    assert thickness(result.path, PLANES["table"]) < 1e-5
    assert result.deviation < 0.003


@pytest.mark.parametrize("name", PLANES)
@pytest.mark.parametrize("chord", [(0.15, 0.1), (0, -0.2), (-0.2, 0.02), (0.05, -0.3)])
def test_a_goal_moved_within_any_plane_keeps_the_motion_in_it(name, chord):
    plane = PLANES[name]
    for advance in (0.07, 0.2):
        shown = wipe(plane, [0, 0, 0], advance=advance)
        goal = shown.positions[0] + plane.apply([*chord, 0])
        path = DMP.fit(shown).adapted(goal=goal).rollout()
        assert thickness(path, plane) < 1e-4
        assert path.positions[-1] == pytest.approx(goal)


@pytest.mark.parametrize("name", PLANES)
def test_a_flat_motion_passes_an_obstacle_within_its_plane(name):
    plane = PLANES[name]
    shown = wipe(plane, [0, 0, 0], advance=0.6)
    ball = {"sphere": {"center": shown.positions[250].tolist(), "radius": 0.02}}
    result = plan(shown, PlanningScene.of(obstacles=[ball], clearance=0.01))
    assert thickness(result.path, plane) < 1e-4
    assert result.clearance >= 0.01


def test_an_arm_wipes_round_a_cup_and_never_over_a_fence():
    shown = wipe(PLANES["table"], [0.5, -0.1, 0.1], radius=0.04)
    cup = {"box": {"center": [0.58, 0, 0.05], "size": [0.04, 0.04, 0.1]}}
    result = plan(shown, PlanningScene.of(robot="panda", obstacles=[cup]))
    assert thickness(result.path, PLANES["table"]) < 1e-5
    assert result.deviation > 0.001
    fence = {"box": {"center": [0.5, 0, 0.05], "size": [2, 0.002, 0.1]}}
    with pytest.raises(NoPlanError, match="keeps to its plane"):
        plan(shown, PlanningScene.of(robot="panda", obstacles=[fence]), PlanSettings(attempts=2, updates=5))


def test_a_level_carry_leaves_its_plane_only_if_it_must_and_says_so(shown, caplog):
    curve = shown(lambda s: (s, 0.2 * np.sin(np.pi * s), 0))
    fence = {"box": {"center": [0.5, 0, -1], "size": [0.02, 100, 2.1]}}
    assert plan(curve, PlanningScene.of(obstacles=[fence])).path.positions[:, 2].max() > 0.06
    assert "leaves it" in caplog.text


@pytest.fixture
def pouring():
    """The hand lies level, and tips by 100° and back while it moves."""
    times = np.linspace(0, 6, 300)
    along = ease(times / 6)
    level = Rotation.from_euler("y", 90, degrees=True)
    turns = Rotation.from_euler("x", np.radians(100) * np.sin(np.pi * along)[:, None] ** 2) * level
    positions = np.column_stack([0.55 + 0 * along, 0.3 * along - 0.15, 0.45 + 0.05 * np.sin(np.pi * along)])
    return Trajectory(times, positions, quaternions_of(turns.as_matrix())).checked()


def about_vertical(degrees, quaternion):
    return quaternions_of(
        Rotation.from_euler("z", degrees, degrees=True).as_matrix() @ matrices_of(quaternion)
    )


@pytest.mark.parametrize(("first", "last"), [(0, 30), (0, -90), (0, 180), (60, 0), (170, -170), (-45, 120)])
def test_any_turn_about_the_vertical_keeps_the_tilt(pouring, first, last):
    learned = DMP.fit(pouring)
    ends = about_vertical(first, pouring.orientations[0]), about_vertical(last, pouring.orientations[-1])
    turned = learned.adapted(start_orientation=ends[0], goal_orientation=ends[1]).rollout().orientations
    assert tilts(turned) == pytest.approx(tilts(learned.rollout().orientations), abs=0.01)
    assert np.abs((turned[[0, -1]] * ends).sum(axis=1)) == pytest.approx(1)


def test_the_tool_turns_the_long_way_round_if_the_wrist_cannot_go_the_short_way(sweep):
    arm = load_arm("panda")
    start = (0.7, 0.1, 0.0, -2.0, 0.0, 2.1, 2.4)
    position, rotation = arm.tool_pose(start)
    down = quaternions_of(rotation)
    shown = Trajectory(
        sweep.times, position + (sweep.positions - sweep.positions[0]) / 8, np.tile(down, (200, 1))
    )
    result = plan(
        shown,
        PlanningScene(robot="panda", start_joints=start, goal_orientation=tuple(about_vertical(-150, down))),
    )
    assert result.joints[-1, 6] < start[6] - 2.5
    assert tilts(result.path.orientations)[:, 2] == pytest.approx(-1, abs=1e-3)


def test_the_arm_keeps_the_tilt_when_the_pour_is_turned(pouring):
    last = about_vertical(50, pouring.orientations[-1])
    result = plan(pouring, PlanningScene(robot="panda", goal_orientation=tuple(last)))
    up = load_arm("panda").tool_pose(result.joints)[1][:, 2]
    assert up == pytest.approx(tilts(pouring.at(6 * result.shares).orientations), abs=0.04)

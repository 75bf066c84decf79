import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from drillyard.arm import load_arm
from drillyard.core.errors import InputError
from drillyard.dmp import NoPlanError, PlanningScene, PlanSettings, Reason, Trajectory, plan, read_scene

ON_THE_SWEEP = {"sphere": {"center": [0.45, 0, 0.3], "radius": 0.05}}


def densely(values, between=20):
    return np.linspace(values[:-1], values[1:], between).reshape(-1, values.shape[1])


def sphere(center, radius):
    return {"sphere": {"center": list(center), "radius": radius}}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_sphere_exactly_on_a_straight_path(shown, dimensions, preset):
    line = shown(lambda s: (s, 0, 0)[:dimensions])
    center = [0.5, 0, 0][:dimensions]
    scene = PlanningScene.of(clearance=0.02, obstacles=[sphere(center, 0.1)])
    path = plan(line, scene, PlanSettings.of({"preset": preset, "updates": 30})).path.positions
    assert 0.12 <= np.linalg.norm(densely(path) - center, axis=1).min() < 0.16
    assert path[[0, -1]] == pytest.approx(line.positions[[0, -1]])


def test_the_plan_scales_with_the_scene(shown):
    def planned(scale):
        scene = PlanningScene.of(
            clearance=0.02 * scale, obstacles=[sphere([0.5 * scale, 0.15 * scale], 0.1 * scale)]
        )
        return (
            plan(shown(lambda s: (scale * s, scale * 0.2 * np.sin(np.pi * s))), scene).path.positions / scale
        )

    assert planned(0.1) == pytest.approx(planned(1), abs=1e-4)
    assert planned(10) == pytest.approx(planned(1), abs=1e-4)


def test_a_long_path_gets_a_small_detour_at_each_of_many_obstacles(shown):
    def zigzag(s):
        return s, np.sin(12 * np.pi * s)

    centers = np.array([zigzag(s) for s in np.arange(1, 12) / 12])
    scene = PlanningScene.of(clearance=0.01, obstacles=[sphere(center, 0.05) for center in centers])
    result = plan(shown(zigzag, duration=40.0, samples=3000), scene)
    assert np.linalg.norm(densely(result.path.positions)[:, None] - centers, axis=2).min() >= 0.06
    assert result.deviation < 0.12


def test_a_thin_wall_is_passed_round_even_with_no_clearance(shown):
    scene = PlanningScene.of(clearance=0, obstacles=[{"box": {"center": [0.5, 0], "size": [0.001, 0.5]}}])
    x, y = plan(shown(lambda s: (s, 0)), scene).path.positions.T
    assert abs(y[np.abs(x - 0.5).argmin()]) > 0.24


def test_via_points_are_met_beside_an_obstacle(shown):
    vias = [{"time": 1.5, "position": [0.8, -0.1]}, {"time": 0.503, "position": [0.15, 0.2]}]
    result = plan(
        shown(lambda s: (s, 0)), PlanningScene.of(via_points=vias, obstacles=[sphere([0.5, 0], 0.1)])
    )
    met = result.path.at(np.array([1.5, 0.503])).positions
    assert met == pytest.approx(np.array([via["position"] for via in vias]), abs=2e-4)
    assert result.clearance >= 0.02


def test_a_users_cost_chooses_the_side(shown):
    line = shown(lambda s: (s, 0))
    scene = PlanningScene.of(obstacles=[sphere([0.5, 0], 0.1)])
    for side in (-1, 1):
        result = plan(line, scene, costs=[lambda _, points, side=side: 10 * (-side * points[..., 1]).clip(0)])
        assert (side * result.path.positions[:, 1]).max() > 0.12
    with pytest.raises(InputError, match="a cost must return"):
        plan(line, scene, costs=[lambda times, points: np.nan])


def test_a_seed_repeats_and_updates_are_reported(shown):
    line = shown(lambda s: (s, 0))
    scene = PlanningScene.of(obstacles=[sphere([0.5, 0], 0.1)])
    updates = []
    first = plan(line, scene, on_update=updates.append).path.positions
    assert (plan(line, scene).path.positions == first).all()
    assert (plan(line, scene, PlanSettings(seed=1)).path.positions != first).any()
    assert [update.number for update in updates] == list(range(31))
    assert updates[-1].cost < updates[1].cost < updates[0].cost


def test_a_stray_point_is_avoided_if_it_can_be_and_else_taken_for_noise(shown):
    line = shown(lambda s: (s, 0, 0))
    surface = np.random.default_rng(0).uniform(1, 1.1, (100, 3))
    avoided = plan(line, points=np.vstack([surface, [0.5, 0, 0]]))
    assert np.linalg.norm(densely(avoided.path.positions) - [0.5, 0, 0], axis=1).min() >= 0.02
    assert avoided.ignored_strays == 0
    at_the_goal = plan(line, points=np.vstack([surface, [1, 0, 0]]))
    assert at_the_goal.ignored_strays == 1


@pytest.mark.parametrize(
    ("robot", "scale", "height"), [("panda", 1, 0.2), ("zu7", 1, 0.2), ("youbot", 0.4, 0)]
)
def test_each_arm_follows_its_path_within_limits_and_clear(shown, robot, scale, height):
    demo = shown(lambda s: (0.5 * scale, scale * (0.4 - 0.8 * s), height), duration=4.0)
    ball = sphere([0.5 * scale, 0, height - 0.08 * scale], 0.08 * scale)
    scene = PlanningScene.of(robot=robot, table=height - 0.2, obstacles=[ball])
    result = plan(demo, scene)
    arm = load_arm(robot)
    positions, rotations = arm.tool_pose(result.joints)
    assert positions == pytest.approx(result.path.positions, abs=1e-5)
    assert rotations[:, 2, 2] == pytest.approx(-1)
    assert ((arm.lower <= result.joints) & (result.joints <= arm.upper)).all()
    assert (np.abs(np.diff(result.joints, axis=0)) <= 0.01 * arm.max_speed).all()
    assert arm.clearance(densely(result.joints), result.problem.obstacles, scene.table).least.min() >= 0.02


def test_the_elbow_avoids_what_the_tool_never_comes_near(sweep):
    arm = load_arm("panda")
    free = plan(sweep, PlanningScene(robot="panda"))
    elbow = arm.frames(free.joints[200])[4, :, 3] + [0, 0, 0.1]
    result = plan(sweep, PlanningScene.of(robot="panda", obstacles=[sphere(elbow, 0.04)]))
    assert arm.clearance(free.joints, result.problem.obstacles).obstacles.min() < 0
    assert result.problem.obstacles.distance(free.path.positions).min() > 0.2
    assert arm.clearance(densely(result.joints), result.problem.obstacles).obstacles.min() >= 0.02


def test_the_plan_begins_at_the_given_joints(sweep):
    joints = [0.6, 0.1, 0.1, -2.0, 0.0, 2.1, 1.2]
    result = plan(sweep, PlanningScene.of(robot="panda", start_joints=joints, obstacles=[ON_THE_SWEEP]))
    assert result.joints[0] == pytest.approx(joints)
    assert result.velocities[[0, -1]] == pytest.approx(0)


CRANE = """<robot name="crane">
  <link name="base"/> <link name="mast"/> <link name="boom"/> <link name="jib"/> <link name="tool0"/>
  <joint name="slew" type="continuous"> <parent link="base"/> <child link="mast"/>
    <origin xyz="0 0 0.4"/> <axis xyz="0 0 1"/> <limit velocity="2" effort="9"/> </joint>
  <joint name="luff" type="revolute"> <parent link="mast"/> <child link="boom"/>
    <origin xyz="0.1 0 0"/> <axis xyz="0 1 0"/> <limit lower="-2" upper="2" velocity="2" effort="9"/> </joint>
  <joint name="bend" type="revolute"> <parent link="boom"/> <child link="jib"/>
    <origin xyz="0.3 0 0"/> <axis xyz="0 1 0"/> <limit lower="-2" upper="2" velocity="2" effort="9"/> </joint>
  <joint name="tip" type="fixed"> <parent link="jib"/> <child link="tool0"/> <origin xyz="0.3 0 0"/> </joint>
</robot>"""


@pytest.mark.parametrize("slew", [7.0, -40.0])
def test_an_endless_joint_starts_where_it_stands(tmp_path, shown, slew):
    (tmp_path / "crane.urdf").write_text(CRANE)
    dip = shown(lambda s: (0.5, 0.05 * np.sin(np.pi * s), 0.4 - 0.1 * np.sin(np.pi * s)))
    start = (slew, -0.6, 1.2)
    position = load_arm(tmp_path / "crane.urdf").tool_pose(start)[0]
    result = plan(
        dip, PlanningScene(robot=str(tmp_path / "crane.urdf"), start_joints=start, goal=tuple(position))
    )
    assert result.joints[0] == pytest.approx(start)
    assert np.abs(result.joints[:, 0] - slew).max() < 0.2


def test_a_scene_can_name_moveits_limits(tmp_path, sweep):
    slow = {"has_acceleration_limits": True, "max_acceleration": 0.1}
    limits = json.dumps({"joint_limits": dict.fromkeys(load_arm("panda").joint_names, slow)})
    (tmp_path / "slow.yaml").write_text(limits)
    (tmp_path / "scene.yaml").write_text("robot: panda\njoint_limits: slow.yaml")
    result = plan(sweep, read_scene(tmp_path / "scene.yaml"))
    assert 0.05 < np.abs(result.accelerations).max() <= 0.1


def test_the_arms_links_need_not_keep_the_obstacles_clearance_from_each_other(shown):
    arm = load_arm("panda")
    folded = np.linspace([0, -0.3, 0, -2.6, 0, 1.9, 0.8], [0, -0.3, 0, -3.0, 0, 1.2, 0.8], 400)
    start = folded[(arm.clearance(folded, table=None).itself < 0.018).argmax()]
    assert 0.005 < arm.clearance(start, table=None).itself < 0.018
    x, y, z = arm.tool_pose(start)[0]
    away = shown(lambda s: (x + 0.2 * s, y, z + 0.1 * s))
    result = plan(away, PlanningScene(robot="panda", start_joints=tuple(start), clearance=0.03))
    assert result.clearance >= 0.03
    assert arm.clearance(result.joints).itself.min() > 0.003


def test_a_hasty_demonstration_is_slowed(sweep):
    result = plan(Trajectory(sweep.times / 20, sweep.positions), PlanningScene(robot="panda"))
    assert 0.85 < (np.abs(result.velocities) / load_arm("panda").max_speed).max() <= 1


@pytest.mark.parametrize(
    ("keys", "reason", "message"),
    [
        (
            {"goal": [0.45, 0, 0.3], "obstacles": [ON_THE_SWEEP]},
            Reason.IN_COLLISION,
            "goal .* inside an obstacle",
        ),
        ({"goal": [1.5, 0, 0.3]}, Reason.OUT_OF_REACH, "goal .* out of the panda's reach"),
        ({"goal": [0.45, -0.4, 0.01]}, Reason.IN_COLLISION, "the table"),
        ({"duration": 0.2}, Reason.TOO_FAST, "speed limit"),
        (
            {"obstacles": [{"box": {"center": [1.165, 0, 1], "size": [2, 0.01, 2]}}], "clearance": 0.03},
            Reason.NO_SAFE_PATH,
            "an obstacle",
        ),
    ],
)
def test_refusals_give_the_reason(sweep, keys, reason, message):
    with pytest.raises(NoPlanError, match=message) as refusal:
        plan(sweep, PlanningScene.of(robot="panda", **keys), PlanSettings(attempts=1))
    assert refusal.value.reason is reason


def test_centimetres_and_late_via_points_are_bad_input(sweep):
    with pytest.raises(InputError, match="look like centimetres"):
        plan(Trajectory(sweep.times, 100 * sweep.positions), PlanningScene(robot="panda"))
    with pytest.raises(InputError, match="within the motion's 4 s"):
        plan(sweep, PlanningScene.of(via_points=[{"time": 5, "position": [0, 0, 0]}]))


@pytest.mark.skipif("DRILLYARD_TEST_DATA" not in os.environ, reason="needs the RoboTasks demonstrations")
def test_real_demonstrations_are_safe_on_the_pandas_own_meshes():
    folder = Path(os.environ["DRILLYARD_TEST_DATA"], "robottasks")
    command = [sys.executable, "-m", "benchmarks.dmp_safety", folder, "--scenes", "20", "--seed", "7"]
    found = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[5]))
    assert found["violations"] == []
    assert found["planned"] >= 19

import mujoco
import numpy as np
import pytest

from drillyard.arm import BUILT_IN, Obstacles, load_arm
from drillyard.arm.geometry.frames import X_AXIS, Y_AXIS, Z_AXIS
from drillyard.arm.model import POINTING_DOWN, REACHED
from drillyard.core.errors import InputError


@pytest.mark.parametrize("name", BUILT_IN)
def test_kinematics_agree_with_mujoco(name):
    arm = load_arm(name)
    model = arm.spec().compile()
    data = mujoco.MjData(model)
    joints = arm.random_joints(np.random.default_rng(0), 20)
    positions, rotations = arm.tool_pose(joints)
    for posture, position, rotation in zip(joints, positions, rotations, strict=True):
        data.qpos = posture
        mujoco.mj_kinematics(model, data)
        assert position == pytest.approx(data.site(arm.tool_site).xpos)
        assert rotation.ravel() == pytest.approx(data.site(arm.tool_site).xmat)


@pytest.mark.parametrize(
    ("name", "position"),
    [
        ("panda", [0.088, 0, 0.333 + 0.316 + 0.384 - 0.107 - 0.1034]),
        ("zu7", [0.36 + 0.30353, 0.11501 - 0.107, 0.12015 - 0.1135]),
        ("youbot", [0.024 + 0.033 - 0.002, 0, 0.096 + 0.019 + 0.155 + 0.135 + 0.13 + 0.08]),
    ],
)
def test_tool_at_zero_follows_from_the_makers_dimensions(name, position):
    arm = load_arm(name)
    at_zero, _ = arm.tool_pose(np.zeros(arm.dof))
    assert at_zero == pytest.approx(position)


@pytest.mark.parametrize("name", BUILT_IN)
def test_home_is_clear_and_points_down(name):
    arm = load_arm(name)
    assert arm.clearance(arm.home).least > 0.02
    _, rotation = arm.tool_pose(arm.home)
    assert rotation[:, Z_AXIS] == pytest.approx([0, 0, -1], abs=0.01)


@pytest.mark.parametrize(("name", "match"), [("panda", "pose"), ("zu7", "position"), ("youbot", "axis")])
def test_solve_reaches_poses_within_limits(name, match):
    arm = load_arm(name)
    known = arm.random_joints(np.random.default_rng(1), 200)
    positions, rotations = arm.tool_pose(known)
    joints, misses = arm.solve(positions, known + 0.1, rotations, match)
    found = misses < REACHED
    assert found.mean() > 0.9
    assert ((arm.lower <= joints) & (joints <= arm.upper)).all()
    reached, turned = arm.tool_pose(joints[found])
    assert reached == pytest.approx(positions[found], abs=REACHED)
    columns = {"pose": [X_AXIS, Y_AXIS, Z_AXIS], "axis": [Z_AXIS], "position": []}[match]
    assert turned[..., columns] == pytest.approx(rotations[found][..., columns], abs=1e-4)


def test_a_half_turn_is_not_mistaken_for_a_match():
    arm = load_arm("panda")
    position, rotation = arm.tool_pose(arm.home)
    _, misses = arm.follow([position], arm.home, rotation @ np.diag([-1, -1, 1]), iterations=0)
    assert misses[0] > 0.4


def test_postures_are_empty_out_of_reach():
    arm = load_arm("panda")
    assert len(arm.postures([0.5, 0, 0.3])) > 5
    assert len(arm.postures([1.2, 0, 0.3])) == 0


def test_follow_is_continuous_and_pushes_move_only_the_elbow():
    arm = load_arm("panda")
    line = np.linspace([0.4, 0.3, 0.3], [0.4, -0.3, 0.3], 200)
    start = arm.postures(line[0])[0]
    plain, _ = arm.follow(line, start)
    pushed, misses = arm.follow(line, start, pushes=np.eye(7)[2] * 0.005)
    assert misses.max() < REACHED
    assert np.abs(np.diff(pushed, axis=0)).max() < 0.02
    assert np.abs(pushed - plain).max() > 0.2
    positions, rotations = arm.tool_pose(pushed)
    assert positions == pytest.approx(line, abs=1e-6)
    assert rotations[-1] == pytest.approx(POINTING_DOWN, abs=1e-5)


def test_clearance_agrees_with_mujoco():
    arm = load_arm("panda")
    spec = arm.spec()
    spec.worldbody.add_geom(
        name="ball", type=mujoco.mjtGeom.mjGEOM_SPHERE, pos=[0.3, 0, 0.6], size=[0.05] * 3
    )
    spec.worldbody.add_geom(name="table", type=mujoco.mjtGeom.mjGEOM_PLANE, pos=[0, 0, -0.1], size=[1, 1, 1])
    model = spec.compile()
    data = mujoco.MjData(model)

    def least(name, first_body):
        geoms = np.flatnonzero(model.geom_bodyid >= model.body(first_body).id)
        return min(mujoco.mj_geomDistance(model, data, geom, model.geom(name).id, 9, None) for geom in geoms)

    for posture in arm.random_joints(np.random.default_rng(2), 50):
        data.qpos = posture
        mujoco.mj_kinematics(model, data)
        found = arm.clearance(posture, Obstacles(spheres=[[0.3, 0, 0.6, 0.05]]), table=-0.1)
        assert found.obstacles == pytest.approx(least("ball", "panda_link1"))
        assert found.table == pytest.approx(least("table", "panda_link2"))


def test_a_folded_arm_meets_itself():
    arm = load_arm("zu7")
    assert arm.clearance([0, 1.57, -3.05, 1.57, 1.57, 0]).itself < 0


def test_horizon_only_caps_distances():
    arm = load_arm("panda")
    joints = arm.random_joints(np.random.default_rng(3), 300).reshape(3, 100, 7)
    obstacles = Obstacles(points=np.random.default_rng(3).uniform(-1, 1, (100, 3)))
    whole = arm.clearance(joints, obstacles)
    capped = arm.clearance(joints, obstacles, horizon=0.05)
    assert np.minimum(whole, 0.05) == pytest.approx(np.array(capped))


def test_swept_clearance_finds_what_lies_between_samples():
    arm = load_arm("panda")
    turn_of_base = np.eye(7)[0]
    left = arm.home + turn_of_base
    right = arm.home - turn_of_base
    tool_at_home, _ = arm.tool_pose(arm.home)
    obstacles = Obstacles(points=[tool_at_home - [0, 0, 0.03]])
    assert arm.clearance([left, right], obstacles).obstacles.min() > 0.1
    dense = arm.clearance(np.linspace(left, right, 5000), obstacles).obstacles.min()
    assert dense - 0.0011 < arm.swept_clearance(left, right, obstacles).obstacles <= dense < 0.02


def test_bad_joints_are_refused():
    with pytest.raises(InputError, match="has 7 joints"):
        load_arm("panda").tool_pose([0, 0])
    with pytest.raises(InputError, match="finite"):
        load_arm("panda").clearance([np.nan] * 7)

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import drillyard  # noqa: F401
from drillyard.arm import load_arm
from drillyard.core.errors import InputError
from drillyard.envs.episodes import Purpose, StreamPosition
from drillyard.reach.evaluation import inverse_kinematics
from drillyard.reach.guard import Guard
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.episodes import reachable
from drillyard.reach.task.simulators import MujocoArms
from drillyard.reach.task.task import ReachTask

HOME = [0, 1.57, -1.57, 1.57, 1.57, 0]
GANTRY = """<robot name="gantry">
  <link name="base"/><link name="tool0"/>
  <link name="boom"><collision><geometry><box size="0.3 0.04 0.04"/></geometry></collision></link>
  <link name="ram"><collision><geometry><sphere radius="0.02"/></geometry></collision></link>
  <joint name="turn" type="continuous">
    <parent link="base"/><child link="boom"/><origin xyz="0 0 0.5"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="push" type="prismatic">
    <parent link="boom"/><child link="ram"/><origin xyz="0.4 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="0" upper="0.6" velocity="0.25" effort="50"/>
  </joint>
  <joint name="end" type="fixed"><parent link="ram"/><child link="tool0"/></joint>
</robot>"""


def arms(count, **values):
    return gymnasium.make_vec("drillyard/Reach-v0", num_envs=count, **values)


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("values", [{}, {"task": "workspace"}, {"observation": "plain"}, {"sim": "mujoco"}])
def test_gymnasium_accepts_it(values):
    check_env(gymnasium.make("drillyard/Reach-v0", **values).unwrapped)


def test_actions_are_joint_speeds_within_the_limit():
    env = gymnasium.make("drillyard/Reach-v0")
    _, first = env.reset(seed=0)
    *_, info = env.step([1, -2, 100, 0, 0, -100])
    assert first["joint_positions"].tolist() == HOME and (info["target"] == first["target"]).all()
    assert info["joint_positions"] - HOME == pytest.approx([0.05, -0.1, 0.157, 0, 0, -0.157])


def test_one_arm_is_a_batch_of_one():
    env, batch = gymnasium.make("drillyard/Reach-v0", task="workspace"), arms(1, task="workspace")
    assert (env.reset(seed=3)[0] == batch.reset(seed=3)[0][0]).all()
    for action in np.random.default_rng(0).uniform(-3, 3, (20, 6)):
        single, many = env.step(action), batch.step(action[None])
        assert (single[0] == many[0][0]).all() and single[1] == many[1][0]


def test_episodes_end_at_the_target_or_the_time_limit_and_restart_in_the_same_step():
    envs = arms(2, max_steps=12)
    _, first = envs.reset(seed=0)
    solver, ends = inverse_kinematics(envs.task), {}
    for step in range(1, 13):
        _, rewards, terminated, truncated, info = envs.step(solver(None, np.arange(2)) * [[1], [0]])
        for arm in np.flatnonzero(terminated | truncated):
            ends.setdefault(arm, (step, terminated[arm], rewards[arm], info))
    (step, reached, reward, info), (limit, idle_reached, *_) = ends[0], ends[1]
    assert (step < 12, reached, 20 < reward < 21, limit, idle_reached) == (True, True, True, 12, False)
    tip, _ = envs.task.arm.tool_pose(info["final_info"]["joint_positions"][0])
    assert np.linalg.norm(tip - first["target"][0]) < 0.01
    assert info["joint_positions"][0].tolist() == HOME and (info["target"][0] != first["target"][0]).all()


@pytest.mark.parametrize("robot", ["zu7", "panda", "youbot"])
def test_no_pushing_takes_an_arm_past_its_limits_or_through_anything(robot):
    envs, rng = (
        arms(32, task="workspace", robot=robot, max_steps=1000, tolerance=0.001),
        np.random.default_rng(0),
    )
    arm, path = envs.task.arm, [envs.reset(seed=0)[1]["joint_positions"]]
    for action in np.repeat(rng.uniform(-6, 6, (3, 32, arm.dof)), 25, axis=0):
        path.append(envs.step(action)[4]["joint_positions"])
    path = np.array(path)
    assert ((arm.lower <= path) & (path <= arm.upper)).all()
    assert (np.abs(np.diff(path, axis=0)) <= 0.05 * arm.max_speed + 1e-9).all()
    clearance = arm.clearance(np.linspace(path[:-1], path[1:], 8), horizon=0.05)
    assert 0 < clearance.table.min() < 0.015 and clearance.itself.min() > 0


def test_an_arm_that_starts_too_near_the_table_may_only_leave():
    arm = load_arm("zu7")
    sinking = np.linspace(arm.home, [0, 0.5, -1.57, 1.57, 1.57, 0], 500)
    low = sinking[np.argmax(arm.clearance(sinking).table < 0.002)]
    speeds = Guard(arm, 0.05).safe_speeds([low, low], [[0, -1, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0]])
    assert speeds[:, 1] == pytest.approx([0, 1])


def test_table_targets_fill_their_box_and_workspace_targets_surround_the_base():
    table, workspace = (arms(1000, task=task).reset(seed=0)[1] for task in ("table", "workspace"))
    assert table["target"].min(axis=0) == pytest.approx([0.25, -0.35, 0.1], abs=0.005)
    assert table["target"].max(axis=0) == pytest.approx([0.6, 0.35, 0.55], abs=0.005)
    assert (np.ptp(workspace["target"], axis=0) > [1.4, 1.4, 0.8]).all() and workspace["target"][
        :, 2
    ].min() > 0.1
    assert (np.ptp(workspace["joint_positions"], axis=0) > 3).all()
    assert reachable(load_arm("zu7"), np.vstack([table["target"], workspace["target"]])).all()


def test_episodes_do_not_depend_on_batching_and_differ_by_purpose():
    def stream(purpose):
        return ReachTask(ReachSettings(), 1).stream(StreamPosition(7, purpose))

    whole, parts = stream(Purpose.TRAINING).take(100)["target"], stream(Purpose.TRAINING)
    assert (np.vstack([parts.take(count)["target"] for count in (1, 40, 59)]) == whole).all()
    assert not np.isin(stream(Purpose.EVALUATION).take(100)["target"], whole).any()


def test_a_users_urdf_with_a_sliding_joint(tmp_path):
    (tmp_path / "gantry.urdf").write_text(GANTRY)
    envs = arms(4, robot=tmp_path / "gantry.urdf", task="workspace", max_steps=1000, tolerance=0.001)
    envs.reset(seed=0)
    assert envs.single_action_space.high.tolist() == [1, 0.25]
    for _ in range(50):
        *_, info = envs.step(np.tile([0, 1], (4, 1)))
    # The ball stops within one step of a centimetre above the table.
    assert info["joint_positions"][:, 1] == pytest.approx(0.464, abs=0.007)


def test_mujoco_lags_behind_its_command_and_feels_the_table():
    arm, first = load_arm("zu7"), np.array([0])
    simulator = MujocoArms(arm, 1, period=0.05, servo_lag=0.01)
    (joints,) = simulator.advance(first, np.array([[1.0, 0, 0, 0, 0, 0]]))
    assert joints - HOME == pytest.approx([0.05 - 0.01, 0, 0, 0, 0, 0], abs=0.01) and joints[0] < 0.045
    assert not simulator.touched[0]
    for _ in range(30):
        simulator.advance(first, np.array([[0, -1.0, 0, 0, 0, 0]]))
    assert simulator.touched[0]


def test_mujoco_ignores_only_the_links_that_overlap_by_design(tmp_path):
    # The ball, two joints further on, never leaves the boom's large box.
    wrist = """<link name="wrist"><inertial><mass value="1"/>
    <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="twist" type="continuous"><parent link="boom"/><child link="wrist"/><axis xyz="1 0 0"/></joint>"""
    urdf = (
        GANTRY.replace("0.3 0.04 0.04", "1 0.2 0.2")
        .replace("0.6", "0.01")
        .replace("</robot>", f"{wrist}</robot>")
    )
    (tmp_path / "gantry.urdf").write_text(
        urdf.replace('"boom"/><child link="ram"', '"wrist"/><child link="ram"')
    )
    simulator = MujocoArms(load_arm(tmp_path / "gantry.urdf"), 1, period=0.05, servo_lag=0.01)
    model, first = simulator.model, np.array([0])
    excluded = [
        {model.body(pair >> 16).name, model.body(pair & 0xFFFF).name} for pair in model.exclude_signature
    ]
    assert excluded == [{"boom", "ram"}]

    simulator.place(first, np.zeros((1, 3)))
    simulator.advance(first, np.zeros((1, 3)))
    assert not simulator.touched[0]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"task": "shelf"}, "'table' or 'workspace'"),
        ({"robot": "ur99"}, "unknown robot"),
        ({"box_low": (2, 2, 2), "box_high": (3, 3, 3)}, "reaches no target between"),
        ({"box_low": (1, 0, 0)}, "lies above box_high"),
        ({"task": "workspace", "min_height": 5}, "reaches no target above"),
    ],
)
def test_bad_tasks_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        arms(1, **values)


@pytest.mark.parametrize(("action", "message"), [([[0] * 5], "6 values"), ([[np.nan] * 6], "finite")])
def test_bad_actions_are_refused(action, message):
    envs = arms(1)
    envs.reset(seed=0)
    with pytest.raises(InputError, match=message):
        envs.step(action)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_unknown_reset_options_and_ignored_keywords_are_refused(make):
    with pytest.raises(InputError, match="unknown reset option 'evaluation'"):
        make("drillyard/Reach-v0").reset(options={"evaluation": True})
    with pytest.raises(InputError, match="servo_lag would have no effect"):
        make("drillyard/Reach-v0", servo_lag=0.1)

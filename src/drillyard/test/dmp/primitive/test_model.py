import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drillyard.core.errors import InputError
from drillyard.dmp import DMP, Trajectory
from drillyard.dmp.primitive.quaternions import matrices_of
from drillyard.dmp.primitive.trajectory import ease


def s_curve(s):
    return s, 0.3 * np.sin(2 * np.pi * s)


def farthest(path, expected):
    return np.linalg.norm(path.positions - expected.at(path.times).positions, axis=1).max()


@pytest.mark.parametrize("dimensions", [1, 2, 7, 20])
def test_a_fit_follows_the_demonstration_in_any_dimension(shown, dimensions):
    demo = shown(lambda s: [np.sin((1 + axis % 5) * s) for axis in range(dimensions)])
    path = DMP.fit(demo).rollout()
    assert farthest(path, demo) < 0.01 * dimensions**0.5
    assert path.positions[[0, -1]] == pytest.approx(demo.positions[[0, -1]])


def test_a_long_motion_gets_more_bases_or_is_refused_but_is_never_flattened(shown):
    times = np.linspace(0, 60, 4000)
    demo = Trajectory(times, np.column_stack([times / 60, 0.3 * np.sin(np.pi * times * 1.2) ** 2]))
    assert farthest(DMP.fit(demo).rollout(), demo) < 0.02
    with pytest.raises(InputError, match="too intricate"):
        DMP.fit(shown(lambda s: (s, 0.3 * np.sin(700 * np.pi * s)), samples=4000))


def test_several_demonstrations_are_averaged_whatever_their_pace(shown):
    demos = [shown(lambda s, h=h: (s, h * np.sin(np.pi * s)), time) for h, time in ((0.1, 1.0), (0.3, 3.0))]
    path = DMP.fit(demos).rollout()
    assert path.positions[:, 1] == pytest.approx(0.2 * np.sin(np.pi * path.positions[:, 0]), abs=0.003)
    assert path.duration == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("travel", [0, 0.5])
def test_a_bump_between_equal_ends_survives_a_goal_moved_by_a_centimetre(shown, travel):
    dmp = DMP.fit(shown(lambda s: (travel * s, 0.2 * np.sin(np.pi * s))))
    path = dmp.adapted(goal=[travel, 0.01]).rollout()
    assert path.positions[:, 1].max() == pytest.approx(0.205, abs=0.003)
    assert path.positions[-1] == pytest.approx([travel, 0.01])


def test_an_s_curve_shrinks_whole(shown):
    path = DMP.fit(shown(s_curve)).adapted(start=[1, 1], goal=[1.2, 1]).rollout()
    assert farthest(path, shown(lambda s: 1 + np.array(s_curve(s)) / 5)) < 0.001


def test_a_reversed_arch_stays_above_the_table(shown):
    dmp = DMP.fit(shown(lambda s: (s, 0, 0.3 * np.sin(np.pi * s))))
    assert dmp.adapted(goal=[-1, 0, 0]).rollout().positions[:, 2].max() == pytest.approx(0.3, abs=0.003)


def test_a_doubled_duration_keeps_the_path(shown):
    assert farthest(DMP.fit(shown(s_curve)).adapted(duration=4).rollout(), shown(s_curve, 4.0)) < 0.005


def test_uneven_stamps_and_pauses(shown):
    times = np.sort([0, 6, *np.random.default_rng(0).uniform(0, 6, 400)])
    path = DMP.fit(Trajectory(times + 1.7e9, np.column_stack(s_curve(ease(times / 2 - 1))))).rollout()
    assert path.positions == pytest.approx(np.column_stack(s_curve(ease(path.times / 2 - 1))), abs=0.005)


@pytest.mark.parametrize("time", [0.0, 1.0, 1.99])
def test_a_goal_moved_in_mid_motion_gives_no_jump_in_velocity(shown, time):
    before = DMP.fit(shown(s_curve)).rollout(step=0.001)
    after = before.redirected(time, [1.3, 0.4])
    velocities = np.diff(after.positions, axis=0) / 0.001
    assert after.positions[after.times <= time] == pytest.approx(before.positions[before.times <= time])
    assert after.positions[-1] == pytest.approx([1.3, 0.4])
    assert np.abs(np.diff(velocities, axis=0, append=0)).max() < 0.02 < np.abs(velocities).max() / 50


def test_orientation_is_learned_through_three_quarters_of_a_turn_and_flipped_signs(shown):
    demo = shown(s_curve)
    turns = Rotation.from_euler("zx", np.outer(demo.positions[:, 0], [1.5 * np.pi, 0.5]))
    signs = np.random.default_rng(0).choice([-1, 1], (200, 1))
    dmp = DMP.fit(Trajectory(demo.times, demo.positions, signs * np.roll(turns.as_quat(), 1, axis=1)))
    assert matrices_of(dmp.at(demo.times / 2).orientations) == pytest.approx(turns.as_matrix(), abs=0.02)
    wanted = np.roll((turns[-1] * Rotation.from_rotvec([0, 0.4, 0])).as_quat(), 1)
    assert abs(dmp.adapted(goal_orientation=wanted).rollout().orientations[-1] @ wanted) == pytest.approx(1)


def test_saving_and_loading_change_nothing(shown, tmp_path):
    demo = shown(s_curve)
    turns = np.column_stack([np.cos(demo.times), np.sin(demo.times), np.zeros((200, 2))])
    dmp = DMP.fit(Trajectory(demo.times, demo.positions, turns))
    dmp.save(tmp_path / "dmp.json")
    before = dmp.rollout()
    after = DMP.load(tmp_path / "dmp.json").rollout()
    assert (before.positions == after.positions).all() and (before.orientations == after.orientations).all()


VERSION_1 = {"drillyard_dmp": 1, "start": [0], "goal": [1], "duration": 1.0, "rotation": None, "anchor": None}
VERSION_1["weights"] = [[1], [-2], [3], [0], [1]]


def test_version_1_files_keep_their_meaning(tmp_path):
    (tmp_path / "dmp.json").write_text(json.dumps(VERSION_1))
    positions = DMP.load(tmp_path / "dmp.json").at(np.array([0.25, 0.5, 0.75])).positions
    assert positions[:, 0] == pytest.approx([0.468985, 0.920838, 1.000537], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"drillyard_dmp": 2}, "newer"), ({"weights": [[1]]}, "weights"), ({"goal": [1, 2]}, "goal must be")],
)
def test_damaged_files_are_refused(tmp_path, change, message):
    (tmp_path / "dmp.json").write_text(json.dumps(VERSION_1 | change))
    with pytest.raises(InputError, match=message):
        DMP.load(tmp_path / "dmp.json")

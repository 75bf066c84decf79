"""`reset` with a start or a goal."""

import gymnasium
import numpy as np
import pytest

from drillyard.core.errors import InputError


@pytest.fixture(scope="module")
def envs():
    return gymnasium.make_vec("drillyard/Reach-v0", num_envs=2)


def test_a_start_and_a_goal_are_chosen_together_or_alone(envs):
    arm = envs.task.arm
    starts = arm.home + np.array([[0.1], [-0.1]])
    _, info = envs.reset(seed=0, options={"start": starts, "goal": [0.4, 0.1, 0.3]})
    assert (
        np.array_equal(info["joint_positions"], starts) and info["target"].tolist() == [[0.4, 0.1, 0.3]] * 2
    )
    assert info["tip"] == pytest.approx(arm.tool_pose(starts)[0])
    drawn = envs.reset(seed=0)[1]["target"]
    assert np.array_equal(envs.reset(seed=0, options={"start": starts})[1]["target"], drawn)


def test_an_impossible_start_or_goal_is_refused(envs):
    arm = envs.task.arm
    postures = arm.random_joints(np.random.default_rng(0), 50)
    under_the_table = postures[arm.tool_pose(postures)[0][:, 2].argmin()]
    for options, message in [
        ({"start": arm.upper + 0.1}, f"{arm.joint_names[0]} goes from"),
        ({"start": under_the_table}, "within 0.01 m of the table"),
        ({"start": [0, 0]}, r"got shape \(2,\)"),
        ({"goal": [3, 0, 0.3]}, r"reaches \[3.0, 0.0, 0.3\]"),
    ]:
        with pytest.raises(InputError, match=message):
            envs.reset(options=options)

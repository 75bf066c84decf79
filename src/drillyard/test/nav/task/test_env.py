import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from drillyard.core.errors import InputError
from drillyard.envs.task import Outcome


def make(count, **settings):
    return gymnasium.make_vec("drillyard/Nav-v0", num_envs=count, **settings)


def test_gymnasiums_checker_passes_and_an_image_is_rendered():
    env = gymnasium.make("drillyard/Nav-v0", stage=4, render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert len(np.unique(env.render().reshape(-1, 3), axis=0)) > 4


def test_a_time_limit_truncates_and_the_next_episode_begins_in_the_same_step():
    envs = make(3, stage=1, max_steps=2, lidar_noise=0)
    first, _ = envs.reset(seed=0)
    envs.step(np.full(3, 2))
    states, _, terminated, truncated, info = envs.step(np.full(3, 2))
    assert truncated.all() and not terminated.any() and (info["outcome"] == Outcome.TIME_LIMIT).all()
    assert (states[:, 2:] == first[:, 2:]).all()
    assert info["final_obs"][:, 2] == pytest.approx(first[:, 2] - 0.04875, abs=1e-5)


def test_one_robot_equals_the_first_of_a_batch():
    single, batch = gymnasium.make("drillyard/Nav-v0"), make(5)
    assert single.reset(seed=3)[0] == pytest.approx(batch.reset(seed=3)[0][0])
    for action in (0, 2, 4):
        assert single.step(action)[0] == pytest.approx(batch.step(np.full(5, action))[0][0])


def test_settings_shape_the_spaces_and_a_function_can_be_the_reward():
    envs = make(2, beams=100, turn_rates=[1, 0, -1], robot="waffle", reward=lambda step: step.action * 2)
    assert envs.reset(seed=0)[0].shape == (2, 52) and envs.single_action_space.n == 3
    assert envs.step(np.array([1, 2]))[1].tolist() == [2, 4]


@pytest.mark.parametrize("actions", [[5, 0], [-1, 0], [0.5, 1], [1]])
def test_a_wrong_action_is_refused(actions):
    envs = make(2)
    envs.reset(seed=0)
    with pytest.raises(InputError, match="actions"):
        envs.step(actions)


def test_training_goes_on_with_its_own_episodes_after_an_evaluation():
    plain, interrupted = make(8, stage=1), make(8, stage=1)
    for envs in (plain, interrupted):
        envs.reset(seed=5)
    interrupted.reset(options={"evaluation": True})
    assert np.array_equal(interrupted.reset()[0], plain.reset()[0])


def test_a_first_reset_for_evaluation_does_not_feed_training_its_episodes():
    envs = make(8, stage=1)
    envs.reset(options={"evaluation": True})
    evaluated, _ = make(16, stage=1).reset(options={"evaluation": True})
    assert not np.isin(envs.reset()[0][:, 0], evaluated[:, 0]).any()


def test_what_would_be_ignored_is_refused():
    for env in (make(2), gymnasium.make("drillyard/Nav-v0")):
        with pytest.raises(
            InputError, match="unknown reset option 'speed'; the choices are evaluation, goal"
        ):
            env.reset(options={"speed": 1})
    with pytest.raises(InputError, match="either stage or world"):
        make(2, stage=4, world="random")


def test_training_finds_its_own_random_rooms_again_after_an_evaluation():
    plain, interrupted = make(8, world="random"), make(8, world="random")
    for envs in (plain, interrupted):
        envs.reset(seed=5)
    interrupted.reset(options={"evaluation": True})
    assert np.array_equal(interrupted.reset()[0], plain.reset()[0])

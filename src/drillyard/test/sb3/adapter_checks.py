"""The adapter's tests. test_adapter.py runs them with a Python that has Stable-Baselines3."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from drillyard.core.errors import InputError
from drillyard.sb3 import Sb3VecEnv

STRAIGHT = 2


def arena(robots=2, **keywords):
    return gymnasium.make_vec("drillyard/Nav-v0", num_envs=robots, stage=1, **keywords)


def one_a_step(step):
    return np.ones(len(step.reached))


def test_it_gives_what_the_environment_gives_with_every_kind_of_end():
    ours, adapted = arena(32, max_steps=90), Sb3VecEnv(arena(32, max_steps=90))
    adapted.seed(3)
    assert (adapted.reset() == ours.reset(seed=3)[0]).all()
    actions = np.resize([STRAIGHT, STRAIGHT, STRAIGHT, 0], 32)  # some circle until their time is up
    ends = set()
    for _ in range(200):
        observations, rewards, terminated, truncated, info = ours.step(actions)
        seen, earned, dones, infos = adapted.step(actions)
        assert (seen == observations).all() and (earned == rewards.astype(np.float32)).all()
        assert dones.tolist() == (terminated | truncated).tolist() == list(map(bool, infos))
        for robot in np.flatnonzero(dones):
            assert (infos[robot]["terminal_observation"] == info["final_obs"][robot]).all()
            assert infos[robot]["TimeLimit.truncated"] == truncated[robot]
            ends.add((infos[robot]["is_success"], infos[robot]["TimeLimit.truncated"]))
    assert ends == {(True, False), (False, False), (False, True)}


def test_episodes_are_summed_from_each_start_and_survive_reward_scaling():
    envs = VecNormalize(Sb3VecEnv(arena(max_steps=3, reward=one_a_step)))
    envs.reset()
    envs.step(np.zeros(2, int))  # the next reset must forget it
    model = SimpleNamespace(predict=lambda observations, **_: (np.zeros(len(observations), int), None))
    assert evaluate_policy(model, envs, 4, return_episode_rewards=True) == ([3.0] * 4, [3] * 4)


def test_a_seed_and_options_count_for_the_next_reset_only():
    envs = Sb3VecEnv(arena())
    envs.seed(5)
    envs.set_options({"evaluation": True})
    first = envs.reset()
    assert (first == arena().reset(seed=5, options={"evaluation": True})[0]).all()
    assert (envs.reset() != first).any()


def test_continuous_actions_and_the_tasks_own_info():
    envs = Sb3VecEnv(gymnasium.make_vec("drillyard/Reach-v0", num_envs=2, max_steps=1))
    envs.reset()
    target = envs.reset_infos[1]["target"]
    *_, infos = envs.step(np.zeros((2, 6), np.float32))
    assert (infos[1]["target"] == target).all() and infos[1]["episode"]["l"] == 1


def test_pictures_and_attributes():
    envs = Sb3VecEnv(gymnasium.vector.VectorWrapper(arena(4, render_mode="rgb_array")))
    envs.reset()
    assert envs.render().shape == (800, 800, 3)
    assert [task.count for task in envs.get_attr("task", [0, 3])] == [4, 4]
    assert not envs.has_attr("nothing")
    envs.set_attr("note", 7)
    assert envs.get_attr("note") == [7] * 4
    envs.close()
    assert envs.get_attr("closed", 0) == [True]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Sb3VecEnv(gymnasium.make("drillyard/Nav-v0")), "what gymnasium.make_vec returns"),
        (lambda: Sb3VecEnv(gymnasium.make_vec("CartPole-v1", 2)), "resets in the step"),
        (lambda: Sb3VecEnv(arena()).set_options([{}, {}]), "give one dict"),
        (lambda: Sb3VecEnv(arena()).set_attr("note", 1, indices=0), "only some"),
    ],
)
def test_what_it_cannot_do_is_refused(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_another_environment_works_as_the_refusal_advises():
    options = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": "SameStep"}}
    envs = Sb3VecEnv(gymnasium.make_vec("CartPole-v1", 2, max_episode_steps=1, **options))
    envs.reset()
    *_, infos = envs.step(np.zeros(2, int))
    assert [info["episode"]["r"] for info in infos] == [1.0, 1.0]

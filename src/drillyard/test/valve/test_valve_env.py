import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from drillyard.core.errors import InputError
from drillyard.valve.env import ValveEnv
from drillyard.valve.grid import along_circle


def turn(env, steps=200):
    """The rewards of the best moves until the episode ends, and the last info."""
    info, rewards, ended = env.reset(seed=0)[1], [], False
    while not ended and len(rewards) < steps:
        _, reward, terminated, truncated, info = env.step(along_circle(env.task.settings, info["angle"]))
        rewards.append(reward)
        ended = terminated or truncated
    return rewards, info


def test_it_is_a_gymnasium_environment():
    check_env(gymnasium.make("drillyard/Valve-v0").unwrapped)
    envs = gymnasium.make_vec("drillyard/Valve-v0", num_envs=2)
    assert envs.reset(seed=0)[0].tolist() == [14, 14]
    assert envs.step(np.array([2, 6]))[1] * [1, -1] == pytest.approx([0.4, 0.4], abs=0.2)


@pytest.mark.parametrize(("direction", "sign"), [("counterclockwise", 1), ("clockwise", -1)])
def test_the_reward_is_the_angle_of_the_hinge(direction, sign):
    env = ValveEnv(direction=direction, turns=2)
    rewards, info = turn(env)
    assert info["is_success"] and 720 <= info["turned_degrees"] < 730
    assert sum(rewards) == pytest.approx(sign * env.task.rig.data.joint("valve").qpos[0])


@pytest.mark.parametrize(("reward", "paid"), [("sparse", 1), ("cells", 4)])
def test_the_other_rewards(reward, paid):
    assert [one for one in turn(ValveEnv(reward=reward))[0] if one] == [1] * paid


@pytest.mark.parametrize("reward", ["angle", "sparse", "cells"])
def test_rocking_earns_nothing(reward):
    env = ValveEnv(reward=reward, failure_cost=0)
    info = turn(env, steps=7)[1]
    assert info["turned_degrees"] > 90
    first, back, earned = env.task.turned, ValveEnv(direction="clockwise").task.settings, 0
    for way in [back, back, env.task.settings, env.task.settings] * 10:
        earned += env.step(along_circle(way, env.task.rig.angle))[1]
    assert earned == pytest.approx(env.task.turned - first if reward == "angle" else 0)


def test_moves_across_the_circle_fail_and_the_no_change_limit_ends_the_episode():
    env = ValveEnv(noise=0)
    env.reset()
    cells, rewards, _, truncated, infos = zip(*(env.step(action) for action in (0, 4, 0, 4, 0)), strict=True)
    assert (cells, truncated) == ((14,) * 5, (False,) * 4 + (True,))
    assert rewards == pytest.approx([-0.3] * 5, abs=1e-3) and all(info["failed"] for info in infos)


def test_outcomes_vary_but_a_seed_repeats_them():
    env = ValveEnv()
    turns = [(env.reset(seed=seed), env.step(2))[1][1] for seed in (0, 1, 0)]
    assert turns[0] == turns[2] != turns[1]


def test_more_friction_gives_less_turn():
    turns = [turn(ValveEnv(friction=friction), 1)[1]["turned_degrees"] for friction in (0, 0.3, 0.8, 5)]
    assert turns == sorted(turns, reverse=True) and abs(turns[-1]) < 0.1


@pytest.mark.parametrize(
    "valve",
    [{}, {"friction": 0}, {"friction": 1000}, {"radius": 0.08, "center": (0.17, -0.17, -0.05), "noise": 0.5}],
)
def test_random_moves_keep_the_grip_and_every_limit(valve):
    env, seen = ValveEnv(**valve), []
    rig, arm = env.task.rig, env.task.rig.arm
    env.task.on_tick = lambda: seen.append([rig.joints.copy(), rig.speeds.copy(), rig.torques.copy()])
    env.reset(seed=0, options={"degrees": 36000})
    for action in np.random.default_rng(0).integers(8, size=200):
        env.step(action if action % 2 else along_circle(env.task.settings, rig.angle))
        knob = env.task.settings.center + env.task.settings.radius * np.array(
            [math.cos(rig.angle), math.sin(rig.angle), 0]
        )
        position, rotation = arm.tool_pose(rig.joints)
        assert position == pytest.approx(knob, abs=0.002) and rotation[2, 2] < -0.99
    joints, speeds, torques = np.swapaxes(seen, 0, 1)
    assert (joints == joints.clip(arm.lower, arm.upper)).all()
    assert (np.abs(speeds) <= arm.max_speed).all() and (np.abs(torques) <= arm.max_torque).all()


@pytest.mark.parametrize("valve", [{"center": (0.5, 0, 0)}, {"center": (0.24, 0, 0.3)}, {"radius": 0.15}])
def test_a_circle_that_the_arm_cannot_follow_is_refused(valve):
    with pytest.raises(InputError, match="out of reach"):
        ValveEnv(**valve)


def test_a_reset_option_lasts_one_episode_and_an_unknown_one_is_refused():
    env = gymnasium.make("drillyard/Valve-v0", friction=0.1)
    env.reset(seed=0, options={"degrees": 5})
    assert env.step(2)[2]
    env.reset()
    assert not env.step(2)[2]
    with pytest.raises(InputError, match="did you mean 'degrees'"):
        env.reset(options={"degree": 90})
    with pytest.raises(InputError, match="degrees must be above 0"):
        env.reset(options={"degrees": "90"})

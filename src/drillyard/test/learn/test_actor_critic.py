import gymnasium
import numpy as np
import pytest
import tensorflow as tf
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode
from scipy.stats import norm

from drillyard.core.errors import InputError
from drillyard.learn.algorithms.ddpg import Ddpg
from drillyard.learn.algorithms.sac import Sac, soft_value, squashed_sample
from drillyard.learn.algorithms.td3 import Td3, smoothed
from drillyard.learn.deep.actor_critic import actor_loss, critic_loss
from drillyard.learn.deep.replay import Batch
from drillyard.learn.learner import Problem
from drillyard.learn.loop import Training
from drillyard.learn.settings import LoopSettings
from drillyard.learn.validation import Validation
from drillyard.runs.folder import Run
from drillyard.settings import build_parts

PENDULUM = {
    "steps": 24_000,
    "discount_factor": 0.97,
    "return_steps": 3,
    "reward_scale": 0.1,
    "learning_rate": 3e-3,
    "actor_learning_rate": 3e-3,
    "batch_size": 64,
    "min_replay_memory_size": 1000,
    "round_steps": 64,
    "round_updates": 16,
    "target_rate": 0.03,
    "saturation_cost": 0.003,
}
FIRST_ALPHA = 0.05


def learner_of(kind, inputs, actions, robots=1, start=None, **values):
    own = {"entropy_weight": FIRST_ALPHA} if kind is Sac else {}
    config, loop = build_parts([kind.settings, LoopSettings], PENDULUM, own, values)
    return kind(config, loop, Problem(Box(-9, 9, (inputs,)), actions, robots, start=start))


def pendulums(count):
    options = {"autoreset_mode": AutoresetMode.SAME_STEP}
    return gymnasium.make_vec("Pendulum-v1", count, "sync", vector_kwargs=options)


def test_the_critics_loss():
    # Targets: 0.5 × 2 + 0.9 × 10 = 10, and 0.5 × 4 at a terminal step. The third step has no weight.
    returns, discounts, weights = np.float32([[2, 4, 99], [0.9, 0, 0.9], [1, 1, 0]])
    batch = Batch(None, None, returns, discounts, None, weights)
    loss = critic_loss(tf.constant([7.0, 2, 0]), tf.constant([10.0, 50, 50]), batch, reward_scale=0.5)
    assert float(loss) == pytest.approx(9 / 3)


def test_the_actors_loss():
    assert float(actor_loss(tf.constant([1.0, 3]), tf.constant([[2.0], [4]]), 0.1)) == pytest.approx(1 - 2)


@pytest.mark.parametrize(("max_return", "loss"), [(None, 0), (5, 0), (-3, (0.5 * 3) ** 2)])
def test_ddpgs_targets_are_clipped_at_the_highest_return(max_return, loss):
    # New networks have no biases, so at zero every value is 0.
    learner = learner_of(Ddpg, 1, Box(-1, 1), max_return=max_return, reward_scale=0.5)
    zeros, ones = tf.zeros((2, 1)), tf.ones(2)
    weights = tf.constant(learner.snapshot()["state/online"])
    state = dict.fromkeys(["online", "target", "means", "squares"], weights)
    assert float(learner.update(state, Batch(zeros, zeros, 0 * ones, ones, zeros, ones), 1, 0.1)[1]) == loss


def test_td3s_smoothing_clips_the_noise_and_then_the_action():
    actions = smoothed(tf.constant([0.0, 0, 0.75]), tf.constant([0.25, -3, 0.5]), clip=0.5)
    assert actions.numpy().tolist() == [0.25, -0.5, 1]


def test_td3_takes_the_lower_target_critic_and_its_actor_rests_every_other_update():
    learner = learner_of(Td3, 1, Box(-1, 1), reward_scale=1, target_noise=0, hidden_layers=[4])
    online = learner.snapshot()["state/online"]
    actor, (first, second), _ = learner.split(np.arange(len(online)))
    target = online.copy()
    target[[first[-1], second[-1]]] = 5, 3  # the last biases, which at zero are the critics' values
    state = {"online": online, "target": target, "means": 0 * online, "squares": 0 * online}
    state = {key: tf.constant(vector) for key, vector in state.items()}
    zeros, ones = tf.zeros((2, 1)), tf.ones(2)
    at_zero = Batch(zeros, tf.zeros((2, 2, 1)), ones, 0.5 * ones, zeros, ones)
    assert float(learner.update(state, at_zero, tf.constant(1), 0.1)[1]) == (1 + 0.5 * 3) ** 2

    for count, actor_moves in ((1, False), (2, True)):
        after, _ = learner.update(state, at_zero._replace(observations=zeros + 1), tf.constant(count), 0.1)
        has_moved = after["online"].numpy() != online
        assert has_moved[actor].any() == actor_moves and has_moved[first].any() and has_moved[second].any()


def test_the_soft_value_takes_the_lower_critic():
    value = soft_value(tf.constant([[1.0, 5], [2, 4]]), tf.constant([-2.0, 1]), 0.5)
    assert value.numpy().tolist() == [2, 3.5]


def test_the_density_of_a_squashed_action():
    actions, logs = squashed_sample(tf.constant([[0.3, 0.0], [50, 0]]), tf.constant([[1.0], [0]]))
    drawn = 0.3 + np.exp(-1)
    assert float(actions[0, 0]) == pytest.approx(np.tanh(drawn))
    expected = norm.logpdf(drawn, 0.3, np.exp(-1)) - np.log(1 - np.tanh(drawn) ** 2)
    assert float(logs[0]) == pytest.approx(expected, abs=1e-5) and np.isfinite(logs[1])


@pytest.mark.parametrize("kind", [Ddpg, Td3, Sac])
def test_it_swings_a_pendulum_up(kind, tmp_path):
    envs = pendulums(16)
    learner = learner_of(kind, 3, envs.single_action_space, robots=16)
    Training(
        learner.loop, envs, learner, Validation(), Run.create(tmp_path / "run", "pendulum", {}, {})
    ).train()
    policy, (observations, _), total = learner.policy(), envs.reset(seed=10**6), 0
    for _ in range(200):
        observations, rewards, *_ = envs.step(policy.act(observations))
        total += rewards.mean()
    assert total > -300  # Doing nothing scores about -1,200, and the best control about -150.
    if kind is Sac:
        assert learner.metrics()["entropy_weight"] < 0.5 * FIRST_ALPHA


@pytest.mark.parametrize("kind", [Ddpg, Sac])
def test_actions_fill_lopsided_bounds(kind):
    learner = learner_of(kind, 3, Box(np.float32([0, -5]), np.float32([1, -3])), robots=500)
    actions = learner.act(np.zeros((500, 3)))
    assert np.r_[actions.min(axis=0), actions.max(axis=0)] == pytest.approx([0, -5, 1, -3], abs=0.03)
    assert learner.policy().act(np.zeros(3)).tolist() == [0.5, -4]


@pytest.mark.parametrize(("first", "second"), [(Ddpg, Sac), (Sac, Ddpg)])
def test_each_can_start_from_the_others_policy(first, second):
    actions, observations = Box(-2, 2, (2,)), np.eye(3)
    start = learner_of(first, 3, actions).policy()
    taken_over = learner_of(second, 3, actions, start=start, seed=1).policy()
    assert taken_over.act(observations) == pytest.approx(start.act(observations))


@pytest.mark.parametrize("actions", [Discrete(3), Box(-np.inf, np.inf, (2,)), Box(-1, 1, (2, 2))])
def test_other_actions_are_refused(actions):
    with pytest.raises(InputError, match="flat, bounded Box"):
        learner_of(Ddpg, 3, actions)

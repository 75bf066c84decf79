import numpy as np
import pytest
import tensorflow as tf
from gymnasium.spaces import Box, Discrete
from scipy.stats import norm

from drillyard.learn.algorithms.ppo import Ppo, PpoSettings, clipped_loss, value_loss
from drillyard.learn.algorithms.sac import Sac, SacSettings
from drillyard.learn.deep.distributions import Categorical, Gaussian
from drillyard.learn.deep.rollout import Rollout
from drillyard.learn.learner import Problem, Transition
from drillyard.learn.settings import LoopSettings

NO_DEVIATIONS = np.zeros(0)


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss", "slope"),
    [
        (1.1, 2, -2.2, -2),
        (1.5, 2, -2.4, 0),  # a good action has gained enough
        (0.5, 2, -1.0, -2),  # but its loss of chance is always undone
        (0.5, -2, 1.6, 0),
        (1.5, -2, 3.0, 2),
    ],
)
def test_the_clipped_loss(ratio, advantage, loss, slope):
    ratios = tf.constant([ratio])
    with tf.GradientTape() as tape:
        tape.watch(ratios)
        found = clipped_loss(ratios, tf.constant([float(advantage)]), tf.ones(1), clip_range=0.2)
    assert (float(found), float(tape.gradient(found, ratios)[0])) == pytest.approx((loss, slope))


def test_the_value_loss():
    assert float(value_loss(tf.constant([1.0, 5]), tf.constant([4.0, 99]), tf.constant([1.0, 0]))) == 9 / 2


def advantages(terminated=None, truncated=None, lost_after=None):
    """Of three steps with rewards of 1, 2 and 4, from states worth 2 to one worth 8. γ = λ = 0.5."""
    rollout = Rollout(horizon=3, robots=1, width=1, action=np.zeros((), int))
    for time, reward in enumerate([1, 2, 4]):
        step = Transition(
            None, None, reward, np.array(time == terminated), np.array(time == truncated), None, {}
        )
        rollout.add(0, 0, 0, 2, step)
        if time == lost_after:
            rollout.cut()
    return rollout.advantages(np.array([8.0]), discount=0.5, decay=0.5)[:, 0].tolist()


def test_advantages_sum_the_discounted_errors():
    # The errors are 1 + 1 - 2 = 0, then 2 + 1 - 2 = 1, then 4 + 4 - 2 = 6.
    assert advantages() == [0 + 2.5 / 4, 1 + 6 / 4, 6]


def test_nothing_follows_a_terminal_state():
    assert advantages(terminated=1) == advantages(terminated=1, lost_after=1) == [0, 2 - 2, 6]


def test_a_cut_step_is_not_learned_from():
    assert advantages(truncated=1) == advantages(lost_after=1) == [0, 0, 6]


def test_discrete_actions_are_drawn_by_the_softmax():
    distribution = Categorical(Discrete(3))
    chances = np.float32([0.25, 0.25, 0.5])
    outputs = np.tile(np.log(chances) + 100, (4000, 1))
    actions, logs = distribution.sample(np.random.default_rng(0), outputs, NO_DEVIATIONS)
    judged, entropy = distribution.judge(outputs, NO_DEVIATIONS, actions)
    assert np.bincount(actions) / 4000 == pytest.approx(chances, abs=0.02)
    assert np.exp([logs, judged]) == pytest.approx(np.tile(chances[actions], (2, 1)), abs=1e-4)
    assert float(entropy) == pytest.approx(1.5 * np.log(2), abs=1e-4)


def test_continuous_actions_are_normal_and_reach_the_task_within_its_bounds():
    distribution = Gaussian(Box(0, 4, (2,)))
    outputs = np.full((100, 2), np.arctanh(0.5), np.float32)
    log_deviations = np.log(np.float32([0.1, 2]))
    actions, logs = distribution.sample(np.random.default_rng(0), outputs, log_deviations)
    judged, entropy = distribution.judge(outputs, log_deviations, actions)
    expected = norm.logpdf(actions, 0.5, [0.1, 2]).sum(axis=1)
    assert logs == pytest.approx(expected, abs=1e-4) and judged.numpy() == pytest.approx(expected, abs=1e-4)
    assert float(entropy) == pytest.approx(norm.entropy(scale=[0.1, 2]).sum(), abs=1e-5)
    assert distribution.for_task(actions) == pytest.approx(np.clip(2 + 2 * actions, 0, 4))


def test_it_goes_on_from_a_policy_of_sac_with_its_normalising():
    problem = Problem(Box(-9, 9, (3,)), Box(-2, 2, (2,)))
    sac = Sac(SacSettings(normalize_observations=True), LoopSettings(), problem)
    sac.moments.add(np.array([[1.0, 2, 3], [3, 8, 4]]))
    start = sac.policy()
    ppo = Ppo(PpoSettings(normalize_observations=True), LoopSettings(), problem._replace(start=start))
    assert ppo.policy().act(np.eye(3)) == pytest.approx(start.act(np.eye(3)))

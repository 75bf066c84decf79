import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

from drillyard.core.errors import InputError
from drillyard.learn.algorithms.sarsa import Sarsa, SarsaSettings
from drillyard.learn.learner import Problem
from drillyard.learn.sarsa import numbered, solve
from drillyard.learn.settings import LoopSettings


def learner(**values):
    return Sarsa(SarsaSettings(**values), LoopSettings(), Problem(Discrete(5), Discrete(2)))


@pytest.mark.parametrize(
    ("traces", "first"), [("accumulating", 17 / 32 + 17 / 16), ("replacing", 17 / 32 + 1)]
)
def test_a_hand_worked_trace(traces, first):
    """With α = γ = λ = ½, action 0 leads from state 0 to 1, back to 0, and to the end.

    Reward 1: δ = 1, so Q₀ = ½.  Reward 0: δ = ½ Q₀ = ¼, so Q₁ = 1/8 and, with e₀ = ¼, Q₀ = 17/32.
    Reward 2 + 17/32: δ = 2 and e₁ = ¼; e₀ is 17/16 if it accumulates, and 1 if it is replaced.
    """
    sarsa = learner(learning_rate=0.5, discount_factor=0.5, trace_decay=0.5, traces=traces)
    sarsa.update(0, 0, 1.0, sarsa.table[1, 0])
    sarsa.update(1, 0, 0.0, sarsa.table[0, 0])
    assert sarsa.table[:2, 0].tolist() == [17 / 32, 1 / 8]
    sarsa.update(0, 0, 2 + 17 / 32, 0.0)
    assert sarsa.table[:2, 0].tolist() == [first, 1 / 8 + 1 / 4]
    assert np.count_nonzero(sarsa.table) == 2


def test_a_replacing_trace_clears_the_states_other_actions():
    sarsa = learner()
    sarsa.update(0, 0, 0.0, 0.0)
    sarsa.update(0, 1, 1.0, 0.0)
    assert sarsa.table[0].tolist() == [0, 0.1]


@pytest.mark.parametrize("traces", ["accumulating", "replacing"])
def test_lambda_zero_is_one_step_sarsa_on_the_actions_really_taken(traces):
    sarsa, rng, table = learner(trace_decay=0, traces=traces), np.random.default_rng(0), np.zeros((5, 2))
    state, action = 0, sarsa.act([0])[0]
    for _ in range(500):
        reward, reached = rng.normal(), rng.integers(5)
        sarsa.learn(state, action, reward, reached, terminated=False, truncated=False)
        following = sarsa.act([reached])[0]
        table[state, action] += 0.1 * (reward + 0.9 * table[reached, following] - table[state, action])
        state, action = reached, following
    assert (sarsa.table == table).all()


@pytest.mark.parametrize(("terminated", "value"), [(True, 0.1), (False, 0.1 * (1 + 0.9 * 10))])
def test_a_time_limit_is_not_terminal_and_either_end_clears_the_traces(terminated, value):
    sarsa = learner()
    sarsa.table[1] = 10
    sarsa.learn(0, 0, 1.0, 1, terminated, truncated=not terminated)
    sarsa.update(2, 0, 5.0, 0.0)
    assert sarsa.table[0, 0] == pytest.approx(value)


@pytest.mark.parametrize("traces", ["accumulating", "replacing"])
def test_it_solves_cliff_walking(traces):
    env = gymnasium.make("CliffWalking-v1")
    policy, returns = solve(env, max_episodes=500, epsilon=0.1, discount_factor=1, traces=traces)
    state, total, done = env.reset()[0], 0, False
    while not done and total > -100:
        state, reward, done, *_ = env.step(int(policy.act(state)))
        total += reward
    assert done and total >= -17  # Sarsa keeps away from the edge, which would give -13.
    assert len(returns) == 500


def test_other_discrete_spaces_are_numbered_and_the_rest_refused():
    assert numbered(gymnasium.make("Blackjack-v1")).observation_space.n == 32 * 11 * 2
    assert solve(gymnasium.make("Blackjack-v1"))[0].input_size == 32 * 11 * 2
    with pytest.raises(InputError, match="Discrete observations"):
        solve(gymnasium.make("CartPole-v1"))

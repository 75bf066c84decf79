import numpy as np

from drillyard.learn.deep.replay import Replay


def sampled(rewards, terminated=(), truncated=(), capacity=100):
    """One robot whose observation is the step's number: {step: (return, discount, next step, weight)}."""
    replay = Replay(capacity, 1, 1, np.zeros((), int), return_steps=2)
    for step, reward in enumerate(rewards):
        replay.add([[step]], [0], [reward], np.array([step in terminated]), np.array([step in truncated]))
    batch = replay.sample(np.random.default_rng(0), (200,), discount=0.5)
    rows = zip(batch.returns, batch.discounts, batch.next_observations[:, 0], batch.weights, strict=True)
    return dict(zip(batch.observations[:, 0], rows, strict=True))


def test_returns_sum_two_steps_and_stop_at_a_crash():
    rows = sampled([1, 2, -8, 4, 4, 4], terminated=[2])
    assert rows[0] == (2, 0.25, 2, 1) and rows[3] == (6, 0.25, 5, 1)
    assert rows[1][:2] == (-2, 0) and rows[2][:2] == (-8, 0)


def test_a_time_limit_is_never_learned_as_a_crash():
    rows = sampled([1, 2, -50, 4, 4, 4], truncated=[2])
    assert rows[1] == (2, 0.5, 2, 1)
    assert rows[2][3] == 0


def test_a_full_ring_forgets_the_oldest_and_never_joins_its_ends():
    rows = sampled([1] * 23, capacity=10)
    assert rows == {step: (1.5, 0.25, step + 2, 1) for step in range(13, 21)}

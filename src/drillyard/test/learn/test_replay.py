import numpy as np
import pytest

from drillyard.learn.deep.priorities import Priorities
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


def filled(replay, steps):
    for _ in range(steps):
        replay.add([[0]], [0], [0], np.array([False]), np.array([False]))
    return replay


def test_chances_follow_the_errors_and_weights_undo_them():
    priorities = Priorities(filled(Replay(100, 1, 1, np.zeros((), int), return_steps=1), 4), exponent=0.5)
    rng = np.random.default_rng(0)
    priorities.draw(rng, (1, 1), correction=1)
    priorities.update(np.arange(3), errors=np.array([1.0, -4, 25]))  # priorities of 1, 2 and 5
    (transitions,), (weights,) = priorities.draw(rng, (1, 8000), correction=1)
    assert np.bincount(transitions) / 8000 == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.015)
    assert weights == pytest.approx(np.array([1, 1 / 2, 1 / 5])[transitions], abs=1e-3)


def test_a_late_error_never_revives_a_place_that_was_overwritten():
    replay = filled(Replay(10, 1, 1, np.zeros((), int), return_steps=2), 10)
    priorities = Priorities(replay, exponent=1)
    rng = np.random.default_rng(0)
    priorities.draw(rng, (1, 1), correction=1)
    filled(replay, 3)
    priorities.draw(rng, (1, 1), correction=1)
    priorities.update(np.array([0, 1, 2]), errors=np.full(3, 1e6))
    transitions, _ = priorities.draw(rng, (1, 500), correction=1)
    assert set(transitions.ravel()) == set(range(3, 11))

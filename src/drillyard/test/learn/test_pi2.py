import numpy as np
import pytest

from drillyard.learn import pi2


def test_probabilities_fall_by_e_to_the_ten_from_best_to_worst():
    weights = np.exp([0, -5, -10])
    assert pi2.probabilities(np.array([1.0, 2.0, 3.0])) == pytest.approx(weights / weights.sum())


def test_mirrored_noise_begins_with_none_and_cancels():
    noise = pi2.mirrored_noise(np.random.default_rng(0), 5, 3)
    assert not noise[0].any()
    assert noise[1:3] == pytest.approx(-noise[3:])


def test_each_parameter_is_judged_only_where_it_acts():
    noise, costs = np.array([[1.0, 1.0], [-1.0, -1.0]]), np.array([[0.0, 9.0], [1.0, 0.0]])
    assert pi2.credited_step(noise, costs, credit=np.eye(2)) == pytest.approx([1, -1], abs=1e-3)


def test_cost_to_go_step_by_hand():
    # Rollout 0 wins at both steps. Its noise (2, 4) projects to (2, 0) on g = (1, 0), and (3, 3) on (1, 1).
    # Basis 0 has shares 1 and 1/2, weighted 2 and 1: (2 × 2 + 0.5 × 3) / 2.5. Basis 1 acts only at step 1.
    noise = np.array([[[2.0], [4.0]], [[0.0], [0.0]]])
    step = pi2.cost_to_go_step(noise, np.array([[0.0, 0.0], [0.0, 1.0]]), np.array([[1.0, 0.0], [1.0, 1.0]]))
    assert step[:, 0] == pytest.approx([2.2, 3.0], abs=1e-3)

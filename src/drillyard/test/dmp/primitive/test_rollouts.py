import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from drillyard.dmp.primitive.rollouts import FREQUENCY, Steering, roll_out


def test_a_fixed_attractor_gives_the_critically_damped_response():
    angles = FREQUENCY * np.linspace(0, 1, 101)
    assert roll_out(np.ones((100, 1, 1)))[:, 0, 0] == pytest.approx(1 - (1 + angles) * np.exp(-angles))


@pytest.mark.parametrize("beta", [1.0, 4.0])
def test_steering_follows_the_papers_equations_6_and_7(beta):
    obstacle = np.array([0.6, 0.05, -0.03])
    strength = 0.05
    steps = 4000

    def rates(time, state):
        x = state[:3]
        v = state[3:]
        axis = np.cross(obstacle - x, v + 1e-12)
        angle = np.arctan2(np.linalg.norm(axis), (obstacle - x) @ v)
        turned = Rotation.from_rotvec(np.pi / 2 * axis / np.linalg.norm(axis)).apply(v)
        pull = [time, 0, 0] - x + strength * turned * angle * np.exp(-beta * angle)
        return [*v, *(FREQUENCY**2 * pull - 2 * FREQUENCY * v)]

    expected = solve_ivp(rates, (0, 0.75), np.zeros(6), rtol=1e-8, atol=1e-10).y[:3, -1]
    attractors = np.outer((np.arange(steps) + 0.5) / steps, [1, 0, 0])[..., None]
    found = roll_out(attractors, Steering(np.array([[*obstacle, 0]]), beta), np.array([strength]))
    assert abs(expected[1]) > 1e-5
    assert found[3000, :, 0] == pytest.approx(expected, abs=1e-4)


def test_a_batch_equals_its_rollouts_one_by_one():
    rng = np.random.default_rng(0)
    attractors = rng.normal(size=(50, 3, 19)).cumsum(axis=0) / 20
    strengths = rng.random(19) / 10
    steering = Steering(rng.random((4, 4)), reach=0.3)
    alone = [roll_out(attractors[..., [k]], steering, strengths[[k]]) for k in range(19)]
    assert roll_out(attractors, steering, strengths) == pytest.approx(np.concatenate(alone, axis=2), abs=1e-9)

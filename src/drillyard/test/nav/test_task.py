import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.nav import rewards
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import EPISODE, Readings
from drillyard.nav.task.task import Outcome, Task, observe

ONE = np.zeros(1, int)


def judged(x, clearance, **settings):
    """One step from the origin to (x, 0), towards a goal at (1, 0), with the manual's reward."""
    task, episodes = Task(NavSettings(**settings), 1, rewards.manual), np.zeros(1, EPISODE)
    episodes["goal"], far = (1, 0), np.full((1, 48), 3.5, np.float32)
    task.begin(ONE, episodes, Readings(np.zeros((1, 3)), far, np.ones(1)))
    result = task.judge(ONE, ONE, Readings(np.array([[x, 0, 0]]), far, np.array([clearance])))
    return result.outcome[0], result.reward[0]


def test_the_state_is_the_goal_then_the_front_half_of_the_beams():
    (state,) = observe(np.array([[1, 1, 3.0]]), np.array([[1, -1.0]]), np.arange(48.0)[None])
    assert state == pytest.approx([2, 2 * np.pi - np.pi / 2 - 3, *range(12), *range(36, 48)], abs=1e-6)


def test_progress_and_wary_differ_in_what_nearness_and_a_collision_cost():
    step = rewards.Step(*[np.zeros(2, bool)] * 10)._replace(progress=0.025, margin=np.array([0.1, 0.3]))
    assert rewards.wary(step) == pytest.approx([0.01 - 1.5 * (2 / 3) ** 2, 0.01])
    assert rewards.progress(step) == pytest.approx([0.01 - 0.6 * (2 / 3) ** 2, 0.01])
    crash = step._replace(collided=np.ones(2, bool))
    assert (rewards.progress(crash)[0], rewards.wary(crash)[0]) == (-10, -20)


def test_outcomes_and_the_manuals_rewards():
    assert judged(0.79, 0.151) == (Outcome.RUNNING, 1)
    assert judged(0.81, 0.151) == (Outcome.GOAL, 100)
    assert judged(0.81, 0.149) == (Outcome.COLLISION, -50)
    assert judged(0.5, 1, max_steps=1) == (Outcome.TIME_LIMIT, -50)
    assert judged(0.81, 1, max_steps=1) == (Outcome.GOAL, 100)
    assert judged(0.5, 0.2, robot="waffle") == (Outcome.COLLISION, -50)


def test_the_manuals_shaping_by_hand():
    assert rewards.yaw_reward(np.array([0, -np.pi / 2, np.pi])) == pytest.approx([1, 0, -1])
    ranges, angles = np.array([[0.35, 0.2, 0.51], [0.6, 1, 1]]), np.array([0, np.pi / 2, 0.1])
    decay = (1.1 * np.exp(-3 * 0.1) + 0.1 * np.exp(-3 * 0.01)) / 1.2
    assert rewards.obstacle_reward(ranges, angles) == pytest.approx([-1 - 4 * decay, 0])


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", "ZeroDivisionError"), ("1.0", "one number a robot"), ("step.progress * 1e999", "not finite")],
)
def test_a_faulty_reward_function_is_named(tmp_path, body, message):
    (tmp_path / "mine.py").write_text(f"def reward(step):\n    return {body}\n")
    reward = rewards.find_reward(f"{tmp_path}/mine.py:reward")
    with pytest.raises(InputError, match=message):
        reward(rewards.Step(*[np.ones(2)] * 10))

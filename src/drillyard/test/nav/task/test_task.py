import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.envs.task import Outcome
from drillyard.nav import rewards
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import EPISODE, Readings
from drillyard.nav.task.task import NavTask

ONE = np.zeros(1, int)
FAR = np.full((1, 48), 3.5, np.float32)
STILL = np.zeros((1, 2))


class Scripted:
    """A simulator whose robot gets from the origin to (x, 0), and there has this clearance."""

    count = 1

    def __init__(self, x, clearance):
        self.after = Readings(np.array([[x, 0, 0]]), FAR, np.array([clearance]), STILL)

    def place(self, robots, episodes):
        return Readings(np.zeros((1, 3)), FAR, np.ones(1), STILL)

    def advance(self, robots, commands):
        return self.after


def judged(x, clearance, **settings):
    """One step towards a goal at (1, 0), with the manual's reward."""
    task = NavTask(NavSettings(**settings), Scripted(x, clearance), rewards.manual)
    episodes = np.zeros(1, EPISODE)
    episodes["goal"] = (1, 0)
    task.begin(ONE, episodes)
    result = task.step(ONE, ONE)
    return result.outcomes[0], result.rewards[0]


def test_progress_and_wary_differ_in_what_nearness_and_a_collision_cost():
    step = rewards.Step(*[np.zeros(2, bool)] * 15)._replace(progress=0.025, margin=np.array([0.1, 0.3]))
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
        reward(rewards.Step(*[np.ones(2)] * 15))

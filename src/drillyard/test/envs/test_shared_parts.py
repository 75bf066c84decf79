"""The parts that every skill shares, on a task that can be followed by hand."""

import numpy as np
import pytest

from drillyard.core.errors import EpisodesLost
from drillyard.core.score import MEAN_RETURN, SUCCESS_RATE
from drillyard.envs.episodes import Purpose
from drillyard.envs.hosted import HostedEvaluation
from drillyard.envs.rollouts import Paths, play
from drillyard.envs.task import Outcome, StepResult, Task, outcomes_of
from drillyard.envs.validator import Validator
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.policy.interface import Interface
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy
from drillyard.policy.terms import Actions, Observations, Term

LIMIT = 4
ALWAYS_DOWN = Policy([Layer(np.zeros((1, 2), np.float32), np.float32([0, 1]), "linear")])


class Countdown(Task):
    """An episode is a number from 1 to 6. Action 1 lowers it, each step costs 1, and 0 is the goal."""

    interface = Interface(Observations((Term("left"),)), Actions((Term("down"),), choices=((0.0,), (1.0,))))
    reset_options = {"evaluation": False}  # noqa: RUF012
    can_restore = True

    def __init__(self, count, retries=0.0):
        self.count = count
        self.retries = retries
        self.left = np.zeros((count, 1), np.float32)
        self.steps = np.zeros(count, int)

    def episode_source(self, seed, purpose):
        return lambda rng, block: rng.integers(1, 7, size=block % 3)  # every third block is empty

    def begin(self, robots, episodes):
        self.left[robots, 0] = episodes
        self.steps[robots] = 0
        return self.left[robots]

    def step(self, robots, actions):
        self.left[robots] -= self.interface.actions.commands(actions)
        self.steps[robots] += 1
        outcomes = outcomes_of(self.left[robots, 0] == 0, self.steps[robots] >= LIMIT)
        return StepResult(self.left[robots], np.full(len(robots), -1.0), outcomes)

    def snapshot(self):
        return {"left": self.left, "steps": self.steps}

    def restore(self, snapshot):
        self.left = snapshot["left"]
        self.steps = snapshot["steps"]


@pytest.mark.parametrize("robots", [1, 2, 5, 9])
def test_rollouts_do_not_depend_on_the_number_of_robots(robots):
    task = Countdown(robots)
    paths = Paths(lambda playing: task.left[playing, 0])
    played = play(lambda seen, playing: np.ones(len(seen), int), task, np.array([3, 1, 6, 4, 2]), [paths])
    assert played.steps.tolist() == (-played.returns).tolist() == [3, 1, 4, 4, 2]
    assert played.successes.tolist() == [True, True, False, True, True]
    assert [path.tolist() for path in paths.arrays()][1:3] == [[1, 0], [6, 5, 4, 3, 2]]


def test_a_validator_gives_the_declared_score_on_the_same_episodes():
    numbers = Countdown(1).episodes(7, Purpose.VALIDATION, 50)
    rate, mean_return = (Validator(Countdown(8), 7, 50, score) for score in (SUCCESS_RATE, MEAN_RETURN))
    assert rate(ALWAYS_DOWN) == rate(ALWAYS_DOWN) == np.mean(numbers <= LIMIT)
    assert mean_return(ALWAYS_DOWN) == -np.minimum(numbers, LIMIT).mean()


def test_an_episode_that_fails_is_tried_again_and_one_that_succeeds_is_not():
    envs = TaskVectorEnv(Countdown(400, retries=0.999999))
    first, _ = envs.reset(seed=0)
    for _ in range(LIMIT):
        observations, _, terminated, truncated, _ = envs.step(np.ones(400, int))
    is_same = (observations == first)[:, 0]
    too_high = first[:, 0] > LIMIT
    assert (truncated[too_high] & is_same[too_high]).all()
    assert is_same[(first[:, 0] == LIMIT) & terminated].mean() < 0.4


@pytest.mark.parametrize("retries", [0, 0.5])
def test_a_restored_environment_goes_on_alike(retries):
    def steps(envs):
        return [envs.step(np.ones(5, int))[0].tolist() for _ in range(20)]

    envs, other = (TaskVectorEnv(Countdown(5, retries)) for _ in range(2))
    envs.reset(seed=1)
    steps(envs)
    assert other.restore({key: array.copy() for key, array in envs.snapshot().items()})
    assert steps(other) == steps(envs)


def test_a_hosted_evaluation_plays_the_evaluations_episodes_and_replaces_lost_ones():
    envs = TaskVectorEnv(Countdown(3))
    evaluation = HostedEvaluation(ALWAYS_DOWN, envs)
    evaluation.run(30, 5, lambda step: None)
    numbers = Countdown(1).episodes(5, Purpose.EVALUATION, 30)
    assert sorted(evaluation.rollouts.steps) == sorted(np.minimum(numbers, LIMIT))
    assert evaluation.outcomes.count(Outcome.TIME_LIMIT) == (numbers > LIMIT).sum()

    losses = [EpisodesLost("the host went away")]

    def lose_once(step):
        if len(evaluation.outcomes) > 35 and losses:
            raise losses.pop()

    evaluation.run(50, 5, lose_once)
    assert len(evaluation.outcomes) == 50 and not losses

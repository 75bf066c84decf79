"""`drillyard.evaluate` with a `Policy` or a function."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

import drillyard
from drillyard.core.errors import InputError
from drillyard.policy.policy import Policy

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"
RELEASED = Path(__file__).parents[1] / "released/data/0.1.0"


@pytest.mark.parametrize(
    ("path", "skill", "episodes", "settings"),
    [
        (MANUAL_POLICY, "nav", 20, {"stage": 2}),
        (RELEASED / "reach", "reach", 20, {}),
        (RELEASED / "valve", "valve", 1, {}),
        ("burger", "pilot", 1, {"stage": 1}),
    ],
)
def test_a_file_its_policy_and_its_function_score_alike(path, skill, episodes, settings):
    policy = drillyard.load_policy(path)
    scores = drillyard.evaluate(path, episodes, **settings)
    assert scores["success_rate"] > 0.5
    assert drillyard.evaluate(policy, episodes, **settings) == scores
    assert drillyard.evaluate(policy.act, episodes, skill=skill, **settings) == scores


def test_a_policy_that_names_no_skill_takes_the_given_one():
    trained = drillyard.load_policy(RELEASED / "reach")
    bare = Policy(trained.layers, "continuous")
    assert drillyard.evaluate(bare, 5, skill="reach") == drillyard.evaluate(trained, 5)
    with pytest.raises(InputError, match="this policy is for reach, not nav"):
        drillyard.evaluate(trained, 5, skill="nav")


def test_a_loaded_policy_may_not_name_code():
    policy = drillyard.load_policy(MANUAL_POLICY)
    naming_code = dataclasses.replace(policy, about={"settings": {"observations": ["mine.py:term"]}})
    with pytest.raises(InputError, match="names code to run"):
        drillyard.evaluate(naming_code, 1)


def test_a_function_may_answer_as_stable_baselines3_does():
    def straight(observations):
        return [2] * len(observations)

    scores = drillyard.evaluate(straight, 2, stage=1)
    assert drillyard.evaluate(lambda seen: (np.full(len(seen), 2.0), None), 2, stage=1) == scores


@pytest.mark.parametrize(
    ("skill", "function", "message"),
    [
        ("nav", lambda seen: 2, r"with shape \(3,\), but returned shape \(\)"),
        ("nav", lambda seen: np.ones((3, 5)), r"returned shape \(3, 5\)"),
        ("nav", lambda seen: [0, 5, 1], "from 0 to 4, but returned 5"),
        ("nav", lambda seen: [0, 0.5, 1], "from 0 to 4, but returned 0.5"),
        ("nav", lambda seen: None, "returned a NoneType"),
        ("nav", lambda seen: [[1], [1, 2], []], "NumPy cannot read"),
        ("nav", lambda seen: seen[99], r"raised IndexError for observations of shape \(3, 26\)"),
        ("reach", lambda seen: np.full((3, 6), np.nan), "not finite"),
        ("reach", lambda seen: np.zeros(6), r"with shape \(3, 6\)"),
        ("nav", object(), "expected a path, a Policy, or a function"),
        ("raech", len, "did you mean 'reach'"),
    ],
)
def test_a_wrong_function_gets_one_message(skill, function, message):
    with pytest.raises(InputError, match=message):
        drillyard.evaluate(function, 3, skill=skill)

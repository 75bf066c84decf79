"""Actions, observation terms and history as settings, and what a reward sees."""

import gymnasium
import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.nav.evaluation.reactive import ReactiveController
from drillyard.nav.rewards import NO_ACTION
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.interface import nav_interface, observations
from drillyard.policy.encoder import encoder_layer
from drillyard.policy.interface import interface_from_json, interface_json
from drillyard.policy.layers import forward
from drillyard.policy.terms import Term
from drillyard.settings import as_dict, build

AGILE = [[0.1, 0], [0, 0], [-0.1, 0], [0, 1], [0, -1]]
AHEAD = {"start": [0, 0, 0], "goal": [1, 0]}


def make(count=2, task="Nav", **settings):
    return gymnasium.make_vec(f"drillyard/{task}-v0", num_envs=count, stage=1, lidar_noise=0, **settings)


def test_a_robot_drives_stands_backs_up_and_spins():
    envs = make(4, actions=AGILE, observations=["speeds", "last_action"])
    assert not envs.reset(options=AHEAD)[0].any()
    states, *_, info = envs.step(np.arange(4))
    assert states == pytest.approx(np.tile(AGILE[:4], 2))
    # 0.1 s of ramp at half the speed, and 0.1 s at all of it.
    assert info["pose"] == pytest.approx(np.array([[0.015, 0, 0], [0, 0, 0], [-0.015, 0, 0], [0, 0, 0.2]]))


def test_actions_are_stored_flat_and_come_back_as_pairs():
    settings = NavSettings(actions=AGILE)
    assert as_dict(settings)["actions"] == np.ravel(AGILE).tolist()
    assert build(NavSettings, as_dict(settings)) == settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"actions": AGILE, "speed": 0.1}, "either actions or speed"),
        ({"actions": AGILE, "turn_rates": [1, -1]}, "either actions or turn_rates"),
        ({"actions": [[0, 0]]}, "at least two"),
        ({"actions": [0.1, 0, 0.1]}, "got 3 numbers"),
        ({"actions": [[0, 0], [0.1, 0, 1]]}, r"actions\[1\]"),
        ({"actions": [[0, 0], [np.nan, 0]]}, "finite"),
        ({"actions": [[0, 0], [0.3, 0]]}, "actions: the burger drives at most 0.22"),
        ({"actions": [[0, 0], [-0.3, 0]]}, "max_reverse_speed is 0.22"),
        ({"actions": [[0, 0], [0, -3]]}, "actions: the burger turns at most 2.84"),
        ({"observations": "scan"}, "a list of names"),
        ({"observations": []}, "at least 1"),
        ({"observations": ["speed"]}, "did you mean 'speeds'"),
        ({"observations": ["scan", "Scan"]}, "two terms are called scan"),
        ({"observations": ["gone.py:term"]}, "observations: cannot load gone.py"),
        ({"observations": ["math:pi"]}, "a function of the senses"),
        ({"observations": [Term("empty")]}, "a function of the senses"),
        ({"observations": [Term("scan", measure=len)]}, "name of a built-in term"),
        ({"observations": [lambda senses: 1 / 0]}, "failed: ZeroDivisionError"),
        ({"observations": [lambda senses: senses.scan.min()]}, "a number or a row for each robot"),
        ({"observations": [lambda senses: senses.goal_distance * np.inf]}, "not finite"),
        (
            {"observations": [Term("two", 2, measure=lambda senses: senses.pose)]},
            "2 values a robot, but returned 3",
        ),
        ({"observations": ["scan"], "beams": 4096, "history": 3}, "at most 8,192 values"),
    ],
)
def test_a_wrong_choice_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        make(**given).reset()


def test_a_term_may_be_named_in_a_file_or_be_a_function_or_a_term(tmp_path):
    (tmp_path / "mine.py").write_text("def place(senses):\n    return senses.pose[:, :2]\n")

    def double(senses):
        return 2 * senses.goal_distance

    heading = Term("heading", low=-4, high=4, measure=lambda senses: senses.pose[:, 2])
    terms = [f"{tmp_path}/mine.py:place", double, heading, "goal_distance"]
    env = gymnasium.make("drillyard/Nav-v0", stage=1, observations=terms)
    state, _ = env.reset(options={"start": [0.5, -1, 2], "goal": [0.5, 0.5]})
    assert state.tolist() == [0.5, -1, 3, 2, 1.5]
    assert env.unwrapped.task.interface.observations.names[:4] == ["place.0", "place.1", "double", "heading"]
    assert env.observation_space.high[3] == 4


def test_the_scan_is_empty_where_the_lidar_does_not_look():
    (scan, _), _ = make(robot="jackal", beams=7, observations=["scan"]).reset(options=AHEAD)
    assert (scan == 30).tolist() == [False] * 3 + [True] + [False] * 3


def test_a_history_has_the_newest_first_and_begins_anew_with_each_episode():
    envs = make(1, actions=AGILE, observations=["goal_distance"], history=3, max_steps=3)
    assert envs.reset(options=AHEAD)[0].tolist() == [[1, 1, 1]]
    assert envs.step([0])[0][0] == pytest.approx([0.985, 1, 1])
    assert envs.step([0])[0][0] == pytest.approx([0.965, 0.985, 1])
    (state,), *_, info = envs.step([0])
    assert info["final_obs"][0] == pytest.approx([0.945, 0.965, 0.985])
    assert state == pytest.approx([np.hypot(*info["goal"][0])] * 3)


def test_a_snapshot_holds_the_history_and_the_last_action():
    settings = {
        "observations": ["scan", "last_action"],
        "history": 3,
        "reward": lambda step: step.last_action,
    }
    first, second = make(**settings), make(**settings)
    first.reset(seed=0)
    first.step([0, 1])
    first.step([3, 4])
    second.restore(first.snapshot())
    (states, rewards, *_), (same_states, same_rewards, *_) = first.step([2, 2]), second.step([2, 2])
    assert np.array_equal(states, same_states) and rewards.tolist() == same_rewards.tolist() == [3, 4]


def test_the_encoder_and_the_file_know_the_history():
    settings = NavSettings(history=2)
    frames = np.random.default_rng(0).random((2, 26), np.float32)
    stacked = forward([encoder_layer(observations(settings))], frames.reshape(1, 52))
    each = forward([encoder_layer(observations(NavSettings()))], frames)
    assert stacked[0] == pytest.approx(each.ravel(), abs=1e-6)
    interface = nav_interface(settings)
    assert interface_from_json(interface_json(interface)) == interface


@pytest.mark.parametrize(
    ("task", "settings", "actions", "no_action"),
    [
        ("Nav", {"observations": ["goal_angle"]}, [[2], [0]], [NO_ACTION]),
        ("Pilot", {}, [[[1, 0]], [[0.5, 0.5]]], [[0, 0]]),
    ],
)
def test_what_a_reward_sees(monkeypatch, task, settings, actions, no_action):
    monkeypatch.setattr("drillyard.nav.pilot.scenario.WORLDS", {})
    steps = []
    envs = make(1, task, reward=lambda step: steps.append(step) or step.progress, **settings)
    envs.reset(seed=0, options=AHEAD | {"evaluation": True})
    infos = [envs.step(action)[-1] for action in actions]
    assert [step.last_action.tolist() for step in steps] == [no_action, actions[0]]
    first = steps[0]
    assert np.array_equal(first.pose, infos[0]["pose"]) and first.pose[0, 0] > 0.01
    assert first.speeds[0] == pytest.approx([0.15, 0], abs=0.06)
    behind = np.abs(first.scan_angles - np.pi).argmin()
    assert first.scan[0, behind] == pytest.approx(2.34 if task == "Nav" else envs.task.helm.horizon, abs=0.05)


@pytest.mark.parametrize("terms", [["goal_angle", "front_ranges"], ["speeds", "scan", "goal_angle"]])
def test_the_reactive_controller_arrives_with_any_actions(terms):
    envs = make(1, actions=AGILE, observations=terms, history=2)
    controller = ReactiveController(envs.task.settings, envs.interface)
    states, _ = envs.reset(options={"start": [0, 0, 0], "goal": [-0.3, 0.8]})
    taken = set()
    ended = False
    while not ended:
        actions = controller(states, np.arange(1))
        taken.add(actions.item())
        states, _, terminated, truncated, info = envs.step(actions)
        ended = terminated | truncated
    assert info["is_success"].all() and taken == {0, 3}


def test_the_reactive_controller_drives_straight_on_if_it_sees_nothing():
    settings = NavSettings(observations=["speeds"])
    assert ReactiveController(settings, nav_interface(settings))(np.ones((2, 2)), np.arange(2)).tolist() == [
        2,
        2,
    ]

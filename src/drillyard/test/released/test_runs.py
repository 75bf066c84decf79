"""The runs and the export that release 0.1.0 wrote still open, score as they did, and go on."""

import csv
import json
import math

import numpy as np
import pytest

import drillyard

RUNS = ["nav", "nav_waffle", "reach", "valve"]
ACTIVATIONS = {"linear": lambda x: x, "relu": lambda x: np.maximum(x, 0), "tanh": np.tanh}
TRAINING_SCORES = {"run", "validation_rate", "training_steps", "training_episodes", "training_seconds"}

STANDARD_ERRORS = 3
WHEEL_LIMIT_COST = 0.01  # of a navigation policy's success rate; see 0.2.0 in the changelog

# The setting that ended each run, and a value that makes it a little longer.
LONGER = {
    "nav": ("steps", 302_000),
    "nav_waffle": ("steps", 102_000),
    "reach": ("steps", 31_000),
    "valve": ("max_episodes", 53),
}


def outputs_by_hand(policy_file, inputs):
    """The stored layers, each activation(x @ kernel + bias), applied to inputs (n, size)."""
    with np.load(policy_file) as stored:
        layers = json.loads(str(stored["header"]))["layers"]
        for index, layer in enumerate(layers):
            weighted = inputs @ stored[f"kernel{index}"] + stored[f"bias{index}"]
            inputs = ACTIVATIONS[layer["activation"]](weighted)
    return inputs


def navigation_states(count=200):
    """The goal's distance and angle, then 24 ranges."""
    low = [0.2, -np.pi, *[0.12] * 24]
    high = [4.0, np.pi, *[3.5] * 24]
    return np.random.default_rng(0).uniform(low, high, (count, 26))


def stored_scores(run):
    return json.loads((run / "evaluation.json").read_text())


def metrics_of(run):
    rows = csv.DictReader((run / "metrics.csv").read_text().splitlines())
    return [{name: float(value) for name, value in row.items() if value} for row in rows]


def sampling_error(rate, episodes):
    """How far two measurements of one rate, each on this many episodes, may lie apart."""
    return STANDARD_ERRORS * math.sqrt(2 * rate * (1 - rate) / episodes)


def assert_rates_agree(scores, stored):
    assert scores["episodes"] == stored["episodes"]
    for name in ("success_rate", "collision_rate", "time_limit_rate"):
        allowed = sampling_error(stored[name], stored["episodes"]) + WHEEL_LIMIT_COST
        assert scores[name] == pytest.approx(stored[name], abs=allowed), name


@pytest.mark.parametrize(
    ("path", "run"),
    [("nav", "nav"), ("nav/policy.npz", "nav"), ("nav.keras", "nav"), ("nav_waffle", "nav_waffle")],
)
def test_a_navigation_policy_takes_the_action_that_its_weights_rate_highest(released, path, run):
    states = navigation_states()
    values = outputs_by_hand(released / run / "policy.npz", states)
    best = values.argmax(axis=1)
    assert len(set(best)) >= 4

    policy = drillyard.load_policy(released / path)
    assert policy.outputs(states) == pytest.approx(values, abs=1e-4)
    assert policy.act(states).tolist() == best.tolist()


def test_the_reaching_policy_gives_the_speeds_of_its_weights(released):
    observations = np.random.default_rng(0).normal(0, 0.3, (200, 73))
    speeds = outputs_by_hand(released / "reach/policy.npz", observations)
    assert speeds.std(axis=0).min() > 0.1
    assert drillyard.load_policy(released / "reach").act(observations) == pytest.approx(speeds, abs=1e-4)


def test_the_valve_policy_takes_the_best_move_in_each_cell_of_its_table(released):
    cells = np.arange(25)
    best = outputs_by_hand(released / "valve/policy.npz", np.eye(len(cells))).argmax(axis=1)
    assert len(set(best)) >= 4
    assert drillyard.load_policy(released / "valve").act(cells).tolist() == best.tolist()


@pytest.mark.parametrize(
    ("path", "run"), [("nav", "nav"), ("nav.keras", "nav"), ("nav_waffle", "nav_waffle")]
)
def test_a_navigation_policy_scores_as_it_did(cli, released, monkeypatch, path, run):
    monkeypatch.chdir(released)
    (released / "room.yaml").unlink()  # A run has its own copy of its world.
    stored = stored_scores(released / run)
    scores = cli.json("eval", path)

    assert set(stored) - TRAINING_SCORES <= set(scores)
    for name in ("skill", "world", "robot", "sim"):
        assert scores[name] == stored[name]
    assert_rates_agree(scores, stored)
    assert_rates_agree(scores["baseline"], stored["baseline"])
    # The reactive controller's time shows that the run's own speed is used: nav_waffle's is 20% lower.
    assert scores["baseline"]["mean_steps"] == pytest.approx(stored["baseline"]["mean_steps"], rel=0.05)


def test_the_reaching_policy_scores_as_it_did(cli, released):
    stored = stored_scores(released / "reach")
    scores = cli.json("eval", released / "reach")
    for name in ("skill", "episodes", "task", "robot", "sim", "reward"):
        assert scores[name] == stored[name]
    assert scores["success_rate"] >= stored["success_interval"][0]
    assert scores["mean_steps"] == pytest.approx(stored["mean_steps"], rel=0.03)
    assert scores["mean_return"] == pytest.approx(stored["mean_return"], rel=0.01)


def test_the_valve_policy_scores_as_it_did(cli, released):
    stored = stored_scores(released / "valve")
    scores = cli.json("eval", released / "valve")
    for name in ("skill", "episodes", "stuck"):
        assert scores[name] == stored[name]
    assert scores["success_rate"] >= stored["success_interval"][0]
    assert scores["turned_degrees"] == pytest.approx(stored["turned_degrees"], abs=3)
    assert scores["mean_steps"] == pytest.approx(stored["mean_steps"], rel=0.1)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on_from_where_it_ended(cli, released, name):
    run = released / name
    stored = stored_scores(run)
    old_rows = metrics_of(run)
    old_settings = cli.settings_of(run)
    limit, value = LONGER[name]
    scores = cli.json("train", stored["skill"], "--out", run, "--resume", "--set", f"{limit}={value}")

    rows = metrics_of(run)
    for old_row, row in zip(old_rows, rows, strict=False):
        assert old_row.items() <= row.items()
    last = old_rows[-1]
    new_rows = rows[len(old_rows) :]
    assert last["steps"] == stored["training_steps"] < new_rows[0]["steps"]
    assert new_rows[-1]["steps"] == scores["training_steps"]
    assert scores["training_episodes"] >= stored["training_episodes"]
    assert scores["training_seconds"] > stored["training_seconds"]
    if limit == "max_episodes":
        assert scores["training_episodes"] == value
    else:
        assert value <= scores["training_steps"] < value + old_settings["robots"]
        # The count of updates goes on at its old pace, so the replay did not have to fill again.
        updates_a_step = last["updates"] / last["steps"]
        expected = updates_a_step * (scores["training_steps"] - last["steps"])
        assert new_rows[-1]["updates"] - last["updates"] == pytest.approx(expected, rel=0.35)

    # So few steps teach nothing: only the checkpoint's weights can do this well, and the best are kept.
    assert new_rows[-1]["success_rate"] >= last["success_rate"] / 3
    assert scores["validation_rate"] >= stored["validation_rate"]
    assert stored_scores(run) == scores
    # Today's defaults differ from many of these.
    assert (old_settings | {limit: value}).items() <= cli.settings_of(run).items()


@pytest.mark.parametrize("path", ["nav", "nav.keras"])
def test_a_new_run_starts_from_a_released_policy(cli, released, path):
    scores = cli.json("train", "nav", "--start-from", released / path, *cli.BRIEF)
    assert_rates_agree(scores, stored_scores(released / "nav"))


def test_an_export_of_a_released_run_keeps_its_robot_and_its_actions(cli, released):
    cli.run("export", released / "nav_waffle", "waffle.h5")
    states = navigation_states()
    values = outputs_by_hand(released / "nav_waffle/policy.npz", states)
    assert drillyard.load_policy("waffle.h5").outputs(states) == pytest.approx(values, abs=1e-4)
    assert cli.json("eval", "waffle.h5", "--episodes", 5)["robot"] == "waffle"

import csv
from pathlib import Path

import pytest

from drillyard.core.errors import InputError
from drillyard.core.score import SUCCESS_RATE
from drillyard.core.yaml_files import read_yaml, write_yaml
from drillyard.sweep.file import Sweep
from drillyard.sweep.results import COSTS, write_results
from drillyard.sweep.trials import prepare_trials

CONFIG = Path(__file__).parents[4] / "config"


@pytest.fixture
def sweep_of(tmp_path):
    def read(text, **given):
        (tmp_path / "sweep.yaml").write_text(f"skill: nav\n{text}")
        return Sweep(tmp_path / "sweep.yaml", given)

    return read


def test_a_grid_is_crossed_with_repeatable_draws(sweep_of):
    text = """
Grid: {Stage: [1, 2]}
random: {learning-rate: {low: 1e-4, high: 1e-2, log: true}, batch_size: {low: 8, high: 64}, robot: [waffle]}
samples: 50"""
    variants = sweep_of(text).variants
    assert variants == sweep_of(text).variants != sweep_of(f"{text}\nsearch_seed: 1").variants
    assert [variant["stage"] for variant in variants] == [1, 2] * 50
    assert 30 < sum(1e-4 <= variant["learning_rate"] < 1e-3 for variant in variants) < 70
    assert all(type(variant["batch_size"]) is int and variant["robot"] == "waffle" for variant in variants)


@pytest.mark.parametrize("name", ["nav_sweep", "reach_study"])
def test_our_sweep_files_are_sound(tmp_path, name):
    assert len(prepare_trials(Sweep(CONFIG / f"{name}.yaml", {}), tmp_path)) >= 12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {stag: [1]}", "did you mean 'stage'"),
        ("grid: {stage: [1, 9]}", "less than or equal to 4"),
        ("grid: {stage: 1}", "grid.stage: should be a valid list"),
        ("grid: {seed: [1]}", "under `seeds`"),
        ("grid: {stage: [1]}\nsettings: {stage: 2}", "more than one of"),
        ("grid: {reward: ['mine.py:pay']}", "names code to run"),
        ("random: {speed: {low: 0, high: 1, log: true}}", "above 0"),
        ("random: {speed: [0.1]}\nsamples: 1000000000", "limit of 10,000 trials"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_made(sweep_of, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        prepare_trials(sweep_of(text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_may_grow_but_never_takes_another_ones_trials(sweep_of, tmp_path):
    (tmp_path / "room.yaml").write_text("goals: {points: [[1, 1]]}\nstart: {position: [0, 0]}")
    shared = "settings: {world: room.yaml}\n"
    prepare_trials(sweep_of(f"{shared}grid: {{speed: [0.1]}}"), tmp_path / "out")
    assert len(prepare_trials(sweep_of(f"{shared}grid: {{speed: [0.1, 0.2]}}"), tmp_path / "out")) == 6
    with pytest.raises(InputError, match="begun with another speed"):
        prepare_trials(sweep_of(f"{shared}grid: {{speed: [0.2]}}"), tmp_path / "out")
    (tmp_path / "room.yaml").write_text("goals: {points: [[2, 1]]}\nstart: {position: [0, 0]}")
    with pytest.raises(InputError, match="begun with another world"):
        prepare_trials(sweep_of(f"{shared}grid: {{speed: [0.1]}}"), tmp_path / "out")


def test_a_value_never_becomes_a_formula(tmp_path):
    (tmp_path / "metrics.csv").write_text("steps,seconds,success_rate,return\n1,1,1,1\n")
    row = {"variant": 1, "settings": {"world": "=1+$x$"}, "runs": [str(tmp_path)]}
    for name in ("success_rate", *COSTS):
        row |= {name: 1, f"{name}_interval": None}
    table, _ = write_results([row], SUCCESS_RATE, tmp_path)
    assert next(csv.DictReader(table.read_text().splitlines()))["world"] == "'=1+$x$"


def test_a_trial_of_an_earlier_release_keeps_the_defaults_that_it_began_with(sweep_of, tmp_path):
    text = "seeds: [0]\ngrid: {speed: [0.1]}"
    (trial,) = prepare_trials(sweep_of(text), tmp_path / "out")
    record = read_yaml(trial.folder / "run.yaml")
    record["settings"]["hidden_layers"] = [64, 64]
    write_yaml(trial.folder / "run.yaml", record)
    with pytest.raises(InputError, match="begun with another hidden_layers"):
        prepare_trials(sweep_of(text), tmp_path / "out")

    write_yaml(trial.folder / "run.yaml", record | {"versions": {"drillyard": "0.1.0"}})
    assert prepare_trials(sweep_of(text), tmp_path / "out") == [trial]
    with pytest.raises(InputError, match="begun with another speed"):
        prepare_trials(sweep_of(text.replace("0.1", "0.2")), tmp_path / "out")

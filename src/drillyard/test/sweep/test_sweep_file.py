from pathlib import Path

import pytest

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_yaml, write_yaml
from drillyard.runs.folder import Run
from drillyard.sweep.file import Sweep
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
    variants = [variant.settings for variant in variants]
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
        ("variants: [{}, {reward: 'mine.py:pay'}]", "names code to run"),
        ("variants: [{}, {name: Mine, algo: sac}]", "Mine: algo: sac takes .* the choices are dqn"),
        ("variants: [{}, {skill: pilot, speed: 0.1}]", "unknown setting 'speed'"),
        ("variants: [{skill: pilto}]", "did you mean 'pilot'"),
        ("variants: [{seed: 1}]", "under `seeds`"),
        ("variants: [{stage: 1}]\ngrid: {stage: [2]}", "in a variant, and also in grid"),
        ("variants: [stage]", r"variants\[0\]: should be a valid dictionary"),
        (
            "variants: [{skill: reach, algo: ddpg, noise: 0.7}, {skill: reach, algo: sac, noise: 0.7}]",
            "noise would have no effect",
        ),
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


def test_each_listed_variant_is_crossed_with_the_grid_and_may_have_its_own_skill(sweep_of, tmp_path):
    text = """
seeds: [0]
settings: {steps: 50, speed: 0.1}
variants:
  - {name: Easy, stage: 1}
  - {Name: Pilot, skill: Pilot, algo: ddpg, steps: 70}
grid: {batch_size: [8, 16]}"""
    records = [Run(trial.folder).record for trial in prepare_trials(sweep_of(text), tmp_path / "out")]
    keys = ("algo", "steps", "speed", "batch_size")
    assert [(record.skill, *map(record.settings.get, keys)) for record in records] == [
        ("nav", "dqn", 50, 0.1, 8),
        ("nav", "dqn", 50, 0.1, 16),
        ("pilot", "ddpg", 70, None, 8),
        ("pilot", "ddpg", 70, None, 16),
    ]
    longer = text.replace("grid:", "  - {stage: 2}\ngrid:")
    assert len(prepare_trials(sweep_of(longer), tmp_path / "out")) == 6


def test_a_variant_needs_a_skill_and_keeps_its_own_settings(sweep_of, tmp_path):
    with pytest.raises(InputError, match="stage varies in"):
        sweep_of("variants: [{speed: 0.1}, {stage: 2}]", stage=1)
    (tmp_path / "sweep.yaml").write_text("variants: [{skill: nav}, {stage: 2}]")
    with pytest.raises(InputError, match="skill: a value is missing"):
        Sweep(tmp_path / "sweep.yaml", {})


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


def test_a_curriculums_files_lie_beside_the_sweep_and_count_by_their_content(sweep_of, tmp_path):
    (tmp_path / "room.yaml").write_text("goals: {points: [[1, 1]]}\nstart: {position: [0, 0]}")
    text = "seeds: [0]\nsettings: {curriculum_success: 0.8}\nvariants: [{curriculum: [1, room.yaml, 2]}, {}]"
    trials = prepare_trials(sweep_of(text), tmp_path / "out")
    folder = trials[0].folder
    assert Run(folder).settings["curriculum"] == ["stage1", str(folder / "curriculum/2/world.yaml")]
    assert prepare_trials(sweep_of(text), tmp_path / "out") == trials
    (tmp_path / "room.yaml").write_text("goals: {points: [[2, 1]]}\nstart: {position: [0, 0]}")
    with pytest.raises(InputError, match="begun with another curriculum"):
        prepare_trials(sweep_of(text), tmp_path / "out")

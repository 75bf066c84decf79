"""The table and plot of sweeps whose trials have finished, which takes no Ray."""

import csv
import json

import pytest
from click.testing import CliRunner

from drillyard.cli.sweep import sweep
from drillyard.runs.folder import Run
from drillyard.sweep.file import Sweep
from drillyard.sweep.trials import prepare_trials

TWO_TASKS = """
variants:
  - {name: Slow, skill: nav, speed: 0.1}
  - {name: =Valve $x$, skill: valve}
  - {skill: nav, speed: 0.2}
"""


@pytest.fixture
def results_of(tmp_path, monkeypatch):
    """Runs the command after giving each variant's three seeds these scores."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)  # the command's handlers would outlive it

    def run(text, scores, *options):
        file = tmp_path / "study.yaml"
        file.write_text(text)
        for trial in prepare_trials(Sweep(file, {}), tmp_path / "runs/study"):
            score = scores[trial.variant][trial.seed]
            costs = {"training_steps": 100, "training_seconds": 2}
            Run(trial.folder).write_evaluation({"success_rate": score, "mean_return": score} | costs)
            (trial.folder / "metrics.csv").write_text(
                f"steps,seconds,success_rate,mean_return,return\n50,1,0,0,0\n100,2,{score},{score},1\n"
            )
        output = CliRunner().invoke(sweep, [str(file), *options], catch_exceptions=False).stdout
        return output, list(csv.DictReader((tmp_path / "runs/study/results.csv").read_text().splitlines()))

    return run


def test_each_task_is_ranked_apart(results_of, tmp_path):
    output, rows = results_of(TWO_TASKS, [[0.4, 0.5, 0.6], [0.7] * 3, [0.9] * 3], "--format", "svg")
    assert [(row["variant"], row["task"], row["name"], row["speed"]) for row in rows] == [
        ("3", "nav", "", "0.2"),
        ("1", "nav", "Slow", "0.1"),
        ("2", "valve", "'=Valve $x$", ""),
    ]
    assert float(rows[1]["success_rate_low"]) == pytest.approx(0.5 - 4.303 * 0.1 / 3**0.5, abs=1e-4)
    navigation, valve = output.split("\n\n")
    assert "50.0% (25.2% to 74.8%)" in navigation and valve.startswith("valve\n")
    plot = (tmp_path / "runs/study/curves.svg").read_text()
    assert all(text in plot for text in ("nav, world stage4", "Slow", "speed=0.2", "=Valve $x$", "seconds"))


def test_a_grid_of_one_task_has_only_its_settings_and_figures(results_of):
    output, rows = results_of("{skill: nav, seeds: [0], grid: {stage: [1, 2]}}", [[0.5], [1.0]], "--json")
    assert list(rows[0])[:4] == ["variant", "stage", "seeds", "success_rate"]
    best = json.loads(output)["variants"][0]
    assert (best["settings"], best["success_rate"], best["success_rate_interval"]) == ({"stage": 2}, 1, None)
    assert json.loads(output)["files"] == ["runs/study/results.csv", "runs/study/curves.png"]

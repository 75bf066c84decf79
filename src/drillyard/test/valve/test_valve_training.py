import json
import threading
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from drillyard import jobs
from drillyard.cli.main import main
from drillyard.learn.loop import Observer
from drillyard.valve.picture import VALVE_COLOR
from drillyard.valve.skill import SKILL


@pytest.fixture
def drillyard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_train_eval_and_report(drillyard, pixels_of):
    scores = json.loads(drillyard("train valve --out run --json").stdout)
    assert scores["training_episodes"] == 50 and scores["success_rate"] >= 0.9
    assert 360 <= scores["turned_degrees"] < 370 and scores["peak_torque_share"] <= 1

    seized = json.loads(drillyard("eval run --friction 50 --episodes 3 --json").stdout)
    assert seized["stuck"] and seized["success_rate"] == 0 and seized["peak_torque_share"] <= 1

    assert drillyard("report run").exit_code == 0
    figure = np.asarray(Image.open("run/report.png").convert("RGB"))
    assert pixels_of(figure[:, figure.shape[1] // 2 :], VALVE_COLOR) > 1000
    assert Image.open("run/report.gif").n_frames > 50


@pytest.mark.parametrize(
    "valve",
    [
        {"direction": "clockwise"},
        {"radius": 0.045, "center": (0.2, 0.1, 0.03)},
        {"radius": 0.08, "center": (0.17, -0.17, -0.05), "direction": "clockwise"},
    ],
)
def test_other_valves_are_learned(tmp_path, valve):
    scores = jobs.train("valve", tmp_path / "run", seed=1, **valve)
    assert scores["turned_degrees"] >= 360 and not scores["stuck"]


def test_a_resumed_run_equals_one_never_stopped(tmp_path):
    stop, given = threading.Event(), {"max_episodes": 10, "validation_episodes": 1}

    class Interrupter(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps == 77:
                stop.set()

    whole = jobs.Job.new(SKILL, given, tmp_path / "whole").train()
    assert not jobs.Job.new(SKILL, given, tmp_path / "parts").train(stop, [Interrupter()]).finished
    assert (
        jobs.Job.resumed(SKILL, {}, tmp_path / "parts").train().learner.table == whole.learner.table
    ).all()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--friction 10", 1, "stuck after 0°"),
        ("--friction 0.8", 1, "stuck after"),  # The wrist is too weak only where it pulls towards the base.
        ("--set center=[0.6,0,0]", 2, "out of reach"),
    ],
)
def test_a_hopeless_valve_is_refused_before_training(drillyard, options, status, message):
    result = drillyard(f"train valve {options}")
    assert (result.exit_code, message in result.stderr) == (status, True)
    assert not list(Path().iterdir())

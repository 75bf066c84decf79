import threading

import numpy as np
import pytest

import drillyard
from drillyard.core.errors import InputError
from drillyard.jobs import Job, conclude
from drillyard.learn.loop import Observer
from drillyard.runs.metrics import read_metrics
from drillyard.skills import find_skill

NAV = find_skill("nav")
BRIEF = {"robots": 64, "steps": 6400, "validation_period": 1280, "validation_episodes": 10, "max_steps": 30}
SMALL_LEARNER = {"min_replay_memory_size": 500, "round_steps": 640, "round_updates": 2, "hidden_layers": [8]}
# Whichever way the robot steers, it soon reaches the first goal, and never the second within the time limit.
NEAR_GOAL = "{start: {position: [0, 0]}, goals: {points: [[0.21, 0]], min_distance: 0}}"
FAR_GOAL = "{start: {position: [0, 0]}, goals: {points: [[3, 0]]}}"


@pytest.fixture(autouse=True)
def worlds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "near.yaml").write_text(NEAR_GOAL)
    (tmp_path / "far.yaml").write_text(FAR_GOAL)


@pytest.mark.parametrize(
    ("skill", "given", "earlier", "last"),
    [
        ("nav", {"curriculum": [1, "stage2"]}, ("stage1",), "stage2"),
        ("nav", {"curriculum": ["stage1", "far.yaml"]}, ("stage1",), "far.yaml"),
        ("nav", {"curriculum": ["stage1", "stage2"], "stage": "3"}, ("stage1", "stage2"), "stage3"),
        ("nav", {"Curriculum": ["stage1", "Stage3"], "Stage": 3}, ("stage1",), "stage3"),
        ("pilot", {"curriculum": ["stage1"], "world": "barn"}, ("stage1",), "barn"),
    ],
)
def test_the_runs_own_world_is_last(skill, given, earlier, last):
    config = Job.new(find_skill(skill), given).config
    assert (config.loop.curriculum, config.task.world_name) == (earlier, last)


def test_the_defaults_are_those_of_the_last_world():
    assert Job.new(NAV, {"curriculum": [4, 1]}).config.algorithm == NAV.configure({"stage": 1}).algorithm


@pytest.mark.parametrize(
    ("skill", "given", "message"),
    [
        ("nav", {"curriculum": [1, "nowhere.yaml", 4]}, "curriculum: nowhere.yaml"),
        ("nav", {"curriculum": [9, 4]}, "stage9: stage: should be less than or equal to 4"),
        ("nav", {"curriculum": ["barn", 4]}, "is for the pilot"),
        ("nav", {"curriculum": [1, 4], "sim": "gazebo"}, "needs the embedded simulator"),
        ("nav", {"curriculum_success": 0.5}, "would have no effect"),
        ("valve", {"curriculum": [1, 4]}, "only for nav and pilot"),
    ],
)
def test_a_bad_curriculum_is_refused_before_anything_is_made(tmp_path, skill, given, message):
    with pytest.raises(InputError, match=message):
        drillyard.train(skill, **given)
    assert not (tmp_path / "runs").exists()


def test_it_moves_on_at_the_success_rate_and_resumes_exactly(tmp_path, caplog):
    stop = threading.Event()
    given = BRIEF | SMALL_LEARNER | {"curriculum": ["near.yaml", "far.yaml", "stage1"], "target": 0.5}

    class Stopper(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps > 3000:
                stop.set()

    whole = Job.new(NAV, given, tmp_path / "whole").train()
    assert not Job.new(NAV, given, tmp_path / "parts").train(stop, [Stopper()]).finished
    for name in ("near.yaml", "far.yaml"):
        (tmp_path / name).unlink()  # the run has its own copies
    resumed = Job.resumed(NAV, given, tmp_path / "parts").train()
    for name, array in whole.learner.snapshot().items():
        assert np.array_equal(array, resumed.learner.snapshot()[name]), name

    metrics = read_metrics(tmp_path / "parts")
    assert metrics["steps"].tolist() == [320, 320, 5120, 6400]
    assert metrics["world"].tolist() == [1, 2, 2, 2]
    assert metrics["success_rate"].tolist() == [1, 0, 0, 0]  # the first is no reason to stop at the target
    assert not conclude(resumed)["reached_last_world"]
    assert "The curriculum ended in far.yaml, where validation's best was 0.0%" in caplog.text


def test_the_target_is_for_the_last_world(tmp_path):
    (tmp_path / "last.yaml").write_text(NEAR_GOAL)
    given = BRIEF | SMALL_LEARNER | {"curriculum": ["near.yaml", "last.yaml"], "target": 1}
    scores = drillyard.train("nav", "run", **given)
    assert (scores["reached_last_world"], scores["success_rate"], scores["training_steps"]) == (True, 1, 320)
    assert not Job.new(NAV, {"start_from": "run"}).config.loop.curriculum

import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from drillyard import jobs, load_policy
from drillyard.cli.main import main
from drillyard.learn.loop import Observer
from drillyard.reach.skill import SKILL


def drillyard(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reach") / "run"
    scores = json.loads(drillyard(f"train reach --target 0.99 --out {folder} --json").stdout)
    assert scores["success_rate"] > 0.97 and scores["episodes"] == 2000
    return folder


def test_eval_on_mujoco_renders(run, tmp_path):
    result = drillyard(f"eval {run} --sim mujoco --episodes 40 --render {tmp_path}/arm.gif --json")
    scores = json.loads(result.stdout)
    assert (scores["sim"], scores["success_rate"] > 0.9, scores["contact_rate"]) == ("mujoco", True, 0)
    assert Image.open(tmp_path / "arm.gif").n_frames > 20


def test_report(run):
    assert drillyard(f"report {run}").exit_code == 0
    assert np.ptp(Image.open(run / "report.png").convert("L")) > 200


@pytest.mark.parametrize(
    ("options", "message"), [("--robot panda", "wrong shape"), ("--render arm.mp4", "ends in .gif")]
)
def test_eval_refuses(run, options, message):
    result = drillyard(f"eval {run} {options}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_policy_is_scored_without_tensorflow(run):
    code = (
        f"import sys, drillyard.jobs as j; j.evaluate({str(run)!r}, 5); sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_training_on_from_a_policy_does_not_unlearn_it(run, tmp_path):
    given = {"start_from": str(run), "steps": 16_384, "validation_period": 4096}
    training = jobs.Job.new(SKILL, given | {"validation_episodes": 100}, tmp_path / "more").train()
    assert min(row["success_rate"] for row in training.progress.history) > 0.9


def test_a_policy_with_much_to_learn_trains_like_a_new_one(run):
    def learning(**given):
        config = SKILL.configure(given)
        return config.actor_waits, config.actor_learning_rate

    assert learning(start_from=str(run), task="workspace") == learning(task="workspace")
    assert learning(start_from=str(run)) == (1000, 3e-4)
    assert learning(start_from=str(run), actor_waits=5) == (5, 3e-4)


def test_a_resumed_run_equals_one_never_stopped(tmp_path):
    stop, given = (
        threading.Event(),
        {"algo": "sac", "steps": 4096, "validation_episodes": 4, "retries": 0.5, "max_steps": 9},
    )

    class Interrupter(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps >= 3000:
                stop.set()

    jobs.Job.new(SKILL, given, tmp_path / "whole").train()
    assert not jobs.Job.new(SKILL, given, tmp_path / "parts").train(stop, [Interrupter()]).finished
    assert jobs.Job.resumed(SKILL, {}, tmp_path / "parts").train().learner.updates > 0
    for one, other in zip(*(load_policy(tmp_path / name).layers for name in ("whole", "parts")), strict=True):
        assert (one.kernel == other.kernel).all()


def test_the_paper_preset_is_table_2():
    config = SKILL.configure({"preset": "paper"})
    assert (config.actor_learning_rate, config.learning_rate, config.weight_decay) == (5e-4, 1e-3, 1e-5)
    assert (config.hidden_layers, config.replay_memory, config.batch_size) == ((256, 128), 10**6, 64)
    assert (config.max_episodes, config.max_steps, config.blocked_cost, config.retries) == (10_000, 50, 0, 0)

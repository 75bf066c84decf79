import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from drillyard import jobs, load_policy
from drillyard.arm import load_arm
from drillyard.cli.main import main
from drillyard.learn.loop import Observer
from drillyard.reach.picture import LINKS, PATH, TABLE, TARGET, picture, project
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


def test_report(run, pixels_of):
    assert drillyard(f"report {run}").exit_code == 0
    figure = np.asarray(Image.open(run / "report.png").convert("RGB"))
    beside_curves = figure[:, figure.shape[1] // 2 :]
    for color, least in ((TABLE, 20_000), (LINKS[0], 1000), (LINKS[1], 1000), (TARGET, 100)):
        assert pixels_of(beside_curves, color) > least, color
    film = Image.open(run / "report.gif")
    first = np.asarray(film.convert("RGB"))
    film.seek(3)
    assert np.count_nonzero(np.asarray(film.convert("RGB")) != first) > 1000  # the arm moves


def test_the_picture_shows_the_arm_and_the_target_where_they_are(pixels_of):
    arm = load_arm("zu7")
    target = np.array([0.5, -0.3, 0.4])
    for joints in (arm.home, arm.home + 0.7):
        image = picture(arm, joints, target)
        tip, _ = arm.tool_pose(joints)
        for point, color in ((tip, PATH), (target, TARGET)):
            x, y = np.floor(project(arm, point)).astype(int)
            assert pixels_of(image[y, x], color) == 1
    (base_x, base_y), (top_x, top_y) = project(arm, np.array([[0, 0, 0], [0, 0, 1.0]]))
    assert top_x == base_x and top_y < base_y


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
        config = SKILL.configure(given).algorithm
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


@pytest.mark.parametrize("algo", ["ddpg", "sac"])
def test_the_paper_preset_trains_by_table_2(algo, tmp_path):
    """By what the learner really does with its first gradient, not by what the preset says."""
    given = {"preset": "paper", "algo": algo, "steps": 1, "validation_episodes": 1}
    training = jobs.Job.new(SKILL, given, tmp_path).train()
    learner = training.learner
    assert [layer.kernel.shape for layer in training.best.layers[:2]] == [(23, 256), (256, 128)]
    assert (learner.replay.capacity, training.envs.num_envs) == (10**6, 1)
    assert learner.config.batch_size == 64

    # With no other gradient than the weight decay's, Adam's first step is its rate times g / (|g| + ε').
    weights = learner.snapshot()["state/online"]
    state = {"online": weights, "target": weights, "means": 0 * weights, "squares": 0 * weights}
    moved = weights - learner.improve(state, [0 * weights], 1, learner.config.learning_rate)["online"].numpy()
    gradient = 1e-5 * weights
    share = gradient / (np.abs(gradient) + 1e-7 / np.sqrt(1 - 0.999))
    actor, critic = slice(23 * 256), slice(-2000, -1000)
    assert moved[actor] == pytest.approx(5e-4 * share[actor], abs=1e-7)
    assert moved[critic] == pytest.approx(1e-3 * share[critic], abs=1e-7)

    training.progress.episodes = 9_999
    training.config = SKILL.configure({"preset": "paper"}).loop
    assert training.share_done == 0.9999

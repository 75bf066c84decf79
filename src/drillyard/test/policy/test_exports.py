"""What a policy's file says of its task, and the navigation files of the first release."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import drillyard
from drillyard import jobs
from drillyard.learn.deep.backend import import_tensorflow
from drillyard.nav.settings import NavSettings, trained_with
from drillyard.nav.skill import SKILL
from drillyard.skills import find_skill

RELEASED = Path(__file__).parents[1] / "released/data/0.1.0"


@pytest.fixture
def waffle_run(tmp_path):
    return shutil.copytree(RELEASED / "nav_waffle", tmp_path / "waffle")


@pytest.mark.parametrize("name", ["waffle.keras", "waffle.h5"])
def test_an_exported_waffle_is_still_a_waffle(waffle_run, tmp_path, name):
    jobs.export(waffle_run, tmp_path / name)
    assert drillyard.evaluate(tmp_path / name, 50) == drillyard.evaluate(waffle_run, 50)
    driven = NavSettings(**trained_with(drillyard.load_policy(tmp_path / name)))
    assert (driven.robot, driven.speed) == ("waffle", 0.12)
    started = SKILL.configure({"start_from": str(tmp_path / name)}).task
    assert (started.robot, started.speed, started.reward) == ("waffle", 0.12, "progress")

    shutil.rmtree(waffle_run)
    scores = drillyard.evaluate(tmp_path / name, 50)
    assert (scores["robot"], scores["world"]) == ("waffle", "stage4")


def test_an_exported_reaching_policy_gives_the_same_speeds(tmp_path):
    run, file = tmp_path / "run", tmp_path / "reach.keras"
    job = jobs.Job.new(find_skill("reach"), {"steps": 100, "validation_episodes": 4}, run)
    policy = job.train().best
    observations = np.random.default_rng(0).normal(size=(9, policy.input_size))
    jobs.export(run, file)
    assert np.array_equal(drillyard.load_policy(file).act(observations), policy.act(observations))
    assert drillyard.evaluate(file, 20) == drillyard.evaluate(run, 20)

    import_tensorflow()
    import keras

    keras.models.load_model(file).save(tmp_path / "plain.keras")  # which drops our header
    assert np.array_equal(
        drillyard.load_policy(tmp_path / "plain.keras").act(observations), policy.act(observations)
    )


def test_we_say_what_we_assume_of_a_file_that_does_not_say(command):
    process = command("eval", RELEASED / "nav.keras", "--episodes", 5, "--json")
    output, notice = process.communicate()
    assert json.loads(output)["robot"] == "burger"
    assert notice.count("does not say what it is for") == 1 and "a Burger at 0.15 m/s" in notice

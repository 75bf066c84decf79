"""Gymnasium's own environments, trained from start to finish."""

import shutil

import gymnasium
import numpy as np
import onnxruntime
import pytest

import drillyard
from drillyard import jobs
from drillyard.core.errors import InputError
from drillyard.gym.skill import SKILL
from drillyard.learn.loop import Observer
from drillyard.reports.report import write_report

TINY = {"steps": 480, "hidden_layers": [8, 8], "batch_size": 16, "max_steps": 37, "validation_episodes": 1}
REPLAYING = {"min_replay_memory_size": 64, "replay_memory": 200, "round_steps": 48, "round_updates": 3}
EXTENDED = {"double": True, "dueling": True, "prioritized_replay": True}


@pytest.fixture(scope="module")
def cart_pole(tmp_path_factory):
    run = tmp_path_factory.mktemp("cart_pole")
    return run, drillyard.train("gym", run, env="CartPole-v1", target=475)


def test_ppo_balances_a_pole_in_gymnasiums_own_loop(cart_pole):
    run, scores = cart_pole
    assert scores["validation_return"] >= 475 and scores["training_steps"] < 60_000
    assert "success_rate" not in scores
    policy = drillyard.load_policy(run)
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=5)
    for _ in range(200):  # random actions last about 20 steps
        observation, _, has_fallen, _, _ = env.step(int(policy.act(observation)))
        assert not has_fallen


def test_a_run_is_exported_reported_and_tried_in_another_environment(cart_pole, tmp_path):
    run, _ = cart_pole
    jobs.export(run, tmp_path / "pole.onnx")
    observations = np.random.default_rng(0).normal(0, 0.1, (50, 4)).astype(np.float32)
    session = onnxruntime.InferenceSession(tmp_path / "pole.onnx")
    (actions,) = session.run(["actions"], {"observations": observations})
    assert np.array_equal(actions, drillyard.load_policy(run).act(observations))
    assert drillyard.evaluate(tmp_path / "pole.onnx", 5, max_steps=50)["mean_return"] == 50

    with pytest.warns(DeprecationWarning):
        assert drillyard.evaluate(run, 5, env="CartPole-v0")["mean_steps"] == 200
    with pytest.raises(InputError, match="wrong shape"):
        drillyard.evaluate(run, 5, env="Acrobot-v1")
    files = write_report([run], tmp_path, given={"max_steps": 20})
    assert [file.name for file in files] == ["report.png", "report.gif"]


def test_dqn_with_all_its_extensions_learns(tmp_path):
    scores = drillyard.train("gym", tmp_path, env="CartPole-v1", algo="dqn", target=150, **EXTENDED)
    assert scores["mean_return"] > 100


@pytest.mark.parametrize(
    "given",
    [
        {"env": "CartPole-v1", "algo": "dqn"} | REPLAYING | EXTENDED,
        {"env": "Pendulum-v1", "algo": "td3"} | REPLAYING,
        {"env": "Hopper-v5", "algo": "ppo", "horizon": 7, "epochs": 2},
    ],
    ids=lambda given: given["algo"],
)
def test_a_run_resumed_in_mid_episode_equals_one_never_stopped(given, tmp_path):
    class Copier(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps == 336:
                shutil.copytree(tmp_path / "whole", tmp_path / "parts")

    given = given | TINY | {"validation_period": 10**6, "checkpoint_period": 0}
    whole = jobs.Job.new(SKILL, given, tmp_path / "whole").train(observers=[Copier()])
    resumed = jobs.Job.resumed(SKILL, {}, tmp_path / "parts").train()
    for name, array in whole.learner.snapshot().items():
        assert np.array_equal(array, resumed.learner.snapshot()[name]), name
    assert whole.learner.updates > 0 and whole.progress.episodes == resumed.progress.episodes


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gym", "--env", "CartPole-v1", "--algo", "sac"], "the choices are dqn, ppo"),
        (["gym", "--env", "Pendulum-v1", "--algo", "dqn"], "the choices are ddpg, td3, sac, ppo"),
        (["nav", "--algo", "td3"], "the choices are dqn, ppo"),
        (["gym", "--env", "CartPol-v1"], "Did you mean: `CartPole`"),
        (["gym"], "such as --env CartPole-v1"),
    ],
)
def test_the_command_names_what_would_fit(words, message, tmp_path, monkeypatch):
    from click.testing import CliRunner

    from drillyard.cli.train import train

    monkeypatch.chdir(tmp_path)
    error = CliRunner().invoke(train, words).exception
    assert isinstance(error, InputError) and message in str(error)
    assert not list(tmp_path.iterdir())

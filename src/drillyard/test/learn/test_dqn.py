import threading
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import drillyard
from drillyard.core.errors import InputError
from drillyard.jobs import Job
from drillyard.learn.algorithms.dqn import Dqn, DqnSettings
from drillyard.learn.deep.dueling import as_q_network, connections, dueling_layers
from drillyard.learn.deep.networks import with_weights
from drillyard.learn.deep.replay import Batch
from drillyard.learn.learner import Problem
from drillyard.learn.loop import Observer
from drillyard.learn.settings import LoopSettings
from drillyard.nav.skill import SKILL
from drillyard.policy.layers import forward, initial_layers
from drillyard.runs.metrics import read_metrics

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"

BRIEF = {"robots": 256, "steps": 120_000, "validation_period": 40_000, "validation_episodes": 20, "seed": 7}


def weights(run):
    return np.concatenate([layer.kernel.ravel() for layer in drillyard.load_policy(run).layers])


def test_the_loss_by_hand():
    import tensorflow as tf

    from drillyard.learn.algorithms.dqn import next_values, q_loss, td_errors

    batch = Batch(None, [1, 0, 0], tf.constant([1.0, -2, 9]), tf.constant([0.5, 0, 1]), None, [1.0, 1, 0])
    q, next_q = tf.constant([[0.0, 5], [1, 7], [0, 0]]), tf.constant([[4.0, 2], [9, 9], [9, 9]])
    errors = td_errors(q, next_values(next_q), batch)
    assert errors.numpy().tolist() == [5 - (1 + 0.5 * 4), 1 - (-2), 0 - (9 + 9)]
    assert float(q_loss(errors, batch.weights)) == pytest.approx((2**2 + 3**2) / 3)


def test_double_dqn_values_the_action_that_the_online_network_prefers():
    import tensorflow as tf

    from drillyard.learn.algorithms.dqn import next_values

    target_q, online_q = tf.constant([[4.0, 2], [1, 3]]), tf.constant([[0.0, 1], [0, 1]])
    assert next_values(target_q, online_q).numpy().tolist() == [2, 3]


def test_a_dueling_network_keeps_a_trained_ones_values_and_parts_a_new_ones_streams():
    layers = initial_layers(np.random.default_rng(0), [3, 4, 2])
    layers[-1].bias[:] = [1, 5]
    inputs = np.eye(3, dtype=np.float32)
    taken_over = as_q_network(dueling_layers(layers, is_trained=True))
    assert forward(taken_over, inputs) == pytest.approx(forward(layers, inputs))

    new = dueling_layers(layers, is_trained=False)
    may_change = with_weights(new, connections(new))
    assert may_change[-1].kernel.tolist() == [[1, 0, 0], [1, 0, 0], [0, 1, 1], [0, 1, 1]]
    assert may_change[0].kernel.all() and may_change[-1].bias.all()


@pytest.mark.parametrize("hold", [1, 4])
def test_epsilon_is_the_share_of_random_steps_however_long_they_are_held(hold):
    config = DqnSettings(epsilon=0.3, epsilon_min=0.3, epsilon_hold=hold)
    learner = Dqn(config, LoopSettings(), Problem(Box(-1, 1), Discrete(1000), robots=200))
    actions = np.array([learner.act(np.zeros((200, 1))) for _ in range(100)])[20:]
    is_random = actions != 0  # at zero, a new network values all alike
    assert is_random.mean() == pytest.approx(0.3, abs=0.02)
    assert (actions[1:] == actions[:-1])[is_random[:-1]].mean() == pytest.approx(1 - 1 / hold, abs=0.03)


def test_our_pure_adam_equals_kerass():
    import keras
    import tensorflow as tf

    from drillyard.learn.deep.networks import adam

    ours, theirs, optimizer = (
        {"online": tf.ones(3), "means": tf.zeros(3), "squares": tf.zeros(3)},
        keras.Variable(np.ones(3), dtype="float32"),
        keras.optimizers.Adam(0.1),
    )
    for count, gradient in enumerate(
        np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32), start=1
    ):
        ours = adam(ours, tf.constant(gradient), count, 0.1, 0.999)
        optimizer.apply([gradient], [theirs])
    assert ours["online"].numpy() == pytest.approx(theirs.numpy(), abs=1e-5)


def test_it_learns_stage_4_and_stops_at_the_target(tmp_path):
    scores = drillyard.train("nav", tmp_path, stage=4, target=0.95)
    assert scores["success_rate"] > 0.92 > scores["baseline"]["success_rate"]
    assert scores["training_steps"] < SKILL.configure({}).loop.steps / 2


@pytest.mark.parametrize("world", ["", "map"])
def test_a_stopped_and_resumed_run_equals_one_never_stopped(tmp_path, world):
    if world:
        (tmp_path / "map.pgm").write_bytes(b"P5 60 60 255 " + b"\xfe" * 3600)
        (world := tmp_path / "map.yaml").write_text("{image: map.pgm, resolution: 0.05, origin: [0, 0, 0]}")
    stop, given = threading.Event(), BRIEF | {"world": str(world)}

    class Stopper(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps > 55_000:
                stop.set()

    whole = Job.new(SKILL, given, tmp_path / "whole").train()
    assert not Job.new(SKILL, given, tmp_path / "parts").train(stop, [Stopper()]).finished
    if world:
        world.unlink()  # the run has its own copy
    resumed = Job.resumed(SKILL, {}, tmp_path / "parts").train()
    assert np.array_equal(weights(tmp_path / "whole"), weights(tmp_path / "parts"))
    for name, array in whole.learner.snapshot().items():
        assert np.array_equal(array, resumed.learner.snapshot()[name]), name
    assert np.array_equal(*(read_metrics(tmp_path / name)["loss"] for name in ("whole", "parts")))
    with pytest.raises(InputError, match="cannot change in mid-run"):
        Job.resumed(SKILL, {"batch_size": 8}, tmp_path / "parts")


def test_upstreams_model_and_its_progress_resume(upstream_model, tmp_path):
    job = Job.new(SKILL, {"preset": "manual", "start_from": str(upstream_model), "steps": 10}, tmp_path)
    assert job.config.algorithm.epsilon < 0.1 and job.config.loop.earlier_episodes >= 100
    assert job.train().progress.best_score > 0.55
    assert np.array_equal(weights(tmp_path), weights(upstream_model))


def test_only_a_good_start_on_one_robot_changes_the_defaults(tmp_path):
    def changed(start, **given):
        plain = SKILL.configure(given).flat()
        started = SKILL.configure(given | {"start_from": str(start)}).flat()
        return {key for key in plain if plain[key] != started[key]} - {"start_from"}

    poor = Job.new(SKILL, {"stage": 1, "steps": 1, "validation_episodes": 1}, tmp_path).train().run.path
    assert changed(poor, stage=4) == changed(poor, stage=4, sim="gazebo") == set()
    assert not changed(MANUAL_POLICY, stage=4) & {"epsilon", "learning_rate", "early_steps"}
    assert changed(MANUAL_POLICY, stage=4, sim="gazebo") >= {"epsilon", "learning_rate"}


def test_a_start_from_an_easier_stage_grows_to_the_default_network_and_acts_as_before(tmp_path):
    brief = {"steps": 1, "validation_episodes": 1}
    easy = Job.new(SKILL, brief | {"stage": 1}, tmp_path / "easy").train().best
    Job.new(SKILL, brief | {"stage": 4, "start_from": str(tmp_path / "easy")}, tmp_path / "hard").train()
    grown = Job.resumed(SKILL, {"steps": 2048}, tmp_path / "hard").train().learner.policy()

    assert [len(layer.bias) for layer in easy.layers] == [56, 128, 48, 5]
    assert [len(layer.bias) for layer in grown.layers] == [56, 128, 128, 5]
    states = np.random.default_rng(0).uniform(0, 3, (100, 26))
    assert grown.outputs(states) == pytest.approx(easy.outputs(states), abs=1e-5)


def test_epsilon_follows_the_manual(tmp_path):
    config = SKILL.configure({"preset": "manual", "steps": 600, "validation_episodes": 1})
    assert Job(SKILL, config, tmp_path).train().learner.epsilon == pytest.approx(0.05 + 0.95 * np.exp(-0.1))

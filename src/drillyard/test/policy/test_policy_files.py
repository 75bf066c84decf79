from pathlib import Path

import numpy as np
import pytest

import drillyard
from drillyard.core.errors import InputError
from drillyard.learn.deep.export import write_keras_file

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"

STATES = np.random.default_rng(0).uniform(0, 3, (20, 26)).astype(np.float32)


@pytest.mark.parametrize("name", ["policy.keras", "policy.h5"])
def test_an_export_takes_raw_states_in_keras_and_reads_back(tmp_path, name):
    import keras

    policy = drillyard.load_policy(MANUAL_POLICY)
    write_keras_file(policy, tmp_path / name)
    assert keras.models.load_model(tmp_path / name)(STATES).numpy() == pytest.approx(
        policy.outputs(STATES), abs=1e-3
    )
    assert np.array_equal(drillyard.load_policy(tmp_path / name).outputs(STATES), policy.outputs(STATES))


def test_upstreams_model_gives_what_keras_gives(upstream_model):
    import keras

    expected = keras.models.load_model(upstream_model, compile=False)(STATES).numpy()
    assert drillyard.load_policy(upstream_model).outputs(STATES) == pytest.approx(expected, abs=1e-2)


def test_a_functional_chain_is_read_and_a_layer_of_code_is_refused(tmp_path):
    import keras

    inputs = keras.Input((26,))
    model = keras.Model(inputs, keras.layers.Dense(5)(keras.layers.ReLU()(keras.layers.Dense(8)(inputs))))
    model.save(tmp_path / "chain.keras")
    assert drillyard.load_policy(tmp_path / "chain.keras").outputs(STATES) == pytest.approx(
        model(STATES).numpy(), abs=1e-4
    )
    keras.Sequential([inputs, keras.layers.Lambda(lambda x: x), keras.layers.Dense(5)]).save(
        tmp_path / "code.keras"
    )
    with pytest.raises(InputError, match="Lambda layer is not supported"):
        drillyard.load_policy(tmp_path / "code.keras")


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "policy.npz", header=np.array([{}], object))
    with pytest.raises(InputError, match="allow_pickle"):
        drillyard.load_policy(tmp_path)


def test_bad_observations_are_refused():
    policy = drillyard.load_policy(MANUAL_POLICY)
    for observations, message in ((STATES[:, 1:], "takes 26 values"), (STATES * np.nan, "not finite")):
        with pytest.raises(InputError, match=message):
            policy.act(observations)

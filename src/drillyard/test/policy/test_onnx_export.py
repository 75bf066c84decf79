"""Our own ONNX files: what onnxruntime makes of them, and that they serve wherever a policy file does."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import drillyard
from drillyard import jobs
from drillyard.core.archive import write_arrays
from drillyard.core.errors import InputError
from drillyard.policy.files import policy_arrays
from drillyard.policy.layers import ACTIVATIONS, initial_layers
from drillyard.policy.onnx_files.session import import_onnxruntime
from drillyard.policy.policy import Policy

RELEASED = Path(__file__).parents[1] / "released/data/0.1.0"
STATES = 10_000
ROUNDING = 1e-3  # far above what float32 sums in another order differ by


@pytest.fixture
def exported(tmp_path):
    def export(source):
        jobs.export(source, tmp_path / "policy.onnx")
        return tmp_path / "policy.onnx"

    return export


def assert_same_actions(file, policy, batch):
    """By onnxruntime alone, on states all over the observations' ranges."""
    terms = drillyard.load_policy(file).interface.observations
    low, high = np.clip([terms.low, terms.high], -3.5, 3.5)
    states = np.random.default_rng(0).uniform(low, high, (STATES, terms.size)).astype(np.float32)
    session = import_onnxruntime().InferenceSession(file)
    batches = np.split(states, range(batch, STATES, batch))
    actions = np.concatenate([session.run(["actions"], {"observations": rows})[0] for rows in batches])
    if policy.kind == "continuous":
        np.testing.assert_allclose(actions, policy.act(states), atol=ROUNDING)
        return
    second, best = np.sort(policy.outputs(states))[:, -2:].T
    is_clear = best - second > ROUNDING  # a tie may go either way
    assert is_clear.mean() > 0.9
    assert np.array_equal(actions[is_clear], policy.act(states)[is_clear])


@pytest.mark.parametrize("batch", [1, 7])
@pytest.mark.parametrize(
    "source", [RELEASED / "nav", "jackal", RELEASED / "reach"], ids=["nav", "pilot", "reach"]
)
def test_onnxruntime_gives_the_policys_actions(exported, source, batch):
    assert_same_actions(exported(source), drillyard.load_policy(source), batch)


def test_upstreams_model_is_exported(exported, upstream_model):
    assert_same_actions(exported(upstream_model), drillyard.load_policy(upstream_model), 7)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_is_exported_even_if_no_task_fits(exported, tmp_path, activation):
    rng = np.random.default_rng(0)
    first, last = initial_layers(rng, [3, 8, 4])
    policy = Policy(
        [first._replace(activation=activation, bias=np.linspace(-1, 1, 8, dtype=np.float32)), last]
    )
    write_arrays(tmp_path / "own.npz", policy_arrays(policy))
    opened = drillyard.load_policy(exported(tmp_path / "own.npz"))
    assert opened.interface is None
    for shape in [(3,), (0, 3), (2, 5, 3)]:
        states = rng.normal(size=shape)
        assert opened.outputs(states) == pytest.approx(policy.outputs(states), abs=ROUNDING)


def test_the_file_is_valid_for_old_runtimes_and_says_what_it_is_for(exported):
    model = onnx.load(exported(RELEASED / "nav_waffle/policy.npz"))
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, model.opset_import[0].version) == (7, 13)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert (metadata["skill"], metadata["period"]) == ("nav", "0.2")
    assert json.loads(metadata["robot"])["name"] == "waffle"
    assert json.loads(metadata["observations"])["names"][:3] == [
        "goal_distance",
        "goal_angle",
        "front_ranges.0",
    ]
    assert json.loads(metadata["actions"])["choices"][2] == [0.12, 0.0]


@pytest.mark.parametrize("name, robot", [("nav_waffle", "waffle"), ("reach", "zu7")])
def test_an_export_is_scored_without_its_run(exported, tmp_path, name, robot):
    run = shutil.copytree(RELEASED / name, tmp_path / "run")
    file = exported(run)
    shutil.rmtree(run)
    scores = drillyard.evaluate(file, 3, max_steps=5)
    assert (scores["robot"], scores["episodes"]) == (robot, 3)


def test_an_exported_pilot_keeps_its_robot(exported):
    file = exported("jackal")
    assert drillyard.load_policy(file).interface == drillyard.load_policy("jackal").interface
    assert drillyard.load_pilot(file).robot.name == "jackal"


def test_what_needs_layers_says_so(exported, tmp_path):
    file = exported(RELEASED / "nav")
    with pytest.raises(InputError, match="cannot train or convert"):
        jobs.export(file, tmp_path / "again.keras")
    for skill in ("nav", "pilot", "reach"):
        with pytest.raises(InputError, match="cannot train or convert"):
            drillyard.train(skill, out=tmp_path / "run", start_from=str(file))
    assert list(tmp_path.iterdir()) == [file]


def test_a_table_and_an_unknown_format_are_refused(exported, tmp_path):
    with pytest.raises(InputError, match="a table, not a network"):
        exported(RELEASED / "valve")
    with pytest.raises(InputError, match=r"ends in \.onnx"):
        jobs.export("burger", tmp_path / "policy.pt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("package", ["onnx", "onnxruntime"])
def test_a_missing_package_is_named(exported, monkeypatch, package):
    file = exported("burger")
    for name in [name for name in sys.modules if name.startswith("drillyard.policy.onnx_files.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"; {package} is not installed"):
        drillyard.load_policy(file)


def test_an_export_imports_neither_tensorflow_nor_onnxruntime(tmp_path):
    program = (
        "import sys; from pathlib import Path; from drillyard import jobs;"
        "jobs.export('burger', Path('burger.onnx')); print({'tensorflow', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "set()\n"

"""ONNX files as other people's exporters write them, and broken ones."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

import drillyard
from drillyard.core.errors import InputError
from drillyard.nav.robot.model import find_robot
from drillyard.nav.task.helm import Helm
from drillyard.policy.assumptions import assumed_skill, kind_by_shape
from drillyard.skills import find_skill

NAV = (26, 5)
PILOT = (144, 2)
REACH = (73, 6)
NO_TASK = (4, 3)


@pytest.fixture
def model_file(tmp_path):
    """Writes a graph in ONNX's text form. Its weights `w` pass the first of `x` on, so that sums are exact."""

    def write(signature, body, sizes=NAV, dtype=np.float32, **saving):
        opening = '<ir_version: 8, opset_import: ["" : 15, "com.microsoft" : 1]>'
        model = parser.parse_model(f"{opening} policy {signature} {{ {body} }}")
        model.graph.initializer.append(numpy_helper.from_array(np.eye(*sizes, dtype=dtype), "w"))
        onnx.save(model, tmp_path / "model.onnx", **saving)
        return tmp_path / "model.onnx"

    return write


def states_of(size):
    """Seven rows, each with no two values alike."""
    return np.random.default_rng(0).permuted(np.tile(np.arange(size) / 64, (7, 1)), axis=1)


@pytest.mark.parametrize(
    "signature, dtype",
    [
        ("(float[n, 26] x) => (float[n, 5] y)", np.float32),
        ("(float[1, 26] x) => (float[1, 5] y)", np.float32),
        ("(float[4, 26] x) => (float[4, 5] y)", np.float32),
        ("(float[26] x) => (float[5] y)", np.float32),
        ("(float[n, 1, 26] x) => (float[n, 1, 5] y)", np.float32),
        ("(double[n, 26] x) => (double[n, 5] y)", np.float64),
        ("(float16[n, 26] x) => (float16[n, 5] y)", np.float16),
    ],
)
def test_q_values_of_any_batch_and_type(model_file, signature, dtype):
    policy = drillyard.load_policy(model_file(signature, "y = MatMul(x, w)", dtype=dtype))
    states = states_of(26)
    assert np.array_equal(policy.outputs(states), states[:, :5])
    assert np.array_equal(policy.act(states), states[:, :5].argmax(axis=1))
    assert policy.act(states[0]) == states[0, :5].argmax()


@pytest.mark.parametrize(
    "outputs, body",
    [
        ("float[n, 1] v, int64[n] a", "a = ArgMax<axis = 1, keepdims = 0>(q) v = ReduceMax<axes = [1]>(q)"),
        ("float[n, 1] a", "best = ArgMax<axis = 1>(q) a = Cast<to = 1>(best)"),
        ("float[n, 3] p", "p = Softmax(q)"),
        ("float[n, 3] other, float[n, 3] logits", "other = Neg(q) logits = Identity(q)"),
    ],
)
def test_a_choice_is_found_among_the_outputs(model_file, outputs, body):
    file = model_file(f"(float[n, 4] x) => ({outputs})", f"q = MatMul(x, w) {body}", NO_TASK)
    policy = drillyard.load_policy(file)
    assert policy.output_size == 3
    assert np.array_equal(policy.act(states_of(4)), states_of(4)[:, :3].argmax(axis=1))


def test_q_values_that_are_called_an_action_are_scored_on_the_manuals_task(model_file):
    file = model_file("(float[1, 26] x) => (float[1, 5] action)", "action = MatMul(x, w)")
    assert drillyard.evaluate(file, 3, max_steps=5)["skill"] == "nav"


def test_an_actor_beside_its_critic_and_its_spread_is_a_pilot(model_file):
    file = model_file(
        "(float[1, 144] x) => (float[1, 1] v, float[1, 2] y, float[2] spread)",
        "y = MatMul(x, w) v = ReduceMax<axes = [1]>(y) spread = Constant<value_floats = [0.1, 0.1]>()",
        PILOT,
    )
    assert np.array_equal(drillyard.load_policy(file).act(states_of(144)), states_of(144)[:, :2])
    assert drillyard.load_pilot(file, robot="waffle").robot.name == "waffle"


def test_an_arms_actions_are_refused_if_they_may_be_unscaled(model_file):
    signature = "(float[n, 73] x) => (float[n, 6] y)"
    file = model_file(signature, "y = MatMul(x, w)", REACH)
    assert drillyard.evaluate(file, 2, max_steps=2)["skill"] == "reach"
    with pytest.raises(InputError, match="ends in tanh"):
        drillyard.evaluate(model_file(signature, "z = MatMul(x, w) y = Tanh(z)", REACH), 2)


def test_an_output_of_unknown_meaning_gives_no_action(model_file):
    file = model_file("(float[n, 4] x) => (float[n, 3] y)", "y = MatMul(x, w)", NO_TASK)
    policy = drillyard.load_policy(file)
    assert np.array_equal(policy.outputs(states_of(4)), states_of(4)[:, :3])
    with pytest.raises(InputError, match="cannot tell whether"):
        policy.act(states_of(4))
    with pytest.raises(InputError, match="maps 4 inputs to 3 outputs"):
        drillyard.evaluate(file, 2)


def test_the_assumed_sizes_are_those_of_our_tasks():
    interfaces = [
        ("pilot", Helm(find_robot("burger"), is_discrete).interface) for is_discrete in (False, True)
    ]
    for name, given in [("nav", {}), ("reach", {}), ("reach", {"robot": "youbot", "observation": "plain"})]:
        skill = find_skill(name)
        interfaces.append((name, skill.interface(skill.configure(given).task)))
    for name, interface in interfaces:
        sizes = interface.observations.size, interface.actions.output_size
        assert kind_by_shape(*sizes) == interface.policy_kind
        assert assumed_skill(*sizes, interface.policy_kind) == name


@pytest.mark.parametrize(
    "inputs, outputs, body, message",
    [
        ("float[n, 26] x", "float[n, 5] q, float[n, 5] y", "y = Neg(q)", "which of its outputs"),
        ("float[n, 26] x", "int64[5] y", "y = ArgMax<axis = 0, keepdims = 0>(q)", "which of its outputs"),
        ("float[n, 26] x, float[n, 5] memory", "float[n, 5] y", "y = Add(q, memory)", "keep no state"),
        ("float[n, 4, 26] x", "float[n, 4, 5] q", "", "its input has the shape"),
        ("float[n, m] x", "float[n, 5] q", "", "its input has the shape"),
        ("float[n, 26] x", "float[n, 5] y", "y = RandomNormalLike(q)", "draws random numbers"),
        ("float[n, 26] x", "float[n, 5] y", "y = com.microsoft.Gelu(q)", "not standard ONNX"),
        ("float[n, 26] x", "float[n, 5] y", "y = Loop(q)", "might never end"),
        ("float[n, 26] x", "float[n, 5] y", "y = Unheard(q)", "cannot load it"),
    ],
)
def test_a_refusal_names_its_cause(model_file, capfd, inputs, outputs, body, message):
    with pytest.raises(InputError, match=message):
        drillyard.load_policy(model_file(f"({inputs}) => ({outputs})", f"q = MatMul(x, w) {body}"))
    assert capfd.readouterr() == ("", "")


def test_an_output_that_is_not_finite_is_no_action(model_file):
    file = model_file("(float[n, 26] x) => (float[n, 5] y)", "q = MatMul(x, w) y = Log(q)")
    with pytest.raises(InputError, match="not finite"):
        drillyard.load_policy(file).act(-np.ones((1, 26)))


def test_weights_in_another_file_are_not_read(model_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saving = {"save_as_external_data": True, "size_threshold": 0}
    file = model_file("(float[n, 26] x) => (float[n, 5] y)", "y = MatMul(x, w)", **saving)
    with pytest.raises(InputError, match="lie in another file"):
        drillyard.load_policy(file)


def test_a_file_that_is_cut_short_or_too_large_is_refused(model_file, monkeypatch):
    file = model_file("(float[n, 26] x) => (float[n, 5] y)", "y = MatMul(x, w)")
    content = file.read_bytes()
    for length in (0, 2, len(content) // 2, len(content) - 1):
        file.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"model\.onnx.* is truncated"):
            drillyard.load_policy(file)
    monkeypatch.setattr("drillyard.policy.files.MAX_MODEL_MEGABYTES", 0)
    with pytest.raises(InputError, match="larger than the limit"):
        drillyard.load_policy(file)

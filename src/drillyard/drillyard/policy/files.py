"""Policies on disk: our own .npz files, and whatever else `load_policy` opens."""

import os
from pathlib import Path

import numpy as np

from drillyard.core.archive import Arrays, read_arrays
from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.core.notices import notify
from drillyard.policy.assumptions import ASSUMPTIONS
from drillyard.policy.header import described_policy, header_text, parse_header
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

POLICY_FILE = "policy.npz"
SHIPPED = {
    name: Path(__file__).with_name("shipped") / f"{name}.npz" for name in ("burger", "waffle", "jackal")
}
MAX_MODEL_MEGABYTES = 512
SUFFIXES = (".npz", ".h5", ".hdf5", ".keras", ".onnx")


def policy_arrays(policy: Policy) -> Arrays:
    """The content of a policy.npz."""
    arrays = {"header": np.array(header_text(policy))}
    for index, layer in enumerate(policy.layers):
        arrays |= {f"kernel{index}": layer.kernel, f"bias{index}": layer.bias}
    return arrays


def policy_from_arrays(arrays: Arrays) -> Policy:
    header = parse_header(str(arrays["header"]))
    layers = [
        Layer(arrays[f"kernel{index}"], arrays[f"bias{index}"], **layer)
        for index, layer in enumerate(header["layers"])
    ]
    return described_policy(layers, header)


def load_policy(path: str | os.PathLike) -> Policy:
    """The best policy of a run folder, that of a .npz, Keras or ONNX file, or a shipped pilot's by its name.

    No code in a file is run.
    """
    file = shipped_or_own(path)
    if file.is_dir():
        file /= POLICY_FILE
        if not file.exists():
            raise InputError(
                f"{path} has no {POLICY_FILE}: it is not a run, or was stopped before it saved one"
            )
    if not file.is_file():
        raise InputError(f"there is no run or model at {path}")
    suffix = file.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a model: expected a run folder or a .npz, .h5, .keras or .onnx file")
    arrays = read_arrays(file, MAX_MODEL_MEGABYTES) if suffix == ".npz" else None
    graph = read_bytes(file, MAX_MODEL_MEGABYTES) if suffix == ".onnx" else None
    try:
        if arrays is not None:
            policy = policy_from_arrays(arrays)
        elif graph is not None:
            policy = _onnx_policy(graph)
        else:
            policy = _keras_policy(file)
    except ModuleNotFoundError as error:  # a robot's small install has NumPy alone
        packages = "packages onnx and onnxruntime" if suffix == ".onnx" else "package h5py"
        raise InputError(f"{file} needs the Python {packages}; {error.name} is not installed") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:  # the libraries report damage through most of the built-in exceptions
        raise InputError(f"{file} is truncated, damaged or not a model: {error}") from None
    if "settings" not in policy.about:
        assumed = ASSUMPTIONS.get(policy.about.get("skill", "nav"), "its skill's defaults")
        notify(f"{file} does not say what it is for. Unless settings say otherwise, we assume {assumed}.")
    return policy


def load_with_layers(path: str | os.PathLike) -> Policy:
    """As `load_policy`, for training it further or saving it in another form."""
    policy = load_policy(path)
    if not policy.layers:
        raise InputError(
            f"{path} is an ONNX graph, which we can run but cannot train or convert; "
            "give the run or the model that it was exported from"
        )
    return policy


def shipped_or_own(path: str | os.PathLike) -> Path:
    """A shipped pilot's file for its name, unless a run has that name."""
    own = Path(path).expanduser()
    is_run = (own / POLICY_FILE).exists()
    return own if is_run else SHIPPED.get(str(path).lower(), own)


def _onnx_policy(content: bytes) -> Policy:
    from drillyard.policy.onnx_files.reading import read_onnx_policy

    return read_onnx_policy(content)


def _keras_policy(file: Path) -> Policy:
    from drillyard.policy.keras_files import read_keras_file

    layers, text = read_keras_file(file, MAX_MODEL_MEGABYTES)
    if text is not None:
        return described_policy(layers, parse_header(text))
    # Q-values are unbounded. An actor squashes its outputs, and may then scale them by a fixed layer.
    trained = [layer for layer in layers if not layer.frozen]
    if trained and trained[-1].activation == "tanh":
        return Policy(layers, "continuous", {"skill": "reach"})
    return Policy(layers)

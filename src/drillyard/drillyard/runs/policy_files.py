"""Policies on disk: our own .npz files, and whatever else `load_policy` opens."""

import json
import os
from pathlib import Path

import numpy as np

from drillyard.errors import InputError
from drillyard.learn.policy import Layer, Policy
from drillyard.runs.archive import Arrays, read_arrays

FORMAT = 1
POLICY_FILE = "policy.npz"
MAX_MODEL_MEGABYTES = 512


def policy_arrays(policy: Policy) -> Arrays:
    layers = [{"activation": layer.activation, "frozen": layer.frozen} for layer in policy.layers]
    header = {"format": FORMAT, "kind": policy.kind, "layers": layers, "about": dict(policy.about)}
    arrays = {"header": np.array(json.dumps(header))}
    for index, layer in enumerate(policy.layers):
        arrays |= {f"kernel{index}": layer.kernel, f"bias{index}": layer.bias}
    return arrays


def policy_from_arrays(arrays: Arrays) -> Policy:
    header = json.loads(str(arrays["header"]))
    if header["format"] > FORMAT:
        raise InputError(f"it has format {header['format']}, from a newer Drillyard; this one reads {FORMAT}")
    layers = [
        Layer(arrays[f"kernel{index}"], arrays[f"bias{index}"], **layer)
        for index, layer in enumerate(header["layers"])
    ]
    return Policy(layers, header["kind"], dict(header["about"]))


def load_policy(path: str | os.PathLike) -> Policy:
    """The best policy of a run folder, or that of a .npz, .h5 or .keras file. No code in it is run."""
    file = Path(path).expanduser()
    if file.is_dir():
        file /= POLICY_FILE
        if not file.exists():
            raise InputError(
                f"{path} has no {POLICY_FILE}: it is not a run, or was stopped before it saved one"
            )
    if not file.is_file():
        raise InputError(f"there is no run or model at {path}")
    suffix = file.suffix.lower()
    if suffix not in (".npz", ".h5", ".hdf5", ".keras"):
        raise InputError(f"{path} is not a model: expected a run folder or a .npz, .h5 or .keras file")
    arrays = read_arrays(file, MAX_MODEL_MEGABYTES) if suffix == ".npz" else None
    try:
        if arrays is not None:
            return policy_from_arrays(arrays)
        from drillyard.runs.keras_files import read_keras_layers

        return Policy(read_keras_layers(file, MAX_MODEL_MEGABYTES))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:  # h5py and zipfile report damage through most of the built-in exceptions
        raise InputError(f"{file} is truncated, damaged or not a model: {error}") from None

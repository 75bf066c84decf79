"""Reads dense Keras models without Keras, and writes them with it."""

import io
import json
import logging
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from drillyard.core.archive import open_zip
from drillyard.core.errors import InputError
from drillyard.core.files import MEGABYTE, atomic_write
from drillyard.learn.backend import import_tensorflow
from drillyard.policy.files import policy_header
from drillyard.policy.policy import Layer, Policy

HEADER = "drillyard.json"  # a member of a .keras archive, or an attribute of an .h5 file
NO_EFFECT = ("InputLayer", "Dropout", "Flatten")
PLAIN_RELU = {"max_value": None, "negative_slope": 0, "threshold": 0}


def read_keras_file(path: Path, max_megabytes: int) -> tuple[list[Layer], str | bytes | None]:
    """The layers of a .keras or .h5 model that is a plain chain of Dense layers, and our header if it has one."""
    if path.suffix.lower() == ".keras":
        with open_zip(path, max_megabytes) as archive:
            chain, weights = _chain(archive.read("config.json")), io.BytesIO(archive.read("model.weights.h5"))
            header = archive.read(HEADER) if HEADER in archive.namelist() else None
        with h5py.File(weights) as file:
            count = sum(entry["class_name"] == "Dense" for entry in chain)
            groups = [file[f"layers/dense{f'_{index}' if index else ''}/vars"] for index in range(count)]
            return _layers(chain, [list(group.values()) for group in groups], max_megabytes), header
    with h5py.File(path, locking=False) as file:
        if "model_config" not in file.attrs:
            raise InputError("it holds weights but no model; save it with model.save, not save_weights")
        chain = _chain(file.attrs["model_config"])
        groups = [file["model_weights"][e["config"]["name"]] for e in chain if e["class_name"] == "Dense"]
        stored = [[group[name] for name in group.attrs["weight_names"]] for group in groups]
        return _layers(chain, stored, max_megabytes), file.attrs.get(HEADER)


def write_keras_file(policy: Policy, path: Path) -> None:
    """Save a model of standard Dense layers that takes raw observations, with a header that Keras ignores."""
    if path.suffix not in (".keras", ".h5"):
        raise InputError(f"{path}: a Keras file ends in .keras or .h5")
    if policy.kind == "table":
        raise InputError("this policy is a table, not a network, so it has no Keras form")
    import_tensorflow()
    from drillyard.learn.networks import keras_model

    logging.getLogger("absl").setLevel(logging.ERROR)  # or Keras warns that .h5 is an old format
    with tempfile.TemporaryDirectory() as folder, atomic_write(path) as file:
        draft = Path(folder, path.name)
        keras_model(policy.layers).save(draft)
        if path.suffix == ".keras":
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr(HEADER, policy_header(policy))
        else:
            with h5py.File(draft, "a") as model:
                model.attrs[HEADER] = policy_header(policy)
        file.write(draft.read_bytes())


def _chain(model_config: str | bytes) -> list[dict[str, Any]]:
    model = json.loads(model_config)
    if model["class_name"] not in ("Sequential", "Functional", "Model"):
        raise InputError(
            f"a model of class {model['class_name']} needs its own code; we read Sequential ones"
        )
    chain = model["config"]["layers"]
    if model["class_name"] != "Sequential":
        names = [json.dumps(entry["config"]["name"]) for entry in chain]
        links = [entry["inbound_nodes"] for entry in chain[1:]] + [model["config"]["output_layers"]]
        for before, link in zip(names, map(json.dumps, links), strict=True):
            if link.count(before) != 1 or sum(name in link for name in names) != 1:
                raise InputError("its layers branch; we read a plain chain of them")
    return chain


def _layers(
    chain: list[dict[str, Any]], weights: Sequence[Sequence[h5py.Dataset]], megabytes: int
) -> list[Layer]:
    stored = [array for group in weights for array in group]
    if sum(array.nbytes for array in stored) > megabytes * MEGABYTE:
        raise InputError(f"it holds more than the limit of {megabytes} MB")
    if any(array.external or array.is_virtual for array in stored):
        raise InputError("its weights lie in other files")
    layers: list[Layer] = []
    for entry in chain:
        kind, config = entry["class_name"], entry["config"]
        is_relu = kind == "ReLU" and all(config[key] == value for key, value in PLAIN_RELU.items())
        if kind == "Dense":
            kernel, *bias = (np.asarray(array, np.float32) for array in weights[len(layers)])
            (offsets,) = bias or [np.zeros(kernel.shape[-1], np.float32)]
            layers.append(Layer(kernel, offsets, str(config["activation"]), not config["trainable"]))
        elif (kind == "Activation" or is_relu) and layers and layers[-1].activation == "linear":
            layers[-1] = layers[-1]._replace(activation=str(config.get("activation", "relu")))
        elif kind not in NO_EFFECT:
            raise InputError(f"its {kind} layer is not supported; we read Dense layers and their activations")
    return layers

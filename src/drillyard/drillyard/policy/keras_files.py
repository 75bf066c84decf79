"""Reads dense Keras models without Keras."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from drillyard.core.archive import open_zip
from drillyard.core.errors import InputError
from drillyard.core.files import MEGABYTE
from drillyard.policy.header import HEADER
from drillyard.policy.layers import Layer

NO_EFFECT = ("InputLayer", "Dropout", "Flatten")
PLAIN_RELU = {"max_value": None, "negative_slope": 0, "threshold": 0}


Header = str | bytes | None
Chain = list[dict[str, Any]]  # each layer's class and configuration, from the input on


def read_keras_file(path: Path, max_megabytes: int) -> tuple[list[Layer], Header]:
    """The layers of a .keras or .h5 model that is a plain chain of Dense layers, and our header if it has one."""
    if path.suffix.lower() == ".keras":
        return _read_archive(path, max_megabytes)
    return _read_h5(path, max_megabytes)


def _read_archive(path: Path, max_megabytes: int) -> tuple[list[Layer], Header]:
    with open_zip(path, max_megabytes) as archive:
        chain = _chain(archive.read("config.json"))
        weights = io.BytesIO(archive.read("model.weights.h5"))
        header = archive.read(HEADER) if HEADER in archive.namelist() else None
    # Keras numbers the groups by class, whatever the layers are called.
    names = [f"dense_{index}" if index else "dense" for index in range(len(_dense(chain)))]
    with h5py.File(weights) as file:
        stored = [list(file[f"layers/{name}/vars"].values()) for name in names]
        return _layers(chain, stored, max_megabytes), header


def _read_h5(path: Path, max_megabytes: int) -> tuple[list[Layer], Header]:
    with h5py.File(path, locking=False) as file:
        if "model_config" not in file.attrs:
            raise InputError("it holds weights but no model; save it with model.save, not save_weights")
        chain = _chain(file.attrs["model_config"])
        groups = [file["model_weights"][entry["config"]["name"]] for entry in _dense(chain)]
        stored = [[group[name] for name in group.attrs["weight_names"]] for group in groups]
        return _layers(chain, stored, max_megabytes), file.attrs.get(HEADER)


def _dense(chain: Chain) -> Chain:
    return [entry for entry in chain if entry["class_name"] == "Dense"]


def _chain(model_config: str | bytes) -> Chain:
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


def _layers(chain: Chain, weights: Sequence[Sequence[h5py.Dataset]], megabytes: int) -> list[Layer]:
    stored = [array for group in weights for array in group]
    if sum(array.nbytes for array in stored) > megabytes * MEGABYTE:
        raise InputError(f"it holds more than the limit of {megabytes} MB")
    if any(array.external or array.is_virtual for array in stored):
        raise InputError("its weights lie in other files")
    layers: list[Layer] = []
    for entry in chain:
        kind = entry["class_name"]
        config = entry["config"]
        is_relu = kind == "ReLU" and all(config[key] == value for key, value in PLAIN_RELU.items())
        if kind == "Dense":
            kernel, *biases = (np.asarray(array, np.float32) for array in weights[len(layers)])
            (bias,) = biases or [np.zeros(kernel.shape[-1], np.float32)]
            layers.append(Layer(kernel, bias, str(config["activation"]), not config["trainable"]))
        elif (kind == "Activation" or is_relu) and layers and layers[-1].activation == "linear":
            layers[-1] = layers[-1]._replace(activation=str(config.get("activation", "relu")))
        elif kind not in NO_EFFECT:
            raise InputError(f"its {kind} layer is not supported; we read Dense layers and their activations")
    return layers

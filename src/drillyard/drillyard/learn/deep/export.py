"""Saves a policy as a Keras model."""

import logging
import tempfile
import zipfile
from pathlib import Path

import h5py

from drillyard.core.files import atomic_write
from drillyard.learn.deep.networks import keras_model
from drillyard.policy.header import HEADER, header_text
from drillyard.policy.policy import Policy


def write_keras_file(policy: Policy, path: Path) -> None:
    """Save a model of standard Dense layers that takes raw observations, with a header that Keras ignores."""
    model = keras_model(policy.layers)
    logging.getLogger("absl").setLevel(logging.ERROR)  # or Keras warns that .h5 is an old format
    with tempfile.TemporaryDirectory() as folder, atomic_write(path) as file:
        draft = Path(folder, path.name)
        model.save(draft)
        if path.suffix == ".keras":
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr(HEADER, header_text(policy))
        else:
            with h5py.File(draft, "a") as saved:
                saved.attrs[HEADER] = header_text(policy)
        file.write(draft.read_bytes())

"""Starts TensorFlow quickly and quietly. Its import takes longer than learning a stage to 95%."""

import contextlib
import gc
import os
import sys
from importlib.metadata import distributions

import numpy as np

from drillyard.core.errors import JobError

# Keras imports these for its audio and gallery helpers if it can, which takes over a second.
_UNUSED_BY_US = ("scipy.signal", "matplotlib", "matplotlib.pyplot")


def import_tensorflow() -> None:
    """For a process of our own: a program that imports TensorFlow itself keeps its own set-up."""
    if "tensorflow" in sys.modules:
        return
    _require_matching_numpy()
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # XLA does not use it, and it prints a notice
    hidden = [name for name in _UNUSED_BY_US if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            import keras  # noqa: F401
            import tensorflow as tf
    finally:
        for name in hidden:
            del sys.modules[name]
        gc.freeze()  # or the collector walks TensorFlow's million objects again and again
        gc.enable()
    # Our matrices are too small to split, and one thread gives the same sums on any number of cores.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)


def _require_matching_numpy() -> None:
    """From 2.22 on, TensorFlow's wheels accept NumPy 1.26 and then crash on it."""
    if not np.__version__.startswith("1."):
        return
    for name in ("tensorflow", "tensorflow-cpu"):
        if any(
            tuple(map(int, found.version.split(".")[:2])) >= (2, 22) for found in distributions(name=name)
        ):
            raise JobError(f"this TensorFlow needs NumPy 2: install 'numpy>=2', or else '{name}<2.22'")

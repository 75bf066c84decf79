"""TensorFlow and Keras, imported quickly and quietly when they are first used.

The import takes longer than learning a stage to 95%, and help texts, settings and evaluations do not need it.
"""

import contextlib
import gc
import importlib
import os
import sys
from importlib.metadata import distributions
from typing import Any, TypeAlias

import numpy as np

from drillyard.core.errors import JobError

# Keras imports these for its audio and gallery helpers if it can, which takes over a second.
_UNUSED_BY_US = ("scipy.signal", "matplotlib", "matplotlib.pyplot")
_FIRST_TO_NEED_NUMPY_2 = (2, 22)


class _OnFirstUse:
    """Stands for a module until one of its names is needed."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # doctest and the like probe every global
            raise AttributeError(name)
        import_tensorflow()
        return getattr(importlib.import_module(self._module), name)


tf: Any = _OnFirstUse("tensorflow")
keras: Any = _OnFirstUse("keras")
Tensor: TypeAlias = Any  # a tf.Tensor, in annotations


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
            importlib.import_module("keras")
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
        for found in distributions(name=name):
            major, minor = found.version.split(".")[:2]
            if (int(major), int(minor)) >= _FIRST_TO_NEED_NUMPY_2:
                raise JobError(f"this TensorFlow needs NumPy 2: install 'numpy>=2', or else '{name}<2.22'")

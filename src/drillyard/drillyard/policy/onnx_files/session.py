"""Runs an ONNX model on rows of observations, whatever shape and type its input has."""

import math
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
from onnx import ModelProto

from drillyard.core.errors import InputError

INPUT_TYPES = {"tensor(float16)": np.float16, "tensor(float)": np.float32, "tensor(double)": np.float64}
FATAL_ONLY = 4  # onnxruntime's log level; it raises its errors too
TRIAL_ROWS = 3


class Session:
    """A model in onnxruntime, whose one input is a row of values or a batch of rows."""

    def __init__(self, model: ModelProto) -> None:
        self._runtime = _start_runtime(model)
        self._input = _only_input(self._runtime.get_inputs())
        shape = self._input.shape
        self._is_batched = len(shape) > 1
        self._row_shape = shape[1:] if self._is_batched else shape
        if not _is_row(self._row_shape):
            raise InputError(f"its input has the shape {shape}; we give a batch of rows of a fixed length")
        self.input_size = math.prod(self._row_shape)
        batch = shape[0] if self._is_batched else 1
        self._fixed_rows = batch if isinstance(batch, int) else None

    def output_sizes(self) -> dict[str, int]:
        """The length of a row, for each output that has one for each observation.

        It is found by a trial, since exporters often declare no shapes, or wrong ones.
        """
        rows = self._fixed_rows or TRIAL_ROWS
        names = [output.name for output in self._runtime.get_outputs() if output.type.startswith("tensor")]
        sizes = {}
        for name, values in zip(names, self._run(names, np.ones((rows, self.input_size))), strict=True):
            if rows == 1 and values.size == 1:
                sizes[name] = 1  # some exporters squeeze a batch of one away
            elif values.shape[:1] == (rows,) and _is_row(values.shape[1:] or (1,)):
                sizes[name] = values.size // rows
        return sizes

    def rows_of(self, output: str, observations: np.ndarray) -> np.ndarray:
        """That output (n, size), for one or more `observations` (n, input_size)."""
        count = len(observations)
        rows = self._fixed_rows or count
        batches = np.resize(observations, (math.ceil(count / rows), rows, self.input_size))  # repeats to fill
        results = [self._run([output], batch)[0].reshape(rows, -1) for batch in batches]
        return np.concatenate(results, dtype=np.float32)[:count]

    def _run(self, outputs: Sequence[str], batch: np.ndarray) -> list[np.ndarray]:
        values = batch.astype(INPUT_TYPES[self._input.type]).reshape(len(batch), *self._row_shape)
        try:
            results = self._runtime.run(
                outputs, {self._input.name: values if self._is_batched else values[0]}
            )
        except Exception as error:  # onnxruntime's errors have no base class of their own
            raise InputError(
                f"onnxruntime cannot run the model on a batch of {len(batch)}: {error}"
            ) from None
        return results if self._is_batched else [result.squeeze()[None] for result in results]


def import_onnxruntime() -> ModuleType:
    """Without its reports to Microsoft, which only a variable that is set beforehand turns off wholly."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _start_runtime(model: ModelProto) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a policy is small, and further threads spin while they wait
    options.log_severity_level = FATAL_ONLY
    try:
        return onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,  # or it prints an error to standard output, and tries the same again
        )
    except Exception as error:  # see `Session._run`
        raise InputError(f"onnxruntime {onnxruntime.__version__} cannot load it: {error}") from None


def _only_input(inputs: Sequence[Any]) -> Any:
    if len(inputs) != 1:
        names = [entry.name for entry in inputs]
        raise InputError(f"it takes the inputs {names}; we give one, the observations, and keep no state")
    (only,) = inputs
    if only.type not in INPUT_TYPES:
        raise InputError(f"its input is a {only.type}; we give floating-point numbers")
    return only


def _is_row(shape: Sequence[int | str | None]) -> bool:
    """Whether its sizes are known, and all its values lie along one axis."""
    sizes = [size for size in shape if isinstance(size, int) and size > 0]
    return 0 < len(sizes) == len(shape) and math.prod(sizes) == max(sizes)

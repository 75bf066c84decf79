"""ONNX files against our own: whether their actions agree, and the CPU time to export, load and act."""

import functools
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.harness import show
from drillyard import jobs, load_policy
from drillyard.policy.onnx_files.session import import_onnxruntime

RELEASED = Path(__file__).parents[2] / "src/drillyard/test/released/data/0.1.0"
SOURCES = {"nav": RELEASED / "nav", "pilot": Path("jackal"), "reach": RELEASED / "reach"}
STATES = 10_000
BATCHES = (1, 7)
LARGEST_VALUE = 3.5  # of an observation; the goal's distance has next to no bound


def milliseconds(call: Callable[[], object], number: int) -> float:
    """The least CPU time of a call in five rounds, so that imports do not count."""
    return 1000 * min(timeit.repeat(call, timer=time.process_time, number=number, repeat=5)) / number


def differences(source: Path, file: Path, batch: int) -> np.ndarray:
    """Between onnxruntime's actions and those of `load_policy`, on states all over the observations' ranges."""
    interface = load_policy(file).interface
    assert interface
    terms = interface.observations
    low, high = np.clip([terms.low, terms.high], -LARGEST_VALUE, LARGEST_VALUE)
    states = np.random.default_rng(0).uniform(low, high, (STATES, terms.size)).astype(np.float32)
    session = import_onnxruntime().InferenceSession(file)
    batches = np.split(states, range(batch, STATES, batch))
    actions = np.concatenate([session.run(["actions"], {"observations": rows})[0] for rows in batches])
    return np.abs(actions - load_policy(source).act(states))


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, source in SOURCES.items():
            file = Path(folder, f"{name}.onnx")
            row: list[object] = [name, milliseconds(functools.partial(jobs.export, source, file), 2)]
            for path in (source, file):
                policy = load_policy(path)
                row.append(milliseconds(functools.partial(load_policy, path), 5))
                row.append(milliseconds(functools.partial(policy.act, np.ones((1, policy.input_size))), 1000))
            rows.append(row + [float(differences(source, file, batch).max()) for batch in BATCHES])
    header = ["", "Export", "Load npz", "Act npz", "Load ONNX", "Act ONNX"]
    show("ONNX, in CPU ms", header + [f"Largest difference, batch {batch}" for batch in BATCHES], rows)

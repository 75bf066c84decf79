"""Runs each measurement in a process of its own, so that start-up and peak memory are its own too."""

import importlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# Peers have their own environment: Stable-Baselines3 would start slowly if it found TensorFlow.
PEER_PYTHON = ROOT / ".venv-peers/bin/python"


class Measured(NamedTuple):
    seconds: float  # from the process's start to its end
    megabytes: float  # peak resident memory
    output: str

    @property
    def result(self) -> Any:
        """The JSON on the last line of the output."""
        return json.loads(self.output.splitlines()[-1])


def command(
    words: Sequence[object], cores: int | None = None, env: Mapping[str, str] | None = None
) -> Measured:
    """Run a command in an empty folder, on the first `cores` cores or on all."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    paths = [str(ROOT), str(ROOT / "src/drillyard"), *filter(None, [os.environ.get("PYTHONPATH")])]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=folder,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), **(env or {})},
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        output = process.stdout.read()  # type: ignore[union-attr]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, words))} failed:\n{errors.read()[-3000:]}")
    return Measured(seconds, usage.ru_maxrss / 1024, output)


def drillyard(*words: object, **options: Any) -> Measured:
    """Run the `drillyard` command."""
    return command([Path(sys.executable).with_name("drillyard"), *words], **options)


def call(function: Callable, *arguments: Any, peer: bool = False, **options: Any) -> Measured:
    """Call a benchmark module's function, with JSON arguments and result, in a new process."""
    if peer and not PEER_PYTHON.exists():
        sys.exit("The peers are not installed; `make peers` installs them.")
    module = ".".join(Path(function.__code__.co_filename).resolve().relative_to(ROOT).with_suffix("").parts)
    python = PEER_PYTHON if peer else sys.executable
    return command([python, "-m", __spec__.name, module, function.__name__, json.dumps(arguments)], **options)


def data_folder() -> Path:
    """The folder of other people's files."""
    if "DRILLYARD_TEST_DATA" not in os.environ:
        sys.exit("This benchmark reads other people's files; name their folder in DRILLYARD_TEST_DATA.")
    return Path(os.environ["DRILLYARD_TEST_DATA"]).resolve()


def seconds_each(function: Callable[[], object], duration: float = 1.0) -> float:
    """The mean time of a call, after one that warms it up."""
    function()
    calls, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < duration or not calls:
        function()
        calls += 1
    return elapsed / calls


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n### {title}\n")
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


if __name__ == "__main__":
    _, module_name, function_name, encoded = sys.argv
    print(json.dumps(getattr(importlib.import_module(module_name), function_name)(*json.loads(encoded))))

"""Expands a xacro file in a process of its own, which is bounded in time and memory."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from drillyard.arm.description.packages import Packages
from drillyard.core.errors import InputError
from drillyard.core.files import MEGABYTE

MAX_CPU_SECONDS = 5
MAX_SECONDS = 60
MAX_MEMORY_MEGABYTES = 512
_WORKER = Path(__file__).with_name("macro_worker.py")


def expand_xacro(path: Path, arguments: Mapping[str, str], packages: Packages, max_megabytes: int) -> bytes:
    """The XML that the file stands for, given its `arguments`."""
    order = {
        "file": str(path.absolute()),
        "arguments": dict(arguments),
        "packages": {name: str(folder) for name, folder in packages.folders().items()},
        "cpu_seconds": MAX_CPU_SECONDS,
        "memory": MAX_MEMORY_MEGABYTES * MEGABYTE,
    }
    # The worker finds libraries where we do, but not in the working folder, which may be the model's.
    libraries = [entry for entry in sys.path if Path(entry).absolute() != Path.cwd()]
    too_much = InputError(
        f"its macros need more than the limit of {MAX_CPU_SECONDS} s or {MAX_MEMORY_MEGABYTES} MB"
    )
    try:
        worker = subprocess.run(
            [sys.executable, "-S", str(_WORKER)],  # -S runs no .pth files
            input=json.dumps(order).encode(),
            capture_output=True,
            timeout=MAX_SECONDS,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(libraries)},
        )
    except subprocess.TimeoutExpired:
        raise too_much from None
    if worker.returncode:
        complaints = worker.stderr.decode(errors="replace").strip().splitlines()
        was_killed = worker.returncode < 0
        if was_killed or not complaints:
            raise too_much
        raise InputError(complaints[-1])
    if len(worker.stdout) > max_megabytes * MEGABYTE:
        raise InputError(f"it expands to more than the limit of {max_megabytes} MB")
    return worker.stdout

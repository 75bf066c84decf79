"""Finds Gazebo: the one that `make gazebo` installed, or the system's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from drillyard.core.errors import JobError

VARIABLE = "DRILLYARD_GAZEBO"
HOW_TO_GET = f"run `make gazebo`, or set {VARIABLE} to a conda environment that has it"
_HAS_BINDINGS = (
    "import gz, pkgutil; assert any(m.name.startswith('sim') for m in pkgutil.iter_modules(gz.__path__))"
)
# What `conda activate` does, less our own Python's paths, whose libraries would shadow Gazebo's.
_ACTIVATE = """
export CONDA_PREFIX="$0" PATH="$0/bin:$PATH"
unset PYTHONPATH LD_LIBRARY_PATH GZ_CONFIG_PATH
for script in "$0"/etc/conda/activate.d/*.sh; do . "$script" > /dev/null 2>&1; done
exec "$@"
"""


class GazeboMissing(JobError):
    """No Gazebo is installed."""


class Installation(NamedTuple):
    wrapper: tuple[str, ...]
    python: str

    def command(self, *words: object) -> list[str]:
        return [*self.wrapper, *map(str, words)]


def find_gazebo() -> Installation:
    """A Gazebo with Python bindings."""
    installation = _conda_installation()
    if installation:
        return installation
    for python in filter(os.path.exists, (sys.executable, "/usr/bin/python3")):
        probe = subprocess.run([python, "-c", _HAS_BINDINGS], cwd="/", capture_output=True, timeout=60)
        if not probe.returncode:
            return Installation((), python)
    raise GazeboMissing(f"Gazebo with Python bindings was not found; {HOW_TO_GET}")


def gz_command() -> Sequence[str] | None:
    """The `gz` command. The one on the PATH comes first, since it must match a server that the user started."""
    if shutil.which("gz"):
        return ["gz"]
    installation = _conda_installation()
    return installation.command("gz") if installation else None


def _conda_installation() -> Installation | None:
    named = os.environ.get(VARIABLE)
    beside = (
        folder / ".gazebo" for folder in (Path(sys.prefix).parent, *Path(__file__).resolve().parents[6:7])
    )
    for prefix in [Path(named)] if named else beside:
        if (prefix / "bin/python").exists():
            return Installation(("bash", "-c", _ACTIVATE, str(prefix.resolve())), "python")
    if named:
        raise GazeboMissing(f"{VARIABLE} names {named}, which has no bin/python; {HOW_TO_GET}")
    return None

"""Runs each test in launch/ under ROS 2's `launch_test`, whose pytest plugin predates our pytest."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(
    not importlib.util.find_spec("launch_testing_ros"),
    reason="ROS 2's launch tools are not installed; the system tests make the same checks without them",
)
@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("launch/test_*.py")), ids=lambda file: file.stem
)
def test_launch_file(file):
    # The command `launch_test` would run on the system's Python, which lacks our libraries.
    command = [sys.executable, "-m", "launch_testing.launch_test", file]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0 and re.search(r"^Ran [1-9]", result.stdout, re.MULTILINE), result.stdout


def test_launch_files_import_nothing_that_the_systems_python_lacks():
    """`ros2 launch` runs them there, not in .venv."""
    package = Path(__file__).parents[2] / "drillyard_bringup"
    helpers = ["launching", "nav_launching", "nav2_launching", "children"]
    files = [
        *package.glob("launch/*.py"),
        *(package / "drillyard_bringup" / f"{name}.py" for name in helpers),
    ]
    assert len(files) > len(helpers)
    allowed = {*sys.stdlib_module_names, "ament_index_python", "launch", "launch_ros", "yaml"}
    for file in files:
        for module in re.findall(r"^\s*(?:from|import) ([\w.]+)", file.read_text(), re.MULTILINE):
            root, _, rest = module.partition(".")
            assert root in allowed or (root == "drillyard_bringup" and rest in helpers), f"{file}: {module}"

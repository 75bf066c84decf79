"""Runs each test in launch/ under ROS 2's `launch_test`, whose pytest plugin predates our pytest."""

import importlib.util
import re
import subprocess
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
    result = subprocess.run(
        ["launch_test", file], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert result.returncode == 0 and re.search(r"^Ran [1-9]", result.stdout, re.MULTILINE), result.stdout

"""Fixtures for every package's tests."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import ImageColor

from drillyard.nav.sim.gazebo.install import GazeboMissing, find_gazebo

# They have no doctests, and cannot be imported without ROS 2's launch tools.
collect_ignore_glob = ["drillyard_bringup/launch", "*launching.py"]
# These import Stable-Baselines3, so a test runs them with `sb3_python`.
collect_ignore = ["drillyard/drillyard/sb3.py", "drillyard/test/sb3/adapter_checks.py"]

SB3_ENVIRONMENT = Path(__file__).resolve().parents[1] / ".venv-sb3"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def upstream_model():
    if "DRILLYARD_TEST_DATA" not in os.environ:
        pytest.skip("DRILLYARD_TEST_DATA does not name a folder with turtlebot3_dqn/model1.h5")
    return Path(os.environ["DRILLYARD_TEST_DATA"], "turtlebot3_dqn/model1.h5")


@pytest.fixture(scope="session")
def gazebo():
    try:
        return find_gazebo()
    except GazeboMissing as error:
        (pytest.fail if os.environ.get("DRILLYARD_REQUIRE_GAZEBO") else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def sb3_python():
    """A Python that has both this library and Stable-Baselines3."""
    if not (SB3_ENVIRONMENT / ".installed").exists():
        reason = "Stable-Baselines3 is not installed: run `make sb3`, which needs micromamba or conda"
        (pytest.fail if os.environ.get("DRILLYARD_REQUIRE_SB3") else pytest.skip)(reason)
    return SB3_ENVIRONMENT / "bin/python"


@pytest.fixture
def pixels_of():
    """Counts the pixels of an RGB image that have a colour, give or take its smoothing."""

    def count(image, color):
        return np.count_nonzero(np.abs(np.asarray(image, int) - ImageColor.getrgb(color)).max(axis=-1) < 8)

    return count


@pytest.fixture
def command(tmp_path):
    """Starts `drillyard` as a process, in the test's folder."""
    started = []

    def start(*words, **options):
        program = [sys.executable, "-c", "from drillyard.cli.main import main; main()", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(program, cwd=tmp_path, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()

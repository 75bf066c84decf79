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

import os

import pytest

# Humble always checks the type of a message's fields; later releases only on request, and before the first import.
os.environ.setdefault("ROS_PYTHON_CHECK_FIELDS", "1")

from drillyard_system_tests.system import open_system

collect_ignore = ["launch"]  # test_launch_files.py runs them


@pytest.fixture
def system(tmp_path):
    with open_system(tmp_path) as system:
        yield system

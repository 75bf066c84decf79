import pytest

from drillyard_bringup.testing import open_system

collect_ignore = ["launch"]  # test_launch_files.py runs them


@pytest.fixture
def system(tmp_path):
    with open_system(tmp_path) as system:
        yield system

import tempfile
import unittest
from pathlib import Path

import pytest
from launch.actions import IncludeLaunchDescription
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from drillyard_system_tests.checks import dmp as checks
from drillyard_system_tests.system import open_probe
from launch import LaunchDescription

FILE, NAMESPACE = Path(__file__).parents[4] / "launch/dmp.launch.py", "dmp_launch_test"


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    arguments = {"namespace": NAMESPACE, "windows": "false", "motions": folder.name}
    launch = IncludeLaunchDescription(str(FILE), launch_arguments=arguments.items())
    return LaunchDescription([launch, ReadyToTest()]), {"folder": folder}


class TestRunning(unittest.TestCase):
    def test_the_example_plays_and_the_server_answers_others(self):
        with open_probe(NAMESPACE) as probe:
            checks.check_the_example(probe)
            checks.check_a_plan(probe)


@post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)

import tempfile
import unittest
from pathlib import Path

import pytest
from launch.actions import IncludeLaunchDescription
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from drillyard import jobs
from drillyard_system_tests.checks import reach as checks
from drillyard_system_tests.system import open_probe
from launch import LaunchDescription

FILE, NAMESPACE = Path(__file__).parents[4] / "launch/reach.launch.py", "reach_launch_test"


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    model = jobs.train("reach", f"{folder.name}/run", steps=32_768)["run"]
    arguments = {"namespace": NAMESPACE, "windows": "false", "model": model}
    launch = IncludeLaunchDescription(str(FILE), launch_arguments=arguments.items())
    return LaunchDescription([launch, ReadyToTest()]), {"folder": folder}


class TestRunning(unittest.TestCase):
    def test_the_simulated_arm_reaches_targets(self):
        with open_probe(NAMESPACE) as probe:
            checks.check_targets_are_reached(probe)
            checks.check_refusals(probe)
            checks.check_cancelling(probe)


@post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)

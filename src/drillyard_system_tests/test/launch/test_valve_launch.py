import tempfile
import unittest
from pathlib import Path

import pytest
from launch.actions import IncludeLaunchDescription
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from drillyard_system_tests.checks import valve as checks
from drillyard_system_tests.system import open_probe
from launch import LaunchDescription

FILE, NAMESPACE = Path(__file__).parents[4] / "launch/valve.launch.py", "valve_launch_test"


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    arguments = {"namespace": NAMESPACE, "windows": "false", "out": f"{folder.name}/run"}
    arguments |= {"center": "[0.24, 0, 0]", "train_speed": "0", "turn_speed": "20"}
    launch = IncludeLaunchDescription(str(FILE), launch_arguments=arguments.items())
    return LaunchDescription([launch, ReadyToTest()]), {"folder": folder}


class TestRunning(unittest.TestCase):
    def test_it_trains_and_then_turns_the_valve(self):
        with open_probe(NAMESPACE) as probe:
            checks.check_training_feeds_the_monitor(probe)
            checks.check_a_full_turn(probe)
            checks.check_cancelling(probe)


@post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)

"""nav2.launch.py, round a launch file that has Nav2's controller and a simulated robot."""

import tempfile
import unittest
from pathlib import Path

import pytest
from launch.actions import IncludeLaunchDescription
from launch_testing import post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from drillyard_system_tests.checks import nav2
from drillyard_system_tests.system import open_probe
from launch import LaunchDescription

FILE = Path(__file__).parents[4] / "launch/nav2.launch.py"
USERS_LAUNCH = """
launch:
- set_env: {name: DRILLYARD_DISCOVERY, value: local}
- group:
  - push-ros-namespace: {namespace: nav2_launch_test}
  - set_parameter: {name: controller_frequency, value: "20.0"}
  - node: {pkg: nav2_controller, exec: controller_server, remap: [{from: cmd_vel, to: cmd_vel_nav}]}
- node:
    pkg: drillyard_sim
    exec: simulator
    namespace: nav2_launch_test
    param: [{name: stage, value: 1}, {name: lockstep, value: false}]
    remap: [{from: cmd_vel, to: cmd_vel_nav}]
"""


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    users_file = Path(folder.name, "mine.launch.yaml")
    users_file.write_text(USERS_LAUNCH)
    arguments = {"model_file": "burger", "nav2_launch": str(users_file)}
    launch = IncludeLaunchDescription(str(FILE), launch_arguments=arguments.items())
    return LaunchDescription([launch, ReadyToTest()]), {"folder": folder}


class TestRunning(unittest.TestCase):
    def test_the_pilot_has_the_controllers_name_namespace_and_topics(self):
        with open_probe("nav2_launch_test") as probe:
            nav2.bring_up(probe, "controller_server")
            nav2.check_following_a_planner(probe, (0.8, 0.0))


@post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)

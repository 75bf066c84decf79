import tempfile
import unittest
from pathlib import Path

import pytest
from launch.actions import ExecuteProcess, IncludeLaunchDescription
from launch_testing import parametrize, post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from launch_testing.markers import keep_alive

from drillyard_system_tests.checks import nav as checks
from drillyard_system_tests.checks.nav import MANUAL_POLICY
from drillyard_system_tests.system import open_probe
from launch import LaunchDescription

FOLDER = Path(__file__).parents[4] / "launch"
STAGES = [f"turtlebot3_dqn_stage{stage}" for stage in (1, 2, 3, 4)]


@pytest.mark.launch_test
@parametrize("name", [*STAGES, "train", "test", "drive"])
@keep_alive
def generate_test_description(name):
    folder = tempfile.TemporaryDirectory()
    arguments = {"namespace": f"{name}_launch_test", "windows": "false"} | {
        "train": {"stage": "1", "target": "0.9", "out": f"{folder.name}/run"},
        "test": {"stage": "1", "model_file": str(MANUAL_POLICY), "episodes": "50"},
        "drive": {"sim": "embedded", "stage": "1", "lidar": "lds02"},
    }.get(name, {})
    file = str(FOLDER / f"{name}.launch.py")
    if name in ("train", "test"):  # these shut their launch down, which must not be the test's own
        launch = ExecuteProcess(
            cmd=["ros2", "launch", file, *map(":=".join, arguments.items())], output="screen"
        )
    else:
        launch = IncludeLaunchDescription(file, launch_arguments=arguments.items())
    return LaunchDescription([launch, ReadyToTest()]), {"folder": folder, "launch": launch}


class TestRunning(unittest.TestCase):
    def test_it_does_its_job(self, name, launch, proc_info, proc_output):
        with open_probe(f"{name}_launch_test") as probe:
            if name in STAGES:
                checks.check_a_lockstep_turtlebot(probe)
            elif name == "drive":
                checks.check_arrival(probe, checks.goal_at(0.6, 0.3), (0.6, 0.3))
            elif name == "train":
                checks.check_training_feeds_the_graphs(probe)
        if name in ("train", "test"):
            proc_output.assertWaitFor("episodes in stage1", timeout=90, stream="stdout")
            proc_info.assertWaitForShutdown(launch, timeout=30)


@post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)

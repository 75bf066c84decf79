"""The trajectory server with a worked example; or, with example:=false, alone for a real arm."""

import os
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import SetEnvironmentVariable

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Launch, describe_launch
from launch import Action, LaunchDescription

ARGUMENTS = {
    "example": ("true", "Learn and plan demo, and play the result on joint_states in the arm's place."),
    "demo": ("", "With example: the demonstration's CSV file; by default config/dmp_demo.csv."),
    "plays": ("", "With example: shut down after playing it this often; by default never."),
    "scene": ("", "A scene file that every goal starts from; the default demo has config/dmp_scene.yaml."),
    "robot": ("", "panda, zu7, youbot, or a URDF or MJCF file; by default the scene's, or panda."),
    "motions": ("", "The folder that keeps the learned motions."),
    "view": ("yz", "The plane that the dashboard shows: xy, xz or yz."),
}


def nodes(launch: Launch) -> list[Action]:
    config = Path(get_package_share_directory("drillyard_bringup"), "config")
    parameters, windows = (
        launch.text("scene", "robot", "motions"),
        launch.dashboard(actions=0, view=launch["view"]),
    )
    if not launch.typed("example").get("example"):
        return [launch.node("drillyard_dmp", "dmp_server", parameters), *windows]
    scene = {} if launch["demo"] else {"scene": str(config / "dmp_scene.yaml")}
    example = {"demo": str(config / "dmp_demo.csv")} | launch.text("demo") | launch.typed("plays")
    return [
        # The example's joint states must not reach a real robot.
        SetEnvironmentVariable("DRILLYARD_DISCOVERY", os.environ.get("DRILLYARD_DISCOVERY", "local")),
        launch.node("drillyard_dmp", "dmp_server", scene | parameters),
        launch.node("drillyard_dmp", "dmp_example", example),
        *windows,
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

"""The trajectory server with a worked example; or, with example:=false, alone for a real arm."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory

from drillyard_bringup.launching import (
    PARAMS_FILE,
    WINDOWS,
    Argument,
    Launch,
    describe_launch,
    stay_on_this_host,
)
from launch import Action, LaunchDescription

ARGUMENTS = {
    "example": Argument(
        "Learn and plan demo, and play the result on joint_states in the arm's place.", "true"
    ),
    "demo": Argument("With example: the demonstration's CSV file; by default config/dmp_demo.csv."),
    "plays": Argument("With example: shut down after playing it this often; by default never."),
    "scene": Argument(
        "A scene file that every goal starts from; the default demo has config/dmp_scene.yaml."
    ),
    "robot": Argument("panda, zu7, youbot, or a URDF or MJCF file; by default the scene's, or panda."),
    "motions": Argument("The folder that keeps the learned motions."),
    "view": Argument("The plane that the dashboard shows: xy, xz or yz.", "yz"),
}


def nodes(launch: Launch) -> list[Action]:
    server = launch.text("scene", "robot", "motions")
    dashboard = launch.dashboard(actions=0, view=launch["view"])
    if not launch.is_on("example"):
        return [launch.node("drillyard_dmp", "dmp_server", server), *dashboard]

    example = launch.text("demo") | launch.typed("plays")
    if not launch["demo"]:
        config = Path(get_package_share_directory("drillyard_bringup"), "config")
        example["demo"] = str(config / "dmp_demo.csv")
        server.setdefault("scene", str(config / "dmp_scene.yaml"))
    return [
        stay_on_this_host(),  # The example's joint states must not reach a real robot.
        launch.node("drillyard_dmp", "dmp_server", server),
        launch.node("drillyard_dmp", "dmp_example", example),
        *dashboard,
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

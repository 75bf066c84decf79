"""Drives a real robot to the goals that you give it; or, with sim:=, a simulated one in real time."""

import os

from launch.actions import SetEnvironmentVariable

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Launch, describe_launch
from drillyard_bringup.nav_launching import GUI, ROBOT
from launch import Action, LaunchDescription

ARGUMENTS = {
    "model_file": ("", "The run or model: a path, or a name in saved_model. By default the shipped policy."),
    "world": ("", "The Nav2 map to plan routes on. It needs a localiser that publishes map to odom."),
    "sim": ("", "embedded or gazebo, to rehearse on a simulated robot."),
    "stage": ("", "With sim and no world: the built-in world to rehearse in; by default 4."),
    "lidar_mount": ("", "The lidar's [x, y, yaw] on the robot, if tf does not give it."),
    "lidar": ("", "With sim:=embedded: the lidar to imitate, lds01, lds02 or lds03."),
}


def nodes(launch: Launch) -> list[Action]:
    driving = launch.text("model_file", "world", "robot") | launch.typed("lidar_mount")
    if (
        launch["sim"] and launch["world"].lower() == "random"
    ):  # a room to rehearse in, of which there is no map
        del driving["world"]
    if "lidar_mount" in driving:  # a ROS list cannot mix whole numbers with others
        driving["lidar_mount"] = [float(value) for value in driving["lidar_mount"]]
    driver = launch.node("turtlebot3_dqn", "dqn_drive", driving)
    if not launch["sim"]:
        return [driver]
    parameters = (
        launch.text("sim", "world", "robot", "lidar") | launch.typed("stage", "gui") | {"lockstep": False}
    )
    # A rehearsal's driver must not find the real robot.
    rehearsal = SetEnvironmentVariable("DRILLYARD_DISCOVERY", os.environ.get("DRILLYARD_DISCOVERY", "local"))
    return [
        rehearsal,
        driver,
        launch.node("drillyard_sim", "simulator", parameters),
        *launch.dashboard(actions=0),
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **ROBOT, **GUI, **WINDOWS, **PARAMS_FILE}, nodes)

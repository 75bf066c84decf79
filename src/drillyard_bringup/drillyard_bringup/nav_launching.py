"""What the navigation launch files share."""

from launch_ros.actions import Node

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Arguments, Launch, describe_launch
from launch import Action, LaunchDescription

GUI: Arguments = {"gui": ("false", "With sim:=gazebo, open Gazebo's window.")}
ROBOT: Arguments = {"robot": ("", "burger or waffle.")}
WORLD: Arguments = {
    "stage": ("", "The built-in world, 1 to 4. By default 4, or the one that a tested run trained in."),
    "world": ("", "In place of a stage: a world file, a Nav2 map, or random."),
    "sim": (
        "embedded",
        "embedded (many robots), gazebo, or topics (one embedded robot behind scan and odom).",
    ),
    **ROBOT,
    **GUI,
}


def stage_launch(stage: int) -> LaunchDescription:
    """The world alone, for the manual's nodes to join."""

    def nodes(launch: Launch) -> list[Action]:
        parameters = {"stage": stage, **launch.text("sim", "robot"), **launch.typed("lockstep", "gui")}
        return [launch.node("drillyard_sim", "simulator", parameters), *launch.dashboard()]

    arguments = {
        "sim": ("embedded", "embedded or gazebo."),
        "lockstep": ("true", "Take a step for each command; false runs in real time."),
    }
    return describe_launch({**arguments, **ROBOT, **GUI, **WINDOWS, **PARAMS_FILE}, nodes)


def environment_nodes(launch: Launch) -> list[Node]:
    """dqn_environment, and what it needs."""
    world = {**launch.typed("stage"), **launch.text("world", "robot")}
    if launch["sim"] != "topics":
        return [
            launch.node("turtlebot3_dqn", "dqn_environment", world | launch.text("sim") | launch.typed("gui"))
        ]
    world = world if launch["world"] else {"stage": 4} | world
    return [
        launch.node("drillyard_sim", "simulator", world),
        launch.node("turtlebot3_dqn", "dqn_gazebo", world),
        launch.node("turtlebot3_dqn", "dqn_environment"),
    ]

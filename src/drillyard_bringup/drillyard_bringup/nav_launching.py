"""What the navigation launch files share."""

from launch_ros.actions import Node

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Argument, Launch, describe_launch
from launch import Action, LaunchDescription

DEFAULT_STAGE = 4

GUI = {"gui": Argument("With sim:=gazebo, open Gazebo's window.", "false")}
ROBOT = {"robot": Argument("burger, waffle, jackal, or a robot file.")}
WORLD = {
    "stage": Argument("The built-in world, 1 to 4. By default 4, or the one that a tested run trained in."),
    "world": Argument("In place of a stage: a world file, a Nav2 map, or random."),
    "sim": Argument(
        "embedded (many robots), gazebo, or topics (one embedded robot behind scan and odom).", "embedded"
    ),
    **ROBOT,
    **GUI,
}
STAGE_ARGUMENTS = {
    "sim": Argument("embedded or gazebo.", "embedded"),
    "lockstep": Argument("Take a step for each command; false runs in real time.", "true"),
    **ROBOT,
    **GUI,
}


def stage_launch(stage: int) -> LaunchDescription:
    """The world alone, for the manual's nodes to join."""

    def nodes(launch: Launch) -> list[Action]:
        parameters = {"stage": stage, **launch.text("sim", "robot"), **launch.typed("lockstep", "gui")}
        return [launch.node("drillyard_sim", "simulator", parameters), *launch.dashboard()]

    return describe_launch({**STAGE_ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)


def environment_nodes(launch: Launch) -> list[Node]:
    """dqn_environment, which hosts the robots itself unless they are to be behind topics."""
    world = launch.typed("stage") | launch.text("world", "robot")
    if launch["sim"] != "topics":
        simulator = launch.text("sim") | launch.typed("gui")
        return [launch.node("turtlebot3_dqn", "dqn_environment", world | simulator)]

    if not launch["world"]:
        world.setdefault("stage", DEFAULT_STAGE)
    return [
        launch.node("drillyard_sim", "simulator", world),
        launch.node("turtlebot3_dqn", "dqn_gazebo", world),
        launch.node("turtlebot3_dqn", "dqn_environment"),
    ]

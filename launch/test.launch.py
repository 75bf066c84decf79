"""Scores a policy, prints the scores and shuts down."""

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Argument, Launch, describe_launch
from drillyard_bringup.nav_launching import WORLD, environment_nodes
from launch import Action, LaunchDescription

ARGUMENTS = {
    "model_file": Argument("The run or model: a path, or a name in saved_model."),
    "episodes": Argument("How many; by default 1,000 with many robots and 100 with one."),
    "seed": Argument("Another seed gives other episodes."),
}


def nodes(launch: Launch) -> list[Action]:
    parameters = launch.text("model_file") | launch.typed("episodes", "seed")
    tester = launch.node("turtlebot3_dqn", "dqn_test", parameters)
    return [tester, *environment_nodes(launch), *launch.dashboard()]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**WORLD, **ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

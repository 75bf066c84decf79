"""Scores a policy, prints the scores and shuts down."""

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Launch, describe_launch
from drillyard_bringup.nav_launching import WORLD, environment_nodes
from launch import Action, LaunchDescription

ARGUMENTS = {
    "model_file": ("", "The run or model: a path, or a name in saved_model."),
    "episodes": ("", "How many; by default 1,000 with many robots and 100 with one."),
    "seed": ("", "Another seed gives other episodes."),
}


def nodes(launch: Launch) -> list[Action]:
    tester = launch.node(
        "turtlebot3_dqn", "dqn_test", launch.text("model_file") | launch.typed("episodes", "seed")
    )
    return [tester, *environment_nodes(launch), *launch.dashboard()]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**WORLD, **ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

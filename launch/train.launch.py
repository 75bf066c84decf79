"""Trains a TurtleBot3 with the fast preset, and shuts down when that is done."""

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Argument, Launch, describe_launch
from drillyard_bringup.nav_launching import WORLD, environment_nodes
from launch import Action, LaunchDescription

ARGUMENTS = {
    "preset": Argument("fast or manual; a resumed run keeps its own.", "fast"),
    "seed": Argument("The same seed gives the same run."),
    "target": Argument("Stop once validation reaches this success rate."),
    "steps": Argument("Stop after this many steps."),
    "model_file": Argument("A run or model to start from: a path, or a name in saved_model."),
    "out": Argument("The run folder; by default a new one in saved_model."),
    "resume": Argument("Go on with the run in out or model_file.", "false"),
}


def nodes(launch: Launch) -> list[Action]:
    parameters = launch.text("model_file", "out") | launch.typed("seed", "target", "steps", "resume")
    if not launch.is_on("resume"):
        parameters |= launch.text("preset")
    agent = launch.node("turtlebot3_dqn", "dqn_agent", parameters)
    return [agent, *environment_nodes(launch), *launch.dashboard()]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**WORLD, **ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

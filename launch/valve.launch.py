"""Trains a youBot to turn a simulated valve, then offers the action turn_valve."""

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Launch, describe_launch
from launch import Action, LaunchDescription

ARGUMENTS = {
    "center": ("", "The centre of the handle's circle in metres, such as [0.24, 0, 0]."),
    "radius": ("", "From the valve's axis to its handle, in metres."),
    "friction": ("", "The torque that it takes to turn the valve, in newton metres."),
    "direction": ("", "counterclockwise or clockwise, seen from above."),
    "turns": ("", "How many turns complete the task."),
    "reward": ("", "angle, sparse or cells."),
    "seed": ("", "The same seed gives the same run."),
    "out": ("", "The run folder; by default a new one in runs/."),
    "resume": ("false", "Go on with the run in out, or with the latest."),
    "policy": ("", "A run whose policy turns the valve, with no training."),
    "train_speed": ("50", "Times real time in training, slow enough to watch; 0 is as fast as possible."),
    "turn_speed": ("", "Times real time for turn_valve; 1 by default."),
}


def nodes(launch: Launch) -> list[Action]:
    valve = launch.text("direction", "reward") | launch.typed("center", "radius", "friction", "turns")
    if isinstance(valve.get("center"), list):  # A parameter's list cannot mix integers and floats.
        valve["center"] = [float(value) for value in valve["center"]]
    agent = launch.text("out", "policy") | launch.typed("seed", "resume", "train_speed", "turn_speed")
    return [
        launch.node("drillyard_valve", "valve_sim", valve),
        launch.node("drillyard_valve", "valve_agent", agent),
        *launch.dashboard(actions=8),
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

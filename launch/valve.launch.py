"""Trains a youBot to turn a simulated valve, then offers the action turn_valve."""

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Argument, Launch, describe_launch
from launch import Action, LaunchDescription

ARGUMENTS = {
    "center": Argument("The centre of the handle's circle in metres, such as [0.24, 0, 0]."),
    "radius": Argument("From the valve's axis to its handle, in metres."),
    "friction": Argument("The torque that it takes to turn the valve, in newton metres."),
    "direction": Argument("counterclockwise or clockwise, seen from above."),
    "turns": Argument("How many turns complete the task."),
    "reward": Argument("angle, sparse or cells."),
    "seed": Argument("The same seed gives the same run."),
    "out": Argument("The run folder; by default a new one in runs/."),
    "resume": Argument("Go on with the run in out, or with the latest.", "false"),
    "policy": Argument("A run whose policy turns the valve, with no training."),
    "train_speed": Argument(
        "Times real time in training, slow enough to watch; 0 is as fast as possible.", "50"
    ),
    "turn_speed": Argument("Times real time for turn_valve; 1 by default."),
}
ACTION_BARS = 8  # on the dashboard: one for each direction that the gripper can move in


def nodes(launch: Launch) -> list[Action]:
    valve = launch.text("direction", "reward") | launch.typed("radius", "friction", "turns")
    valve |= launch.vectors("center")
    agent = launch.text("out", "policy") | launch.typed("seed", "resume", "train_speed", "turn_speed")
    return [
        launch.node("drillyard_valve", "valve_sim", valve),
        launch.node("drillyard_valve", "valve_agent", agent),
        *launch.dashboard(actions=ACTION_BARS),
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)

"""Drives a real robot to the goals that you give it; or, with sim:=, a simulated one in real time."""

from drillyard_bringup.launching import (
    PARAMS_FILE,
    WINDOWS,
    Argument,
    Launch,
    describe_launch,
    stay_on_this_host,
)
from drillyard_bringup.nav_launching import GUI, ROBOT
from launch import Action, LaunchDescription

ARGUMENTS = {
    "model_file": Argument(
        "The run or model: a path, or a name in saved_model. By default the robot's shipped pilot."
    ),
    "world": Argument("The Nav2 map to plan routes on. It needs a localiser that publishes map to odom."),
    "nav2_role": Argument("none, so that the driver serves none of Nav2's actions; by default all."),
    "sim": Argument("embedded or gazebo, to rehearse on a simulated robot."),
    "stage": Argument("With sim and no world: the built-in world to rehearse in; by default 4."),
    "lidar_mount": Argument("The lidar's [x, y, yaw] on the robot, if tf does not give it."),
    "lidar": Argument("With sim:=embedded: the lidar to imitate, lds01, lds02 or lds03."),
    "people": Argument("With sim: how many people walk about."),
    "fleet": Argument("With sim:=embedded: how many robots, each with a driver in robot1, robot2 and so on."),
}


def nodes(launch: Launch) -> list[Action]:
    driver = launch.text("model_file", "world", "robot", "nav2_role") | launch.vectors("lidar_mount")
    if not launch["sim"]:
        # A robot's own computer has no Qt, so here the dashboard opens only on request.
        windows = [] if launch["windows"] == "auto" else launch.dashboard(actions=0)
        return [launch.node("turtlebot3_dqn", "dqn_drive", driver), *windows]

    if launch["world"].lower() == "random":  # a room to rehearse in, of which there is no map
        del driver["world"]
    simulator = launch.text("sim", "world", "robot", "lidar") | launch.typed(
        "stage", "gui", "people", "fleet"
    )
    simulator["lockstep"] = False
    return [
        stay_on_this_host(),  # A rehearsal's driver must not find the real robot.
        *(launch.node("turtlebot3_dqn", "dqn_drive", driver, within=name) for name in _namespaces(simulator)),
        launch.node("drillyard_sim", "simulator", simulator),
        *launch.dashboard(actions=0),
    ]


def _namespaces(simulator: dict) -> list[str]:
    """Those of the simulator's robots. It refuses a fleet that is no number, by name."""
    fleet = simulator.get("fleet")
    return [f"robot{number + 1}" for number in range(fleet)] if isinstance(fleet, int) and fleet > 1 else [""]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **ROBOT, **GUI, **WINDOWS, **PARAMS_FILE}, nodes)

"""Your Nav2, with a pilot in the place of its controller. Any further argument, such as map, goes to Nav2."""

from launch_ros.actions import Node

from drillyard_bringup.launching import Argument, Launch, describe_launch, pass_signals_on
from drillyard_bringup.nav2_launching import Nav2WithoutController, namespace_of
from launch import Action, LaunchContext, LaunchDescription

ARGUMENTS = {
    "model_file": Argument("Your robot's pilot: a run, a model file, or burger, waffle or jackal."),
    "nav2_launch": Argument(
        "The launch file that starts your Nav2; by default nav2_bringup's bringup_launch.py."
    ),
    "robot": Argument(
        "A robot file or a Nav2 parameter file, in place of the robot that the pilot trained for."
    ),
    "lidar_mount": Argument("The lidar's [x, y, yaw] on the robot, if tf does not give it."),
    "scan_topic": Argument("The lidar's topic; by default that of Nav2's local costmap."),
    "pilot_params_file": Argument(
        "A ROS parameter file with further settings for the node controller_server."
    ),
}


def nodes(launch: Launch) -> list[Action]:
    if not launch["model_file"]:  # a Burger's pilot must not drive just any robot
        raise RuntimeError("give model_file: your robot's run, or burger, waffle or jackal")

    def pilot_for(controller: Node, context: LaunchContext) -> list[Action]:
        nav2 = context.launch_configurations
        there = launch.replaced(
            namespace=namespace_of(controller),
            params_file=launch["pilot_params_file"],
            nav2_params=nav2.get("params_file", ""),
            use_sim_time=nav2.get("use_sim_time", ""),
            nav2_role="controller",
        )
        parameters = there.text("model_file", "robot", "scan_topic", "nav2_params", "nav2_role")
        parameters |= there.typed("use_sim_time") | there.vectors("lidar_mount")
        remappings = controller.expanded_remapping_rules
        driver = there.node(
            "turtlebot3_dqn", "dqn_drive", parameters, name="controller_server", remappings=remappings
        )
        return [*pass_signals_on([driver]), driver]

    return Nav2WithoutController(launch["nav2_launch"], pilot_for).actions()


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, nodes)

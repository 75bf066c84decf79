"""Stage 2's world with one robot, as the manual's first command brings it up."""

from drillyard_bringup.nav_launching import stage_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return stage_launch(2)

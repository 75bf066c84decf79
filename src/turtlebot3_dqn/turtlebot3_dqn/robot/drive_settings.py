"""The parameters of `dqn_drive`, beside those of the stop rules."""

from pathlib import Path
from typing import Literal, NamedTuple

from drillyard.core.errors import InputError
from drillyard.nav.drive.loading import shipped_pilot_for
from drillyard.nav.robot.nav2_files import Nav2File
from drillyard.policy.files import SHIPPED, load_policy
from drillyard.policy.policy import Policy
from drillyard.settings import setting, settings
from turtlebot3_dqn.models import ModelSettings


class Wiring(NamedTuple):
    """The names of three topics, and those that a path's `controller_id` may have."""

    scan: str
    odometry: str
    speed_limit: str
    controllers: list[str]


@settings
class DriveSettings(ModelSettings):
    robot: str = setting(
        "",
        "burger, waffle, jackal, a robot file or a Nav2 parameter file; by default the model's, or else the Burger.",
    )
    world: str = setting("", "A Nav2 map or a world file to plan routes on.")
    use_heading: bool = setting(True, "Turn to a goal's orientation. One of all zeros gives no heading.")
    map_frame: str = setting("map", "The frame of the map that `world` names.")
    lidar_mount: tuple[float, float, float] | None = setting(
        None, "The lidar's x, y and yaw in the odometry's child frame, if tf does not give them."
    )
    nav2_role: Literal["all", "controller", "none"] = setting(
        "all",
        "Which of Nav2's actions it serves, while no other node does. A controller serves follow_path alone, "
        "once a lifecycle manager has activated it.",
    )
    nav2_params: str = setting("", "A Nav2 parameter file, for the topics and the names of its controller.")
    scan_topic: str = setting("", "The lidar's topic; by default that of Nav2's local costmap, or else scan.")

    def load_policy(self) -> Policy:
        """By default the shipped pilot of the robot."""
        if not self.model_file:
            return load_policy(SHIPPED[shipped_pilot_for(self.robot or "burger")])
        is_shipped = self.model_file.lower() in SHIPPED and not (self.folder / self.model_file).exists()
        return load_policy(self.model_file if is_shipped else self.find_model())

    def wiring(self) -> Wiring:
        path = Path(self.nav2_params).expanduser() if self.nav2_params else None
        file = Nav2File(path)
        scans = [self.scan_topic] if self.scan_topic else file.scan_topics() or ["scan"]
        if len(scans) > 1:
            raise InputError(
                f"{path}: the local costmap has the lidars {', '.join(scans)}; choose with scan_topic"
            )
        return Wiring(scans[0], file.topic("odom"), file.topic("speed_limit"), file.controller_names())

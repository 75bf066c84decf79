"""From a LaserScan, wherever its lidar is mounted, to the scan that the policy's robot would have taken."""

import numpy as np
from sensor_msgs.msg import LaserScan

from drillyard.nav.robot.model import Robot
from drillyard.nav.robot.scans import Scan


def scan_of(message: LaserScan, mount: np.ndarray | None, robot: Robot) -> Scan:
    """`mount` is the lidar's (4, 4) pose on the robot; None is where the robot's model has it."""
    scan = Scan(
        message.ranges, message.angle_min, message.angle_increment, message.range_min, message.range_max
    )
    if mount is None:
        return scan
    from_model = mount.copy()
    from_model[0, 3] -= robot.lidar_x
    is_as_modelled = np.abs(from_model - np.eye(4))[:2].max() < 1e-6
    return scan if is_as_modelled else scan.mounted(from_model)

"""The local map as Nav2's local costmap, which its spin, its backing up and its collision monitor rely on."""

import math

import numpy as np
from geometry_msgs.msg import Point32, PolygonStamped
from nav2_msgs.msg import Costmap
from std_msgs.msg import Header

from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.robot.frames import as_pairs, as_points, placed, seen_after
from drillyard_ros.messages import packed, point
from drillyard_ros.node import LATCHED, Node
from turtlebot3_dqn.robot.topics_link import TopicsLink

LETHAL = 254
CELL = 0.05  # m
SURROUNDINGS = 1.5  # m beyond the robot's reach
DISC_CORNERS = 16


class LocalCostmap:
    """It is in the odometry's frame, and has no inflation."""

    def __init__(self, node: Node, pilot: Pilot, link: TopicsLink) -> None:
        self._node = node
        self._pilot = pilot
        self._link = link
        robot = pilot.robot
        self._cells = 2 * math.ceil((robot.shape.reach + SURROUNDINGS) / CELL)
        disc = robot.radius * np.exp(2j * np.pi * np.arange(DISC_CORNERS) / DISC_CORNERS)
        self._outline = disc if robot.radius else robot.shape.corners
        self._costmaps = node.create_publisher(Costmap, "local_costmap/costmap_raw", LATCHED)
        self._footprints = node.create_publisher(PolygonStamped, "local_costmap/published_footprint", LATCHED)

    def publish(self, is_trusted: bool) -> None:
        """While the sensors cannot be trusted, every cell is lethal, so that no behaviour moves the robot."""
        if not self._link.odometry_frame:
            return
        header = Header(stamp=self._link.odometry_stamp, frame_id=self._link.odometry_frame)
        pose = self._link.odometry_pose
        if self._footprints.get_subscription_count():
            footprint = PolygonStamped(header=header)
            corners = as_pairs(placed(self._outline, pose)).tolist()
            footprint.polygon.points = [Point32(x=x, y=y) for x, y in corners]
            self._footprints.publish(footprint)
        if self._costmaps.get_subscription_count():
            self._costmaps.publish(self._costmap(header, pose, is_trusted))

    def destroy(self) -> None:
        self._node.destroy_publisher(self._costmaps)
        self._node.destroy_publisher(self._footprints)

    def _costmap(self, header: Header, pose: np.ndarray, is_trusted: bool) -> Costmap:
        size = self._cells
        origin = CELL * (np.round(pose[:2] / CELL) - size / 2)
        obstacles = as_pairs(seen_after(as_points(self._pilot.local_map), self._pilot.frame))
        cells = np.floor((obstacles - origin) / CELL).astype(int)
        columns, rows = cells[((cells >= 0) & (cells < size)).all(axis=1)].T
        costs = np.full((size, size), 0 if is_trusted else LETHAL, np.uint8)
        costs[rows, columns] = LETHAL

        costmap = Costmap(header=header, data=packed(costs, "B"))
        costmap.metadata.layer = "master"
        costmap.metadata.resolution = CELL
        costmap.metadata.size_x = size
        costmap.metadata.size_y = size
        costmap.metadata.origin.position = point(origin)
        return costmap

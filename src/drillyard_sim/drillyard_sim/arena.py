"""Shows a world with its people and robots, for RViz and the dashboard."""

import collections
import math

import numpy as np
from nav_msgs.msg import OccupancyGrid
from visualization_msgs.msg import Marker

from drillyard.nav.robot.frames import as_pairs
from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim import canvas
from drillyard.nav.sim.fleet import Fleet
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.world.grid import Grid
from drillyard.nav.world.world import World
from drillyard_ros.display.markers import MarkerScene, many, shape
from drillyard_ros.messages import packed, point, yaw_quaternion
from drillyard_ros.node import LATCHED, Node

OCCUPIED = 100  # in an OccupancyGrid
TRAIL_POINTS = 150
TRAIL_COLOR = "#7fb0dc"
GOAL_COLOR = canvas.GOAL + "90"  # half transparent
# Metres.
HEIGHT = 0.3
FLAT = 0.01
LINE_WIDTH = 0.025
RETURN_SIZE = 0.045
TRAIL_STEP = 0.06
JUMP = 0.5  # a robot that moves so far at once was put back


class Arena:
    def __init__(self, node: Node) -> None:
        self._scene = MarkerScene(node)
        self._map = node.create_publisher(OccupancyGrid, "map", LATCHED)
        self.shows_goal = True
        self._world: World | None = None
        self._trail: collections.deque[tuple[float, float]] = collections.deque(maxlen=TRAIL_POINTS)

    def follow(self, x: float, y: float) -> None:
        """Extend the trail."""
        moved = math.dist((x, y), self._trail[-1]) if self._trail else JUMP
        if moved >= JUMP:
            self._trail.clear()
        if moved >= TRAIL_STEP:
            self._trail.append((x, y))

    def show(self, simulator: WorldSimulator, settings: SceneSettings) -> None:
        """The first robot and those that it can meet, if anybody watches and it is time to."""
        self._scene.show_if_due(lambda: self._moving(simulator, settings))

    def show_world(self, world: World) -> None:
        """What stands still."""
        if world is self._world:
            return
        self._world = world
        posts = [_disc(post.track[0], post.radius, canvas.WALL) for post in world.posts]
        self._scene.show_fixed([*map(_wall, world.shapes.boxes), *posts])
        if world.grid:
            self._map.publish(_occupancy_grid(world.grid))

    def _moving(self, simulator: WorldSimulator, settings: SceneSettings) -> list[Marker]:
        glimpse = simulator.look(0)
        world = simulator.worlds[glimpse.episode["world"]]
        self.show_world(world)
        robot = settings.robot_model
        x, y, _ = glimpse.pose
        poses = simulator.poses(np.arange(simulator.count if isinstance(simulator, Fleet) else 1))
        lines = [line for pose in poses for line in canvas.robot_lines(robot, pose)]
        (centers,) = world.mover_centers(np.array([glimpse.clock]))
        movers = zip(centers, world.movers, strict=True)
        goal = _disc(glimpse.episode["goal"], settings.goal_radius, GOAL_COLOR, FLAT)
        return [
            *([goal] if self.shows_goal else []),
            *(_disc(center, mover.radius, canvas.MOVER) for center, mover in movers),
            *(part for figure in glimpse.people for part in _person(figure)),
            many(Marker.LINE_STRIP, [*(self._trail or [(x, y)]), (x, y)], LINE_WIDTH, TRAIL_COLOR),
            many(Marker.POINTS, canvas.scan_points(glimpse), RETURN_SIZE, canvas.SCAN),
            *(many(Marker.LINE_STRIP, line, LINE_WIDTH, canvas.ROBOT) for line in lines),
        ]


def _wall(box: np.void) -> Marker:
    size = (2 * box["half_length"], 2 * box["half_thickness"], HEIGHT)
    yaw = np.arctan2(box["sin"], box["cos"])
    return shape(Marker.CUBE, (box["x"], box["y"], HEIGHT / 2), size, canvas.WALL, yaw)


def _person(figure: np.record) -> list[Marker]:
    """The body is a flat disc, so that the legs and the lidar's returns show."""
    body = _disc(as_pairs(figure["position"]), figure["radius"], canvas.PERSON, FLAT)
    return [body, *(_disc(leg, figure["leg_radius"], canvas.LEG) for leg in canvas.legs_of(figure))]


def _disc(
    center: np.ndarray | tuple[float, float], radius: float, color: str, height: float = HEIGHT
) -> Marker:
    return shape(Marker.CYLINDER, (*center, height / 2), (2 * radius, 2 * radius, height), color)


def _occupancy_grid(grid: Grid) -> OccupancyGrid:
    x, y, yaw = grid.origin
    message = OccupancyGrid(data=packed(OCCUPIED * grid.blocked.T.view(np.int8), "b"))
    message.header.frame_id = "map"
    message.info.resolution = grid.resolution
    message.info.width, message.info.height = grid.blocked.shape
    message.info.origin.position = point((x, y))
    message.info.origin.orientation = yaw_quaternion(yaw)
    return message

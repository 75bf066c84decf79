"""Shows a world and one robot in it, for RViz and the dashboard."""

import collections

import numpy as np
from nav_msgs.msg import OccupancyGrid
from visualization_msgs.msg import Marker

from drillyard.nav.evaluation import drawing
from drillyard.nav.routes.free_space import Room
from drillyard.nav.sim.protocol import Glimpse, WorldSimulator
from drillyard.nav.world import shapes as geometry
from drillyard_ros.display.markers import Scene, many, shape
from drillyard_ros.messages import packed, point, yaw_quaternion
from drillyard_ros.node import LATCHED, Node

HEIGHT = 0.3
TRAIL_POINTS = 150
TRAIL_STEP = 0.06  # metres between points
JUMP = 0.5  # a robot that moves so far at once was put back


class Arena:
    def __init__(self, node: Node) -> None:
        self._scene, self._map = Scene(node), node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._room: Room | None = None
        self._trail: collections.deque[tuple[float, float]] = collections.deque(maxlen=TRAIL_POINTS)

    def follow(self, x: float, y: float) -> None:
        """Extend the trail."""
        moved = np.hypot(x - self._trail[-1][0], y - self._trail[-1][1]) if self._trail else JUMP
        if moved >= JUMP:
            self._trail.clear()
        if moved >= TRAIL_STEP:
            self._trail.append((x, y))

    def show(self, simulator: WorldSimulator) -> None:
        """The first robot, if anybody watches and it is time to."""
        self._scene.show_if_due(lambda: self._moving(simulator, simulator.look(0)))

    def show_room(self, room: Room) -> None:
        if room is self._room:
            return
        self._room = room
        markers = [
            shape(
                Marker.CUBE,
                (x, y, HEIGHT / 2),
                (2 * length, 2 * width, HEIGHT),
                drawing.WALL,
                np.arctan2(sin, cos),
            )
            for x, y, cos, sin, length, width in room.shapes.boxes
        ]
        self._scene.show_fixed(
            [*markers, *(_disc((x, y), radius, drawing.WALL) for x, y, radius in room.posts)]
        )
        if room.grid:
            message = OccupancyGrid(data=packed(100 * room.grid.blocked.T.view(np.int8), "b"))
            message.header.frame_id, info = "map", message.info
            info.resolution, (info.width, info.height) = room.grid.resolution, room.grid.blocked.shape
            info.origin.position, info.origin.orientation = (
                point(room.grid.origin[:2]),
                yaw_quaternion(room.grid.origin[2]),
            )
            self._map.publish(message)

    def _moving(self, simulator: WorldSimulator, glimpse: Glimpse) -> list[Marker]:
        world, pose = simulator.world, glimpse.pose
        room, size = world.rooms[glimpse.episode["room"]], world.robot.collision_radius
        self.show_room(room)
        centers = geometry.disc_centers(room.shapes, np.array([glimpse.clock]))[0, room.moves]
        return [
            _disc(glimpse.episode["goal"], world.config.goal_radius, drawing.GOAL + "90", height=0.01),
            *map(_disc, centers, room.shapes.discs[room.moves, 0], [drawing.MOVER] * len(centers)),
            many(Marker.LINE_STRIP, [*(self._trail or [pose[:2]]), pose[:2]], 0.025, "#7fb0dc"),
            many(Marker.POINTS, drawing.scan_points(world, glimpse), 0.045, drawing.SCAN),
            _disc(pose[:2], 0.7 * size, drawing.ROBOT, height=0.15),
            shape(Marker.ARROW, (*pose[:2], 0.16), (0.7 * size, 0.025, 0.025), "#ffffff", pose[2]),
        ]


def _disc(
    center: np.ndarray | tuple[float, float], radius: float, color: str, height: float = HEIGHT
) -> Marker:
    return shape(Marker.CYLINDER, (*center, height / 2), (2 * radius, 2 * radius, height), color)

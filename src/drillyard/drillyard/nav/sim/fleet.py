"""Several robots in one world, which see each other and can hit each other."""

import numpy as np
from scipy.spatial import KDTree

from drillyard.nav.robot.frames import as_pairs, as_points
from drillyard.nav.robot.model import Robot
from drillyard.nav.sim.crowd import bodies
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import Readings
from drillyard.nav.sim.sweeps import sweeps_of
from drillyard.nav.world import contacts, rays, shapes
from drillyard.nav.world.world import WorldSet

HULL = 0.001  # m, the thickness of each edge of an outline
ONE_SCENE = np.zeros(1, np.int64)


class Fleet(EmbeddedSimulator):
    """Its robots are alike, and a lidar sees the others' whole footprints. One that is not driven stands."""

    def __init__(self, worlds: WorldSet, robot: Robot, beams: int | np.ndarray, count: int) -> None:
        super().__init__(worlds, robot, beams, count)
        self.scenes = np.zeros(count, np.int64)

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        """All of them at once, in one world and at one clock."""
        assert len(robots) == self.count
        return super().place(robots, episodes)

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        is_resting = np.ones(self.count, bool)
        is_resting[robots] = False
        for field in ("speed", "turn_rate", "command"):
            self.motion[field][is_resting] = 0
        self.motion["steps"][is_resting] += 1
        return super().advance(robots, commands)

    def clearance_between(self, robots: np.ndarray, poses_before: np.ndarray) -> np.ndarray:
        """As `sweeps.swept_clearance`, from the other robots as they are now."""
        footprint = self._robot.shape
        sweeps = sweeps_of(self, robots, poses_before)
        sweeps["world"] = np.arange(len(robots))
        travel = np.abs(as_points(sweeps["after"]) - as_points(poses_before)).max()
        others = self._others(robots, 3 * footprint.reach + travel)
        no_map = (contacts.NO_CELLS, tuple(contacts.NO_FRAME))
        return contacts.swept_clearance(others, *no_map, footprint.parts, sweeps, footprint.reach)

    def _walk_on(self, robots: np.ndarray) -> None:
        everybody = bodies(self.motion["pose"], self.motion["speed"])[None]
        first = self.episodes[:1]
        self.crowd.walk_on(ONE_SCENE, first["world"], self.clocks(ONE_SCENE), first["period"], everybody)

    def _cast(
        self, robots: np.ndarray, viewpoints: np.ndarray, beams: np.ndarray, reach: float
    ) -> tuple[np.ndarray, np.ndarray]:
        ranges, clearance = super()._cast(robots, viewpoints, beams, reach)
        viewpoints = viewpoints.copy()
        viewpoints["world"] = np.arange(len(robots))
        to_others = np.empty_like(ranges)
        from_others = np.empty_like(clearance)
        others = self._others(robots, reach + 2 * self._robot.shape.reach)
        rays.cast(others, viewpoints, beams, reach, to_others, from_others)
        return np.minimum(ranges, to_others), np.minimum(clearance, from_others)

    def _locate(self, robots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._tree = KDTree(self.motion["pose"][:, :2])
        return super()._locate(robots)

    def _others(self, robots: np.ndarray, distance: float) -> shapes.Shapes:
        """A world for each of these robots, which holds the outlines of the others within that distance."""
        poses = self.motion["pose"]
        near = self._tree.query_ball_point(poses[robots, :2], distance)
        counts = np.array([len(indices) for indices in near])
        indices = np.concatenate(near)
        others = poses[indices[indices != np.repeat(robots, counts)]]
        firsts = np.r_[0, (counts - 1).cumsum()]
        none = np.zeros_like(firsts)
        footprint = self._robot.shape
        if footprint.rounding:
            posts = shapes.make_posts(others[:, :2], footprint.rounding)
            return posts._replace(first_disc=firsts, first_box=none)
        corners = as_points(others)[:, None] + np.exp(1j * others[:, 2:]) * footprint.corners
        edges = (np.roll(corners, -1, axis=1) - corners).ravel()
        boxes = np.empty(len(edges), shapes.BOX)
        boxes["x"], boxes["y"] = as_pairs(corners.ravel() + edges / 2).T
        boxes["cos"], boxes["sin"] = as_pairs(np.exp(1j * np.angle(edges))).T
        boxes["half_length"] = np.abs(edges) / 2
        boxes["half_thickness"] = HULL / 2
        return shapes.make_shapes(boxes)._replace(first_box=firsts * len(footprint.corners), first_disc=none)

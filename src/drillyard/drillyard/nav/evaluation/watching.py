"""Pictures of one robot in the course of one episode."""

import numpy as np

from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim.canvas import GOAL, RETURN_RADIUS, SCAN, Canvas, scan_points
from drillyard.nav.sim.protocol import Glimpse
from drillyard.nav.world.world import WorldSet

SIZE = 520  # pixels
TRAIL = "#a9c8e4"
BEAM = "#f4d9df"
MOST_DRAWN_BEAMS = 100  # more would hide the floor, so only their ends are drawn
NO_ROWS = np.empty((0, 2))


class EpisodeCanvas:
    """It remembers where the robot was in its earlier pictures, and draws that as its trail."""

    def __init__(self, worlds: WorldSet, settings: SceneSettings, goal_radius: float) -> None:
        self._worlds = worlds
        self._settings = settings
        self._goal_radius = goal_radius
        self._canvas: Canvas | None = None
        self._trail: list[np.ndarray] = []

    def picture(
        self, glimpse: Glimpse, route: np.ndarray = NO_ROWS, others: np.ndarray = NO_ROWS
    ) -> np.ndarray:
        """An RGB image, with the scan. `others` are the poses of further robots in the same world."""
        if not self._canvas:
            self._canvas = Canvas(self._worlds[glimpse.episode["world"]], self._settings, SIZE)
        canvas = self._canvas
        self._trail.append(glimpse.pose[:2].copy())
        image = canvas.begin(glimpse.clock)
        returns = scan_points(glimpse)
        if len(returns) <= MOST_DRAWN_BEAMS:
            for point in returns:
                canvas.line(np.array([glimpse.pose[:2], point]), BEAM)
        canvas.people(glimpse.people)
        if len(route):
            canvas.line(route, GOAL)
        canvas.circle(glimpse.episode["goal"], self._goal_radius, fill=None, outline=GOAL)
        canvas.line(np.array(self._trail), TRAIL)
        for pose in others:
            canvas.robot(pose, TRAIL)
        canvas.robot(glimpse.pose)
        for point in returns:
            canvas.circle(point, RETURN_RADIUS, SCAN)
        return np.asarray(image)

"""The dynamic window approach (Fox, Burgard and Thrun 1997), which a pilot's policy is compared with.

It takes the policy's place in the same driver, so it has the same local map, routes, stop rule and recovery. It
samples the velocities that the robot can reach soon, follows each along its arc, and takes the cheapest. The costs
are like those of Nav2's DWB: distance from the route, from a point ahead on it, heading, and nearness to obstacles.
"""

import numpy as np

from drillyard.envs.task import FIRST_ROBOT
from drillyard.nav.drive.steering import Situation, ranges_of, ray_of
from drillyard.nav.drive.stop_rule import MARGIN, arc_poses
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.model import Robot
from drillyard.nav.task.helm import Helm

SPEEDS = 6
TURN_RATES = 13
POSES = 6
WINDOW_PERIODS = 2.0  # the window holds what the robot can reach in this many
# Lengths are in units of the helm's size. These were tuned in generated worlds, for the Burger and the Jackal.
HORIZON = 1.8  # the way that an arc covers at top speed
CARROT = 2.5  # along the route
ROUTE_COST = 1.0
HEADING_COST = 0.4
NEARNESS_COST = 1.0
NEAR = 0.4
CHANGE_COST = 0.05
HIT_COST = 100.0


class DwaSteering:
    def __init__(self, robot: Robot) -> None:
        self._helm = Helm(robot)
        self.robot = robot
        self.period = robot.period
        self.accelerations = robot.accelerations
        self.route_shape = robot.shape
        self.docking_distance = self._helm.docking_distance
        self._duration = max(HORIZON * self._helm.size / robot.top_speed, 2 * robot.period)
        self._route_distances = np.linspace(0, CARROT * self._helm.size, 2 * POSES)

    def __call__(self, situation: Situation, time: float) -> np.ndarray:
        helm = self._helm
        options = self._window(situation)
        positions, headings = arc_poses(np.repeat(options[:, None] * self._duration / POSES, POSES, axis=1))
        route = situation.route_ahead(self._route_distances)
        to_carrot = route[-1] - positions[:, -1]
        off_route = np.abs(positions[:, -1, None] - route).min(axis=1)
        bearing = np.abs(np.angle((route[-1] - positions[:, 0]) * np.exp(-1j * headings[:, -1])))
        gaps = self._gaps(positions, headings, situation.points)
        nearness = np.maximum(1 - gaps / (NEAR * helm.size), 0) ** 2

        costs = (np.abs(to_carrot) + ROUTE_COST * off_route) / helm.size + HEADING_COST * bearing
        costs += NEARNESS_COST * nearness.mean(axis=1)
        costs += CHANGE_COST * np.abs((options - situation.command) / helm.limits).sum(axis=1)
        costs += HIT_COST * (gaps < MARGIN).mean(axis=1)
        remaining = situation.courses.remaining(FIRST_ROBOT)
        wish = options[None, costs.argmin()]
        return helm.commands(wish, situation.command[None], remaining, np.array([situation.may_reverse]))[0]

    def _window(self, situation: Situation) -> np.ndarray:
        """(samples, 2) speeds and turn rates round the last command."""
        helm = self._helm
        lowest = [-helm.reverse_speed * situation.may_reverse, -helm.limits[1]]
        low = np.clip(situation.command - WINDOW_PERIODS * helm.most_change, lowest, helm.limits)
        high = np.clip(situation.command + WINDOW_PERIODS * helm.most_change, lowest, helm.limits)
        speeds = np.r_[np.linspace(low[0], high[0], SPEEDS), np.clip(0, low[0], high[0])]
        turn_rates = np.r_[np.linspace(low[1], high[1], TURN_RATES), np.clip(0, low[1], high[1])]
        grid = np.meshgrid(speeds, turn_rates)
        return np.column_stack(limit_command(grid[0].ravel(), grid[1].ravel(), self.robot.drive))

    def _gaps(self, positions: np.ndarray, headings: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The outline's clearance at each pose, from the nearest point in each direction."""
        shape = self.route_shape
        distances = np.abs(points)
        is_nearest = distances.astype(np.float32) == ranges_of(points)[ray_of(points)]
        points = points[
            is_nearest & (distances < np.abs(positions).max() + shape.reach + NEAR * self._helm.size)
        ]
        return shape.gaps_along(positions, headings, points).min(axis=2, initial=shape.reach)

"""Chooses the few points of the obstacles that the steering term turns a rollout away from."""

import numpy as np

from drillyard.arm import Obstacles
from drillyard.arm.geometry.ball_tree import BALL_RADIUS
from drillyard.arm.geometry.distances import BOX_HALF_SIDES
from drillyard.dmp.primitive.rollouts import Steering
from drillyard.dmp.primitive.trajectory import thinned
from drillyard.dmp.problem import PlanningProblem
from drillyard.dmp.settings import PlanSettings

STEERING_BALLS = 12
PATH_PROBES = 25  # About so many points of the path are compared with the obstacles.
MAX_CONSIDERED_BALLS = 1000


def steering_along(path: np.ndarray, problem: PlanningProblem, settings: PlanSettings) -> Steering:
    """Steering for rollouts near `path` (samples, 3). Its balls are relative to the start, as rollouts are."""
    probes = path[:: len(path) // PATH_PROBES]
    balls = _balls_of(problem.obstacles, probes)
    reach = np.inf
    if settings.steering_reach is not None:
        reach = settings.steering_reach * problem.size + problem.clearance
        from_centres = np.linalg.norm(balls[:, None, :BALL_RADIUS] - probes, axis=2).min(axis=1)
        balls = balls[from_centres - balls[:, BALL_RADIUS] < reach]

    evenly_spread = np.linspace(0, len(balls) - 1, min(len(balls), STEERING_BALLS)).round().astype(int)
    chosen = balls[evenly_spread]
    chosen[:, :BALL_RADIUS] -= path[0]
    return Steering(chosen, settings.beta, reach)


def _balls_of(obstacles: Obstacles, probes: np.ndarray) -> np.ndarray:
    """The obstacles as balls (count, 4). A box is stood for by its nearest point to each of the `probes`."""
    centres = obstacles.half_boxes[:, None, :BOX_HALF_SIDES]
    half_sides = obstacles.half_boxes[:, None, BOX_HALF_SIDES:]
    on_boxes = probes.clip(centres - half_sides, centres + half_sides).reshape(-1, 3)
    box_balls = np.column_stack([on_boxes, np.zeros(len(on_boxes))])
    return np.vstack([thinned(obstacles.balls, MAX_CONSIDERED_BALLS), box_balls])

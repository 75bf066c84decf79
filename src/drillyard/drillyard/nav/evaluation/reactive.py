"""A classical controller to compare policies with: it steers for the open direction nearest the goal.

This is the vector field histogram with obstacles grown by the robot's width. It has the same state and
actions as a policy, and no memory.
"""

import numpy as np

from drillyard.nav.robot.model import ROBOTS, beam_angles, front_beams
from drillyard.nav.settings import NavSettings

DIRECTIONS = np.linspace(-np.pi / 2, np.pi / 2, 17, dtype=np.float32)
SAFETY_MARGIN = 0.1
LOOKAHEAD = 0.35  # beyond the collision radius
GAIN = 2.5  # rad/s for each radian off the chosen direction
STRAIGHTNESS = 0.8  # the cost of turning, against that of heading away from the goal


class ReactiveController:
    def __init__(self, config: NavSettings) -> None:
        radius = ROBOTS[config.robot].collision_radius
        offsets = beam_angles(config.beams)[front_beams(config.beams), None] - DIRECTIONS
        beside = (radius + SAFETY_MARGIN) / np.maximum(np.abs(np.sin(offsets)), 1e-6)
        # (beams, directions): a nearer return on that beam lies in the corridor along that direction.
        self._blocking = (np.minimum(beside, radius + LOOKAHEAD) * (np.cos(offsets) > 0)).astype(np.float32)
        self._actions = np.abs(GAIN * DIRECTIONS[:, None] - config.turn_rates).argmin(axis=1)

    def __call__(self, states: np.ndarray) -> np.ndarray:
        intrusion = np.zeros((len(DIRECTIONS), len(states)), np.float32)
        for blocking, ranges in zip(self._blocking, np.ascontiguousarray(states[:, 2:].T), strict=True):
            np.maximum(intrusion, blocking[:, None] - ranges, out=intrusion)
        costs = np.abs(DIRECTIONS[:, None] - states[:, 1]) + STRAIGHTNESS * np.abs(DIRECTIONS[:, None])
        return self._actions[(costs + 100 * intrusion).argmin(axis=0)]

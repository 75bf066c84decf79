"""A classical controller to compare policies with: it steers for the open direction nearest the goal.

This is the vector field histogram with obstacles grown by the robot's width. It has the same observations and
actions as a policy, and no memory.
"""

import numpy as np

from drillyard.nav.robot.beams import beam_angles, front_half
from drillyard.nav.settings import NavSettings
from drillyard.policy.interface import Interface

DIRECTIONS = np.linspace(-np.pi / 2, np.pi / 2, 17, dtype=np.float32)
SAFETY_MARGIN = 0.1  # m
LOOKAHEAD = 0.35  # m beyond the collision radius
GAIN = 2.5  # rad/s for each radian off the chosen direction
# A direction costs its angle from the goal's, and these.
TURNING_COST = 0.8  # for each radian from ahead
INTRUSION_COST = 100  # for each metre by which a return reaches into its corridor


class ReactiveController:
    def __init__(self, settings: NavSettings, interface: Interface) -> None:
        radius = settings.robot_model.collision_radius
        offsets = front_half(beam_angles(settings.beams))[:, None] - DIRECTIONS
        to_corridor_side = (radius + SAFETY_MARGIN) / np.maximum(np.abs(np.sin(offsets)), 1e-6)
        is_ahead = np.cos(offsets) > 0
        # (beams, directions): a nearer return on that beam lies in the corridor along that direction.
        self._blocking = (np.minimum(to_corridor_side, radius + LOOKAHEAD) * is_ahead).astype(np.float32)
        turn_rates = np.array(interface.actions.choices)[:, interface.actions.columns("turn_rate")]
        self._action_of_direction = np.abs(GAIN * DIRECTIONS - turn_rates).argmin(axis=0)
        self._goal_angle = interface.observations.columns("goal_angle")
        self._ranges = interface.observations.columns("front_ranges")

    def __call__(self, observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        directions = DIRECTIONS[:, None]
        ranges_by_beam = np.ascontiguousarray(observations[:, self._ranges].T)
        intrusion = np.zeros((len(DIRECTIONS), len(observations)), np.float32)
        for blocking, ranges in zip(self._blocking, ranges_by_beam, strict=True):
            np.maximum(intrusion, blocking[:, None] - ranges, out=intrusion)
        costs = np.abs(directions - observations[:, self._goal_angle].T) + TURNING_COST * np.abs(directions)
        return self._action_of_direction[(costs + INTRUSION_COST * intrusion).argmin(axis=0)]

"""A classical controller to compare policies with: it steers for the open direction nearest the goal.

This is the vector field histogram with obstacles grown by the robot's width. It has the same observations and
actions as a policy, and no memory. It never backs up or waits while another action would move it.
"""

import numpy as np

from drillyard.core.notices import notify
from drillyard.nav.robot.beams import beam_angles, front_half
from drillyard.nav.settings import NavSettings
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Observations

DIRECTIONS = np.linspace(-np.pi / 2, np.pi / 2, 17, dtype=np.float32)
SAFETY_MARGIN = 0.1  # m
LOOKAHEAD = 0.35  # m beyond the collision radius
GAIN = 2.5  # rad/s for each radian off the chosen direction
SLOWNESS_COST = 0.5  # rad/s of error in the turn rate that it accepts for the top speed in place of none
IDLENESS_COST = 1000  # of an action that backs up or stands
# A direction costs its angle from the goal's, and these.
TURNING_COST = 0.8  # for each radian from ahead
INTRUSION_COST = 100  # for each metre by which a return reaches into its corridor


class ReactiveController:
    def __init__(self, settings: NavSettings, interface: Interface) -> None:
        self._goal_angle = interface.observations.find("goal_angle")
        self._ranges, angles = _observed_beams(interface.observations, settings.beams)
        if not (self._goal_angle and len(angles)):
            notify("The reactive controller is partly blind: it needs goal_angle, and front_ranges or scan.")
        radius = settings.robot_model.collision_radius
        offsets = angles[:, None] - DIRECTIONS
        to_corridor_side = (radius + SAFETY_MARGIN) / np.maximum(np.abs(np.sin(offsets)), 1e-6)
        is_ahead = np.cos(offsets) > 0
        # (beams, directions): a nearer return on that beam lies in the corridor along that direction.
        self._blocking = (np.minimum(to_corridor_side, radius + LOOKAHEAD) * is_ahead).astype(np.float32)
        self._action_of_direction = _best_actions(np.array(interface.actions.choices))

    def __call__(self, observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        directions = DIRECTIONS[:, None]
        ranges_by_beam = np.ascontiguousarray(observations[:, self._ranges].T)
        intrusion = np.zeros((len(DIRECTIONS), len(observations)), np.float32)
        for blocking, ranges in zip(self._blocking, ranges_by_beam, strict=True):
            np.maximum(intrusion, blocking[:, None] - ranges, out=intrusion)
        goal_angles = observations[:, self._goal_angle].T if self._goal_angle else 0
        costs = np.abs(directions - goal_angles) + TURNING_COST * np.abs(directions)
        return self._action_of_direction[(costs + INTRUSION_COST * intrusion).argmin(axis=0)]


def _observed_beams(observed: Observations, beams: int) -> tuple[slice, np.ndarray]:
    """The columns that hold ranges, and their angles. There may be none."""
    if columns := observed.find("front_ranges"):
        return columns, front_half(beam_angles(beams))
    if columns := observed.find("scan"):
        return columns, beam_angles(beams)
    return slice(0), np.empty(0)


def _best_actions(commands: np.ndarray) -> np.ndarray:
    """Of (k, 2) speeds and turn rates, the number of the one that best heads in each of the directions."""
    speeds = commands[:, :1]
    turn_rates = commands[:, 1:]
    slowness = 1 - speeds / speeds.max() if speeds.max() > 0 else 0
    is_idle = (speeds < 0) | ((speeds == 0) & (turn_rates == 0))
    costs = np.abs(GAIN * DIRECTIONS - turn_rates) + SLOWNESS_COST * slowness + IDLENESS_COST * is_idle
    return costs.argmin(axis=0)

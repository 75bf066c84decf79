"""What a robot of the manual's task knows, in a simulator or on a real floor."""

import math
from typing import NamedTuple

import numpy as np


class NavSenses(NamedTuple):
    """What n robots know, from which each observation term takes its values."""

    goal_distance: np.ndarray  # (n,) m
    goal_angle: np.ndarray  # (n,) rad in [-π, π], positive to the left
    scan: np.ndarray  # (n, beams) m, all round; where the lidar sees nothing, its longest range
    scan_angles: np.ndarray  # (beams,) rad, counter-clockwise from ahead
    pose: np.ndarray  # (n, 3): x, y and yaw
    speeds: np.ndarray  # (n, 2): the measured speed and turn rate
    last_command: np.ndarray  # (n, 2): those that the latest action asked for; 0 at an episode's start


def goal_seen_from(poses: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The float32 distances and angles of (n, 2) goals, from (n, 3) poses in the same frame."""
    dx = (goals[:, 0] - poses[:, 0]).astype(np.float32)
    dy = (goals[:, 1] - poses[:, 1]).astype(np.float32)
    angle = np.arctan2(dy, dx) - poses[:, 2].astype(np.float32)
    return np.sqrt(dx * dx + dy * dy), angle - math.tau * np.rint(angle / math.tau)

"""Poses in the plane, as x, y and yaw."""

import numpy as np


def compose(frame: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """A pose or point given in `frame`, as seen from where `frame` is given.

    >>> compose(np.array([1, 0, np.pi / 2]), np.array([2.0, 0.0])).round(9)
    array([1., 2.])
    """
    cos, sin = np.cos(frame[2]), np.sin(frame[2])
    turned = [cos * pose[0] - sin * pose[1], sin * pose[0] + cos * pose[1], *pose[2:]]
    return frame[: len(pose)] + turned


def invert(frame: np.ndarray) -> np.ndarray:
    return compose(np.array([0, 0, -frame[2]]), np.array([-frame[0], -frame[1], 0]))

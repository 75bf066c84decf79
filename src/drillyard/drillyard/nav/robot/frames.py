"""Poses in the plane, as x, y and yaw."""

import numpy as np


def compose(frame: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """A pose or point given in `frame`, as seen from where `frame` is given.

    >>> compose(np.array([1, 0, np.pi / 2]), np.array([2.0, 0.0])).round(9)
    array([1., 2.])
    """
    cos = np.cos(frame[2])
    sin = np.sin(frame[2])
    x, y, *yaw = pose
    turned = [cos * x - sin * y, sin * x + cos * y, *yaw]
    return frame[: len(pose)] + turned


def invert(frame: np.ndarray) -> np.ndarray:
    """Where `frame` is given, as seen from `frame`."""
    x, y, yaw = frame
    return compose(np.array([0, 0, -yaw]), np.array([-x, -y, 0]))

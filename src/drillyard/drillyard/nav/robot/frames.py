"""Poses in the plane, as x, y and yaw."""

import cmath
import math

import numpy as np


def compose(frame: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """A pose or point given in `frame`, as seen from where `frame` is given.

    >>> compose(np.array([1, 0, np.pi / 2]), np.array([2.0, 0.0])).round(9)
    array([1., 2.])
    """
    cos = math.cos(frame[2])
    sin = math.sin(frame[2])
    x, y, *yaw = pose.tolist()
    turned = [cos * x - sin * y, sin * x + cos * y, *yaw]
    return frame[: len(pose)] + turned


def invert(frame: np.ndarray) -> np.ndarray:
    """Where `frame` is given, as seen from `frame`."""
    x, y, yaw = frame
    return compose(np.array([0, 0, -yaw]), np.array([-x, -y, 0]))


def as_points(places: np.ndarray) -> np.ndarray:
    """Rows that begin with x and y, as complex numbers. Multiplying those by exp(i angle) turns them."""
    return places[..., 0] + 1j * places[..., 1]


def as_pairs(points: np.ndarray) -> np.ndarray:
    """Complex points as (..., 2) rows of x and y."""
    return np.stack([points.real, points.imag], axis=-1)


def planar(matrix: np.ndarray) -> np.ndarray:
    """x and y in metres and yaw in radians (3,), of a pose (4, 4)."""
    x, y = matrix[:2, 3]
    heading_x, heading_y = matrix[:2, 0]
    return np.array([x, y, np.arctan2(heading_y, heading_x)])


def seen_after(points: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """The points as seen once the viewer has moved by x, y and yaw.

    >>> seen_after(np.array([2 + 0j]), np.array([1, 0, np.pi / 2])).round(9) + 0
    array([0.-1.j])
    """
    x, y, yaw = motion.tolist()
    return (points - complex(x, y)) * cmath.rect(1, -yaw)


def placed(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """The inverse: points that are seen from `pose`, in the frame in which that is given."""
    x, y, yaw = pose.tolist()
    return points * cmath.rect(1, yaw) + complex(x, y)

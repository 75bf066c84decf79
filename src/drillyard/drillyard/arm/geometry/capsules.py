"""A capsule is all the points within a radius of a segment, its axis. It is far quicker to measure than a mesh.

In an array, a capsule is a row of seven numbers: the two ends of its axis, and its radius.
"""

import numpy as np

from drillyard.arm.geometry.vectors import TINY

# The columns at which a row's parts begin.
START = 0
END = 3
RADIUS = 6
CAPSULE_COLUMNS = 7

START_POINT = slice(START, END)
END_POINT = slice(END, RADIUS)
BOTH_ENDS = slice(START, RADIUS)

# A shell's axis is shorter than what it encloses by this share of its width, since its round ends add length.
_END_CAP_SHARE = 0.8


def outside(capsules: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each of `points` (p, 3) lies outside each of `capsules` (c, 7), as (c, p). Negative is inside."""
    starts = capsules[:, START_POINT]
    axes = capsules[:, END_POINT] - starts
    squared_lengths = (axes**2).sum(axis=1)[:, None] + TINY
    # |point - start - share * axis|² is multiplied out, so that matrix products do the work.
    projections = axes @ points.T - (axes * starts).sum(axis=1)[:, None]
    shares = (projections / squared_lengths).clip(0, 1)
    squared_to_start = (points**2).sum(axis=1) - 2 * starts @ points.T + (starts**2).sum(axis=1)[:, None]
    squared_to_axis = squared_to_start + shares * (shares * squared_lengths - 2 * projections)
    return np.sqrt(squared_to_axis.clip(0)) - capsules[:, RADIUS, None]


def enclose(capsules: np.ndarray) -> np.ndarray:
    """One capsule (7,) around all of `capsules` (count, 7), along their principal axis."""
    ends = capsules[:, BOTH_ENDS].reshape(-1, 3)
    radii = capsules[:, RADIUS].repeat(2)
    _, _, principal_axes = np.linalg.svd(ends - ends.mean(axis=0), full_matrices=False)

    # The box around the capsules, in the principal axes.
    local_ends = ends @ principal_axes.T
    low = (local_ends - radii[:, None]).min(axis=0)
    high = (local_ends + radii[:, None]).max(axis=0)
    length, *widths = high - low
    centre = (low + high) / 2 @ principal_axes

    half_axis = max(length - _END_CAP_SHARE * max(widths), 0) / 2 * principal_axes[0]
    shell = np.zeros(CAPSULE_COLUMNS)
    shell[START_POINT] = centre - half_axis
    shell[END_POINT] = centre + half_axis
    shell[RADIUS] = (outside(shell[None], ends)[0] + radii).max()
    return shell


def farthest_extents(capsules: np.ndarray) -> np.ndarray:
    """How far (count,) each of `capsules` (count, 7) extends from the origin."""
    ends = capsules[:, BOTH_ENDS].reshape(-1, 2, 3)
    return np.linalg.norm(ends, axis=2).max(axis=1) + capsules[:, RADIUS]

"""An arm's shape, as the kernels take it."""

from typing import NamedTuple

import numpy as np

from drillyard.arm.geometry.capsules import CAPSULE_COLUMNS, END_POINT, RADIUS, START_POINT
from drillyard.arm.geometry.frames import ORIGIN, ROTATION
from drillyard.arm.geometry.hulls import Hulls


class CollisionModel(NamedTuple):
    """The capsules that enclose an arm, and which of them are checked. Link 0 is the base.

    Link i owns the rows from first[i] up to first[i + 1]. The first of them is its shell, which encloses the
    rest and serves only to skip them.
    """

    capsules: np.ndarray  # (count, 7), each in its link's frame
    first: np.ndarray  # (n + 2,)
    # (count, count): the distance below which two capsules count. It is infinity for most, and minus infinity for
    # those never checked. For neighbours by design it is zero or a little less, and overlap is measured from there.
    counts_below: np.ndarray
    lifts: np.ndarray  # (count,), added to heights above the table; infinity for those never checked
    hulls: Hulls


def links_of(first: np.ndarray) -> np.ndarray:
    """The link (count,) that owns each capsule, given `CollisionModel.first`."""
    counts = np.diff(first)
    return np.repeat(np.arange(len(counts)), counts)


def capsules_at(frames: np.ndarray, capsules: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A model's capsules (..., count, 7), shells and all, in the base's frame, for `frames` (..., n + 2, 3, 4)."""
    own_frames = frames[..., links_of(first), :, :]
    placed = np.empty((*own_frames.shape[:-2], CAPSULE_COLUMNS))
    for end in (START_POINT, END_POINT):
        turned = own_frames[..., ROTATION] @ capsules[:, end, None]
        placed[..., end] = turned[..., 0] + own_frames[..., ORIGIN]
    placed[..., RADIUS] = capsules[:, RADIUS]
    return placed

"""Cuts straight joint motions into pieces, so that the clearance at a few postures bounds it all along."""

from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError

MAX_SWEEP_SAMPLES = 2_000_000


class MotionPieces(NamedTuple):
    middles: np.ndarray  # (pieces, n), the joints in the middle of each piece, motion by motion
    first: np.ndarray  # (motions,), each motion's first piece
    strays: np.ndarray  # (motions,), m; the farthest that a point of the arm gets from a piece's middle


def cut_motions(starts: np.ndarray, ends: np.ndarray, levers: np.ndarray, resolution: float) -> MotionPieces:
    """Equal pieces of the motions from `starts` to `ends` (motions, n), which stray by at most `resolution`.

    `levers` (n,) are `Arm.levers`.
    """
    steps = ends - starts
    uncut_strays = np.abs(steps) @ levers / 2
    if uncut_strays.sum() / resolution > MAX_SWEEP_SAMPLES:
        raise InputError(f"the motion needs more than the limit of {MAX_SWEEP_SAMPLES:,} checks")
    counts = np.ceil(uncut_strays / resolution).clip(1).astype(int)
    first = np.cumsum(counts) - counts
    motions = np.repeat(np.arange(len(steps)), counts)  # the one that each piece belongs to
    shares = (np.arange(len(motions)) - first[motions] + 0.5) / counts[motions]
    middles = starts[motions] + shares[:, None] * steps[motions]
    return MotionPieces(middles, first, uncut_strays / counts)

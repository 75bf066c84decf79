"""Decides, from random postures, which capsules are checked against each other and against the table.

Some parts of an arm are always close to each other or to the table, and would else refuse every posture.
"""

import numpy as np

from drillyard.arm.collision.link_shapes import LinkShapes
from drillyard.arm.collision.model import CollisionModel, capsules_at, links_of
from drillyard.arm.geometry.capsules import END, RADIUS, START
from drillyard.arm.geometry.distances import between_all
from drillyard.arm.geometry.vectors import Z
from drillyard.arm.kinematics.chain import SerialChain

POSTURES = 100
# Links that are nearer than NEIGHBOUR_GAP in most postures are neighbours by design. Their parts within
# NEIGHBOUR_RANGE count only once they overlap, and come NEIGHBOUR_PLAY nearer than they usually are.
NEIGHBOUR_GAP = 0.025  # m
NEIGHBOUR_RANGE = 0.06  # m
NEIGHBOUR_PLAY = 0.008  # m

_LAST_SHOULDER_LINK = 2
_RAISED_QUANTILE = 0.7  # of a link's heights: how high it is when it does not lean towards the table
_SAME_HEIGHT = 1e-6  # m
_NEVER = 1e9  # m; a height that no table reaches, since quantiles cannot take infinity


def collision_model(chain: SerialChain, shapes: LinkShapes) -> CollisionModel:
    """The chain's shapes, with all that is close by design exempted."""
    capsules = np.vstack(shapes.capsules)
    first = np.cumsum([0, *map(len, shapes.capsules)])
    is_solid = capsules[:, RADIUS] > 0
    is_solid[first[:-1]] = False  # the shells

    postures = chain.random_joints(np.random.default_rng(0), POSTURES)
    placed = capsules_at(chain.frames(postures), capsules, first)
    return CollisionModel(
        capsules=capsules,
        first=first,
        counts_below=_counts_below(placed, first, is_solid),
        lifts=_lifts(placed, first, is_solid),
        hulls=shapes.hulls,
    )


def _counts_below(placed: np.ndarray, first: np.ndarray, is_solid: np.ndarray) -> np.ndarray:
    """`CollisionModel.counts_below`, from the capsules (postures, count, 7) in many postures."""
    links = links_of(first)
    shells = first[:-1]
    gaps = np.empty((len(placed), len(links), len(links)))
    for capsules, posture_gaps in zip(placed, gaps, strict=True):
        between_all(capsules, posture_gaps)
    are_apart_in_chain = np.abs(links - links[:, None]) > 1
    are_checked = is_solid & is_solid[:, None] & are_apart_in_chain
    gaps[:, ~are_checked] = np.inf

    link_gaps = np.minimum.reduceat(np.minimum.reduceat(gaps, shells, axis=1), shells, axis=2)
    usual_link_gaps = np.median(link_gaps, axis=0)[np.ix_(links, links)]  # for each pair of capsules
    are_neighbours = (usual_link_gaps < NEIGHBOUR_GAP) & (np.median(gaps, axis=0) < NEIGHBOUR_RANGE)
    counts_below = np.where(are_neighbours, np.minimum(usual_link_gaps - NEIGHBOUR_PLAY, 0), np.inf)
    counts_below[~are_checked] = -np.inf
    return counts_below


def _lifts(placed: np.ndarray, first: np.ndarray, is_solid: np.ndarray) -> np.ndarray:
    """`CollisionModel.lifts`, from the capsules (postures, count, 7) in many postures."""
    links = links_of(first)
    heights = np.minimum(placed[..., START + Z], placed[..., END + Z]) - placed[..., RADIUS]
    # A part that never rises or sinks is mounted at its height.
    is_exempt = ~is_solid | (np.ptp(heights, axis=0) < _SAME_HEIGHT)
    heights[:, is_exempt] = _NEVER

    # A low shoulder is the table's neighbour.
    link_heights = np.minimum.reduceat(heights, first[:-1], axis=1)
    raised_heights = np.quantile(link_heights, _RAISED_QUANTILE, axis=0)[links]
    shortfalls = (NEIGHBOUR_GAP - raised_heights).clip(0, NEIGHBOUR_GAP)
    lifts = np.where(links <= _LAST_SHOULDER_LINK, shortfalls, 0)
    lifts[is_exempt] = np.inf
    return lifts

"""Broad detours in every direction, to choose on which side to pass an obstacle before PI² refines the path."""

import numpy as np

from drillyard.dmp.search.family import PathFamily

# Lengths along the path, in the motion's size: over the first, neighbouring modes move together. The others
# are how far from a blocked place a detour reaches, and the rollouts take them in turn.
CORRELATION_LENGTH = 0.2
DETOUR_WIDTHS = (0.07, 0.12, 0.2, np.inf)


def random_detours(
    rng: np.random.Generator, family: PathFamily, size: float, count: int, blocked: np.ndarray
) -> np.ndarray:
    """Shapes (count, modes, 3) of smooth detours, about as wide as the motion's `size` in metres.

    `blocked` holds the progress, from 0 to 1, of each sample at which the demonstration is in danger.
    """
    places = family.progress @ family.footprints / family.footprints.sum(axis=0)  # Each mode's centre.
    separations = (places - places[:, None]) * family.length
    blur = _gaussian(separations / CORRELATION_LENGTH)
    blur /= np.linalg.norm(blur, axis=1, keepdims=True)  # So that blurred noise keeps its variance.
    displacements = blur @ rng.standard_normal((count, len(places), 3)) * size

    if len(blocked):
        # Most detours leave the path only round the places where it is blocked.
        from_blocked = np.abs(places[:, None] - blocked).min(axis=1) * family.length
        widths = np.resize(DETOUR_WIDTHS, (count, 1))
        displacements *= _gaussian(from_blocked / widths)[..., None]
    return family.shape_of(displacements) * family.noise.clip(max=1)


def _gaussian(deviations: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * deviations**2)

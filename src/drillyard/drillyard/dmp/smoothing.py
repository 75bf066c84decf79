"""Takes a hand's jitter out of a path, while keeping within a tube round it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded

# Third differences are penalised, so the result has the least jerk and slow movements pass unchanged.
THIRD_DIFFERENCE = (-1.0, 3.0, -3.0, 1.0)
ORDER = len(THIRD_DIFFERENCE) - 1
# A pinned sample weighs this many times as much as the penalty.
PIN_WEIGHT = 1e5
MAX_ROUNDS = 30
# Where the result leaves the tube, the samples' weights grow to bring it to this share of the radius.
TUBE_AIM = 0.8


def smoothed(
    values: np.ndarray, width: float, pinned: np.ndarray, straying: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`values` (samples, columns) without wiggles shorter than about 2π `width` samples (Whittaker's method).

    The ends stay where they are and come to rest, and the samples with the indices `pinned` stay too.
    `straying` maps changes (samples, columns) to their size (samples,), which is 1 at the tube's wall. Where
    that is passed, as at a sharp corner, the path is smoothed less. Every column gets the same linear
    filter, so a flat path stays in its plane.
    """
    count = len(values)
    stiffness = width ** (2 * ORDER)
    differences = sparse.diags(THIRD_DIFFERENCE, range(ORDER + 1), shape=(count - ORDER, count))
    penalty = stiffness * (differences.T @ differences)
    bands = np.array([np.pad(penalty.diagonal(-band), (0, band)) for band in range(ORDER + 1)])

    resting = values.copy()
    resting[:ORDER] = values[0]
    resting[-ORDER:] = values[-1]
    roughness = stiffness * (differences.T @ np.diff(resting, ORDER, axis=0))
    pin_weight = PIN_WEIGHT * max(stiffness, 1.0)
    weights = np.ones(count)
    weights[[*range(ORDER), *pinned, *range(-ORDER, 0)]] = pin_weight

    for _ in range(MAX_ROUNDS):
        system = np.vstack([bands[0] + weights, bands[1:]])
        changes = -solveh_banded(system, roughness, lower=True, check_finite=False)
        strayed = straying(changes)
        if strayed.max() <= 1:
            break
        weights = (weights * (strayed / TUBE_AIM).clip(1) ** 4).clip(max=pin_weight)
    result = resting + changes
    result[[0, -1]] = values[[0, -1]]
    return result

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
# A weight has only a weak hold on its sample, so it grows with this power of the excess.
WEIGHT_GROWTH = 4


def smoothed(
    values: np.ndarray, width: float, pinned: np.ndarray, tube_shares: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`values` (samples, columns) without wiggles shorter than about 2π `width` samples (Whittaker's method).

    The ends stay where they are and come to rest, and the samples with the indices `pinned` stay too.
    `tube_shares` maps changes (samples, columns) to their size (samples,), which is 1 at the tube's wall.
    Where that is passed, as at a sharp corner, the path is smoothed less. Every column gets the same linear
    filter, so a flat path stays in its plane.

    With D for third differences, the changes c to the values y minimise Σ weight c² + stiffness |D (y + c)|².
    So (weights + stiffness DᵀD) c = −stiffness DᵀD y, which is a banded system.
    """
    count = len(values)
    stiffness = width ** (2 * ORDER)
    differences = sparse.diags(THIRD_DIFFERENCE, range(ORDER + 1), shape=(count - ORDER, count))
    penalty = stiffness * (differences.T @ differences)
    diagonal = penalty.diagonal()
    lower_bands = [np.pad(penalty.diagonal(-band), (0, band)) for band in range(1, ORDER + 1)]

    # Three equal samples at an end leave it no velocity or acceleration.
    resting = values.copy()
    resting[:ORDER] = values[0]
    resting[-ORDER:] = values[-1]
    roughness = stiffness * (differences.T @ np.diff(resting, ORDER, axis=0))

    pin_weight = PIN_WEIGHT * max(stiffness, 1.0)
    weights = np.ones(count)
    weights[:ORDER] = pin_weight
    weights[pinned] = pin_weight
    weights[-ORDER:] = pin_weight

    for _ in range(MAX_ROUNDS):
        system = np.vstack([diagonal + weights, *lower_bands])
        changes = -solveh_banded(system, roughness, lower=True, check_finite=False)
        shares = tube_shares(changes)
        if shares.max() <= 1:
            break
        excess = (shares / TUBE_AIM).clip(min=1)
        weights = (weights * excess**WEIGHT_GROWTH).clip(max=pin_weight)

    result = resting + changes
    result[[0, -1]] = values[[0, -1]]
    return result

"""The directions to which a scan is reduced for a policy, whatever the lidar's own beams are."""

import math

import numpy as np

# The manual's sensor stops just short of a full turn, so its first and last beams nearly coincide.
LAST_BEAM_ANGLE = 6.28
MANUAL_BEAMS = 48


def beam_angles(beams: int) -> np.ndarray:
    """The direction of each beam, counter-clockwise from ahead."""
    return np.linspace(0, LAST_BEAM_ANGLE, beams)


def front_quarters(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of a value for each beam (..., beams), the first quarter, to the left, and the last, to the right."""
    quarter = math.ceil(values.shape[-1] / 4)
    return values[..., :quarter], values[..., -quarter:]


def front_half(values: np.ndarray) -> np.ndarray:
    """Those two quarters as one array.

    >>> front_half(np.arange(8))
    array([0, 1, 6, 7])
    """
    return np.concatenate(front_quarters(values), axis=-1)

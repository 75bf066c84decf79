"""The uncertainty of a mean over seeds."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


def mean_interval(values: ArrayLike, low: float = -math.inf, high: float = math.inf) -> np.ndarray:
    """The two ends of Student's 95% interval of the mean along the first axis, within `low` and `high`.

    It takes two or more values.

    >>> mean_interval([4, 5, 6]).round(2)
    array([2.52, 7.48])
    """
    samples = np.asarray(values)
    count = len(samples)
    mean = samples.mean(axis=0)
    half_width = stdtrit(count - 1, 0.975) * samples.std(axis=0, ddof=1) / math.sqrt(count)
    return np.clip([mean - half_width, mean + half_width], low, high)

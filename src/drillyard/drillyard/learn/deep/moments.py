"""Running means and deviations, which bring observations or returns near ±1 whatever their units."""

import numpy as np

from drillyard.policy.layers import Layer

LEAST_VARIANCE = 1e-6  # so that a value that never varied is not divided by zero
LIMIT = 5.0  # deviations


class RunningMoments:
    """Of each column of all the rows added so far. Before the first, it changes nothing.

    >>> moments = RunningMoments(width=1)
    >>> moments.add(np.array([[1.0], [1.0]]))
    >>> moments.add(np.array([[5.0], [5.0]]))
    >>> moments.normalized(np.array([[3.0], [7.0]])).round(3).tolist()  # the mean is 3, the deviation 2
    [[0.0], [2.0]]
    """

    def __init__(self, width: int) -> None:
        self.restore(np.array([np.zeros(width), np.zeros(width), np.ones(width)]))

    def add(self, rows: np.ndarray) -> None:
        """Merges their moments with those so far (Chan et al. 1979)."""
        count, mean, variance = self._state
        share = len(rows) / (count + len(rows))
        shift = rows.mean(axis=0, dtype=float) - mean
        variance = (1 - share) * (variance + share * shift**2) + share * rows.var(axis=0, dtype=float)
        self.restore(np.array([count + len(rows), mean + share * shift, variance]))

    def normalized(self, values: np.ndarray) -> np.ndarray:
        return (values - self._mean) / self._deviation

    def denormalized(self, values: np.ndarray) -> np.ndarray:
        return values * self._deviation + self._mean

    def limited(self, values: np.ndarray) -> np.ndarray:
        """Normalised, and bent smoothly to stay within ±LIMIT. A rare input, such as a contact, would be huge."""
        return LIMIT * np.tanh((values - self._mean) / (LIMIT * self._deviation))

    def layers(self) -> list[Layer]:
        """`limited` as frozen layers, so that a policy takes raw observations."""
        scales = 1 / (LIMIT * self._deviation)
        squashing = Layer(np.diag(scales), -self._mean * scales, "tanh", frozen=True)
        stretching = Layer(np.diag(np.full_like(scales, LIMIT)), np.zeros_like(scales), "linear", frozen=True)
        return [squashing, stretching]

    def snapshot(self) -> np.ndarray:
        return self._state

    def restore(self, snapshot: np.ndarray) -> None:
        _, mean, variance = self._state = snapshot
        self._mean = mean.astype(np.float32)
        self._deviation = np.sqrt(variance + LEAST_VARIANCE).astype(np.float32)

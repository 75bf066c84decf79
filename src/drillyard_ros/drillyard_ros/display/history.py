"""A curve of bounded size, however long the run."""

import numpy as np


class History:
    """Keeps means of equal groups of rows. When it is full, neighbours merge and groups double.

    >>> history = History(columns=1, capacity=4)
    >>> history.add(np.arange(6.0)[:, None])
    >>> history.means().ravel()
    array([0.5, 2.5, 4.5])
    """

    def __init__(self, columns: int, capacity: int = 1000) -> None:
        self._sums, self._group, self.count = np.zeros((capacity, columns)), 1, 0

    def add(self, rows: np.ndarray) -> None:
        while self.count + len(rows) > self._group * len(self._sums):
            merged = self._sums[::2] + self._sums[1::2]
            self._sums, self._group = np.r_[merged, np.zeros_like(merged)], 2 * self._group
        np.add.at(self._sums, np.arange(self.count, self.count + len(rows)) // self._group, rows)
        self.count += len(rows)

    def means(self) -> np.ndarray:
        sizes = np.minimum(self.count - np.arange(0, self.count, self._group), self._group)
        return self._sums[: len(sizes)] / sizes[:, None]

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
        """`capacity`, the most groups, must be even."""
        self.count = 0  # of all rows ever added
        self._sums = np.zeros((capacity, columns))
        self._group_size = 1

    def add(self, rows: np.ndarray) -> None:
        """Append `rows` (count, columns)."""
        new_count = self.count + len(rows)
        while new_count > self._group_size * len(self._sums):
            self._merge_neighbours()
        groups = np.arange(self.count, new_count) // self._group_size
        np.add.at(self._sums, groups, rows)
        self.count = new_count

    def means(self) -> np.ndarray:
        """Each group's mean (groups, columns). The last group may be short."""
        first_rows = np.arange(0, self.count, self._group_size)
        sizes = np.minimum(self.count - first_rows, self._group_size)
        return self._sums[: len(sizes)] / sizes[:, None]

    def _merge_neighbours(self) -> None:
        merged = self._sums[::2] + self._sums[1::2]
        self._sums = np.vstack([merged, np.zeros_like(merged)])
        self._group_size *= 2

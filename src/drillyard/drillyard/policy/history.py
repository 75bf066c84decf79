"""Each robot's latest observations, for a policy that must see how things move."""

import numpy as np

from drillyard.policy.terms import Observations


class History:
    """Stacks the last `observations.history` frames of `count` robots in one row each, the newest first.

    >>> from drillyard.policy.terms import Term
    >>> history = History(Observations((Term("height"),), history=3), count=1)
    >>> robots = np.array([0])
    >>> history.begin(robots, np.array([[1.0]])).tolist(), history.add(robots, np.array([[2.0]])).tolist()
    ([[1.0, 1.0, 1.0]], [[2.0, 1.0, 1.0]])
    """

    def __init__(self, observations: Observations, count: int) -> None:
        self._length = observations.history
        self._kept_size = observations.size - observations.frame_size
        # The frames that will follow each robot's next one. They are all of its state.
        self.kept = np.zeros((count, self._kept_size), np.float32)

    def begin(self, robots: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """An episode has no past, so its first frame stands for the earlier ones."""
        if self._kept_size:
            self.kept[robots] = np.tile(frames, self._length - 1)
        return self.add(robots, frames)

    def add(self, robots: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """The (n, size) observations that begin with these (n, frame_size) frames."""
        if not self._kept_size:
            return frames
        stacked = np.concatenate([frames, self.kept.take(robots, axis=0)], axis=1)
        self.kept[robots] = stacked[:, : self._kept_size]
        return stacked

"""Prioritised replay (Schaul et al. 2016): transitions with large errors are drawn more often."""

import numpy as np

from drillyard.core.archive import Arrays
from drillyard.learn.deep.replay import Replay

LEAST_ERROR = 1e-3  # so that every transition keeps a chance


class SumTree:
    """Each node is the sum of its two children, so a draw or a change takes log n steps. The root is node 1.

    >>> tree = SumTree(4)
    >>> tree.put(np.arange(4), np.array([1.0, 0.0, 2.0, 1.0]))
    >>> tree.total, tree.find(np.array([0.5, 1.5, 2.5, 3.5])).tolist()
    (4.0, [0, 2, 2, 3])
    """

    def __init__(self, size: int) -> None:
        self._depth = (size - 1).bit_length()
        self._nodes = np.zeros(2 << self._depth)
        self._first_leaf = 1 << self._depth
        self.leaves = self._nodes[self._first_leaf :]

    @property
    def total(self) -> float:
        return float(self._nodes[1])

    def put(self, leaves: np.ndarray, values: np.ndarray | float) -> None:
        self.leaves[leaves] = values
        nodes = leaves + self._first_leaf
        for _ in range(self._depth):
            nodes = nodes // 2
            self._nodes[nodes] = self._nodes.take(2 * nodes) + self._nodes.take(2 * nodes + 1)

    def find(self, sums: np.ndarray) -> np.ndarray:
        """The leaves at which the running sum passes each of `sums`."""
        nodes = np.ones(sums.shape, int)
        for _ in range(self._depth):
            left = self._nodes.take(2 * nodes)
            goes_right = (sums >= left) & (self._nodes.take(2 * nodes + 1) > 0)  # whatever the rounding
            sums = sums - left * goes_right
            nodes = 2 * nodes + goes_right
        return nodes - self._first_leaf


class Priorities:
    """A transition's chance P is in proportion to |error|^exponent. A new one has the highest so far.

    Transitions go by their numbers, as in `Replay.usable`.
    """

    def __init__(self, replay: Replay, exponent: float) -> None:
        self._replay = replay
        self._exponent = exponent
        self._tree = SumTree(replay.capacity)
        self._highest = 1.0
        self._known = 0  # transitions that were given a priority

    def draw(
        self, rng: np.random.Generator, shape: tuple[int, int], correction: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Transitions, and weights ∝ P^-correction that undo the bias. The largest of a batch is 1."""
        usable = self._replay.usable
        self._put(np.arange(max(self._known, usable.start), usable.stop), self._highest)
        self._put(
            np.arange(usable.stop, usable.start + len(self._replay)), 0.0
        )  # their returns are unfinished
        self._known = usable.stop
        slots = self._tree.find(rng.random(shape) * self._tree.total)
        weights = self._tree.leaves[slots] ** -correction
        transitions = usable.start + (slots - usable.start) % self._replay.capacity
        return transitions, (weights / weights.max(axis=-1, keepdims=True)).astype(np.float32)

    def update(self, transitions: np.ndarray, errors: np.ndarray) -> None:
        priorities = (np.abs(errors) + LEAST_ERROR) ** self._exponent
        is_kept = transitions >= self._replay.usable.start
        self._put(transitions[is_kept], priorities[is_kept])
        self._highest = max(self._highest, float(priorities.max()))

    def snapshot(self) -> Arrays:
        priorities = self._tree.leaves[: len(self._replay)].copy()
        return {"priorities": priorities, "highest": np.array(self._highest), "known": np.array(self._known)}

    def restore(self, snapshot: Arrays) -> None:
        self._put(np.arange(len(snapshot["priorities"])), snapshot["priorities"])
        self._highest = float(snapshot["highest"])
        self._known = int(snapshot["known"])

    def _put(self, transitions: np.ndarray, priorities: np.ndarray | float) -> None:
        self._tree.put(transitions % self._replay.capacity, priorities)

"""An endless, repeatable supply of episodes.

An episode is one row of a structured array, whose fields are the task's own: a start, a goal and so on.
"""

import enum
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# From a generator and the block's number to a block of episodes, of any length. It may be empty.
Draw = Callable[[np.random.Generator, int], np.ndarray]


class Purpose(enum.IntEnum):
    """Each purpose draws from seeds of its own, so no policy is scored on episodes that shaped it."""

    TRAINING = 0
    VALIDATION = 1
    EVALUATION = 2


class StreamPosition(NamedTuple):
    """All that another stream needs to go on alike."""

    seed: int
    purpose: int
    block: int = 0
    used: int = 0  # episodes of that block


class EpisodeStream:
    """Episode i depends on the task, the seed, the purpose and i alone, however many are taken at a time.

    >>> def dice(rng, block):
    ...     return rng.integers(1, 7, size=3)
    >>> whole, parts = (EpisodeStream(dice, StreamPosition(0, Purpose.TRAINING)) for _ in range(2))
    >>> whole.take(5).tolist() == parts.take(1).tolist() + parts.take(4).tolist()
    True
    """

    def __init__(self, draw: Draw, position: StreamPosition) -> None:
        self._draw = draw
        self._seed = position.seed
        self._purpose = position.purpose
        self._open(position.block)
        self._used = position.used

    @property
    def position(self) -> StreamPosition:
        return StreamPosition(self._seed, self._purpose, self._block_number, self._used)

    def take(self, count: int) -> np.ndarray:
        """The next `count` episodes."""
        episodes = np.empty(count, self._block.dtype)
        filled = 0
        while filled < count:
            if self._used >= len(self._block):  # beyond its end, if the task changed since `position`
                self._open(self._block_number + 1)
            part = self._block[self._used : self._used + count - filled]
            episodes[filled : filled + len(part)] = part
            filled += len(part)
            self._used += len(part)
        return episodes

    def _open(self, number: int) -> None:
        rng = np.random.default_rng([self._seed, self._purpose, number])
        self._block = self._draw(rng, number)
        self._block_number = number
        self._used = 0

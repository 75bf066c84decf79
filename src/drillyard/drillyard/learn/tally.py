"""Sums up episodes while they are played."""

from typing import NamedTuple

import numpy as np

EVERY_ROBOT = slice(None)


class EndedEpisodes(NamedTuple):
    """The episodes that ended in one step; each array has an entry for each."""

    returns: np.ndarray
    lengths: np.ndarray
    mean_values: np.ndarray  # of the policy's estimates of the return
    successes: np.ndarray


class Totals(NamedTuple):
    """Sums over some episodes."""

    episodes: float = 0.0
    returns: float = 0.0
    lengths: float = 0.0
    mean_values: float = 0.0
    successes: float = 0.0

    def plus(self, ended: EndedEpisodes) -> "Totals":
        added = [len(ended.returns), *np.sum(ended, axis=1)]
        return Totals(*np.add(self, added).tolist())

    def means(self) -> "Totals":
        """Each sum for one episode, or NaN if there was none."""
        return Totals(*(total / self.episodes if self.episodes else np.nan for total in self))


class Tally:
    """Each robot's episode so far. `sums` is all of its state."""

    def __init__(self, robots: int) -> None:
        self.sums = np.zeros((3, robots))
        self.returns, self.lengths, self.values = self.sums

    def add(self, rewards: np.ndarray, values: np.ndarray, robots: np.ndarray | slice = EVERY_ROBOT) -> None:
        """One step of these robots."""
        self.returns[robots] += rewards
        self.lengths[robots] += 1
        self.values[robots] += values

    def end(self, robots: np.ndarray, successes: np.ndarray) -> EndedEpisodes:
        """Close these robots' episodes."""
        returns, lengths, values = self.sums[:, robots]
        self.sums[:, robots] = 0
        return EndedEpisodes(returns, lengths, values / lengths, successes)

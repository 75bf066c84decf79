"""Where people walk, worked out or recorded beforehand, as arrays that compiled code can read.

Points are complex numbers. A walk that is over is played backwards, and then again from its start.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEG_RADII = (0.05, 0.08)  # m
LEAST_PACE = 0.15  # m/s; a slower person does not turn to face the way that it drifts
ALL_THE_ROOM = 1.5  # m; nobody steps further aside
LAST_SECONDS = 30.0  # of a walk, in which no episode begins

SAMPLE = np.dtype(
    [
        ("position", np.complex64),
        ("facing", np.complex64),  # of length 1
        (
            "haven",
            np.complex64,
        ),  # a person who steps aside stays within `room` of this, and so clear of walls
        ("room", np.float32),
        ("walked", np.float32),  # m so far, which set the legs' swing
        ("is_there", bool),
    ],
    align=True,
)
WALKER = np.dtype(
    [
        ("first", np.int64),  # its samples are samples[first : first + count]
        ("count", np.int64),
        ("interval", float),  # s between them
        ("radius", float),
        ("leg_radius", float),  # 0 if a lidar sees a body at any height, as of a long coat
        ("gives_way", bool),
    ],
    align=True,
)


class Walks(NamedTuple):
    """The people of one or more worlds."""

    samples: np.ndarray = np.zeros(0, SAMPLE)
    walkers: np.ndarray = np.zeros(0, WALKER)
    first_walker: np.ndarray = np.zeros(2, np.int64)  # (worlds + 1,)

    @property
    def table(self) -> np.ndarray:
        """One world's samples, as (people, times)."""
        return self.samples.reshape(len(self.walkers), -1)

    def early_times(self) -> np.ndarray:
        """The times of one world's samples, but for those so late that an episode would outlast the walk."""
        times = np.arange(self.walkers["count"][0]) * self.walkers["interval"][0]
        return times[times <= max(times[-1] - LAST_SECONDS, times[-1] / 2)]

    def positions(self, clocks: np.ndarray) -> np.ndarray:
        """(clocks, people) in one world, at the nearest samples; infinite for whoever is not there."""
        last = self.walkers["count"][0] - 1
        folded = last - np.abs(np.rint(clocks / self.walkers["interval"][0]).astype(int) % (2 * last) - last)
        samples = self.table[:, folded].T
        return np.where(samples["is_there"], samples["position"], np.inf)


def make_walks(
    positions: np.ndarray, interval: float, radius: float, give_way: float, rng: np.random.Generator
) -> Walks:
    """From (people, times) positions, which are NaN where somebody is not there. A share `give_way` of them do."""
    people, times = positions.shape
    samples = np.zeros(positions.shape, SAMPLE)
    samples["is_there"] = ~np.isnan(positions)
    samples["position"] = np.nan_to_num(positions)
    samples["haven"] = samples["position"]
    samples["room"] = ALL_THE_ROOM
    steps = np.nan_to_num(np.diff(positions, append=positions[:, -1:]))
    samples["walked"][:, 1:] = np.abs(steps[:, :-1]).cumsum(axis=1)
    latest_stride = np.maximum.accumulate(np.arange(times) * (np.abs(steps) > LEAST_PACE * interval), axis=1)
    samples["facing"] = np.exp(1j * np.angle(np.take_along_axis(steps, latest_stride, axis=1)))

    walkers = np.zeros(people, WALKER)
    walkers["first"] = times * np.arange(people)
    walkers["count"] = times
    walkers["interval"] = interval
    walkers["radius"] = radius
    walkers["leg_radius"] = rng.uniform(*LEG_RADII, people)
    walkers["gives_way"] = rng.permutation(people) < round(give_way * people)
    return Walks(samples.ravel(), walkers, np.array([0, people]))


def join_walks(worlds: Sequence[Walks]) -> Walks:
    """Several worlds' walks in one set of arrays."""
    counts = [len(walks.walkers) for walks in worlds]
    first_walker = np.cumsum([0, *counts])
    peopled = [walks for walks in worlds if len(walks.walkers)] or [Walks()]
    walkers = np.concatenate([walks.walkers for walks in peopled], dtype=WALKER)
    walkers["first"] = walkers["count"].cumsum() - walkers["count"]
    return Walks(np.concatenate([walks.samples for walks in peopled], dtype=SAMPLE), walkers, first_walker)

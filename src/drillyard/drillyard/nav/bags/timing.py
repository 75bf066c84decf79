"""When a topic's messages came, kept in memory that does not grow with their number."""

import collections
import math

DIGITS = 4  # significant ones; this bounds the number of different values
DECIMALS = 4
WINDOW = 10.0  # s, within which two clocks do not drift apart


class Tally:
    """Counts rounded values, for their median and extremes."""

    def __init__(self) -> None:
        self._counts: collections.Counter[float] = collections.Counter()

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, value: float) -> None:
        self._counts[round(float(f"{value:.{DIGITS}g}"), DECIMALS)] += 1

    def quantile(self, share: float) -> float:
        """The least value that this share of all do not exceed; NaN if there is none.

        >>> tally = Tally()
        >>> for value in (5, 1, 2, 2, 9):
        ...     tally.add(value)
        >>> tally.quantile(0), tally.quantile(0.5), tally.quantile(1)
        (1.0, 2.0, 9.0)
        """
        left = share * self._counts.total()
        for value in sorted(self._counts):
            left -= self._counts[value]
            if left <= 0:
                return value
        return math.nan

    @property
    def median(self) -> float:
        return self.quantile(0.5)


class Timing:
    """A message's age is its arrival less its stamp, which includes the offset between the two clocks.

    The youngest message of a while has waited least. Its age is taken for the offset, and what the others have
    more for their lag. `start` is the recorder's time at the bag's start.
    """

    def __init__(self, start: float) -> None:
        self.count = 0
        self.first = math.nan  # arrival
        self.last = math.nan
        self.longest_gap = 0.0
        self.clock_offset = math.nan  # s by which the stamps are behind the recorder's clock, at first
        self.drift = 0.0  # s by which the last message is older than the first
        self.lags = Tally()
        self._start = start
        self._intervals = Tally()
        self._last_stamp = 0.0
        self._first_age = math.nan
        self._window_start = -math.inf
        self._ages: list[float] = []

    @property
    def rate(self) -> float:
        """Messages a second, by their stamps, which a bursty link does not disturb; NaN if there are too few."""
        if self._intervals.median > 0:
            return 1 / self._intervals.median
        return (self.count - 1) / (self.last - self.first) if self.last > self.first else math.nan

    def add(self, arrival: float, stamp: float) -> None:
        if self.count:
            self.longest_gap = max(self.longest_gap, arrival - self.last)
        else:
            self.first = arrival
        if stamp > self._last_stamp > 0:
            self._intervals.add(stamp - self._last_stamp)
        if arrival > self._window_start + WINDOW:
            self.close_window()
            self._window_start = arrival
        if stamp:
            age = self._start + arrival - stamp
            self._ages.append(age)
            self._first_age = age if math.isnan(self._first_age) else self._first_age
            self.drift = age - self._first_age
        self.count += 1
        self.last = arrival
        self._last_stamp = stamp

    def close_window(self) -> None:
        """Call this after the last message too."""
        if not self._ages:
            return
        youngest = min(self._ages)
        if math.isnan(self.clock_offset):
            self.clock_offset = youngest
        for age in self._ages:
            self.lags.add(age - youngest)
        self._ages.clear()

"""How fast the recorded robot moved. Poses are used, since some drivers leave the odometry's velocity at zero."""

import collections
import math
import statistics
from typing import NamedTuple

import numpy as np

from drillyard.nav.bags.readings import OdometryReading

SHORTEST_STRIDE = 0.09  # s; over less, an encoder's steps would look like changes of speed
LONGEST_STRIDE = 1.0  # s; more is a gap in the recording
SUSTAINED_STRIDES = 5  # their median ignores a jump of the odometry


class Stride(NamedTuple):
    """The motion between two readings of the odometry."""

    start: float  # the arrivals of the two
    end: float
    velocity: np.ndarray  # the mean speed and turn rate


class Speedometer:
    def __init__(self) -> None:
        self.fastest = np.zeros(2)  # the speed forwards and the turn rate either way that it kept up
        self.fastest_reverse = 0.0
        self._last: OdometryReading | None = None
        self._recent: collections.deque[list[float]] = collections.deque(maxlen=SUSTAINED_STRIDES)

    def add(self, reading: OdometryReading) -> Stride | None:
        """The stride that this reading ends, if any."""
        last = self._last or reading
        seconds = reading.stamp - last.stamp if reading.stamp else reading.arrival - last.arrival
        if self._last and 0 <= seconds < SHORTEST_STRIDE:
            return None
        self._last = reading
        if not 0 < seconds <= LONGEST_STRIDE:
            return None
        x, y, turn = (reading.pose - last.pose).tolist()
        turn = math.remainder(turn, math.tau)
        heading = last.pose[2] + turn / 2
        velocity = np.array([x * math.cos(heading) + y * math.sin(heading), turn]) / seconds
        self._note_extremes(velocity)
        return Stride(last.arrival, reading.arrival, velocity)

    def _note_extremes(self, velocity: np.ndarray) -> None:
        self._recent.append(velocity.tolist())
        if len(self._recent) == SUSTAINED_STRIDES:
            speed, turn_rate = map(statistics.median, zip(*self._recent, strict=True))
            self.fastest = np.maximum(self.fastest, [speed, abs(turn_rate)])
            self.fastest_reverse = max(self.fastest_reverse, -speed)

"""A steady clock that keeps a simulation's pace."""

import collections
import time

from drillyard_ros.messages import seconds_now
from drillyard_ros.node import Node

SPAN = 1.0  # s of wall time, over which the pace is measured
SHORTEST_SPAN = 0.25  # s
PACES = (0.02, 20.0)  # a simulated clock that seems slower or faster has been paused, or has jumped


class PacedClock:
    """Under `use_sim_time` it runs as fast as /clock has lately, but smoothly, and never backwards.

    While /clock is silent it runs as the wall clock does, so a robot's sensors still go stale.
    """

    def __init__(self, node: Node) -> None:
        self.pace = 1.0  # its seconds in one of the wall clock's
        self._node = node
        self._is_simulated = node.get_parameter("use_sim_time").value
        self._wall = time.monotonic()
        self._now = self._wall
        self._simulated = 0.0
        self._ticks: collections.deque[tuple[float, float]] = collections.deque()  # wall and simulated

    def now(self) -> float:
        """In seconds. Call it several times a second."""
        wall = time.monotonic()
        self._now += self.pace * (wall - self._wall)
        self._wall = wall
        if self._is_simulated:
            self._measure_pace(wall, seconds_now(self._node))
        return self._now

    def _measure_pace(self, wall: float, simulated: float) -> None:
        ticks = self._ticks
        if simulated != self._simulated:
            self._simulated = simulated
            ticks.append((wall, simulated))
        while ticks and wall - ticks[0][0] > SPAN:
            ticks.popleft()
        if not ticks:
            self.pace = 1.0
            return
        wall_seconds = ticks[-1][0] - ticks[0][0]
        if wall_seconds >= SHORTEST_SPAN:
            pace = (ticks[-1][1] - ticks[0][1]) / wall_seconds
            if PACES[0] <= pace <= PACES[1]:
                self.pace = pace

"""How near whatever moves would come, for each of a fan of ways that a robot could go. It needs NumPy alone.

These are velocity obstacles (Fiorini and Shiller 1998) with soft edges. Points are complex, in the robot's frame.
"""

import numpy as np

from drillyard.nav.robot.model import Robot

FAST_TURNS = np.radians([15, 30, 50, 75, 105, 140])
SLOW_TURNS = np.radians([30, 75, 130])
# Velocities, as shares of the top speed.
WAYS = np.concatenate(
    [
        np.exp(1j * np.r_[-FAST_TURNS[::-1], 0, FAST_TURNS, np.pi]),
        np.exp(1j * np.r_[-SLOW_TURNS[::-1], 0, SLOW_TURNS]) / 2,
        [0],
    ]
)
FORESIGHTS = (3.5, 6.0)  # s, the shortest and the longest
FORESIGHT_REACHES = 10.0  # between those, the time that it takes to drive so far
SOON = 0.4  # of the foresight
BERTH = 1.2  # of the robot's reach,
BERTH_RADII = 0.8  # and of the mover's radius; beyond that a mover is no threat
ROBOTS_AT_ONCE = 64  # so that the arrays stay in the processor's cache
SWERVE_SECONDS = 2.0  # for which a mover that hesitates may set off in any direction
SLOWEST = 1e-4  # m²/s²; in place of a divisor of 0


class Threats:
    size = 3 * len(WAYS)

    def __init__(self, robot: Robot) -> None:
        shape = robot.shape
        self._center = np.complex64(shape.center)
        self._radius = np.float32((shape.half_width + shape.reach - abs(shape.center)) / 2)
        self._berth = np.float32(BERTH * shape.reach)
        self._foresight = np.float32(np.clip(FORESIGHT_REACHES * shape.reach / robot.top_speed, *FORESIGHTS))
        self._velocities = (WAYS[:, None] * robot.top_speed).astype(np.complex64)
        self._acceleration = np.float32(robot.max_acceleration)
        self._turn_delays = (np.abs(np.angle(WAYS[:, None])) / (2 * robot.top_turn_rate)).astype(np.float32)

    def __call__(self, movers: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """(n, size) from (n, k) of `moving.MOVER`: each way's worst threat; its worst soon; its worst if they turn.

        A threat is 1 for a mover that would pass through the robot's middle now, and falls with the miss and the time.
        """
        values = np.zeros((len(movers), self.size), np.float32)
        rows = np.flatnonzero(movers["radius"].any(axis=1))
        for first in range(0, len(rows), ROBOTS_AT_ONCE):
            part = rows[first : first + ROBOTS_AT_ONCE]
            values[part] = self._threats(
                np.ascontiguousarray(movers[part].T)[:, None], speeds[part].astype(np.float32)
            ).T
        return values

    def _threats(self, movers: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Arrays are (movers, ways, robots), and real where they are large, which is quicker."""
        # The robot is taken to go on as it does for half the time that the change takes, and then to have changed.
        velocities = self._velocities
        delays = np.maximum(self._turn_delays, np.abs(np.abs(velocities) - speeds) / (2 * self._acceleration))
        starts = self._center + (speeds - velocities) * delays
        x, y = _parts(movers["center"]) - _parts(starts[None])
        closing_x, closing_y = _parts(velocities[None]) - _parts(movers["velocity"])
        seconds = (x * closing_x + y * closing_y) / (closing_x**2 + closing_y**2 + np.float32(SLOWEST))
        seconds = np.minimum(np.maximum(seconds, delays), self._foresight)
        misses = np.sqrt((x - seconds * closing_x) ** 2 + (y - seconds * closing_y) ** 2)
        safe = self._radius + self._berth + np.float32(1 + BERTH_RADII) * movers["radius"]
        nearness = np.maximum(1 - misses / safe, 0)
        lateness = seconds / self._foresight
        at_all = (nearness * (1 - lateness / 2)).max(axis=0)
        soon = (nearness * (1 - lateness / np.float32(SOON))).max(axis=0, initial=0)
        doubts = np.float32(SWERVE_SECONDS) * hesitation(movers)
        exposure = np.maximum(1 - misses / (safe + doubts), 0) * np.minimum(doubts / safe, 1)
        if_turning = (exposure * (1 - lateness)).max(axis=0)
        return np.concatenate([at_all, soon, if_turning])


def hesitation(movers: np.ndarray) -> np.ndarray:
    """The m/s by which each is slower than usual. People slow down before they turn."""
    return np.maximum(movers["usual_speed"] - np.abs(movers["velocity"]), 0)


def _parts(points: np.ndarray) -> np.ndarray:
    return np.array([points.real, points.imag])

"""Follows the things that move, as discs with velocities. Points are complex numbers."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from drillyard.nav.perception.profiles import degree_of
from drillyard.nav.robot.frames import placed, seen_after
from drillyard.nav.robot.model import Robot

SURFACE_JUMP = 0.12  # m between neighbouring returns; a larger one begins another thing
FEWEST_POINTS = 4
SAME_MOVER = 0.3  # m from where it was expected
VELOCITY_SECONDS = 0.5  # over which a velocity is averaged
SURE_SIGHTINGS = 3
LEAST_SPEED = 0.04  # m/s
STILL_SECONDS = 1.0  # below that speed, after which a mover has stopped and is not just turning back
LEAD_SECONDS = 0.1  # that a mover may have gone on since the last scan
MOST_MOVERS = 16  # the nearest are followed
VIEW_EDGE = np.array([-3, 3])  # degrees; a thing this near to the view's edge may be cut off
# How long a mover that is not seen is expected to go on.
SECONDS_IN_VIEW = 0.8
SECONDS_OUT_OF_VIEW = 6.0


class Mover(NamedTuple):
    center: complex
    radius: float
    velocity: complex = 0j
    sightings: int = 1
    unseen_for: float = 0.0  # s
    still_for: float = math.inf  # s since it last moved


class Movers:
    def __init__(self, robot: Robot) -> None:
        self._lidar = complex(*robot.lidar.position)
        self._tracks: list[Mover] = []

    @property
    def known(self) -> list[Mover]:
        """Those that have been seen often enough for a velocity, and still move."""
        return [mover for mover in self._tracks if mover.still_for < STILL_SECONDS]

    def hold(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies on or in a mover that is in sight."""
        is_held = np.zeros(len(points), bool)
        for mover in self.known:
            if not mover.unseen_for:
                is_held |= (
                    np.abs(points - mover.center)
                    < mover.radius + SURFACE_JUMP / 2 + abs(mover.velocity) * LEAD_SECONDS
                )
        return is_held

    def update(self, moving: np.ndarray, pose: np.ndarray, is_scanned: np.ndarray, interval: float) -> None:
        """`moving` is a scan's moving returns in their order, and `is_scanned` the degrees that the lidar faces."""
        if not (len(moving) or self._tracks):
            return

        def is_in_view(points: np.ndarray) -> bool:
            degrees = degree_of(seen_after(points, pose) - self._lidar)
            return bool(is_scanned.take(degrees + VIEW_EDGE, mode="wrap").all())

        expected = [
            mover._replace(
                center=mover.center + interval * mover.velocity, unseen_for=mover.unseen_for + interval
            )
            for mover in self._tracks
        ]
        lidar = complex(placed(np.array(self._lidar), pose))
        is_all_round = is_scanned.all()
        self._tracks = []
        for points in _nearest_things(moving, lidar):
            if is_all_round or is_in_view(points[[0, -1], None]):
                self._tracks.append(_continued(_disc_of(points, lidar), expected))
        for mover in expected:
            is_hidden = not is_all_round and not is_in_view(
                mover.center + mover.radius * np.array([[1], [1j], [-1], [-1j]])
            )
            if mover.unseen_for < (SECONDS_OUT_OF_VIEW if is_hidden else SECONDS_IN_VIEW):
                self._tracks.append(mover)

    def shift(self, change: np.ndarray) -> None:
        """Into a frame in which the present one has the pose `change`."""
        turn = cmath.rect(1, change[2])
        offset = complex(change[0], change[1])
        self._tracks = [
            mover._replace(center=offset + turn * mover.center, velocity=turn * mover.velocity)
            for mover in self._tracks
        ]


def _nearest_things(returns: np.ndarray, lidar: complex) -> list[np.ndarray]:
    things = np.split(returns, np.flatnonzero(np.abs(np.diff(returns)) > SURFACE_JUMP) + 1)
    if len(things) > 1 and abs(returns[0] - returns[-1]) <= SURFACE_JUMP:  # the scan begins within one
        things[0] = np.concatenate([things.pop(), things[0]])
    things = [points for points in things if len(points) >= FEWEST_POINTS]
    return sorted(things, key=lambda points: abs(points[0] - lidar))[:MOST_MOVERS]


def _disc_of(points: np.ndarray, lidar: complex) -> Mover:
    """The disc that fills the same angle, and is as near. Unlike the points' mean, it stays put as the robot passes."""
    first, last = complex(points[0] - lidar), complex(points[-1] - lidar)
    half_angle = abs(cmath.phase(last / first)) / 2
    nearest = float(np.abs(points - lidar).min())
    distance = nearest / (1 - min(math.sin(half_angle), 0.9))
    direction = cmath.phase(first / abs(first) + last / abs(last))
    return Mover(lidar + cmath.rect(distance, direction), distance - nearest)


def _continued(seen: Mover, expected: list[Mover]) -> Mover:
    """`seen`, with the velocity of the track that it continues. That one is taken out of `expected`."""
    distances = [abs(mover.center - seen.center) for mover in expected]
    if min(distances, default=math.inf) > SAME_MOVER:
        return seen
    earlier = expected.pop(distances.index(min(distances)))
    weight = max(1 / earlier.sightings, min(earlier.unseen_for / VELOCITY_SECONDS, 1))
    velocity = earlier.velocity + weight * (seen.center - earlier.center) / earlier.unseen_for
    is_moving = abs(velocity) > LEAST_SPEED and earlier.sightings + 1 >= SURE_SIGHTINGS
    still_for = 0.0 if is_moving else earlier.still_for + earlier.unseen_for
    return seen._replace(velocity=velocity, sightings=earlier.sightings + 1, still_for=still_for)

"""One thing that moves, followed by a Kalman filter for constant velocity. Points are complex numbers."""

import math
from typing import NamedTuple

from drillyard.nav.robot.model import Robot
from drillyard.nav.world.moving import SPEED_MEMORY

PERSON_RADIUS = 0.3  # m; a low lidar sees only legs, and feet and body reach further
LEG_SIZE = 0.2  # m; two legs' radii add up to less
WALKING_SPEED = 0.45  # m/s; a small thing that is faster is taken for legs
LEG_EVIDENCE = 2  # sightings as legs,
LEG_SHARE = 0.3  # and this share of all

# Standard deviations.
FIRST_SPEED = 1.0  # m/s
POSITION_NOISE = 0.02  # m
SIZE_NOISE = 0.5  # m more, for a sighting of twice or none of the usual size
ONE_LEG_NOISE = 0.2  # m
LEAST_AGILITY = 0.1  # m/s of change in a second,
AGILITY = 0.35  # and this share of the speed that it has shown
SURPRISE = 3.0  # a sighting so many deviations off means that it has turned

SIZE_SIGHTINGS = 6  # over which the size is averaged
SURE_SIGHTINGS = 3
# A thing that is thinner than the gaps between beams comes and goes, so one changed return counts half.
PLAIN_CHANGE = 2
LEAST_SPEED = 0.04  # m/s
# How long a thing that has stopped still counts as a mover; it may only be turning back. A person's legs are
# guarded for longer, as nothing else tells them from posts.
STILL_SECONDS = 1.0
STANDING_SECONDS = 60.0
BRISK = 0.5  # m/s; a slower robot cannot get away even from what only creeps, so it must notice that
LEAST_PACE = 0.4


def pace_of(robot: Robot) -> float:
    """1 for a brisk robot. For a slower one it is less, and slower things are taken to move, over longer times."""
    return min(max(robot.top_speed / BRISK, LEAST_PACE), 1.0)


class Sighting(NamedTuple):
    center: complex
    size: float  # m, the sum of its parts' radii
    parts: int
    changed: int  # returns of one part that have changed


class Track:
    """x and y have the same covariance, so three numbers hold it. See `pace_of` for `pace`."""

    def __init__(self, sighting: Sighting, pace: float = 1.0) -> None:
        self.center = sighting.center
        self.velocity = 0j
        self.size = sighting.size
        self.sightings = 1
        self.unseen_for = 0.0  # s
        self.usual_speed = 0.0
        self._least_agility = LEAST_AGILITY * pace**2
        self._least_speed = LEAST_SPEED * pace
        self._still_seconds = STILL_SECONDS / pace
        self._still_for = math.inf
        self._sightings_as_legs = 0
        self._evidence = min(sighting.changed, PLAIN_CHANGE)  # that it moves, from scans in a row
        self.position_variance = (POSITION_NOISE + SIZE_NOISE / 4) ** 2
        self._covariance = 0.0
        self._velocity_variance = FIRST_SPEED**2

    @classmethod
    def of_standing_person(cls, sighting: Sighting) -> "Track":
        track = cls(sighting)
        track.sightings = track._sightings_as_legs = SURE_SIGHTINGS
        track._still_for = 2 * STILL_SECONDS
        return track

    @property
    def has_legs(self) -> bool:
        return (
            self._sightings_as_legs >= max(LEG_EVIDENCE, LEG_SHARE * self.sightings) and self.size < LEG_SIZE
        )

    @property
    def radius(self) -> float:
        return PERSON_RADIUS if self.has_legs else self.size

    @property
    def is_mover(self) -> bool:
        """Whether it has been seen often enough for a velocity, and has moved lately."""
        return self._still_for < (STANDING_SECONDS if self.has_legs else self._still_seconds)

    @property
    def is_newcomer(self) -> bool:
        """Whether it plainly moves, but is too new for a velocity."""
        is_plain = self._evidence == PLAIN_CHANGE * self.sightings
        return self.sightings < SURE_SIGHTINGS and is_plain and not self.unseen_for

    @property
    def is_standing(self) -> bool:
        return self.has_legs and STILL_SECONDS < self._still_for < STANDING_SECONDS

    def predict(self, seconds: float) -> None:
        if self.unseen_for:
            self._evidence = max(self._evidence - PLAIN_CHANGE, 0)
        if self.unseen_for and self.is_standing:
            self.velocity = 0j
        least_agility = LEAST_AGILITY if self.has_legs else self._least_agility
        agility = (least_agility + AGILITY * self.usual_speed) ** 2
        self.center += seconds * self.velocity
        self.position_variance += seconds * (2 * self._covariance + seconds * self._velocity_variance)
        self.position_variance += agility * seconds**3 / 3
        self._covariance += seconds * self._velocity_variance + agility * seconds**2 / 2
        self._velocity_variance += agility * seconds
        self.unseen_for += seconds

    def correct(self, sighting: Sighting) -> None:
        if self.is_standing and not sighting.changed:
            self._stand_on()
            return
        innovation = sighting.center - self.center
        variance = self.position_variance + self._noise_of(sighting) ** 2
        position_gain = self.position_variance / variance
        velocity_gain = self._covariance / variance
        self.center += position_gain * innovation
        self.velocity += velocity_gain * innovation
        self._velocity_variance -= velocity_gain * self._covariance
        self._covariance *= 1 - position_gain
        self.position_variance *= 1 - position_gain
        self.sightings += 1
        self.size += (sighting.size - self.size) / min(self.sightings, SIZE_SIGHTINGS)
        self._judge(sighting)
        if abs(innovation) ** 2 > SURPRISE**2 * variance:
            self._velocity_variance += min(abs(innovation) / self.unseen_for, FIRST_SPEED) ** 2 / 4
        self.unseen_for = 0.0

    def _stand_on(self) -> None:
        """Legs side by side show as one larger part further back, which says nothing new."""
        self.velocity = 0j
        self.usual_speed *= math.exp(-self.unseen_for / SPEED_MEMORY)
        self.position_variance = POSITION_NOISE**2
        self._covariance = 0.0
        self._velocity_variance = WALKING_SPEED**2
        self._still_for += self.unseen_for
        self.unseen_for = 0.0

    def _noise_of(self, sighting: Sighting) -> float:
        """A thing that looks smaller or larger than usual is partly hidden, or is seen as one with another."""
        if sighting.parts == 2 and sighting.size < 1.5 * LEG_SIZE:
            return POSITION_NOISE
        misfit = min(abs(sighting.size - self.size) / self.size, 1.0)
        if self.has_legs:
            return ONE_LEG_NOISE
        return POSITION_NOISE + SIZE_NOISE * misfit

    def _judge(self, sighting: Sighting) -> None:
        speed = abs(self.velocity)
        self._evidence = self._evidence + min(sighting.changed, PLAIN_CHANGE) if sighting.changed else 0
        is_sure = self.is_mover or self._evidence >= PLAIN_CHANGE * SURE_SIGHTINGS
        is_moving = is_sure and speed**2 > max(self._least_speed**2, self._velocity_variance)
        self.usual_speed *= math.exp(-self.unseen_for / SPEED_MEMORY)
        if is_moving or not self.is_mover:
            self.usual_speed = max(self.usual_speed, speed)
        self._still_for = 0.0 if is_moving else self._still_for + self.unseen_for
        if sighting.size < LEG_SIZE and (sighting.parts == 2 or (is_moving and speed > WALKING_SPEED)):
            self._sightings_as_legs += 1

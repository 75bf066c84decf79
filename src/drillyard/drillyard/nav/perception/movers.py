"""Follows the things that move, as discs with velocities. Points are complex numbers."""

import cmath
import math

import numpy as np

from drillyard.nav.perception.parts import (
    SURFACE_JUMP,
    Part,
    belongs,
    find_parts,
    paired,
    sighting_of,
    standing_legs,
)
from drillyard.nav.perception.profiles import degree_of
from drillyard.nav.perception.tracks import LEAST_SPEED, SURE_SIGHTINGS, Track, pace_of
from drillyard.nav.robot.frames import placed, seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.robot.scans import Scan
from drillyard.nav.world.moving import MOVER

LARGEST_MOVER = 1.5  # m of surface,
LARGEST_IN_REACHES = 5.0  # or for a large robot this
MOVING_SHARE = 0.25  # of a thing's returns
GATE = 0.35  # m from where a track is expected, plus twice its deviation,
WIDEST_GATE = 0.8  # up to this
SAME_PLACE = 0.3  # m; two tracks that are nearer follow the two legs of one person
LEAD_SECONDS = 0.1  # that a mover may have gone on since the last scan
WALKING_PACE = 1.4  # m/s
LOOK_INTERVAL = 0.35  # s between searches for people who stand
VIEW_EDGE = np.array([-3, 3])  # degrees; a thing this near to the view's edge may be cut off
# How long a track that is not seen is expected to go on.
SECONDS_IF_UNSURE = 0.25
SECONDS_IN_VIEW = 1.2
SECONDS_IF_STANDING = 5.0
SECONDS_OUT_OF_VIEW = 6.0
METRES_OUT_OF_VIEW = 2.5


class Movers:
    """`known` holds those that have a velocity and have moved lately, as `moving.MOVER`."""

    def __init__(self, robot: Robot) -> None:
        self._lidar = complex(*robot.lidar.position)
        self._largest = max(LARGEST_MOVER, LARGEST_IN_REACHES * robot.shape.reach)
        self._pace = pace_of(robot)
        self._since_look = 0.0  # s
        self._tracks: list[Track] = []
        self._list_known()

    def newcomers(self, robot: complex) -> np.ndarray:
        """Those that are too new for a velocity, as if they were walking straight at the robot."""
        new = [track for track in self._tracks if track.is_newcomer]
        towards = [cmath.rect(WALKING_PACE, cmath.phase(robot - track.center)) for track in new]
        rows = [
            (track.center, pace, track.size, WALKING_PACE) for track, pace in zip(new, towards, strict=True)
        ]
        return np.array(rows, MOVER)

    def hold(self, points: np.ndarray, if_standing: bool = False) -> np.ndarray:
        """Whether each point lies on or in a lively mover that is in sight, or `if_standing` any."""
        movers = self._in_sight
        if not if_standing:
            movers = lively(movers)
        if not len(movers):
            return np.zeros(len(points), bool)
        reaches = movers["radius"] + SURFACE_JUMP / 2 + np.abs(movers["velocity"]) * LEAD_SECONDS
        return (np.abs(points.astype(np.complex64) - movers["center"][:, None]) < reaches[:, None]).any(
            axis=0
        )

    def pick_out(self, returns: np.ndarray, has_changed: np.ndarray) -> np.ndarray:
        """For a scan's returns in their order: whether each is of a small thing of which enough has changed.

        A thing also counts if it is followed already, as one that turns back goes where it has been.
        """
        is_marked = has_changed | self.hold(returns, if_standing=True)
        if not is_marked.any():
            return is_marked
        steps = np.abs(np.diff(returns, prepend=returns[0]))
        things = (steps > SURFACE_JUMP).cumsum()
        firsts = np.searchsorted(things, np.arange(things[-1] + 1))
        lasts = np.append(firsts[1:], len(returns)) - 1
        middles = returns[(firsts + lasts) // 2]
        is_small = np.abs(middles - returns[firsts]) + np.abs(returns[lasts] - middles) < self._largest
        shares = np.bincount(things, is_marked) / (lasts - firsts + 1)
        return (is_small & (shares > MOVING_SHARE))[things]

    def update(
        self, moving: np.ndarray, has_changed: np.ndarray, pose: np.ndarray, scan: Scan, interval: float
    ) -> None:
        """`moving` is the scan's moving returns, in their order."""
        if not (len(moving) or self._tracks):
            return
        is_scanned = scan.scanned_degrees()

        def are_in_view(centers: np.ndarray, radii: np.ndarray) -> np.ndarray:
            if is_scanned.all():
                return np.ones(len(centers), bool)
            offsets = seen_after(centers, pose) - self._lidar
            sides = offsets[:, None] + np.outer(radii * np.exp(1j * np.angle(offsets)), [-1j, 1j])
            return is_scanned.take(degree_of(sides) + VIEW_EDGE, mode="wrap").all(axis=1)

        for track in self._tracks:
            track.predict(interval)
        if len(moving):
            parts = find_parts(moving, has_changed, self._lidar_at(pose), scan.increment)
            self._absorb(parts[are_in_view(parts["center"], parts["radius"])])
        tracks = self._tracks
        in_view = are_in_view(
            np.array([track.center for track in tracks], complex), np.array([track.size for track in tracks])
        )
        self._tracks = _merged(
            [track for track, is_in in zip(tracks, in_view, strict=True) if _lasts(track, is_in)]
        )
        self._list_known()

    def look_for_standing(self, returns: np.ndarray, pose: np.ndarray, scan: Scan, interval: float) -> None:
        """Now and then, begin a track for each pair of legs that has none."""
        self._since_look += interval
        if self._since_look < LOOK_INTERVAL:
            return
        self._since_look = 0.0
        for legs in standing_legs(returns, self._lidar_at(pose), scan.increment):
            if all(abs(track.center - legs.center) > WIDEST_GATE for track in self._tracks):
                self._tracks.append(Track.of_standing_person(legs))
                self._list_known()

    def shift(self, change: np.ndarray) -> None:
        """Into a frame in which the present one has the pose `change`."""
        turn = cmath.rect(1, change[2])
        for track in self._tracks:
            track.center = complex(change[0], change[1]) + turn * track.center
            track.velocity *= turn
        self._list_known()

    def _lidar_at(self, pose: np.ndarray) -> complex:
        return complex(placed(np.array(self._lidar), pose))

    def _absorb(self, found: np.ndarray) -> None:
        """Each part goes to the nearest track, which takes up to two. The rest begin tracks."""
        tracks = self._tracks
        claimed: dict[int, list[Part]] = {}
        strays: list[Part] = []
        expected = np.array([*(track.center for track in tracks), math.inf])
        distances = np.abs(found["center"][:, None] - expected)
        owners = distances.argmin(axis=1).tolist()
        gaps = distances.min(axis=1)
        for index in gaps.argsort().tolist():
            part = found[index].item()
            owner = owners[index]
            if not tracks or gaps[index] > min(
                GATE + 2 * math.sqrt(tracks[owner].position_variance), WIDEST_GATE
            ):
                strays.append(part)
            elif belongs(part, claimed.setdefault(owner, [])):
                claimed[owner].append(part)
            elif gaps[index] > tracks[owner].radius + SURFACE_JUMP:
                strays.append(part)
        for owner, parts in claimed.items():
            tracks[owner].correct(sighting_of(parts))
        tracks += [Track(sighting_of(parts), self._pace) for parts in paired(strays)]

    def _list_known(self) -> None:
        movers = [track for track in self._tracks if track.is_mover]
        self.known = np.array(
            [(track.center, track.velocity, track.radius, track.usual_speed) for track in movers], MOVER
        )
        self._in_sight = self.known[[not track.unseen_for or track.is_standing for track in movers]]


def lively(movers: np.ndarray) -> np.ndarray:
    """All but people who have stood for a while. To routes and to the policy, those are things that stand still."""
    return movers[movers["usual_speed"] > LEAST_SPEED] if len(movers) else movers


def _lasts(track: Track, is_in_view: bool) -> bool:
    if track.sightings < SURE_SIGHTINGS:
        return track.unseen_for < SECONDS_IF_UNSURE
    if track.is_standing:
        return track.unseen_for < SECONDS_IF_STANDING
    if is_in_view or track.unseen_for * abs(track.velocity) > METRES_OUT_OF_VIEW:
        return track.unseen_for < SECONDS_IN_VIEW
    return track.unseen_for < SECONDS_OUT_OF_VIEW


def _merged(tracks: list[Track]) -> list[Track]:
    """Of tracks in the same place, the oldest stays."""
    centers = np.array([track.center for track in tracks], complex)
    is_double = np.tril(np.abs(centers[:, None] - centers) < SAME_PLACE, -1).any(axis=1)
    return [track for track, is_dropped in zip(tracks, is_double.tolist(), strict=True) if not is_dropped]

"""Follows the things that move, as discs with velocities. Points are complex numbers."""

import cmath
import math

import numpy as np

from drillyard.nav.perception.profiles import degree_of
from drillyard.nav.perception.tracks import SURE_SIGHTINGS, Sighting, Track
from drillyard.nav.robot.frames import placed, seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.robot.scans import Scan
from drillyard.nav.sim.protocol import MOVER

SURFACE_JUMP = (
    0.12  # m between neighbouring returns, beyond the beams' spacing; a larger one begins another thing
)
LARGEST_MOVER = 1.5  # m of surface,
LARGEST_IN_REACHES = 5.0  # or for a large robot this
MOVING_SHARE = 0.25  # of a thing's returns
SMALLEST_PART = 0.03  # m in radius
WIDEST = 0.75  # a part's radius, in the widths that show of it
LEG_RADIUS = 0.1  # m, at most
STRIDE = 0.65  # m between a person's legs, at most
GATE = 0.35  # m from where a track is expected, plus twice its deviation,
WIDEST_GATE = 0.8  # up to this
SAME_PLACE = 0.3  # m; two tracks that are nearer follow the two legs of one person
LEAD_SECONDS = 0.1  # that a mover may have gone on since the last scan
WALKING_PACE = 1.4  # m/s
MOST_PARTS = 64  # the nearest are followed
VIEW_EDGE = np.array([-3, 3])  # degrees; a thing this near to the view's edge may be cut off
# How long a track that is not seen is expected to go on.
SECONDS_IF_UNSURE = 0.25
SECONDS_IN_VIEW = 1.2
SECONDS_OUT_OF_VIEW = 6.0
METRES_OUT_OF_VIEW = 2.5

Part = tuple[complex, float]  # the centre and the radius of a leg, a body, or what shows of one


class Movers:
    """`known` holds those that have a velocity and have moved lately, as `protocol.MOVER`."""

    def __init__(self, robot: Robot) -> None:
        self._lidar = complex(*robot.lidar.position)
        self._largest = max(LARGEST_MOVER, LARGEST_IN_REACHES * robot.shape.reach)
        self._tracks: list[Track] = []
        self._list_known()

    def newcomers(self, robot: complex) -> np.ndarray:
        """Those that are too new for a velocity, as if they were walking straight at the robot."""
        new = [track for track in self._tracks if track.sightings < SURE_SIGHTINGS and not track.unseen_for]
        towards = [cmath.rect(WALKING_PACE, cmath.phase(robot - track.center)) for track in new]
        rows = [
            (track.center, pace, track.size, WALKING_PACE) for track, pace in zip(new, towards, strict=True)
        ]
        return np.array(rows, MOVER)

    def hold(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies on or in a mover that is in sight."""
        movers = self._in_sight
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
        is_marked = has_changed | self.hold(returns)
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

    def update(self, moving: np.ndarray, pose: np.ndarray, scan: Scan, interval: float) -> None:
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
            centers, radii = _parts(moving, complex(placed(np.array(self._lidar), pose)), scan.increment)
            is_whole = are_in_view(centers, radii)
            self._absorb(centers[is_whole], radii[is_whole])
        tracks = self._tracks
        in_view = are_in_view(
            np.array([track.center for track in tracks], complex), np.array([track.size for track in tracks])
        )
        self._tracks = _merged(
            [track for track, is_in in zip(tracks, in_view, strict=True) if _lasts(track, is_in)]
        )
        self._list_known()

    def shift(self, change: np.ndarray) -> None:
        """Into a frame in which the present one has the pose `change`."""
        turn = cmath.rect(1, change[2])
        for track in self._tracks:
            track.center = complex(change[0], change[1]) + turn * track.center
            track.velocity *= turn
        self._list_known()

    def _absorb(self, centers: np.ndarray, radii: np.ndarray) -> None:
        """Each part goes to the nearest track, which takes up to two. The rest begin tracks."""
        tracks = self._tracks
        claimed: dict[int, list[Part]] = {}
        strays: list[Part] = []
        expected = np.array([*(track.center for track in tracks), math.inf])
        distances = np.abs(centers[:, None] - expected)
        owners = distances.argmin(axis=1).tolist()
        gaps = distances.min(axis=1)
        for index in gaps.argsort().tolist():
            part = (complex(centers[index]), float(radii[index]))
            owner = owners[index]
            if not tracks or gaps[index] > min(
                GATE + 2 * math.sqrt(tracks[owner].position_variance), WIDEST_GATE
            ):
                strays.append(part)
            elif _belongs(part, claimed.setdefault(owner, [])):
                claimed[owner].append(part)
            elif gaps[index] > tracks[owner].radius + SURFACE_JUMP:
                strays.append(part)
        for owner, parts in claimed.items():
            tracks[owner].correct(_sighting(parts))
        tracks += [Track(_sighting(parts)) for parts in _paired(strays)]

    def _list_known(self) -> None:
        movers = [track for track in self._tracks if track.is_mover]
        self.known = np.array(
            [(track.center, track.velocity, track.radius, track.usual_speed) for track in movers], MOVER
        )
        self._in_sight = self.known[[not track.unseen_for for track in movers]]


def _parts(returns: np.ndarray, lidar: complex, increment: float) -> tuple[np.ndarray, np.ndarray]:
    """For each run of returns, the centre and the radius of the disc that fills the same angle and is as near.

    Unlike the returns' mean, that stays put as the robot passes.
    """
    offsets = returns - lidar
    ranges = np.abs(offsets)
    before = np.concatenate([offsets[-1:], offsets[:-1]])
    (firsts,) = (np.abs(offsets - before) > SURFACE_JUMP + 2 * increment * ranges).nonzero()
    if not len(firsts):
        firsts = np.zeros(1, int)
    lasts = np.append(firsts[1:], firsts[0]) - 1  # the scan may begin within a run
    nearest = np.minimum.reduceat(ranges, firsts)
    nearest[-1] = min(nearest[-1], ranges[: firsts[0]].min(initial=np.inf))
    spans = np.angle(offsets[lasts] / offsets[firsts])
    sines = np.minimum(np.sin((np.abs(spans) + increment) / 2), 0.9)
    widths = np.abs(offsets[lasts] - offsets[firsts]) + increment * nearest
    # A flat face close by fills the angle of a far larger disc than it is.
    radii = np.maximum(np.minimum(nearest * sines / (1 - sines), WIDEST * widths), SMALLEST_PART)
    centers = lidar + (nearest + radii) * np.exp(1j * (np.angle(offsets[firsts]) + spans / 2))
    kept = nearest.argsort()[:MOST_PARTS]
    return centers[kept], radii[kept]


def _belongs(part: Part, others: list[Part]) -> bool:
    """Whether it is the first of a thing, or its other leg."""
    if len(others) != 1:
        return not others
    (center, radius), (other_center, other_radius) = part, others[0]
    return max(radius, other_radius) < 1.5 * LEG_RADIUS and abs(center - other_center) < STRIDE


def _paired(parts: list[Part]) -> list[list[Part]]:
    things: list[list[Part]] = []
    for part in parts:
        thing = next((thing for thing in things if _belongs(part, thing)), None)
        if thing:
            thing.append(part)
        else:
            things.append([part])
    return things


def _sighting(parts: list[Part]) -> Sighting:
    centers, radii = zip(*parts, strict=True)
    return Sighting(sum(centers) / len(parts), sum(radii), len(parts))


def _lasts(track: Track, is_in_view: bool) -> bool:
    if track.sightings < SURE_SIGHTINGS:
        return track.unseen_for < SECONDS_IF_UNSURE
    if is_in_view or track.unseen_for * abs(track.velocity) > METRES_OUT_OF_VIEW:
        return track.unseen_for < SECONDS_IN_VIEW
    return track.unseen_for < SECONDS_OUT_OF_VIEW


def _merged(tracks: list[Track]) -> list[Track]:
    """Of tracks in the same place, the oldest stays."""
    centers = np.array([track.center for track in tracks], complex)
    is_double = np.tril(np.abs(centers[:, None] - centers) < SAME_PLACE, -1).any(axis=1)
    return [track for track, is_dropped in zip(tracks, is_double.tolist(), strict=True) if not is_dropped]

"""Walls, posts and movers as arrays of records, which compiled code can read."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drillyard.core.kernels import fast_inline, fast_kernel


def _floats(*names: str) -> np.dtype:
    return np.dtype([(name, float) for name in names], align=True)


BOX = _floats("x", "y", "cos", "sin", "half_length", "half_thickness")  # the cosine and sine of its yaw
DISC = _floats("radius", "speed")  # the speed along its track
TRACK_POINT = _floats("x", "y", "distance")  # the distance along the track; a closed one ends where it began


class Disc(NamedTuple):
    """A mover that goes round a closed track, or a post, whose track is a single point."""

    radius: float
    speed: float
    track: np.ndarray  # (points, 2)


class Shapes(NamedTuple):
    """The obstacles of one or more worlds."""

    boxes: np.ndarray  # of BOX
    discs: np.ndarray  # of DISC
    tracks: np.ndarray  # of TRACK_POINT
    first_point: np.ndarray  # (discs + 1,): disc i owns tracks[first_point[i] : first_point[i + 1]]
    first_box: np.ndarray  # (worlds + 1,), likewise
    first_disc: np.ndarray  # (worlds + 1,), likewise

    @property
    def is_empty(self) -> bool:
        return not (len(self.boxes) or len(self.discs))

    def track(self, disc: int) -> np.ndarray:
        """The (points, 2) of one disc."""
        points = self.tracks[self.first_point[disc] : self.first_point[disc + 1]]
        return np.column_stack([points["x"], points["y"]])


def box(center: Sequence[float] | np.ndarray, size: Sequence[float] | np.ndarray, yaw: float) -> tuple:
    """One BOX, from its extent along x and y before it is turned."""
    return (*center, np.cos(yaw), np.sin(yaw), size[0] / 2, size[1] / 2)


def make_shapes(boxes: Sequence[tuple] | np.ndarray = (), discs: Sequence[Disc] = ()) -> Shapes:
    """The shapes of one world."""
    tracks = [_measured_track(disc.track) for disc in discs]
    return Shapes(
        boxes=boxes if isinstance(boxes, np.ndarray) else np.array(list(boxes), BOX),
        discs=np.array([(disc.radius, disc.speed) for disc in discs], DISC),
        tracks=_joined(tracks, TRACK_POINT),
        first_point=_offsets(tracks),
        first_box=np.array([0, len(boxes)]),
        first_disc=np.array([0, len(discs)]),
    )


def make_posts(centers: np.ndarray, radius: float) -> Shapes:
    """Posts of one size at (n, 2) places."""
    count = len(centers)
    discs = np.zeros(count, DISC)
    discs["radius"] = radius
    tracks = np.zeros(count, TRACK_POINT)
    tracks["x"], tracks["y"] = centers.T
    return Shapes(
        np.zeros(0, BOX), discs, tracks, np.arange(count + 1), np.array([0, 0]), np.array([0, count])
    )


def join(worlds: Sequence[Shapes]) -> Shapes:
    """Several worlds' shapes in one set of arrays."""
    track_lengths = np.concatenate([np.diff(shapes.first_point) for shapes in worlds])
    return Shapes(
        boxes=_joined([shapes.boxes for shapes in worlds], BOX),
        discs=_joined([shapes.discs for shapes in worlds], DISC),
        tracks=_joined([shapes.tracks for shapes in worlds], TRACK_POINT),
        first_point=np.r_[0, track_lengths.cumsum()],
        first_box=_offsets([shapes.boxes for shapes in worlds]),
        first_disc=_offsets([shapes.discs for shapes in worlds]),
    )


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """The (boxes, 4, 2) corners, counter-clockwise."""
    column = boxes[:, None]
    along = column["half_length"] * [1, -1, -1, 1]
    across = column["half_thickness"] * [1, 1, -1, -1]
    x = column["x"] + column["cos"] * along - column["sin"] * across
    y = column["y"] + column["sin"] * along + column["cos"] * across
    return np.stack([x, y], axis=2)


@fast_inline
def track_position(tracks: np.ndarray, first: int, last: int, travelled: float) -> tuple[float, float]:
    """x and y after `travelled` metres round the track whose points are tracks[first] to tracks[last]."""
    if last == first:
        return tracks[first].x, tracks[first].y
    lap = tracks[last].distance
    travelled -= lap * math.floor(travelled / lap)
    legs = last - first
    while legs > 1:  # a binary search with no branch to mispredict
        half = legs >> 1
        first += half * (tracks[first + half].distance <= travelled)
        legs -= half
    behind = tracks[first]
    ahead = tracks[first + 1]
    share = (travelled - behind.distance) / max(ahead.distance - behind.distance, 1e-12)
    return behind.x + share * (ahead.x - behind.x), behind.y + share * (ahead.y - behind.y)


@fast_kernel
def disc_centers(shapes: Shapes, clocks: np.ndarray) -> np.ndarray:
    """Where each disc is at each time: (times, discs, 2)."""
    centers = np.empty((len(clocks), len(shapes.discs), 2))
    for time in range(len(clocks)):
        for disc in range(len(shapes.discs)):
            first = shapes.first_point[disc]
            last = shapes.first_point[disc + 1] - 1
            x, y = track_position(shapes.tracks, first, last, shapes.discs[disc].speed * clocks[time])
            centers[time, disc, 0] = x
            centers[time, disc, 1] = y
    return centers


def _measured_track(points: np.ndarray) -> np.ndarray:
    track = np.zeros(len(points), TRACK_POINT)
    track["x"], track["y"] = points.T
    if len(points) > 1:
        track["distance"][1:] = np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()
    return track


def _joined(parts: Sequence[np.ndarray], record: np.dtype) -> np.ndarray:
    # As plain floats, since NumPy compares every pair of record types before it joins them.
    return np.concatenate([np.empty(0), *(part.view(float) for part in parts)]).view(record)


def _offsets(parts: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, parts)])

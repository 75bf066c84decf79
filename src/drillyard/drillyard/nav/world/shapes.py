"""Exact rays and distances among walls, posts and movers, compiled.

Rays are compared by inverse range, which needs no division for a wall and lets the loop over beams vectorise.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

f32 = np.float32
NO_RETURN = 1e6
# Everything but the assumption that no value is infinite.
FAST_MATH = {"nnan", "nsz", "arcp", "contract", "afn", "reassoc"}
kernel = njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")
inlined = njit(inline="always", fastmath=FAST_MATH, error_model="numpy")


class Shapes(NamedTuple):
    """The obstacles of one or more rooms. A post is a disc whose track has a single point."""

    boxes: np.ndarray  # (b, 6): x, y, cos yaw, sin yaw, half length, half thickness
    discs: np.ndarray  # (d, 2): radius, speed along the track
    tracks: np.ndarray  # (t, 3): x, y, distance along the track; a closed track ends where it began
    first_point: np.ndarray  # (d + 1,): disc i owns tracks[first_point[i] : first_point[i + 1]]
    first_box: np.ndarray  # (rooms + 1,), likewise
    first_disc: np.ndarray  # (rooms + 1,), likewise


def room_shapes(boxes: np.ndarray, discs: list[tuple[float, float, np.ndarray]]) -> Shapes:
    """One room from its boxes and the (radius, speed, points) of each disc."""
    tracks = [
        np.c_[points, np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]]
        for _, _, points in discs
    ]
    return Shapes(
        np.array(boxes, float).reshape(-1, 6),
        np.array([disc[:2] for disc in discs], float).reshape(-1, 2),
        np.concatenate([np.empty((0, 3)), *tracks]),
        _offsets(tracks),
        np.array([0, len(boxes)]),
        np.array([0, len(discs)]),
    )


def join(rooms: list[Shapes]) -> Shapes:
    """Several rooms in one set of arrays."""
    return Shapes(
        np.concatenate([room.boxes for room in rooms]),
        np.concatenate([room.discs for room in rooms]),
        np.concatenate([room.tracks for room in rooms]),
        np.r_[0, np.concatenate([np.diff(room.first_point) for room in rooms]).cumsum()],
        _offsets([room.boxes for room in rooms]),
        _offsets([room.discs for room in rooms]),
    )


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """The (b, 4, 2) corners, counter-clockwise."""
    x, y, cos, sin, half_length, half_thickness = boxes.T[:, :, None]
    along, across = half_length * [1, -1, -1, 1], half_thickness * [1, 1, -1, -1]
    return np.stack([x + cos * along - sin * across, y + sin * along + cos * across], axis=2)


def _offsets(parts: list[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, parts)])


@inlined
def _disc_center(tracks: np.ndarray, low: int, high: int, travelled: float) -> tuple[float, float]:
    if high == low:
        return tracks[low, 0], tracks[low, 1]
    travelled -= tracks[high, 2] * math.floor(travelled / tracks[high, 2])
    legs = high - low
    while legs > 1:
        half = legs >> 1
        low += half * (tracks[low + half, 2] <= travelled)
        legs -= half
    share = (travelled - tracks[low, 2]) / max(tracks[low + 1, 2] - tracks[low, 2], 1e-12)
    return (
        tracks[low, 0] + share * (tracks[low + 1, 0] - tracks[low, 0]),
        tracks[low, 1] + share * (tracks[low + 1, 1] - tracks[low, 1]),
    )


@inlined
def sees(clear: np.ndarray, x: float, y: float, to_x: float, to_y: float, stride: float) -> bool:
    """Whether the line between two points, in cell units, meets only clear cells, sampled every `stride`."""
    steps = int(max(abs(to_x - x), abs(to_y - y)) / stride)
    for step in range(1, steps):
        if not clear[int(x + 0.5 + (to_x - x) * step / steps), int(y + 0.5 + (to_y - y) * step / steps)]:
            return False
    return True


@kernel
def disc_centers(shapes: Shapes, clocks: np.ndarray) -> np.ndarray:
    """Where each disc is at each time: (times, discs, 2)."""
    _, discs, tracks, first_point, _, _ = shapes
    centers = np.empty((len(clocks), len(discs), 2))
    for i in range(len(clocks)):
        for d in range(len(discs)):
            centers[i, d, 0], centers[i, d, 1] = _disc_center(
                tracks, first_point[d], first_point[d + 1] - 1, discs[d, 1] * clocks[i]
            )
    return centers


@kernel
def scan(
    shapes: Shapes, lidars: np.ndarray, beams: np.ndarray, ranges: np.ndarray, clearance: np.ndarray
) -> None:
    """Fill `ranges` (n, b) and `clearance` (n,).

    A row of `lidars` is x, y, cos yaw, sin yaw, clock, room. `beams` (2, b) holds cosines and sines.
    """
    boxes, discs, tracks, first_point, first_box, first_disc = shapes
    count = beams.shape[1]
    beam_x, beam_y, inverse = beams[0].copy(), beams[1].copy(), np.empty(count, f32)
    for i in range(len(lidars)):
        x, y, cos, sin, room = lidars[i, 0], lidars[i, 1], lidars[i, 2], lidars[i, 3], int(lidars[i, 5])
        for k in range(count):
            inverse[k] = f32(1 / NO_RETURN)
        nearest_squared = NO_RETURN
        for b in range(first_box[room], first_box[room + 1]):
            # In the box's frame, mirrored so that the lidar has positive coordinates.
            dx, dy, box_cos, box_sin = x - boxes[b, 0], y - boxes[b, 1], boxes[b, 2], boxes[b, 3]
            u, v = box_cos * dx + box_sin * dy, box_cos * dy - box_sin * dx
            flip_u, flip_v = math.copysign(1.0, -u), math.copysign(1.0, -v)
            turn_cos, turn_sin = cos * box_cos + sin * box_sin, sin * box_cos - cos * box_sin
            u_x, u_y = f32(flip_u * turn_cos), f32(-flip_u * turn_sin)
            v_x, v_y = f32(flip_v * turn_sin), f32(flip_v * turn_cos)
            gap_u, gap_v = abs(u) - boxes[b, 4], abs(v) - boxes[b, 5]
            nearest_squared = min(nearest_squared, max(gap_u, 0.0) ** 2 + max(gap_v, 0.0) ** 2)
            far_u, far_v = abs(u) + boxes[b, 4], abs(v) + boxes[b, 5]
            near_u, near_v = f32(1) / f32(gap_u + 1e-12), f32(1) / f32(gap_v + 1e-12)
            back_u, back_v = f32(1) / f32(far_u), f32(1) / f32(far_v)
            open_u, open_v = f32(0 if gap_u > 0 else 1e30), f32(0 if gap_v > 0 else 1e30)
            side_u, side_v = (near_u if gap_u <= 0 else back_u), (near_v if gap_v <= 0 else back_v)
            for k in range(count):
                toward_u, toward_v = u_x * beam_x[k] + u_y * beam_y[k], v_x * beam_x[k] + v_y * beam_y[k]
                enter = min(toward_u * near_u + open_u, toward_v * near_v + open_v)
                leave = max(
                    max(toward_u * back_u, toward_u * side_u), max(toward_v * back_v, toward_v * side_v)
                )
                inverse[k] = max(inverse[k], enter if enter >= leave else f32(0))
        nearest = math.sqrt(nearest_squared)
        for d in range(first_disc[room], first_disc[room + 1]):
            center_x, center_y = _disc_center(
                tracks, first_point[d], first_point[d + 1] - 1, discs[d, 1] * lidars[i, 4]
            )
            dx, dy, radius = center_x - x, center_y - y, discs[d, 0]
            nearest = min(nearest, max(math.sqrt(dx * dx + dy * dy) - radius, 0.0))
            ahead, left = f32(cos * dx + sin * dy), f32(cos * dy - sin * dx)
            radius_squared = f32(radius * radius)
            # The two roots multiply to the squared tangent, so 1 / near = far / that.
            per_tangent = f32(1) / f32(max(dx * dx + dy * dy - radius * radius, 1e-12))
            for k in range(count):
                across = ahead * beam_y[k] - left * beam_x[k]
                chord_squared = radius_squared - across * across
                far = ahead * beam_x[k] + left * beam_y[k] + np.sqrt(max(chord_squared, f32(0)))
                inverse[k] = max(inverse[k], far * per_tangent if chord_squared >= 0 else f32(0))
        for k in range(count):
            ranges[i, k] = f32(1) / inverse[k]
        clearance[i] = nearest

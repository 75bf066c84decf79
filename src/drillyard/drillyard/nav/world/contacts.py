"""Exact distances from a robot's footprint to a world, compiled. Points are complex numbers."""

import cmath
import math

import numpy as np

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.world.grid_rays import GridFrame
from drillyard.nav.world.shapes import Shapes, track_position

FAR = 1e6  # m
LEAST_STRIDE = 0.002  # m that a corner moves between two checks of a step

# One step of a robot: its poses before and after, the movers' time after it, and which world.
SWEEP = np.dtype(
    [("before", float, 3), ("after", float, 3), ("clock", float), ("world", np.int64)], align=True
)
NO_CELLS = np.zeros((0, 0), bool)
NO_FRAME = GridFrame(0.0, 0.0, 1.0, 0.0, 1.0, 0, 0)


@fast_kernel
def swept_clearance(
    shapes: Shapes,
    blocked: np.ndarray,
    frame_values: tuple,
    footprint: tuple,
    sweeps: np.ndarray,
    limit: float,
) -> np.ndarray:
    """For each step, the metres between the footprint and the world at its end, up to `limit`.

    It is 0 if they touched anywhere along the arc. That is found by conservative advancement: going back from the
    end, the robot cannot touch anything before its fastest corner has moved as far as the last clearance.
    `blocked` is the map of world 0, and `footprint` holds the corners, the rounding and the reach.
    """
    frame = GridFrame(*frame_values)
    corners, rounding, reach = footprint
    placed = np.empty_like(corners)
    clearances = np.empty(len(sweeps))
    for i in range(len(sweeps)):
        sweep = sweeps[i]
        end = complex(sweep.after[0], sweep.after[1])
        chord = end - complex(sweep.before[0], sweep.before[1])
        turn = (sweep.after[2] - sweep.before[2] + math.pi) % math.tau - math.pi
        travel = abs(chord) + abs(turn) * (reach - rounding)
        back = 0.0  # the share of the step
        while True:
            position = end - chord * _share_of_chord(back, turn)
            heading = cmath.rect(1.0, sweep.after[2] - back * turn)
            for k in range(len(corners)):
                placed[k] = position + heading * corners[k]
            core_reach = reach - rounding
            gap = _from_shapes(shapes, sweep, placed, position, core_reach, limit + rounding)
            if sweep.world == 0 and blocked.size:
                gap = _from_cells(blocked, frame, placed, position, core_reach, gap)
            gap = max(gap - rounding, 0.0)
            if back == 0 or gap == 0:
                clearances[i] = gap
            if gap == 0 or gap >= (1 - back) * travel:
                break
            back += max(gap, LEAST_STRIDE) / travel
            if back >= 1:
                break
    return clearances


@fast_inline
def disc_center(shapes: Shapes, index: int, clock: float) -> complex:
    last = shapes.first_point[index + 1] - 1
    x, y = track_position(shapes.tracks, shapes.first_point[index], last, shapes.discs[index].speed * clock)
    return complex(x, y)


@fast_inline
def _share_of_chord(share: float, turn: float) -> complex:
    """The chord of an arc's last `share`, over the whole arc's chord."""
    if abs(turn) < 1e-6:
        return complex(share, 0.0)
    return cmath.rect(math.sin(share * turn / 2) / math.sin(turn / 2), (1 - share) * turn / 2)


@fast_inline
def length(vector: complex) -> float:
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@fast_kernel
def _from_shapes(
    shapes: Shapes, sweep: np.record, polygon: np.ndarray, position: complex, reach: float, nearest: float
) -> float:
    """The polygon lies within `reach` of `position`. Shapes that cannot be within `nearest` are passed over."""
    for index in range(shapes.first_box[sweep.world], shapes.first_box[sweep.world + 1]):
        box = shapes.boxes[index]
        center = complex(box.x, box.y)
        to_box = complex(box.cos, -box.sin)
        half = complex(box.half_length, box.half_thickness)
        if _point_to_box((position - center) * to_box, half) < nearest + reach:
            nearest = min(nearest, _polygon_to_box(polygon, center, to_box, half))
    for index in range(shapes.first_disc[sweep.world], shapes.first_disc[sweep.world + 1]):
        radius = shapes.discs[index].radius
        center = disc_center(shapes, index, sweep.clock)
        if length(center - position) < nearest + reach + radius:
            nearest = min(nearest, point_to_polygon(center, polygon) - radius)
    return nearest


@fast_kernel
def _from_cells(
    blocked: np.ndarray,
    frame: GridFrame,
    polygon: np.ndarray,
    position: complex,
    reach: float,
    nearest: float,
) -> float:
    origin = complex(frame.x, frame.y)
    to_grid = complex(frame.cos, -frame.sin)
    side = frame.resolution
    half = complex(side / 2, side / 2)
    here = (position - origin) * to_grid
    x = int(here.real / side)
    y = int(here.imag / side)
    if not (0 < x < frame.width - 1 and 0 < y < frame.height - 1):
        return 0.0
    span = int((reach + nearest) / side) + 1
    for u in range(max(x - span, 0), min(x + span + 1, frame.width)):
        for v in range(max(y - span, 0), min(y + span + 1, frame.height)):
            middle = complex(u, v) * side + half
            if blocked[u, v] and _point_to_box(here - middle, half) < nearest + reach:
                center = origin + middle * to_grid.conjugate()
                nearest = min(nearest, _polygon_to_box(polygon, center, to_grid, half))
    return nearest


@fast_inline
def _point_to_box(point: complex, half: complex) -> float:
    """The box lies round the origin, and `half` is its corner."""
    return length(complex(max(abs(point.real) - half.real, 0.0), max(abs(point.imag) - half.imag, 0.0)))


@fast_inline
def _point_to_segment(point: complex, start: complex, end: complex) -> float:
    edge = end - start
    share = ((point - start) * edge.conjugate()).real / max(edge.real**2 + edge.imag**2, 1e-24)
    return length(point - start - min(max(share, 0.0), 1.0) * edge)


@fast_kernel
def point_to_polygon(point: complex, polygon: np.ndarray) -> float:
    """0 inside it."""
    nearest = length(point - polygon[0])
    is_inside = False
    start = polygon[-1]
    for end in polygon:
        nearest = min(nearest, _point_to_segment(point, start, end))
        if (start.imag > point.imag) != (end.imag > point.imag):
            is_left = ((point - start) * (end - start).conjugate()).imag > 0
            is_inside ^= is_left == (end.imag > start.imag)
        start = end
    return 0.0 if is_inside else nearest


@fast_kernel
def _polygon_to_box(polygon: np.ndarray, center: complex, to_box: complex, half: complex) -> float:
    """Two shapes that do not overlap are nearest at a corner of one of them."""
    nearest = FAR
    start = (polygon[-1] - center) * to_box
    for corner in polygon:
        end = (corner - center) * to_box
        if _segment_meets_box(start, end, half):
            return 0.0
        nearest = min(nearest, _point_to_box(end, half))
        start = end
    for corner in (half, -half, half.conjugate(), -half.conjugate()):
        nearest = min(nearest, point_to_polygon(center + corner * to_box.conjugate(), polygon))
    return nearest


@fast_inline
def _segment_meets_box(start: complex, end: complex, half: complex) -> bool:
    """They meet unless the box's two axes or the segment's normal separate them."""
    middle = (start + end) / 2
    arm = (end - start) / 2
    if abs(middle.real) > half.real + abs(arm.real) or abs(middle.imag) > half.imag + abs(arm.imag):
        return False
    return abs((middle * arm.conjugate()).imag) <= half.real * abs(arm.imag) + half.imag * abs(arm.real)

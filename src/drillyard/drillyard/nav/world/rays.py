"""Exact rays and distances among walls, posts and movers, compiled.

Rays are compared by inverse range, which needs no division for a wall and lets the loop over beams vectorise.
"""

import math

import numpy as np
from numpy import float32

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.world.shapes import Shapes, track_position

NO_RETURN = 1e6  # m
TINY = 1e-12  # in place of a divisor of 0
HUGE = 1e30  # in place of infinity

# From where a lidar looks: its position, the cosine and sine of its yaw, the movers' time, and which world.
VIEWPOINT = np.dtype(
    [("x", float), ("y", float), ("cos", float), ("sin", float), ("clock", float), ("world", np.int64)],
    align=True,
)


def one_viewpoint(lidar: np.ndarray, clock: float, world: int) -> np.ndarray:
    """(1,), from a lidar's x, y and yaw."""
    x, y, yaw = lidar
    return np.array([(x, y, math.cos(yaw), math.sin(yaw), clock, world)], VIEWPOINT)


def beam_directions(angles: np.ndarray) -> np.ndarray:
    """The (2, beams) cosines and sines that the kernels take."""
    return np.array([np.cos(angles), np.sin(angles)], float32)


@fast_kernel
def cast(
    shapes: Shapes,
    viewpoints: np.ndarray,
    beams: np.ndarray,
    reach: float,
    ranges: np.ndarray,
    clearance: np.ndarray,
) -> None:
    """Fill `ranges` (n, beams), and `clearance` (n,) with the distance to the nearest surface.

    Shapes beyond `reach` metres give no return.
    """
    boxes, discs, tracks, first_point, first_box, first_disc = shapes
    count = beams.shape[1]
    beam_x = beams[0].copy()
    beam_y = beams[1].copy()
    inverse = np.empty(count, float32)  # of each beam's range so far
    for i in range(len(viewpoints)):
        view = viewpoints[i]
        x = view.x
        y = view.y
        cos = view.cos
        sin = view.sin
        world = view.world
        for k in range(count):
            inverse[k] = float32(1 / NO_RETURN)

        nearest_squared = NO_RETURN
        for index in range(first_box[world], first_box[world + 1]):
            box = boxes[index]
            # u runs along the box and v across it. Each is mirrored so that it points from the lidar to the box.
            dx = x - box.x
            dy = y - box.y
            u = box.cos * dx + box.sin * dy
            v = box.cos * dy - box.sin * dx
            mirror_u = math.copysign(1.0, -u)
            mirror_v = math.copysign(1.0, -v)
            turn_cos = cos * box.cos + sin * box.sin
            turn_sin = sin * box.cos - cos * box.sin
            u_x = float32(mirror_u * turn_cos)
            u_y = float32(-mirror_u * turn_sin)
            v_x = float32(mirror_v * turn_sin)
            v_y = float32(mirror_v * turn_cos)
            gap_u = abs(u) - box.half_length
            gap_v = abs(v) - box.half_thickness
            gap_squared = max(gap_u, 0.0) ** 2 + max(gap_v, 0.0) ** 2
            nearest_squared = min(nearest_squared, gap_squared)
            if gap_squared > reach * reach:
                continue
            # The slab method: a ray is in the box from when it has entered both slabs until it leaves either.
            near_u, back_u, within_u, side_u = _slab(gap_u, abs(u) + box.half_length)
            near_v, back_v, within_v, side_v = _slab(gap_v, abs(v) + box.half_thickness)
            for k in range(count):
                toward_u = u_x * beam_x[k] + u_y * beam_y[k]
                toward_v = v_x * beam_x[k] + v_y * beam_y[k]
                enters = min(toward_u * near_u + within_u, toward_v * near_v + within_v)
                leaves_u = max(toward_u * back_u, toward_u * side_u)
                leaves_v = max(toward_v * back_v, toward_v * side_v)
                inverse[k] = max(inverse[k], enters if enters >= max(leaves_u, leaves_v) else float32(0))

        nearest = math.sqrt(nearest_squared)
        for index in range(first_disc[world], first_disc[world + 1]):
            disc = discs[index]
            center_x, center_y = track_position(
                tracks, first_point[index], first_point[index + 1] - 1, disc.speed * view.clock
            )
            dx = center_x - x
            dy = center_y - y
            radius = disc.radius
            gap = max(math.sqrt(dx * dx + dy * dy) - radius, 0.0)
            nearest = min(nearest, gap)
            if gap > reach:
                continue
            meet_disc(complex(cos * dx + sin * dy, cos * dy - sin * dx), radius, beam_x, beam_y, inverse)

        for k in range(count):
            ranges[i, k] = float32(1) / inverse[k]
        clearance[i] = nearest


@fast_inline
def meet_disc(
    center: complex, radius: float, beam_x: np.ndarray, beam_y: np.ndarray, inverse: np.ndarray
) -> None:
    """Raise each beam's inverse range to that of a disc, whose centre is in the lidar's frame."""
    ahead = float32(center.real)
    left = float32(center.imag)
    radius_squared = float32(radius * radius)
    # A ray meets a circle at two ranges, whose product is the squared tangent. So 1 / near = far / that.
    per_tangent = float32(1) / float32(max(center.real**2 + center.imag**2 - radius * radius, TINY))
    for k in range(len(inverse)):
        across = ahead * beam_y[k] - left * beam_x[k]
        half_chord_squared = radius_squared - across * across
        far = ahead * beam_x[k] + left * beam_y[k] + np.sqrt(max(half_chord_squared, float32(0)))
        inverse[k] = max(inverse[k], far * per_tangent if half_chord_squared >= 0 else float32(0))


@fast_inline
def _slab(gap: float, far: float) -> tuple:
    """For the space between two opposite sides, `gap` and `far` metres away along an axis; `gap` may be negative.

    Returns 1 / gap, 1 / far, a term that makes a ray count as entered if the lidar is within the slab, and the
    inverse distance of the side by which a ray against the axis leaves.
    """
    near = float32(1) / float32(gap + TINY)
    back = float32(1) / float32(far)
    within = float32(0 if gap > 0 else HUGE)
    return near, back, within, near if gap <= 0 else back

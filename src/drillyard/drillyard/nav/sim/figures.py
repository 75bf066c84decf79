"""People as a lidar sees them, and as a robot may touch them, compiled. Points are complex numbers."""

import cmath
import math

import numpy as np
from numpy import float32

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.world.contacts import disc_center, length, point_to_polygon
from drillyard.nav.world.moving import MOVER
from drillyard.nav.world.rays import meet_disc
from drillyard.nav.world.shapes import Shapes

HIP_HEIGHT = 0.8  # m; a lower lidar sees legs
STANCE = 0.1  # m from a person's middle to each leg's, sideways
SWING = 0.25  # m ahead and behind,
FULL_SWING_SPEED = 1.0  # from this many m/s on
STRIDE = 1.4  # m in two steps
CHECKS_IN_STEP = 4
MOMENT = 0.01  # s
FAR = 1e3  # m, where nobody is


@fast_kernel
def leg_centers(figure: np.record) -> tuple[complex, complex]:
    swing = SWING * min(length(figure.recent_velocity) / FULL_SWING_SPEED, 1.0)
    offset = figure.facing * complex(swing * math.sin(math.tau * figure.walked / STRIDE), STANCE)
    return figure.position + offset, figure.position - offset


@fast_kernel
def cast_at_people(
    figures: np.ndarray,
    scenes: np.ndarray,
    viewpoints: np.ndarray,
    beams: np.ndarray,
    reach: float,
    sees_legs: bool,
    ranges: np.ndarray,
    clearance: np.ndarray,
) -> None:
    """Lower what `rays.cast` has filled in. The clearance is from bodies, whatever the lidar sees of them."""
    beam_x = beams[0].copy()
    beam_y = beams[1].copy()
    inverse = np.empty(beams.shape[1], float32)
    for i in range(len(viewpoints)):
        view = viewpoints[i]
        lidar = complex(view.x, view.y)
        to_lidar = complex(view.cos, -view.sin)
        inverse[:] = 0
        for figure in figures[scenes[i]]:
            gap = length(figure.position - lidar) - figure.radius
            if figure.radius == 0:
                continue
            clearance[i] = min(clearance[i], max(gap, 0.0))
            if gap > reach + SWING:
                continue
            if sees_legs and figure.leg_radius > 0:
                for leg in leg_centers(figure):
                    meet_disc((leg - lidar) * to_lidar, figure.leg_radius, beam_x, beam_y, inverse)
            else:
                meet_disc((figure.position - lidar) * to_lidar, figure.radius, beam_x, beam_y, inverse)
        for k in range(len(inverse)):
            ranges[i, k] = min(ranges[i, k], float32(1) / (inverse[k] + float32(1e-12)))


@fast_kernel
def keep_from_people(
    figures: np.ndarray, scenes: np.ndarray, footprint: tuple, sweeps: np.ndarray, clearances: np.ndarray
) -> None:
    """Lower what `contacts.swept_clearance` has given, in the same sense. Both move along their chords."""
    corners, rounding, reach = footprint
    for i in range(len(sweeps)):
        sweep = sweeps[i]
        end = complex(sweep.after[0], sweep.after[1])
        chord = end - complex(sweep.before[0], sweep.before[1])
        turn = (sweep.after[2] - sweep.before[2] + math.pi) % math.tau - math.pi
        for figure in figures[scenes[i]]:
            offset = figure.position - end
            closing = figure.position - figure.before - chord
            if figure.radius == 0 or length(offset) - length(closing) > figure.radius + reach + clearances[i]:
                continue
            for check in range(CHECKS_IN_STEP):
                back = check / CHECKS_IN_STEP
                seen = (offset - back * closing) * cmath.rect(1.0, back * turn - sweep.after[2])
                gap = max(point_to_polygon(seen, corners) - rounding - figure.radius, 0.0)
                if check == 0 or gap == 0:
                    clearances[i] = min(clearances[i], gap)


@fast_kernel
def nearest_movers(
    shapes: Shapes, figures: np.ndarray, scenes: np.ndarray, sweeps: np.ndarray, count: int
) -> np.ndarray:
    """(n, count) of MOVER: the people and the movers nearest to where each step ends, in no order."""
    found = np.zeros((len(sweeps), count), MOVER)
    gaps = np.empty(count)
    for i in range(len(sweeps)):
        sweep = sweeps[i]
        robot = complex(sweep.after[0], sweep.after[1])
        gaps[:] = FAR
        for place in range(count):
            found[i, place].center = robot + FAR
        for figure in figures[scenes[i]]:
            if figure.radius > 0:
                mover = (figure.position, figure.recent_velocity, figure.radius, figure.usual_speed)
                _keep_if_near(found[i], gaps, robot, mover)
        for index in range(shapes.first_disc[sweep.world], shapes.first_disc[sweep.world + 1]):
            disc = shapes.discs[index]
            if disc.speed > 0:
                center = disc_center(shapes, index, sweep.clock)
                velocity = (center - disc_center(shapes, index, sweep.clock - MOMENT)) / MOMENT
                _keep_if_near(found[i], gaps, robot, (center, velocity, disc.radius, disc.speed))
    return found


@fast_inline
def _keep_if_near(found: np.ndarray, gaps: np.ndarray, robot: complex, mover: tuple) -> None:
    """In the place of the farthest."""
    center, velocity, radius, usual_speed = mover
    gap = length(center - robot) - radius
    place = gaps.argmax()
    if gap < gaps[place]:
        gaps[place] = gap
        found[place].center = center
        found[place].velocity = velocity
        found[place].radius = radius
        found[place].usual_speed = usual_speed

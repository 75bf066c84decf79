"""The kinds of place in which a pilot trains. Lengths are in units of the robot's reach."""

import itertools
from collections.abc import Callable

import numpy as np

from drillyard.nav.places import barn
from drillyard.nav.places.site import WALL_THICKNESSES, Site
from drillyard.nav.robot.model import Robot
from drillyard.nav.world.world import World

THICKET_CELLS = (0.42, 0.55)  # BARN's are 0.485 of the Jackal's reach
THICKET_FILL_SHARES = (0.2, 0.35)
THICKET_APRON = 3.0  # of open floor at each end

ROOM_SIDES = (6.0, 12.0)
ROOMS_A_SIDE = 3
SOLID_WALL_SHARE = 0.2
GAP_SPARE = 1.0  # the mean by which a door or a passage is wider than the narrowest
LEAST_SPARE = 0.2
PASSAGE_SHARE = 0.3  # of the doors, which lead through a short corridor
PASSAGE_LENGTHS = (1.5, 5.0)
DEAD_END_LENGTHS = (3.0, 7.0)

CLUTTER_SIDES = (16.0, 24.0)
HALL_SIDES = (22.0, 36.0)
HALL_MOVERS = (3, 9)


def thicket(rng: np.random.Generator, robot: Robot) -> World:
    """Tight clutter: a BARN field, with floor at both ends."""
    cell = rng.uniform(*THICKET_CELLS)
    side = barn.SIDE * cell
    site = Site(rng, robot, complex(side, side + 2 * THICKET_APRON))
    site.add_outer_walls()
    for x, y in barn.cylinder_centers(barn.barn_field(rng, THICKET_FILL_SHARES), cell):
        site.add_post(complex(x, y + THICKET_APRON), cell / 2)
    return site.world()


def building(rng: np.random.Generator, robot: Robot) -> World:
    """Furnished rooms, joined by doors and corridors that may be barely wider than the robot."""
    xs, ys = (np.r_[0, rng.uniform(*ROOM_SIDES, ROOMS_A_SIDE).cumsum()] for _ in range(2))
    site = Site(rng, robot, complex(xs[-1], ys[-1]))
    is_ragged = rng.random() < 0.5
    site.add_outer_walls(is_ragged)
    for x, (low, high) in itertools.product(xs[1:-1], itertools.pairwise(ys)):
        _add_partition(site, complex(x, low), complex(x, high), is_ragged)
    for y, (low, high) in itertools.product(ys[1:-1], itertools.pairwise(xs)):
        _add_partition(site, complex(low, y), complex(high, y), is_ragged)
    site.add_furniture(cupboards=4, posts=4, tables=2)
    site.add_specks(12 * is_ragged)
    return site.world()


def storeroom(rng: np.random.Generator, robot: Robot) -> World:
    """One room full of furniture, table legs, specks and dead ends."""
    site = Site(rng, robot, complex(*rng.uniform(*CLUTTER_SIDES, 2)))
    site.add_outer_walls(is_ragged=True)
    site.add_furniture(cupboards=10, posts=12, tables=6)
    site.add_specks(25)
    for _ in site.some(3):
        _add_dead_end(site)
    return site.world()


def hall(rng: np.random.Generator, robot: Robot) -> World:
    """Open floor with slow movers, which give way to nobody."""
    site = Site(rng, robot, complex(*rng.uniform(*HALL_SIDES, 2)))
    site.add_outer_walls()
    site.add_furniture(cupboards=4, posts=2, tables=0)
    site.add_movers(int(rng.integers(*HALL_MOVERS)))
    return site.world()


KINDS: tuple[Callable[[np.random.Generator, Robot], World], ...] = (thicket, building, storeroom, hall)


def _gap(site: Site) -> float:
    return site.narrowest_gap + LEAST_SPARE + site.rng.exponential(GAP_SPARE) * site.rng.random()


def _add_partition(site: Site, start: complex, end: complex, is_ragged: bool) -> None:
    """A wall between two rooms, most often with a door."""
    rng = site.rng
    thickness = rng.uniform(*WALL_THICKNESSES)
    length = abs(end - start)
    gap = _gap(site)
    if rng.random() < SOLID_WALL_SHARE or gap > length - 2:
        site.add_wall(start, end, thickness, is_ragged)
        return
    along = (end - start) / length
    near = start + along * rng.uniform(1, length - 1 - gap)
    far = near + along * gap
    site.add_wall(start, near, thickness, is_ragged)
    site.add_wall(far, end, thickness, is_ragged)
    if rng.random() < PASSAGE_SHARE:
        _add_corridor(site, (near + far) / 2, 1j * along * rng.uniform(*PASSAGE_LENGTHS), gap)


def _add_corridor(site: Site, middle: complex, run: complex, gap: float) -> None:
    """Two walls, `gap` apart, that span `run`."""
    thickness = WALL_THICKNESSES[0]
    across = 1j * run / abs(run) * (gap + thickness) / 2
    for side in (middle + across, middle - across):
        site.add_wall(side - run / 2, side + run / 2, thickness)


def _add_dead_end(site: Site) -> None:
    middle = site.anywhere()
    heading = np.exp(1j * site.rng.uniform(0, 2 * np.pi))
    run = heading * site.rng.uniform(*DEAD_END_LENGTHS)
    gap = _gap(site) + site.rng.random()
    _add_corridor(site, middle, run, gap)
    across = 1j * heading * gap / 2
    site.add_wall(middle + run / 2 - across, middle + run / 2 + across, WALL_THICKNESSES[0])

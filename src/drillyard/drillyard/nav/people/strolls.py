"""People who go about a world: they follow routes round walls, stand, change their minds and go in pairs."""

import dataclasses
import math

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.people.gatherings import scattered
from drillyard.nav.people.orca import INTERVAL, Orca
from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.robot.frames import as_pairs, as_points
from drillyard.nav.routes.atlas import Atlas
from drillyard.nav.routes.courses import Courses
from drillyard.nav.routes.search import route_spacing
from drillyard.nav.settings import SceneSettings
from drillyard.nav.world.walks import ALL_THE_ROOM, make_walks
from drillyard.nav.world.world import World

SECONDS = 600.0  # of walking in a user's world,
BRIEF_SECONDS = 60.0  # and in each of many generated ones
MAX_CELLS = 250_000
LEAST_FLOOR = 1.0  # m² for each person
FLOOR_FOR_DESTINATION = 15.0  # m²
DESTINATIONS = (8, 24)  # the fewest and the most; each costs a search of the whole world
PAIRED_SHARE = 0.3
# Metres.
STEP_LENGTH = 0.3  # a person is planned for as this much longer, so that its routes keep away from walls
LOOKAHEAD = np.array([0.7])
ARRIVAL = 0.8
PAIR_GAP = 0.15
PROBE = 0.05
HAVEN_SHIFTS = np.array([0.0, 0.25, 0.5, 1.0])
# Seconds.
HORIZON = 2.0  # of ORCA; with a longer one, people creep in corridors
STANDING = (2.0, 10.0)
STANDING_SHARE = 0.4  # of the changes of destination
WHIM_INTERVAL = 40.0  # the mean between changes of mind
STUCK_AFTER = 3.0
KEEPING_UP = 0.25  # the share by which a partner goes faster or slower


def with_people(
    world: World, settings: SceneSettings, rng: np.random.Generator, is_generated: bool = False
) -> World:
    """With the walks of those whom its file or the settings ask for. A generated world takes as many as fit."""
    people = world.strollers
    if settings.people is not None:
        people = dataclasses.replace(people, count=settings.people)
    if settings.give_way is not None:
        people = dataclasses.replace(people, give_way=settings.give_way)
    if world.has_people:  # they are recorded
        if settings.people is not None:
            raise InputError(f"people: those of {world.name} are recorded, so their number is given")
        return _giving_way(world, settings.give_way, rng)
    world = dataclasses.replace(world, strollers=people)
    return with_strolls(world, rng, is_generated) if people.count else world


def with_strolls(world: World, rng: np.random.Generator, is_generated: bool) -> World:
    """With walks for its `strollers`."""
    people = world.strollers
    shape = Footprint(STEP_LENGTH * np.array([-1, 1 + 0j]), people.radius)
    atlas = Atlas(world, shape, MAX_CELLS)
    floor = _floor(atlas)
    capacity = int(len(floor) * atlas.space.cell**2 / LEAST_FLOOR)
    if people.count > capacity and not is_generated:
        raise InputError(f"people: {world.name} has room for {capacity}, not {people.count}")
    if not capacity:
        return world
    world = dataclasses.replace(
        world, strollers=dataclasses.replace(people, count=min(people.count, capacity))
    )
    stroll = _Stroll(world, atlas, route_spacing(shape), floor, rng)
    steps = math.ceil((BRIEF_SECONDS if is_generated else SECONDS) / INTERVAL)
    positions = np.column_stack([stroll.step() for _ in range(steps)])
    walks = make_walks(positions, INTERVAL, people.radius, people.give_way, rng)
    return _with_havens(dataclasses.replace(world, walks=walks, openings=walks.early_times()))


class _Stroll:
    """Points are complex numbers. Each person has a partner, who is itself if it walks alone."""

    def __init__(
        self, world: World, atlas: Atlas, spacing: float, floor: np.ndarray, rng: np.random.Generator
    ) -> None:
        people = world.strollers
        count = people.count
        self._atlas = atlas
        self._rng = rng
        self._radius = people.radius
        self._everybody = np.arange(count)
        is_paired = self._everybody < 2 * round(PAIRED_SHARE * count / 2)
        self._partners = np.where(is_paired, self._everybody ^ 1, self._everybody)
        self._sides = np.sign(self._partners - self._everybody) * (people.radius + PAIR_GAP / 2)
        self._speeds = rng.uniform(*people.speeds, count)[np.minimum(self._everybody, self._partners)]
        destinations = int(np.clip(len(floor) * atlas.space.cell**2 / FLOOR_FOR_DESTINATION, *DESTINATIONS))
        self._destinations = rng.choice(floor, destinations)
        self._positions = scattered(lambda: rng.choice(floor), people, np.empty(0), 0.0)
        self._bring_pairs_together(floor)
        top_speeds = self._speeds * (1 + KEEPING_UP * is_paired)
        self._orca = Orca(self._positions, people.radius, top_speeds, HORIZON)
        self._courses = Courses(count, spacing, top_speeds.max() * INTERVAL)
        self._standing_for = np.zeros(count)  # s yet
        self._stuck_for = np.zeros(count)
        self._set_out(self._everybody, standing_share=0.0)

    def step(self) -> np.ndarray:
        """Everybody's next position."""
        everybody = self._everybody
        self._courses.advance(everybody, self._positions)
        remaining = self._courses.remaining(everybody)
        has_whim = self._rng.random(len(everybody)) < INTERVAL / WHIM_INTERVAL
        is_done = (remaining < ARRIVAL) | has_whim | (self._stuck_for > STUCK_AFTER)
        self._set_out(np.flatnonzero(is_done & (self._standing_for <= 0)), STANDING_SHARE)

        to_aim = self._courses.look_ahead(everybody, LOOKAHEAD)[:, 0] - self._positions
        to_aim += 1j * self._sides * np.exp(1j * np.angle(to_aim))
        lag = np.clip(remaining - remaining[self._partners], -1, 1)
        speeds = self._speeds * (1 + KEEPING_UP * lag) * (self._standing_for <= 0)
        after = self._clear_of_walls(np.array(self._orca.step(speeds * np.exp(1j * np.angle(to_aim)))))
        is_stuck = np.abs(after - self._positions) < speeds * INTERVAL / 4
        self._stuck_for = (self._stuck_for + INTERVAL) * is_stuck
        self._standing_for -= INTERVAL
        self._positions = after
        return after

    def _bring_pairs_together(self, floor: np.ndarray) -> None:
        for person in np.flatnonzero(self._partners < self._everybody):
            nearest_first = floor[np.abs(floor - self._positions[person - 1]).argsort()]
            others = np.delete(self._positions, person)
            for place in nearest_first[:: max(len(floor) // 10_000, 8)]:
                if np.abs(others - place).min() > 2 * self._radius + PAIR_GAP:
                    self._positions[person] = place
                    break

    def _set_out(self, people: np.ndarray, standing_share: float) -> None:
        """Give these people and their partners a new destination, perhaps after a rest."""
        rng = self._rng
        for leader in set(np.minimum(people, self._partners[people]).tolist()):
            choices = rng.choice(self._destinations, 2)
            destination = choices[np.abs(choices - self._positions[leader]).argmax()]
            rest = rng.uniform(*STANDING) * (rng.random() < standing_share)
            for person in {leader, self._partners[leader]}:
                route = self._atlas.route_to_regular_goal(self._positions[person], destination)
                if route is not None:
                    self._courses.set_route(person, route)
                self._standing_for[person] = rest
                self._stuck_for[person] = 0.0

    def _clear_of_walls(self, wanted: np.ndarray) -> np.ndarray:
        """ORCA knows no walls, so a step that would enter one slides along it, or else is not taken."""
        before = self._positions
        halves = (before + wanted) / 2
        (blocked,) = (self._atlas.clearance(np.array([wanted, halves])).min(axis=0) < self._radius).nonzero()
        if not len(blocked):
            return wanted
        starts = before[blocked]
        clearance, away = _nearest_walls(self._atlas.world, starts)
        steps = wanted[blocked] - starts
        steps += away * np.maximum(self._radius + PROBE / 5 - clearance - (steps * away.conj()).real, 0)
        is_free = self._atlas.clearance(starts + np.array([steps, steps / 2])).min(axis=0) >= self._radius
        wanted[blocked] = starts + steps * is_free
        for person in blocked.tolist():
            self._orca.correct(person, wanted[person], (wanted[person] - before[person]) / INTERVAL)
        return wanted


def _floor(atlas: Atlas) -> np.ndarray:
    """The middles of the cells where people may be: the largest connected part of the world that they fit in."""
    space = atlas.space
    points = space.points(np.argwhere(space.is_free))
    low, high = atlas.world.bounds
    points = points[((points >= low) & (points <= high)).all(axis=1)]
    regions = space.region(points)
    return as_points(points[regions == np.bincount(regions, minlength=1).argmax()])


def _nearest_walls(world: World, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance from what stands still, and the direction that leads away from it."""
    probes = points + PROBE * np.array([[0], [1], [-1], [1j], [-1j]])
    here, east, west, north, south = world.clearance(as_pairs(probes.ravel())).reshape(probes.shape)
    return here, np.exp(1j * np.arctan2(north - south, east - west))


def _with_havens(world: World) -> World:
    """Notes beside each sample the largest free disc that holds it, into which a person may step aside."""
    samples = world.walks.samples
    positions = samples["position"].astype(complex)
    _, away = _nearest_walls(world, positions)
    centers = positions + HAVEN_SHIFTS[:, None] * away
    clearance = world.clearance(as_pairs(centers.ravel())).reshape(centers.shape)
    rooms = np.minimum(clearance - world.walks.walkers["radius"][0], ALL_THE_ROOM)
    best = (np.where(rooms >= HAVEN_SHIFTS[:, None], rooms, -np.inf).argmax(axis=0), np.arange(len(samples)))
    samples["haven"] = centers[best]
    samples["room"] = np.maximum(rooms[best], 0)
    return world


def _giving_way(world: World, share: float | None, rng: np.random.Generator) -> World:
    walkers = world.walks.walkers.copy()
    if share is not None:
        walkers["gives_way"] = rng.permutation(len(walkers)) < round(share * len(walkers))
    world = dataclasses.replace(world, walks=world.walks._replace(walkers=walkers))
    return _with_havens(world) if walkers["gives_way"].any() else world

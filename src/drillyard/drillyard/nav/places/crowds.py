"""The kinds of place in which a pilot trains among people. Lengths are in metres, since people have their size."""

import dataclasses

import numpy as np

from drillyard.nav.people import gatherings
from drillyard.nav.people.strolls import BRIEF_SECONDS, with_strolls
from drillyard.nav.places.kinds import building, storeroom
from drillyard.nav.robot.model import Robot
from drillyard.nav.world.world import GoalRule, Strollers, World

USUAL_REACH = 0.35  # a place grows with a larger robot
RADII = (0.2, 0.33)
SLOWEST = (0.3, 1.0)  # m/s
FASTEST = (1.0, 1.7)
WALKING_SPEED = 0.9  # m/s; a slower robot cannot dodge, so it meets more people who give way
LEAST_HEEDLESS = 0.25
ALL_HEEDLESS_SHARE = 0.6  # of the places
OTHER_LOOK_SHARE = 0.35  # of the places, in which a low lidar sees bodies, as of robots and trolleys

PLAZA_SIDES = (9.0, 15.0)
DENSITIES = (0.05, 0.13)  # people a square metre
STROLLING_SHARE = 0.35  # of the plazas
CIRCLES = (3.0, 5.0)
PEOPLE_ON_CIRCLE = (4, 10)
CIRCLE_SCENES = 12
CIRCLE_SECONDS = 20.0


def plaza(rng: np.random.Generator, robot: Robot) -> World:
    """Open ground with a crowd."""
    side = rng.uniform(*PLAZA_SIDES) * _growth(robot)
    people = _people(rng, robot, round(rng.uniform(*DENSITIES) * (side / _growth(robot)) ** 2))
    world = _open_ground(side, people, least_trip=side / 3)
    if rng.random() < STROLLING_SHARE:
        return _dressed(with_strolls(world, rng, is_generated=True), rng)
    scenes = gatherings.within_square(rng, people, side, 1, BRIEF_SECONDS, clear=(0j, 0.0))
    walks, _ = gatherings.in_turn(scenes, people, rng)
    return _dressed(dataclasses.replace(world, walks=walks, openings=walks.early_times()), rng)


def junction(rng: np.random.Generator, robot: Robot) -> World:
    """People who all reach the middle at about the same time, where they must swerve."""
    circle = rng.uniform(*CIRCLES) * _growth(robot)
    people = _people(rng, robot, int(rng.integers(*PEOPLE_ON_CIRCLE)))
    scenes = gatherings.across_circle(rng, people, circle, CIRCLE_SCENES, CIRCLE_SECONDS, kept_clear=0.0)
    walks, openings = gatherings.in_turn(scenes, people, rng)
    world = _open_ground(1.8 * circle, people, least_trip=1.4 * circle)
    return _dressed(dataclasses.replace(world, walks=walks, openings=openings), rng)


def workplace(rng: np.random.Generator, robot: Robot) -> World:
    """Rooms and furniture of a size for people, with some in them."""
    as_large = Robot(radius=max(robot.shape.reach, USUAL_REACH), max_speed=robot.max_speed)
    world = (building if rng.random() < 0.5 else storeroom)(rng, as_large)
    floor = np.ptp(world.bounds, axis=0).prod() / _growth(robot) ** 2
    people = _people(rng, robot, round(rng.uniform(*DENSITIES) * floor / 2) + 1)
    people = dataclasses.replace(people, give_way=(1 + people.give_way) / 2)  # there is less room to dodge
    return _dressed(with_strolls(dataclasses.replace(world, strollers=people), rng, is_generated=True), rng)


def _growth(robot: Robot) -> float:
    return max(robot.shape.reach / USUAL_REACH, 1.0)


def _people(rng: np.random.Generator, robot: Robot, count: int) -> Strollers:
    heedless = 1.0 if rng.random() < ALL_HEEDLESS_SHARE else rng.random()
    heedless *= np.clip(robot.top_speed / WALKING_SPEED, LEAST_HEEDLESS, 1.0)
    return Strollers(count, 1 - heedless, (rng.uniform(*SLOWEST), rng.uniform(*FASTEST)), rng.uniform(*RADII))


def _open_ground(side: float, people: Strollers, least_trip: float) -> World:
    area = side / 2 * np.array([[-1.0, -1.0], [1.0, 1.0]])
    return World("random", goals=GoalRule(area=area, min_distance=least_trip), strollers=people)


def _dressed(world: World, rng: np.random.Generator) -> World:
    if rng.random() < OTHER_LOOK_SHARE:
        world.walks.walkers["leg_radius"] = 0.0
    return world

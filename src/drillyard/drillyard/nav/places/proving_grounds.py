"""Worlds in which pilots are compared among people and other robots.

Their figures are for a robot of 0.3 m and 1 m/s. A slower one gets more time, and a larger one more room.
"""

import dataclasses
import math

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.people import gatherings
from drillyard.nav.people.orca import INTERVAL
from drillyard.nav.robot.frames import as_pairs
from drillyard.nav.robot.model import Robot
from drillyard.nav.settings import CROSSING_WORLD, SceneSettings
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.world.files import RECORDED_RADIUS
from drillyard.nav.world.world import GoalRule, Strollers, World

REACH = 0.3  # m
SPEED = 1.0  # m/s
GOAL_RADIUS = 0.3  # m
START_GAP = 0.6  # m between the robot and any person, at first
MAX_SAMPLES = 4_000_000  # of all scenes together; further episodes repeat them, with other noise
ATTEMPTS = 200

CIRCLE = 4.0  # m
CROSSING_PEOPLE = Strollers(count=5, give_way=0.0, speeds=(1.0, 1.0), radius=0.3)
CROSSING_SECONDS = 25.0

CROWD_SIDE = 15.0  # m
CROWD_TRIP = 13.0  # m
CROWD_PEOPLE = Strollers(count=20, give_way=0.0, speeds=(0.5, 1.5), radius=0.3)
CROWD_SECONDS = 50.0

STREET_TRIP = 7.0  # m
STREET_GAP = 0.7  # m
STREET_SECONDS = 25.0
STREET_PEOPLE = 4  # at least, when an episode begins
STREET_MIDDLE = (25, 75)  # percentiles of the people's places along it, between which it is crossed

SWAP_ROBOTS = 20
SWAP_SPACING = 4.0  # reaches along the circle, at least
SWAP_JITTER = 0.15  # reaches, and radians
SWAP_SECONDS = 15.0  # for each metre of the circle's radius


def allowed(seconds: float, robot: Robot) -> float:
    return seconds * max(SPEED / robot.top_speed, 1.0)


def gathering(settings: SceneSettings, scenes: int, rng: np.random.Generator) -> tuple[World, float]:
    """`crossing` or `crowd`, with up to that many scenes, and its time limit."""
    is_crossing = settings.world == CROSSING_WORLD
    robot = settings.robot_model
    people = CROSSING_PEOPLE if is_crossing else CROWD_PEOPLE
    given = {"count": settings.people, "give_way": settings.give_way}
    people = dataclasses.replace(people, **{key: value for key, value in given.items() if value is not None})  # type: ignore[arg-type]
    seconds = allowed(CROSSING_SECONDS if is_crossing else CROWD_SECONDS, robot)
    scenes = max(min(scenes, int(MAX_SAMPLES * INTERVAL / seconds / max(people.count, 1))), 1)
    touching = robot.shape.reach + people.radius
    end, half_side = (CIRCLE, CIRCLE + 1) if is_crossing else (CROWD_TRIP / 2, CROWD_SIDE / 2)
    goals = GoalRule(points=np.array([[0.0, end]]), area=half_side * np.array([[-1.0, -1.0], [1.0, 1.0]]))
    world = World(settings.world, start=np.array([0.0, -end, np.pi / 2]), goals=goals)
    if not people.count:
        return world, seconds
    if is_crossing:
        positions = gatherings.across_circle(
            rng, people, CIRCLE, scenes, seconds, touching + gatherings.DISCOMFORT
        )
    else:
        clear = (-1j * end, touching + START_GAP)
        positions = gatherings.within_square(rng, people, CROWD_SIDE, scenes, seconds, clear)
    walks, openings = gatherings.in_turn(positions, people, rng)
    return dataclasses.replace(world, walks=walks, openings=openings), seconds


def street_episodes(world: World, robot: Robot, count: int, rng: np.random.Generator) -> np.ndarray:
    """Across the people's main direction, through the middle of their stream, from either side."""
    table = world.walks.table
    steps = np.diff(table["position"])[table["is_there"][:, 1:] & table["is_there"][:, :-1]]
    along = np.exp(0.5j * np.angle(np.sum(steps**2)))  # squared, so that opposite directions agree
    places = table["position"][table["is_there"]] / along
    first, last = np.percentile(places.real, STREET_MIDDLE)
    middle = np.median(places.imag)
    episodes = np.zeros(0, EPISODE)
    for _ in range(ATTEMPTS):
        drawn = np.zeros(count, EPISODE)
        centers = (rng.uniform(first, last, count) + 1j * middle) * along
        trips = 1j * along * rng.choice([-STREET_TRIP, STREET_TRIP], count)
        drawn["start"] = np.column_stack([as_pairs(centers - trips / 2), np.angle(trips)])
        drawn["goal"] = as_pairs(centers + trips / 2)
        drawn["clock"] = rng.choice(world.walks.early_times(), count)
        distances = np.abs(world.walks.positions(drawn["clock"]) - (centers - trips / 2)[:, None])
        is_calm = distances.min(axis=1) >= robot.shape.reach + RECORDED_RADIUS + STREET_GAP
        is_busy = np.isfinite(distances).sum(axis=1) >= min(
            STREET_PEOPLE, table["is_there"].sum(axis=0).max()
        )
        episodes = np.concatenate([episodes, drawn[is_calm & is_busy]])
        if len(episodes) >= count:
            return episodes[:count]
    raise InputError(f"{world.name}: it is too seldom busy, with nobody near the start, for {count} episodes")


def swap(robot: Robot, count: int, rounds: int, rng: np.random.Generator) -> tuple[World, np.ndarray, float]:
    """Robots on a circle head for the opposite points. Returns the world, each round's episodes and the time limit."""
    reach = robot.shape.reach
    circle = reach * max(CIRCLE / REACH, count * SWAP_SPACING / math.tau)
    angles = np.tile(math.tau * np.arange(count) / count, rounds)
    places = circle * np.exp(1j * angles)
    jitter = rng.uniform(-SWAP_JITTER, SWAP_JITTER, (len(places), 3)) * [reach, reach, 1]
    episodes = np.zeros(len(places), EPISODE)
    episodes["start"] = np.column_stack([as_pairs(places), np.angle(-places)]) + jitter
    # With an odd number, too, each takes a place that another has left.
    episodes["goal"] = as_pairs(circle * np.exp(1j * (angles + math.tau * (count // 2 or 0.5) / count)))
    area = (circle + 3 * reach) * np.array([[-1.0, -1.0], [1.0, 1.0]])
    return World("swap", goals=GoalRule(area=area)), episodes, allowed(SWAP_SECONDS * circle, robot)

"""People on open ground who head straight for their goals. Points are complex numbers.

Each function gives several scenes, as (scenes, people, times) positions that are `orca.INTERVAL` apart.
"""

import math
from collections.abc import Callable

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.people.orca import INTERVAL, Orca
from drillyard.nav.world.walks import Walks, make_walks
from drillyard.nav.world.world import Strollers

DISCOMFORT = 0.2  # m between two bodies at their starts
JITTER = 0.5  # m by which a start may lie off the circle, along x and along y
EASING = 1.0  # s; a person slows down within so much of its goal
ATTEMPTS = 1000


def across_circle(
    rng: np.random.Generator, people: Strollers, circle: float, scenes: int, seconds: float, kept_clear: float
) -> np.ndarray:
    """Each goes to the opposite point, and stays. None starts or ends within `kept_clear` of (0, ±circle)."""

    def on_circle() -> complex:
        return circle * np.exp(2j * np.pi * rng.random()) + complex(*rng.uniform(-JITTER, JITTER, 2))

    ends = 1j * circle * np.array([-1, 1])
    starts = np.array(
        [scattered(on_circle, people, ends, kept_clear, is_mirrored=True) for _ in range(scenes)]
    )
    return _walk(rng, people, starts, -starts, seconds, new_goals=None)


def within_square(
    rng: np.random.Generator,
    people: Strollers,
    side: float,
    scenes: int,
    seconds: float,
    clear: tuple[complex, float],
) -> np.ndarray:
    """Each has a new goal on arrival. None starts within `clear`, a centre and a radius."""

    def anywhere(count: int) -> np.ndarray:
        return rng.uniform(-side / 2, side / 2, (count, 2)) @ [1, 1j]

    center, distance = clear
    starts = np.array(
        [scattered(lambda: anywhere(1)[0], people, np.array([center]), distance) for _ in range(scenes)]
    )
    return _walk(rng, people, starts, anywhere(starts.size).reshape(starts.shape), seconds, anywhere)


def in_turn(scenes: np.ndarray, people: Strollers, rng: np.random.Generator) -> tuple[Walks, np.ndarray]:
    """The scenes one after another, so that one world holds them all, and the time at which each begins."""
    parted = np.pad(scenes, [(0, 0), (0, 0), (0, 1)], constant_values=np.nan)
    walks = make_walks(np.concatenate(parted, axis=1), INTERVAL, people.radius, people.give_way, rng)
    return walks, np.arange(len(scenes)) * parted.shape[2] * INTERVAL


def scattered(
    draw: Callable[[], complex],
    people: Strollers,
    avoided: np.ndarray,
    distance: float,
    is_mirrored: bool = False,
) -> np.ndarray:
    """A start for each person, apart from the others, and that distance from the `avoided` points."""
    starts = np.empty(0, complex)
    for _ in range(people.count):
        taken = np.r_[starts, -starts] if is_mirrored else starts
        for _ in range(ATTEMPTS):
            start = draw()
            is_apart = np.abs(taken - start).min(initial=np.inf) >= 2 * people.radius + DISCOMFORT
            if is_apart and np.abs(avoided - start).min(initial=np.inf) >= distance:
                break
        else:
            raise InputError(f"people: there is room for only about {len(starts)} of the {people.count}")
        starts = np.append(starts, start)
    return starts


def _walk(
    rng: np.random.Generator,
    people: Strollers,
    starts: np.ndarray,
    goals: np.ndarray,
    seconds: float,
    new_goals: Callable[[int], np.ndarray] | None,
) -> np.ndarray:
    speeds = rng.uniform(*people.speeds, starts.shape)
    groups = [Orca(start, people.radius, speed) for start, speed in zip(starts, speeds, strict=True)]
    positions = np.empty((*starts.shape, math.ceil(seconds / INTERVAL) + 2), np.complex64)
    now = starts
    for step in range(positions.shape[2]):
        positions[..., step] = now
        if new_goals:
            has_arrived = np.abs(goals - now) < people.radius
            goals[has_arrived] = new_goals(has_arrived.sum())
        to_goal = goals - now
        preferred = to_goal * np.minimum(speeds / np.maximum(np.abs(to_goal), 1e-9), 1 / EASING)
        now = np.array([group.step(wish) for group, wish in zip(groups, preferred, strict=True)])
    return positions

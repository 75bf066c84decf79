"""Episodes whose starts or goals a caller of `reset` chooses."""

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.task.placement import ATTEMPTS, LEAST_CANDIDATES, Placement

# What a drawn episode is worth for each thing that suits it. Each outweighs all those after it.
CONNECTED = 4
CALM = 2
FAR_ENOUGH = 1


def with_chosen_ends(placement: Placement, drawn: np.ndarray, chosen: dict[str, np.ndarray]) -> np.ndarray:
    """The `drawn` episodes of one world, with the `chosen` (n, 3) "start", (n, 2) "goal", or both.

    What is not chosen is drawn again until it suits: a goal in reach but not at hand, and no mover near the start.
    """
    episodes = drawn.copy()
    for name, values in chosen.items():
        _require_free(placement, name, values)
        episodes[name] = values
    free_fields = [field for field in ("start", "goal", "clock") if field not in chosen]
    rng = np.random.default_rng(drawn["noise_seed"][0])
    merits = _merits(placement, episodes, chosen)
    for _ in range(ATTEMPTS):
        (pending,) = (merits < CONNECTED + CALM + FAR_ENOUGH).nonzero()
        if not len(pending):
            break
        pending = np.resize(pending, max(len(pending), LEAST_CANDIDATES))
        tried = episodes[pending]
        tried[free_fields] = placement.candidates(rng, len(pending))[free_fields]
        tried_merits = _merits(placement, tried, chosen)
        np.maximum.at(merits, pending, tried_merits)
        is_best = tried_merits == merits[pending]
        episodes[pending[is_best]] = tried[is_best]
    if merits.min() < CONNECTED:
        ends = {name: f"the {name} {point_text(values[merits.argmin()])}" for name, values in chosen.items()}
        raise InputError(
            f"reset: in {placement.world.name} no way leads from {ends.get('start', 'a usual start')} "
            f"to {ends.get('goal', 'any usual goal')}"
        )
    return episodes


def point_text(values: np.ndarray) -> str:
    return f"({values[0]:g}, {values[1]:g})"


def _require_free(placement: Placement, name: str, values: np.ndarray) -> None:
    world = placement.world
    points = values[:, :2]
    low, high = world.bounds
    is_outside = ((points < low) | (points > high)).any(axis=1)
    if is_outside.any():
        raise InputError(
            f"reset option {name}: {point_text(points[is_outside.argmax()])} is outside {world.name}, "
            f"which spans {point_text(low)} to {point_text(high)}"
        )
    clearances = placement.start_clearance(values) if name == "start" else world.clearance(points)
    worst = clearances.argmin()
    if clearances[worst] < placement.space.radius:
        raise InputError(
            f"reset option {name}: {point_text(points[worst])} is {max(clearances[worst], 0):.2f} m from an "
            f"obstacle in {world.name}, and the robot needs {placement.space.radius:.2f} m"
        )


def _merits(placement: Placement, episodes: np.ndarray, chosen: dict[str, np.ndarray]) -> np.ndarray:
    starts = episodes["start"][:, :2]
    goals = episodes["goal"]
    is_far_enough = np.linalg.norm(goals - starts, axis=1) >= placement.world.goals.min_distance
    is_far_enough |= "start" in chosen and "goal" in chosen
    is_connected = placement.space.connects(goals, starts)
    if "goal" not in chosen:
        is_connected &= placement.has_goal_room(goals)
    is_calm = placement.is_calm(starts, episodes["clock"])
    return CONNECTED * is_connected + CALM * is_calm + FAR_ENOUGH * is_far_enough

"""From a scan's moving returns to legs and bodies. Points are complex numbers."""

import numpy as np

from drillyard.nav.perception.tracks import Sighting

SURFACE_JUMP = 0.12  # m between neighbouring returns; a larger one begins another thing
SMALLEST_PART = 0.03  # m in radius
WIDEST = 0.75  # a part's radius, in the widths that show of it
LEG_RADIUS = 0.15  # m, at most, with the beams' width
STRIDE = 0.65  # m between a person's legs, at most
MOST_PARTS = 64  # the nearest are followed
# Metres. Two legs that stand still are told from furniture by their sizes, and by the room round them.
LEG_WIDTHS = (0.08, 0.19)
STANCES = (0.16, 0.45)  # between their middles
ELBOW_ROOM = 1.5
STANDING_SIGHT = 3.0

# A leg, a body, or what shows of one, with the number of its returns that have changed.
PART = np.dtype([("center", complex), ("radius", float), ("changed", int)])
Part = tuple[complex, float, int]


def find_parts(returns: np.ndarray, has_changed: np.ndarray, lidar: complex, increment: float) -> np.ndarray:
    """A PART for each run of returns: the disc that fills the same angle and is as near.

    Unlike the returns' mean, that stays put as the robot passes.
    """
    offsets = returns - lidar
    ranges = np.abs(offsets)
    before = np.concatenate([offsets[-1:], offsets[:-1]])
    (firsts,) = (np.abs(offsets - before) > SURFACE_JUMP + 2 * increment * ranges).nonzero()
    if not len(firsts):
        firsts = np.zeros(1, int)
    lasts = np.append(firsts[1:], firsts[0]) - 1  # the scan may begin within a run
    nearest = np.minimum.reduceat(ranges, firsts)
    nearest[-1] = min(nearest[-1], ranges[: firsts[0]].min(initial=np.inf))
    spans = np.angle(offsets[lasts] / offsets[firsts])
    sines = np.minimum(np.sin((np.abs(spans) + increment) / 2), 0.9)
    widths = np.abs(offsets[lasts] - offsets[firsts]) + increment * nearest
    # A flat face close by fills the angle of a far larger disc than it is.
    radii = np.maximum(np.minimum(nearest * sines / (1 - sines), WIDEST * widths), SMALLEST_PART)
    centers = lidar + (nearest + radii) * np.exp(1j * (np.angle(offsets[firsts]) + spans / 2))
    parts = np.empty(len(firsts), PART)
    parts["center"] = centers
    parts["radius"] = radii
    parts["changed"] = np.add.reduceat(has_changed, firsts, dtype=int)
    return parts[nearest.argsort()[:MOST_PARTS]]


def belongs(part: Part, others: list[Part]) -> bool:
    """Whether it is the first of a thing, or its other leg."""
    if len(others) != 1:
        return not others
    (center, radius, _), (other_center, other_radius, _) = part, others[0]
    return max(radius, other_radius) < LEG_RADIUS and abs(center - other_center) < STRIDE


def paired(parts: list[Part]) -> list[list[Part]]:
    things: list[list[Part]] = []
    for part in parts:
        thing = next((thing for thing in things if belongs(part, thing)), None)
        if thing:
            thing.append(part)
        else:
            things.append([part])
    return things


def sighting_of(parts: list[Part]) -> Sighting:
    centers, radii, changed = zip(*parts, strict=True)
    return Sighting(sum(centers) / len(parts), sum(radii), len(parts), max(changed))


def standing_legs(returns: np.ndarray, lidar: complex, increment: float) -> list[Sighting]:
    """The pairs of legs among a scan's returns, in their order."""
    returns = returns[np.abs(returns - lidar) < STANDING_SIGHT + ELBOW_ROOM]
    if len(returns) < 4:
        return []
    # They begin at the widest gap, so that no pair is cut in two.
    returns = np.roll(returns, -np.abs(returns - np.roll(returns, 1)).argmax())
    found = []
    for thing in np.split(returns, np.flatnonzero(np.abs(np.diff(returns)) > STANCES[1]) + 1):
        distance = abs(thing[0] - lidar)
        if (
            len(thing) < 4
            or distance > STANDING_SIGHT
            or abs(thing[-1] - thing[0]) > STANCES[1] + LEG_WIDTHS[1]
        ):
            continue
        steps = np.abs(np.diff(thing))
        left, right = np.split(thing, [steps.argmax() + 1])
        spacing = increment * distance
        widths = np.array([abs(leg[-1] - leg[0]) + spacing for leg in (left, right)])
        middle = (left.mean() + right.mean()) / 2
        are_legs = LEG_WIDTHS[0] < widths.min() and widths.max() < LEG_WIDTHS[1] and steps.max() > 2 * spacing
        is_alone = np.count_nonzero(np.abs(returns - middle) < ELBOW_ROOM) == len(thing)
        if are_legs and is_alone and STANCES[0] < abs(left.mean() - right.mean()) < STANCES[1]:
            found.append(Sighting(complex(middle), widths.sum() / 2, parts=2, changed=0))
    return found

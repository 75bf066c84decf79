"""The numbers from which another program builds an arm's observations, by the formulas of docs/onnx.md."""

import itertools
import math
from typing import Any

from drillyard.arm import Arm
from drillyard.arm.collision.model import CollisionModel, links_of
from drillyard.arm.geometry.capsules import END_POINT, RADIUS, START_POINT
from drillyard.reach.guard import HORIZON


def arm_constants(arm: Arm) -> dict[str, Any]:
    """JSON values."""
    return {
        "reach": arm.reach,
        "origins": arm.origins.tolist(),
        "slides": arm.slides.tolist(),
        "lower": arm.lower.tolist(),
        "upper": arm.upper.tolist(),
        "max_speed": arm.max_speed.tolist(),
        "levers": arm.levers.tolist(),
    } | _shape(arm.collision_model)


def _shape(model: CollisionModel) -> dict[str, Any]:
    """The capsules and the pairs of them that count, without the shells, which only make a search quicker."""
    links = links_of(model.first).tolist()
    rows = [row for row in range(len(links)) if row not in model.first]
    capsules = [
        {
            "frame": links[row],
            "start": model.capsules[row, START_POINT].tolist(),
            "end": model.capsules[row, END_POINT].tolist(),
            "radius": model.capsules[row, RADIUS],
            "lift": model.lifts[row] if math.isfinite(model.lifts[row]) else None,  # JSON has no infinity
        }
        for row in rows
    ]
    pairs = []
    for (inner, inner_row), (outer, outer_row) in itertools.combinations(enumerate(rows), 2):
        counts_below = model.counts_below[outer_row, inner_row]
        are_apart = links[outer_row] - links[inner_row] > 1
        if are_apart and counts_below > -math.inf:
            pairs.append([inner, outer, min(counts_below, HORIZON)])
    return {"capsules": capsules, "pairs": pairs}

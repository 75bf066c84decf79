"""Checks that the coordinates in a scene suit the demonstration and the arm."""

import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm import Arm
from drillyard.core.errors import InputError
from drillyard.dmp.primitive.trajectory import in_space

CENTIMETRES_PER_METRE = 100


def placed(points: ArrayLike, dimensions: int, what: str) -> np.ndarray:
    """`points` as (..., 3), if they have at least the demonstration's `dimensions`. `what` names them."""
    if not dimensions <= np.shape(points)[-1] <= 3:
        raise InputError(f"{what} needs {dimensions} coordinates, like the demonstration")
    return in_space(points)


def require_metres(positions: np.ndarray, arm: Arm, what: str, max_reaches: float) -> None:
    """Refuse `positions` (count, 3) if most lie beyond `max_reaches` times the arm's reach."""
    is_finite = np.isfinite(positions).all(axis=1)
    if not is_finite.any():
        return
    typical = np.median(np.linalg.norm(positions[is_finite], axis=1))
    if typical > max_reaches * arm.reach:
        unit = "centimetres" if typical < CENTIMETRES_PER_METRE * arm.reach else "millimetres"
        raise InputError(
            f"{what} look like {unit}: they lie about {typical:.3g} m from the base of the {arm.name}, "
            f"which reaches at most {arm.reach:.2g} m; give them in metres, in the base's frame"
        )

"""Whatever moves, as simulators and trackers both report it. It needs NumPy alone."""

import numpy as np

from drillyard.nav.robot.frames import as_points

# A person, a robot or anything else that moves, as a disc. One with a radius of 0 fills a place in an array.
MOVER = np.dtype(
    [
        ("center", np.complex64),
        ("velocity", np.complex64),
        ("radius", np.float32),
        ("usual_speed", np.float32),  # its highest, fading; one that is slower may be about to turn
    ]
)
SPEED_MEMORY = 2.5  # s, in which the usual speed fades


def movers_seen_from(movers: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """(n, k) of MOVER, each row in the frame of one of (n, 3) poses. The velocities stay those over the ground."""
    to_robot = np.exp(-1j * poses[:, 2:])
    seen = movers.copy()
    seen["center"] = (movers["center"] - as_points(poses)[:, None]) * to_robot
    seen["velocity"] *= to_robot
    return seen

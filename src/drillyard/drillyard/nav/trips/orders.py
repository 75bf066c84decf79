"""What a robot is told to do: to pass some places and stop at the last, or to keep to a path."""

from typing import NamedTuple

import numpy as np

from drillyard.nav.robot.frames import planar


class Leg(NamedTuple):
    """(n, 3) points in one frame, which by default is the odometry's, and the yaw at the last of them."""

    points: np.ndarray
    yaw: float | None = None
    frame: str = ""

    @property
    def end(self) -> np.ndarray:
        """x and y."""
        return self.points[-1, :2]

    def moved(self, frame: str, own_frame: np.ndarray) -> "Leg":
        """The same in `frame`, in which its own has this (4, 4) pose."""
        points = self.points @ own_frame[:3, :3].T + own_frame[:3, 3]
        _, _, turn = planar(own_frame)
        return Leg(points, None if self.yaw is None else self.yaw + turn, frame)


class Order(NamedTuple):
    """The pilot finds its own way to each leg's end in turn, unless the one leg `is_path`."""

    legs: list[Leg]
    is_path: bool = False

"""Tells what moves from a robot's earlier scans, whatever the robot itself did meanwhile. It needs NumPy alone."""

import numpy as np

from drillyard.nav.robot.frames import as_points

DEPTH = 4  # scans between the two that are compared
NOISE = 0.02  # m


class ScanHistory:
    """The last scans of `count` robots. Their rays are evenly spaced, at `angles`, from the point `center`."""

    def __init__(self, count: int, angles: np.ndarray, center: complex, horizon: float) -> None:
        self.ranges = np.zeros((count, DEPTH, len(angles)), np.float32)
        self.poses = np.zeros((count, DEPTH, 3))
        self.scans = np.zeros(count, int)  # since each robot's history was cleared
        self._directions = np.exp(1j * angles).astype(np.complex64)
        self._first_angle = np.float32(angles[0])
        self._center = center
        self._horizon = np.float32(horizon)

    def clear(self, robots: np.ndarray) -> None:
        self.scans[robots] = 0

    def snapshot(self) -> dict[str, np.ndarray]:
        """All of its state, not copied."""
        return {"ranges": self.ranges, "poses": self.poses, "scans": self.scans}

    def intrusions(self, robots: np.ndarray, ranges: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """(robots, rays): how many metres each return lies within what the oldest scan showed to be free.

        That is 0 for whatever stands still or draws away. The new scans then take the oldest ones' place.
        """
        rays = ranges.shape[1]
        ranges = np.minimum(ranges, self._horizon)
        scans = self.scans[robots]
        if not scans.all():
            is_first = scans == 0
            self.ranges[robots[is_first]] = ranges[is_first, None]
            self.poses[robots[is_first]] = poses[is_first, None]
        oldest = (robots, scans % DEPTH)
        old_ranges = self.ranges[oldest]
        old_poses = self.poses[oldest]
        self.ranges[oldest] = ranges
        self.poses[oldest] = poses
        self.scans[robots] = scans + 1

        turn = np.exp(1j * (poses[:, 2] - old_poses[:, 2]))
        shift = (as_points(poses) - as_points(old_poses)) * np.exp(-1j * old_poses[:, 2]) + self._center * (
            turn - 1
        )
        seen_then = (
            ranges * self._directions * turn.astype(np.complex64)[:, None]
            + shift.astype(np.complex64)[:, None]
        )
        bearings = np.arctan2(seen_then.imag.copy(), seen_then.real.copy()) - self._first_angle
        ray_before = (bearings * np.float32(rays / (2 * np.pi)) + rays).astype(np.int32) % rays
        # Between two rays, only what is nearer than both their ends was seen to be free.
        free = np.minimum(old_ranges, np.concatenate([old_ranges[:, 1:], old_ranges[:, :1]], axis=1))
        depths = (
            free.ravel().take(ray_before + rays * np.arange(len(robots))[:, None]) - np.abs(seen_then) - NOISE
        )
        return np.maximum(depths, 0) * (ranges < self._horizon)

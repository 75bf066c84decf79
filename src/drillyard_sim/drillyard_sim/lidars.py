"""Lidars to imitate, with the habits that their drivers have."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sensor_msgs.msg import LaserScan

from drillyard.nav.robot.model import RANGE_MAX, RANGE_MIN
from drillyard_ros.messages import packed


@dataclass(frozen=True)
class Lidar:
    beams: tuple[int, int] = (360, 360)  # the fewest and the most in a scan
    rate: float = 5.0
    sees: tuple[float, float] = (RANGE_MIN, RANGE_MAX)
    claims: tuple[float, float] = (RANGE_MIN, RANGE_MAX)  # range_min and range_max
    no_return: tuple[float, ...] = (np.inf,)
    too_near: float = -np.inf
    lost_share: float = 0.0
    lost_run: int = 1  # beams that are lost together
    latest_start: float = 0.0  # angle_min wanders up to this, and the scan is that much shorter

    def scan(
        self, cast: Callable[[np.ndarray, float], np.ndarray], noise: float, rng: np.random.Generator
    ) -> LaserScan:
        """`cast` gives the true ranges at some angles, up to a reach."""
        count = int(rng.integers(self.beams[0], self.beams[1] + 1))
        first = rng.uniform(0, self.latest_start)
        increment = (2 * np.pi - first) / count
        ranges = cast(first + increment * np.arange(count), self.sees[1]) + rng.normal(0, noise, count)
        lost = ranges > self.sees[1]
        if self.lost_share:
            lost |= (rng.random(count) < self.lost_share).repeat(self.lost_run)[:count]
        ranges[ranges < self.sees[0]] = self.too_near
        ranges[lost] = rng.choice(self.no_return)
        return self.message(ranges, first, increment)

    def message(self, ranges: np.ndarray, first: float, increment: float) -> LaserScan:
        return LaserScan(
            angle_min=float(first),
            angle_max=float(first + increment * (len(ranges) - 1)),
            angle_increment=float(increment),
            scan_time=1 / self.rate,
            range_min=self.claims[0],
            range_max=self.claims[1],
            ranges=packed(ranges),
        )


LIDARS = {
    "ideal": Lidar(),
    "lds01": Lidar(no_return=(0.0,), too_near=0.0, lost_share=0.1, lost_run=5),
    "lds02": Lidar((240, 460), 5.0, (0.16, 8.0), (0.0, 100.0), (np.nan,), np.nan, 0.1, latest_start=0.6),
    "lds03": Lidar((390, 410), 10.0, (0.1, 12.0), (0.1, 100.0), (np.nan, 0.0), 0.0, 0.1),
}

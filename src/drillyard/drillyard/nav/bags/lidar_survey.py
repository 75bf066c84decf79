"""What a bag's scans tell of the lidar that took them."""

import collections
import math

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.bags.timing import Tally
from drillyard.nav.robot.lidar import Lidar, RawScan
from drillyard.nav.robot.scans import Scan

SAME_SURFACE = 0.05  # m between two returns
FARTHEST_LIMIT = 1000.0  # m; some drivers claim an infinite range
USUAL_SHARE = 0.05  # of the readings without a return; a rarer way to say so is no habit
ANY_LIDAR = Lidar()


class LidarSurvey:
    """Angles are in the lidar's own frame. Scans that the driver could not use are only counted."""

    def __init__(self) -> None:
        self.fault = ""  # why the last unusable scan was so
        self.usable = 0
        self.beams = Tally()
        self.range_min = Tally()
        self.range_max = Tally()
        self.field_of_view = 0.0  # rad, of the widest scan
        self.middle = 0.0  # rad; the direction on which that is centred
        self.farthest = 0.0  # m
        self._readings = 0
        self._invalid = 0
        self._on_surfaces = 0
        self._lost_on_surfaces = 0
        self._no_returns: collections.Counter[str] = collections.Counter()

    @property
    def invalid_share(self) -> float:
        return self._invalid / self._readings

    @property
    def lost_share(self) -> float:
        """Of the beams between two returns from one surface, the share that returned nothing."""
        return self._lost_on_surfaces / max(self._on_surfaces, 1)

    @property
    def no_return(self) -> list[str]:
        """What it sends where it sees nothing, in the words of `Habits`; the most common comes first."""
        least = USUAL_SHARE * self._no_returns.total()
        return [word for word, count in self._no_returns.most_common() if count > least]

    def add(self, raw: RawScan) -> None:
        try:
            scan = Scan(raw, ANY_LIDAR)
        except InputError as error:
            self.fault = str(error)
            return
        count = len(scan.ranges)
        if count < 2:
            self.fault = "the scan has fewer than two readings"
            return
        self.usable += 1
        self.beams.add(count)
        self.range_min.add(max(raw.range_min, 0))
        self.range_max.add(min(raw.range_max, FARTHEST_LIMIT))
        self._readings += count
        self._invalid += int(np.count_nonzero(~scan.valid))
        self._note_view(raw, count)
        self._note_returns(scan.ranges)
        self._no_returns["zero"] += int(np.count_nonzero(raw.ranges == 0))
        self._no_returns["nan"] += int(np.count_nonzero(np.isnan(raw.ranges)))
        self._no_returns["inf"] += int(np.count_nonzero(raw.ranges > raw.range_max))

    def _note_view(self, raw: RawScan, count: int) -> None:
        sweep = (count - 1) * raw.angle_increment
        # A scan all round may end a beam or two short of its beginning.
        is_all_round = abs(sweep) + 2.5 * abs(raw.angle_increment) >= math.tau
        width = math.tau if is_all_round else abs(sweep)
        if width > self.field_of_view:
            self.field_of_view = width
            self.middle = 0.0 if is_all_round else math.remainder(raw.angle_min + sweep / 2, math.tau)

    def _note_returns(self, ranges: np.ndarray) -> None:
        returns = np.where(np.isfinite(ranges), ranges, np.nan)
        self.farthest = float(np.nanmax(returns, initial=self.farthest))
        is_on_surface = np.abs(returns[2:] - returns[:-2]) < SAME_SURFACE
        self._on_surfaces += int(np.count_nonzero(is_on_surface))
        self._lost_on_surfaces += int(np.count_nonzero(is_on_surface & np.isnan(returns[1:-1])))

"""The times at which a pilot would have held the robot."""

import collections
import dataclasses

from drillyard.nav.drive.status import Hold

MAX_LISTED = 10_000  # further holds are only counted
SENSOR_FAULTS = (
    Hold.STALE_SCAN,
    Hold.STALE_ODOMETRY,
    Hold.LATE_SCAN,
    Hold.LATE_ODOMETRY,
    Hold.UNUSABLE_SCAN,
    Hold.BLIND,
    Hold.COVERED,
)


@dataclasses.dataclass
class HeldSpell:
    hold: Hold
    reason: str  # in words
    start: float  # s since the bag's start
    end: float
    scans: int = 0  # that came meanwhile


class HoldLog:
    def __init__(self) -> None:
        self.spells: list[HeldSpell] = []
        self.count = 0
        self.scans = 0
        self.held_scans: collections.Counter[Hold] = collections.Counter()
        self.current: HeldSpell | None = None
        self.seconds = 0.0

    @property
    def sensor_fault_scans(self) -> int:
        return sum(self.held_scans[hold] for hold in SENSOR_FAULTS)

    def note(self, now: float, hold: Hold | None, reason: str = "") -> None:
        """The robot is held for this from now on; or with None, it is free."""
        if self.current:
            self.seconds += now - self.current.end
            self.current.end = now
            if self.current.hold is hold:
                self.current.reason = reason or self.current.reason  # a lag is known better by now
                return
        self.current = HeldSpell(hold, reason or hold.value, now, now) if hold else None
        if self.current:
            self.count += 1
            if len(self.spells) < MAX_LISTED:
                self.spells.append(self.current)

    def count_scan(self) -> None:
        """Call this after noting what became of the scan."""
        self.scans += 1
        if self.current:
            self.current.scans += 1
            self.held_scans[self.current.hold] += 1

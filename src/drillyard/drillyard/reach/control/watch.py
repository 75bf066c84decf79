"""Decides whether an arm's reported joints may be acted on: they must be fresh, and follow the commands."""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from drillyard.arm import Arm

TOLERANCE = 0.004  # rad or m; noise, and an encoder's steps
LEAST_SHARE = 0.5  # of a commanded motion; a joint may also overdo one by as much
COUPLING = 0.05  # the share of one joint's motion by which it may drag another along
# The spans over which motion is compared, in units of `max_lag`. A slow creep shows only in a long one.
WINDOWS = (1.5, 3.0, 8.0)
HISTORY_SECONDS = 20.0
_LAGS = np.linspace(0, 1, 5)  # the lags that are tried, in units of `max_lag`


class JointTrack:
    """One joint's position over time: straight between samples, and constant before and after them."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.positions: list[float] = []

    def add(self, time: float, position: float) -> None:
        while self.times and self.times[-1] >= time:
            del self.times[-1], self.positions[-1]
        self.times.append(time)
        self.positions.append(position)
        if time - self.times[0] > 2 * HISTORY_SECONDS:
            outdated = bisect.bisect(self.times, time - HISTORY_SECONDS) - 1
            del self.times[:outdated], self.positions[:outdated]

    def at(self, time: float) -> float:
        after = bisect.bisect(self.times, time)
        if after in (0, len(self.times)):
            return self.positions[max(after - 1, 0)]
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        return self.positions[after - 1] + share * (self.positions[after] - self.positions[after - 1])

    def first_motion(self) -> float:
        """When it first left its first position; infinity if it has not."""
        pairs = zip(self.times, self.positions, strict=True)
        return next((time for time, at in pairs if abs(at - self.positions[0]) > TOLERANCE), math.inf)


class Joint:
    """What one joint reports. Its stamps may be on a clock that is any fixed time from ours."""

    def __init__(self, name: str, is_endless: bool) -> None:
        self.name = name
        self.is_endless = is_endless
        self.position = math.nan
        self.arrival = -math.inf
        # The least time from a stamp to its arrival: the clocks' gap, and any steady lag.
        self.offset = math.inf
        self.delay = 0.0  # by how much the last report took longer than that
        self.track = JointTrack()

    def note(self, position: float, stamp: float, now: float) -> None:
        transit = now - stamp if stamp else 0.0
        self.offset = min(self.offset, transit)
        self.delay = transit - self.offset
        self.arrival = now
        if self.is_endless and math.isfinite(position - self.position):  # some drivers wrap it round
            position -= math.tau * round((position - self.position) / math.tau)
        self.position = position
        if math.isfinite(position):
            self.track.add(now - self.delay, position)


class JointWatch:
    """All times are seconds on the caller's clock.

    Stamps alone cannot tell reports that are steadily late from a clock that is offset. So the reported motion
    is also compared with the commanded one, which finds late reports, frozen ones and a blocked arm alike.
    """

    def __init__(self, arm: Arm, names: Sequence[str], stale_after: float, max_lag: float) -> None:
        self._endless = dict(zip(names, arm.endless.tolist(), strict=True))
        self._stale_after = stale_after
        self._max_lag = max_lag
        self.forget()

    def forget(self) -> None:
        """Begin anew, with the arm at rest. Clocks may have been set since the last motion."""
        self._joints = {name: Joint(name, is_endless) for name, is_endless in self._endless.items()}
        self._commanded = [JointTrack() for _ in self._joints]  # how far the commands have taken each joint
        self._travel = np.zeros(len(self._joints))
        self._command = np.zeros(len(self._joints))
        self._command_time = 0.0

    def note_report(self, names: Sequence[str], positions: Sequence[float], stamp: float, now: float) -> None:
        """Joints may come in any order, among others, and from several senders. A stamp of 0 is none."""
        for name, position in zip(names, positions, strict=False):
            if name in self._joints:
                self._joints[name].note(position, stamp, now)

    def note_command(self, speeds: np.ndarray, now: float) -> None:
        self._travel += self._command * (now - self._command_time)
        self._command = speeds
        self._command_time = now
        for track, travel in zip(self._commanded, self._travel.tolist(), strict=True):
            track.add(now, travel)

    @property
    def reported(self) -> np.ndarray:
        """The last positions (n,), with endless joints counted on through their turns."""
        return np.array([joint.position for joint in self._joints.values()])

    @property
    def has_moved(self) -> bool:
        """Whether any joint has been seen to move since `forget`."""
        tracks = [joint.track for joint in self._joints.values() if joint.track.times]
        return any(track.first_motion() < math.inf for track in tracks)

    @property
    def stamps_behind(self) -> float:
        """By how many seconds the stamps trail our clock, at the least."""
        return max(joint.offset for joint in self._joints.values())

    def estimate(self, now: float) -> np.ndarray:
        """The positions (n,) now: the reported ones, and what has been commanded since."""
        since = [
            self._commanded_at(index, now) - self._commanded_at(index, joint.track.times[-1])
            for index, joint in enumerate(self._joints.values())
        ]
        return self.reported + since

    def lag(self) -> float:
        """Seconds from the first commanded motion to the first reported one; infinity until there is one."""
        reported = min(joint.track.first_motion() for joint in self._joints.values())
        commanded = min(track.first_motion() for track in self._commanded)
        return reported - commanded if math.isfinite(reported + commanded) else math.inf

    def report_fault(self, now: float) -> str:
        """Why the reports must not be acted on; empty if they may be."""
        limit = self._stale_after
        joints = self._joints.values()
        delay = max(joint.delay for joint in joints)
        faults = {
            "has no position of": [math.isinf(joint.arrival) for joint in joints],
            "has a position that is not finite for": [not math.isfinite(joint.position) for joint in joints],
            f"has been silent for over {limit:g} s on": [now - joint.arrival > limit for joint in joints],
            f"now comes {delay:.2f} s late for": [joint.delay > limit for joint in joints],
        }
        for fault, flags in faults.items():
            if any(flags):
                return f"joint_states {fault} {', '.join(np.compress(flags, list(self._joints)))}"
        return ""

    def following_fault(self) -> str:
        """Names a joint whose reported motion no lag up to `max_lag` explains; empty if there is none."""
        for window in WINDOWS:
            span = window * self._max_lag
            asked = np.array([self._asked_moves(index, span) for index in range(len(self._joints))])
            slack = TOLERANCE + COUPLING * np.abs(asked).min(axis=1).max()
            lowest = (asked - LEAST_SHARE * np.abs(asked)).min(axis=1) - slack
            highest = (asked + LEAST_SHARE * np.abs(asked)).max(axis=1) + slack
            for index, joint in enumerate(self._joints.values()):
                moved = joint.position - joint.track.at(joint.track.times[-1] - span)
                if not lowest[index] <= moved <= highest[index]:
                    return f"{joint.name} moved {moved:.3f} where it was told {asked[index, 0]:.3f}"
        return ""

    def _asked_moves(self, index: int, span: float) -> list[float]:
        """For each lag, what a joint was told to move in the `span` before its last report."""
        track = list(self._joints.values())[index].track
        end = track.times[-1]
        start = max(end - span, track.times[0])
        lags = (self._max_lag * _LAGS).tolist()
        return [self._commanded_at(index, end - lag) - self._commanded_at(index, start - lag) for lag in lags]

    def _commanded_at(self, index: int, time: float) -> float:
        if time >= self._command_time:  # a controller keeps its last command
            return float(self._travel[index] + self._command[index] * (time - self._command_time))
        return self._commanded[index].at(time)

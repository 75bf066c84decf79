"""How late the odometry and the scans are, found from what they show.

Stamps cannot tell a late stream from one whose clock is merely offset. But the odometry must show what we
commanded, and the scans what the odometry shows. Each lag is the shift in time that makes them agree.
"""

import collections
import math

import numpy as np

from drillyard.nav.perception.profiles import degree_of, points_of
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.trips.tracks import DISTANCE, POSE, TIME, CommandTrack, Track, at_times, poses_at

LONGEST_LAG = 3.0
# The last one stands for a stream that shows no motion at all.
LAGS = np.r_[np.linspace(0, LONGEST_LAG, 31), np.inf]
INTERVAL = 0.2  # s between the moments that are compared
COMPARED_INTERVALS = 8
SETTLING = 0.3  # s after a gap, in which queued messages arrive all at once
RECOVERY = 0.3  # s by which a stream's stamps must catch up before it is tried again
VELOCITY_SPAN = 0.1  # s
JITTER_SPAN = 1.0  # s of messages, of which the promptest shows when the others were due
LONGEST_JITTER = 0.15  # s
# The streams are taken to be on one clock if their stamps make a scan this much younger than its lag does, in s.
# To take it for too old is the safer error, since what is ahead then seems nearer.
SAME_CLOCK = (-0.25, 0.12)

LEVER = 0.1  # m; a turn counts as the way of a wheel this far out
GAINS = (0.4, 1.3)  # real over commanded motion; a simulation may run slower than real time
ODOMETRY_TOLERANCE = 0.005  # m
SCAN_TOLERANCE = 0.006  # m, in the mean range
MAX_RANGE_ERROR = 0.1  # m; beyond it, two readings are of different things
EXPLAINED = 0.035  # m; a scan that no lag fits better than this, as in a crowd, says nothing
MIN_POINTS = 20
MISFIT_SHARE = 0.3  # a lag is ruled out once it fits worse than the best by this share, and the tolerance


class Stream:
    """One sensor's messages: when the last one came, and how late they are."""

    def __init__(self, timeout: float) -> None:
        self.arrival = -math.inf
        self.due = -math.inf  # when the last would have come, had it been as prompt as any of late
        self.steady_since = -math.inf
        self.has_shown_motion = False
        # The arrival and age of each recent message that was prompter than all since, so the first is the promptest.
        self._ages: collections.deque[tuple[float, float]] = collections.deque()
        self._timeout = timeout
        self.stamp = 0.0
        self._last_stamp = 0.0
        self._lag_index = 0
        self._age_at_estimate = 0.0

    @property
    def lag(self) -> float:
        """Seconds from a command until this stream shows it; no more than the evidence demands."""
        return float(LAGS[self._lag_index])

    def is_stale(self, now: float) -> bool:
        return now - self.arrival > self._timeout

    def admit(self, stamp: float, now: float) -> bool:
        """Whether a message is news. One whose stamp repeats is not, nor for a while one whose stamp went back.

        The robot then stands, as for any stale stream, until a clock that was set back is accepted.
        """
        repeats = stamp == self._last_stamp
        self._last_stamp = stamp
        went_back = stamp <= self.stamp and now - self.arrival < 2 * self._timeout
        if stamp and (repeats or went_back):
            return False
        if self.is_stale(now):
            self.steady_since = now + SETTLING
            self.has_shown_motion = False
        self.arrival = now
        self.stamp = stamp
        self.due = max(now - self._jitter(), self.due)
        if self.lag > self._timeout and self._age < self._age_at_estimate - RECOVERY:
            self.doubt(now)
        return True

    def doubt(self, now: float) -> None:
        """Begin to measure afresh."""
        self.has_shown_motion = False
        if self.lag > self._timeout:
            self._lag_index = 0
            self.steady_since = now + SETTLING

    def weigh(self, errors: np.ndarray, tolerance: float) -> None:
        """Keep the estimate if it fits; else take the shortest that does. `errors` has one for each of LAGS."""
        fits = errors <= errors.min() + tolerance
        self.has_shown_motion |= not fits[-1]
        if not fits[self._lag_index]:
            # A stream that shows no motion is at least as late as we thought.
            shortest = self._lag_index if fits[-1] else 0
            self._lag_index = shortest + int(fits[shortest:].argmax())
            self._age_at_estimate = self._age

    def _jitter(self) -> float:
        """How much longer the last message took than the promptest. A fast robot would see all else shift by it."""
        ages = self._ages
        while ages and ages[-1][1] >= self._age:
            ages.pop()
        ages.append((self.arrival, self._age))
        while ages[0][0] < self.arrival - JITTER_SPAN:
            ages.popleft()
        return min(self._age - ages[0][1], LONGEST_JITTER)

    @property
    def _age(self) -> float:
        """Only its changes mean anything, since it includes the offset between the two clocks."""
        return self.arrival - self.stamp if self.stamp else 0.0


class Lags:
    """Times are seconds on our own clock. Poses are the robot's, in the odometry's frame."""

    def __init__(self, lidar_position: tuple[float, float], timeout: float) -> None:
        self.odometry = Stream(timeout)
        self.scans = Stream(timeout)
        self._mount = complex(*lidar_position)
        self._commanded = CommandTrack()
        self._measured = Track()
        self._set_off = math.inf
        self._next_weighing = -math.inf
        self._compared: collections.deque[tuple[float, np.ndarray]] = collections.deque(maxlen=2)
        self._scan_errors: collections.deque[tuple[float, np.ndarray]] = collections.deque(maxlen=4)

    def begin(self, now: float) -> None:
        """A new trip has to prove its streams anew."""
        self._set_off = math.inf
        self.odometry.doubt(now)
        self.scans.doubt(now)

    def note_command(self, speed: float, turn_rate: float, now: float) -> None:
        self._commanded.command(speed, turn_rate, now)
        if speed or turn_rate:
            self._set_off = min(self._set_off, now)
        elif self.odometry.is_stale(now) or self.scans.is_stale(now):
            self._set_off = math.inf

    def note_odometry(self, pose: np.ndarray, now: float) -> None:
        self._commanded.advance(now)
        self._measured.add(self.odometry.due, pose)
        if now >= self._next_weighing:
            self._next_weighing = now + INTERVAL / 4
            self._weigh_odometry(self.odometry.due)

    def note_scan(self, profile: np.ndarray, now: float) -> None:
        """`profile` has a range for each degree."""
        # Odometry that catches up makes a jump, which no scan can show.
        is_settling = now < max(self.scans.steady_since, self.odometry.steady_since)
        if is_settling or not self._measured or self.odometry.is_stale(now):
            self._compared.clear()
            self._scan_errors.clear()
        elif not self._compared or now - self._compared[-1][0] > 0.8 * INTERVAL:
            if self._compared:
                self._weigh_scans(*self._compared[0], now, profile)
            self._compared.append((now, profile))

    def pose_at(self, time: float) -> np.ndarray:
        """Where the commands that were sent by then bring the robot."""
        if not self._measured:
            return np.zeros(3)
        self._commanded.advance(max(time, self._commanded.last_time))
        return poses_at(self._response(), time)

    def velocity(self, now: float) -> np.ndarray:
        """The speed and turn rate, over the last moment of the same track."""
        _, _, headings, distances = at_times(self._response(), np.array([now - VELOCITY_SPAN, now]))
        return np.concatenate([np.diff(distances), np.diff(headings)]) / VELOCITY_SPAN

    def pose_of_scan(self) -> np.ndarray:
        """The robot's, when the last scan was taken. Stamps say that more exactly than lags, if they can be trusted."""
        scans = self.scans
        odometry = self.odometry
        by_lag = scans.due - (scans.lag if math.isfinite(scans.lag) else 0)
        by_stamps = odometry.due - odometry.lag + scans.stamp - odometry.stamp
        agree = scans.stamp and odometry.stamp and SAME_CLOCK[0] < by_stamps - by_lag < SAME_CLOCK[1]
        return self.pose_at(min(by_stamps, scans.arrival) if agree else by_lag)

    def unseen_motion(self, now: float) -> np.ndarray | None:
        """How far the robot may have gone if a stream is late, while neither has had the time to show that."""
        is_proven = self.odometry.has_shown_motion and self.scans.has_shown_motion
        if is_proven or not 0 <= now - self._set_off < LONGEST_LAG:
            return None
        self._commanded.advance(now)
        return compose(invert(poses_at(self._commanded.rows, self._set_off)), self._commanded.last_pose)

    def _response(self) -> np.ndarray:
        """The odometry's track less its lag, and after it the commands that it does not show yet."""
        rows = self._measured.rows
        commanded = self._commanded.rows
        if math.isinf(self.odometry.lag):
            return rows
        rows[:, TIME] -= self.odometry.lag
        to_odometry = compose(rows[-1, POSE], invert(poses_at(commanded, rows[-1, TIME])))
        unshown = commanded[commanded[:, TIME] > rows[-1, TIME]]
        unshown[:, DISTANCE] += rows[-1, DISTANCE] - np.interp(
            rows[-1, TIME], commanded[:, TIME], commanded[:, DISTANCE]
        )
        for row in unshown:
            row[POSE] = compose(to_odometry, row[POSE])
        return np.concatenate([rows, unshown])

    def _weigh_odometry(self, now: float) -> None:
        times = now - INTERVAL * np.arange(COMPARED_INTERVALS, -1, -1)
        times = times[times >= self.odometry.steady_since]
        if len(times) < 2 or now < self._set_off:  # before we set off, somebody else may be driving
            return
        measured = _wheel_steps(self._measured.rows, times)
        commanded = _wheel_steps(self._commanded.rows, times - LAGS[:, None])
        gains = commanded @ measured / np.maximum(np.square(commanded).sum(axis=1), 1e-12)
        errors = np.abs(gains.clip(*GAINS)[:, None] * commanded - measured).sum(axis=1)
        self.odometry.weigh(errors, ODOMETRY_TOLERANCE + MISFIT_SHARE * errors.min())

    def _weigh_scans(self, then: float, earlier: np.ndarray, now: float, profile: np.ndarray) -> None:
        points = points_of(earlier)[::2]
        if len(points) < MIN_POINTS:
            return
        response = self._response()
        start, start_heading = self._lidar_at(response, then - LAGS)
        end, end_heading = self._lidar_at(response, now - LAGS)
        errors = _misfits((points * start_heading + start - end) / end_heading, profile)
        if errors.min() < EXPLAINED:
            self._scan_errors.append((now, errors))
            recent = [past for time, past in self._scan_errors if now - time < COMPARED_INTERVALS * INTERVAL]
            total = np.sum(recent, axis=0)
            self.scans.weigh(total, SCAN_TOLERANCE + MISFIT_SHARE * total.min())

    def _lidar_at(self, rows: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its positions and its unit headings, as (times, 1) complex numbers."""
        x, y, yaw = poses_at(rows, times[:, None])
        headings = np.exp(1j * yaw)
        return x + 1j * y + self._mount * headings, headings


def _wheel_steps(rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The metres driven in each interval between the times, and then the turns as metres."""
    _, _, headings, distances = at_times(rows, times)
    return np.concatenate([np.diff(distances), LEVER * np.diff(headings)], axis=-1)


def _misfits(points: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """For each row of points, the mean difference in range from the profile, where that has a return."""
    errors = np.abs(np.abs(points) - profile[degree_of(points)])
    is_compared = np.isfinite(errors)
    counts = is_compared.sum(axis=1)
    totals = np.minimum(errors, MAX_RANGE_ERROR).sum(axis=1, where=is_compared)
    return np.where(counts >= MIN_POINTS, totals / np.maximum(counts, 1), MAX_RANGE_ERROR)

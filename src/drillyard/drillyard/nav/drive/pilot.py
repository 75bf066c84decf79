"""The whole driver as one object: from scans and poses to commands that are safe to send. It needs NumPy alone."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.drive.giving_way import GivingWay
from drillyard.nav.drive.mission import Mission
from drillyard.nav.drive.status import ARRIVED, DRIVING, Command, Hold, SafetySettings
from drillyard.nav.drive.steering import Situation, Steering
from drillyard.nav.drive.stop_rule import STANDSTILL, StopRule
from drillyard.nav.perception.local_map import LocalMap
from drillyard.nav.perception.lookout import Lookout
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import as_pairs, as_points, compose, invert, seen_after
from drillyard.nav.robot.scans import Scan, robot_scan
from drillyard.nav.task.helm import reverse_speed
from drillyard.nav.world.moving import movers_seen_from

if TYPE_CHECKING:
    from drillyard.nav.routes.atlas import Atlas

MAX_COORDINATE = 1e9  # m
MAX_PATH_LENGTH = 10_000.0  # m
VIEW_AHEAD = math.radians(60)
MAX_BLIND_SHARE = 0.5
LATENCY = 0.15  # s from a scan's end to the wheels' answer
LONGEST_INTERVAL = 1.0  # s between calls; a longer one is a pause
EARLY_SHARE = 0.25  # of a period, by which a decision may come early, since clocks jitter


class Pilot:
    """Give it a goal with `go_to` or `follow`, and then call `command` for each scan.

    `status` is "driving", "arrived", or why it holds.
    """

    def __init__(self, steering: Steering, safety: SafetySettings, atlas: "Atlas | None" = None) -> None:
        robot = steering.robot
        self.robot = robot
        self.period = steering.period
        self.safety = safety
        self.hold: Hold | None = Hold.NO_GOAL
        self._next_decision = -math.inf
        self._usual_interval = max(robot.period, 1 / robot.lidar.rate)
        self._accelerations = steering.accelerations
        self._reaction_time = safety.reaction_time or self._usual_interval + LATENCY
        self._stop_rule = StopRule(robot, self._reaction_time)
        self._local_map = LocalMap(robot)
        self._giving_way = GivingWay(robot)
        self._lookout = Lookout()
        self._mission = Mission(steering, self._stop_rule, self._local_map, atlas, safety.patience)
        self._has_goal = False
        self._mount = np.array([*robot.lidar.position, 0])
        self.frame = np.zeros(3)  # see `set_frame`
        self._speed_limit = math.inf
        self._scan: Scan | None = None  # the last one that was not blind
        self._scan_pose = np.zeros(3)
        self._scan_hold: Hold | None = Hold.STALE_SCAN
        self._scan_fault = ""
        self._scan_time = math.nan
        self._given_time = math.nan
        self._time = 0.0  # its own clock, which only runs forwards
        self._wish = STANDSTILL  # the last decision
        self._command = STANDSTILL  # what the stop rule last made of it

    @property
    def status(self) -> str:
        if self.hold is Hold.UNUSABLE_SCAN:
            return f"{self.hold.value}: {self._scan_fault}"
        if self.hold:
            return self.hold.value
        return ARRIVED if self.has_arrived else DRIVING

    @property
    def has_arrived(self) -> bool:
        return self._mission.has_arrived

    @property
    def can_see(self) -> bool:
        """Whether it has had a scan, and the last one was neither blind nor covered."""
        return self._scan_hold is None

    @property
    def route(self) -> np.ndarray:
        """The (n, 2) points that it has yet to pass."""
        return as_pairs(self._mission.router.route)

    @property
    def remaining(self) -> float:
        """The metres of route that are left; NaN while it has none."""
        router = self._mission.router
        return router.remaining if router.has_route else math.nan

    @property
    def recoveries(self) -> int:
        """How often it has had to free itself, since it was loaded."""
        return self._mission.recoveries

    @property
    def local_map(self) -> np.ndarray:
        """The (n, 2) points at which it knows of an obstacle."""
        return as_pairs(self._local_map.points)

    def go_to(self, x: float, y: float, yaw: float | None = None) -> None:
        """Find a way there, and end with that heading if one is given."""
        (goal,) = _checked_points([[x, y]], "the goal")
        self._mission.begin(goal, _checked_yaw(yaw), path=None)
        self._set_off()

    def follow(self, path: Any, yaw: float | None = None) -> None:
        """Keep to these (n, 2) points, from the one nearest to the robot, and leave them only to pass obstacles."""
        points = _checked_path(path)
        self._mission.begin(points[-1], _checked_yaw(yaw), points)
        self._set_off()

    def update_path(self, path: Any, yaw: float | None = None) -> None:
        """As `follow`, for a planner that plans again and again. A recovery goes on, and patience runs out in time."""
        if self._has_goal:
            self._mission.renew(_checked_path(path), _checked_yaw(yaw))
        else:
            self.follow(path, yaw)

    def limit_speed(self, limit: float | None) -> None:
        """Drive no faster than this many m/s, either way, until it is lifted with None."""
        if limit is not None and not limit > 0:
            raise InputError(f"a speed limit must be above 0, got {limit}")
        self._speed_limit = limit or math.inf
        self._mission.speed_share = min(self._speed_limit / self.robot.top_speed, 1.0)

    def doubt_memory(self) -> None:
        """Let routes try places that were blocked when it last saw them. The stop rule still keeps clear of them."""
        self._local_map.doubt_distant(complex(as_points(self._scan_pose)))

    def command(self, scan: Any, pose: Sequence[float], velocity: Sequence[float], seconds: float) -> Command:
        """The speed and turn rate to send now. Readings that make no sense give zero, and `status` says why.

        `scan` has a LaserScan's fields. `pose` is the robot's x, y and yaw in the goal's frame, `velocity` its speed
        and turn rate, and `seconds` the time on any clock.
        """
        pose_values = _checked_row(pose, "the pose", ("x", "y", "yaw"))
        velocity_values = _checked_row(velocity, "the velocity", ("speed", "turn rate"))
        if not math.hypot(*pose_values, *velocity_values) < MAX_COORDINATE or not math.isfinite(seconds):
            return self.stand(Hold.UNUSABLE_POSE)
        try:
            self.note_scan(robot_scan(scan, None, self.robot.lidar), pose_values, seconds)
        except InputError as error:
            self._scan_fault = str(error)
            return self.stand(Hold.UNUSABLE_SCAN)
        return self.decide(pose_values, velocity_values, seconds)

    # `command` in parts, for a robot whose scans and odometry arrive apart.

    def set_frame(self, frame: np.ndarray) -> None:
        """From now on, poses are given in a frame that has this pose in the goal's, as a localiser says."""
        if (frame != self.frame).any():
            change = compose(frame, invert(self.frame))
            self._local_map.shift(change)
            self._scan_pose = compose(change, self._scan_pose)
            self.frame = frame

    def note_scan(self, scan: Scan, pose: np.ndarray, seconds: float) -> None:
        """`scan` is as `robot_scan` gives it, and `pose` the robot's when it was taken."""
        if self.is_blinding(scan):
            self._scan_hold = Hold.BLIND
            return
        pose = compose(self.frame, pose)
        lidar_motion = compose(invert(compose(self._scan_pose, self._mount)), compose(pose, self._mount))
        self._scan = self._lookout.complete(scan, lidar_motion)
        self._scan_pose = pose
        self._scan_hold = Hold.COVERED if self._lookout.is_covered else None
        self._local_map.update(self._scan, pose, _interval(self._scan_time, seconds, self._usual_interval))
        self._scan_time = seconds

    def is_blinding(self, scan: Scan) -> bool:
        """With no earlier scan to go by, a wide gap ahead could be a cover as well as open space."""
        is_unclear = self._scan is None and scan.blind_share(VIEW_AHEAD) > MAX_BLIND_SHARE
        return is_unclear or scan.is_dark or scan.unscanned_share(VIEW_AHEAD) > MAX_BLIND_SHARE

    def decide(
        self, pose: np.ndarray, velocity: np.ndarray, seconds: float, unseen_motion: np.ndarray | None = None
    ) -> Command:
        """The policy is asked once in each period that it was trained for, and the stop rule at every call.

        `unseen_motion` is how far the robot has gone since its last scan, if that should turn out to be late.
        """
        interval = self._advance_clock(seconds)
        if not self._has_goal or self.has_arrived:
            return self.stand(None if self.has_arrived else Hold.NO_GOAL)
        if self._scan_hold or not self._scan:
            return self.stand(self._scan_hold)
        pose = compose(self.frame, pose)
        points = seen_after(self._local_map.points, pose)
        movers, newcomers = self._movers_from(pose)
        if self._time >= self._next_decision - EARLY_SHARE * self.period:
            is_on_time = self._time - self._next_decision < self.period / 2
            self._next_decision = (self._next_decision if is_on_time else self._time) + self.period
            self._wish = self._choose(self._scan, pose, velocity, points, movers)
        if unseen_motion is not None:
            as_scanned = seen_after(self._local_map.fresh, self._scan_pose)
            points = np.concatenate([points, seen_after(as_scanned, unseen_motion)])
        wish = self._towards_wish(interval)
        movers = np.concatenate([movers, newcomers]) if len(newcomers) else movers
        self._command = self._stop_rule.nearest_safe(wish, velocity, points, movers)
        if self.hold in (None, Hold.OBSTACLE):
            self.hold = Hold.OBSTACLE if wish.any() and not self._command.any() else None
        speed, turn_rate = self._command.tolist()
        return Command(speed, turn_rate)

    def stand(self, reason: Hold | None) -> Command:
        """Zero, for a reason of the caller's. The next decision is then made afresh."""
        self.hold = reason
        self._next_decision = -math.inf
        self._mission.resume()
        self._wish = STANDSTILL
        self._command = STANDSTILL
        return Command()

    def _set_off(self) -> None:
        self._has_goal = True
        self._next_decision = -math.inf
        self.hold = None

    def _advance_clock(self, seconds: float) -> float:
        """Returns the seconds since the last call."""
        interval = _interval(self._given_time, seconds, self.robot.period)
        self._given_time = seconds
        self._time += interval
        # A caller that is slower than expected needs that much more room.
        self._stop_rule.reaction_time = self._reaction_time + max(interval - self._usual_interval, 0)
        return interval

    def _movers_from(self, pose: np.ndarray) -> list[np.ndarray]:
        """The known ones and the newcomers, in the robot's frame."""
        movers = self._local_map.movers
        both = (movers.known, movers.newcomers(complex(pose[0], pose[1])))
        return [movers_seen_from(part[None], pose[None])[0] if len(part) else part for part in both]

    def _towards_wish(self, interval: float) -> np.ndarray:
        """As far as the accelerations and the wheels allow. A hold stops the robot at once."""
        if self._mission.hold:
            return STANDSTILL
        wish = self._wish
        if abs(wish[0]) > self._speed_limit:  # along the same arc
            wish = wish * self._speed_limit / abs(wish[0])
        most_change = interval * self._accelerations
        command = np.minimum(np.maximum(wish, self._command - most_change), self._command + most_change)
        return np.array(limit_command(command[0], command[1], self.robot.drive))

    def _choose(
        self, scan: Scan, pose: np.ndarray, velocity: np.ndarray, points: np.ndarray, movers: np.ndarray
    ) -> np.ndarray:
        """The command that it would like."""
        backing = reverse_speed(self.robot)

        def may_reverse_at(speed: float) -> bool:
            return self._local_map.views.has_seen_behind(pose, self._stop_rule.stopping_distance(speed))

        situation = Situation(
            pose=pose,
            velocity=velocity,
            command=self._command,
            points=points,
            movers=movers,
            may_reverse=backing > 0 and may_reverse_at(backing),
            may_reverse_at=may_reverse_at,
            courses=self._mission.router.courses,
            scan=scan,
            scan_pose=self._scan_pose,
        )
        wish = self._mission.choose(situation, self._time)
        self.hold = self._mission.hold
        if self.hold or self.has_arrived:
            return wish
        return self._giving_way(wish, situation, self._local_map.fixed)


def _interval(earlier: float, now: float, usual: float) -> float:
    """The seconds between two times; the usual ones if the clock stands still, jumps or goes back."""
    return now - earlier if 0 < now - earlier <= LONGEST_INTERVAL else usual


def _checked_points(rows: Any, name: str) -> np.ndarray:
    try:
        pairs = np.asarray(rows, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, as rows of x and y") from None
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(f"{name} must be one or more rows of x and y, got shape {pairs.shape}")
    if not np.abs(pairs).max() < MAX_COORDINATE:
        raise InputError(f"{name} is not finite")
    return as_points(pairs)


def _checked_path(path: Any) -> np.ndarray:
    points = _checked_points(path, "the path")
    if np.abs(np.diff(points)).sum() > MAX_PATH_LENGTH:
        raise InputError(f"the path is longer than {MAX_PATH_LENGTH:g} m")
    return points


def _checked_yaw(yaw: float | None) -> float | None:
    if yaw is not None and not math.isfinite(yaw):
        raise InputError(f"the goal's yaw is not finite: {yaw}")
    return yaw


def _checked_row(values: Sequence[float], name: str, parts: tuple[str, ...]) -> np.ndarray:
    row = np.array(values, float)
    if row.shape != (len(parts),):
        raise InputError(f"{name} holds {', '.join(parts)}; got shape {row.shape}")
    return row

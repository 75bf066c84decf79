"""Drives a real robot with a policy, and stops it whenever that would be unsafe. It needs no simulator."""

import enum
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.envs.task import FIRST_ROBOT
from drillyard.nav.drive.lags import Lags
from drillyard.nav.drive.lookout import Lookout
from drillyard.nav.drive.profiles import seen_after
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.robot.scans import Scan
from drillyard.nav.settings import RANDOM_WORLD, NavSettings, require_one_world, trained_with
from drillyard.nav.task.interface import nav_interface, sense
from drillyard.policy.policy import Policy
from drillyard.settings import build, setting, settings

if TYPE_CHECKING:
    from drillyard.nav.routes.guide import Guide

GENERAL_POLICY = Path(__file__).parents[1] / "policies/general.npz"
VIEW_AHEAD = math.radians(60)
MAX_BLIND_SHARE = 0.5
MOTOR_RESPONSE = 0.2  # s that a healthy robot may take to follow a command


@settings
class SafetySettings:
    sensor_timeout: float = setting(0.5, "A scan or odometry older than this is stale.", unit="s", gt=0, le=2)
    reaction_time: float = setting(
        0.35, "From an obstacle's appearing to the brakes.", unit="s", ge=0.1, le=3
    )
    patience: float = setting(
        15.0, "How long a stopped robot waits before it gives its goal up.", unit="s", gt=0
    )
    time_limit: float = setting(600.0, "A goal is given up after this long.", unit="s", gt=0)


class Hold(enum.Enum):
    STALE_SCAN = "the scan is stale"
    STALE_ODOMETRY = "the odometry is stale"
    LATE_SCAN = "the scan lags"
    LATE_ODOMETRY = "the odometry lags"
    BLIND = "most of the view ahead is invalid"
    OBSTACLE = "an obstacle is within stopping distance"
    COVERED = "part of the view ahead is invalid all of a sudden, so something may be too near to read"


class Command(NamedTuple):
    speed: float = 0.0
    turn_rate: float = 0.0


def driving_settings(policy: Policy, given: Mapping[str, Any], is_shipped: bool) -> NavSettings:
    """The robot, actions and period that a policy was trained with, under what the user gave."""
    trained = trained_with(policy)
    require_one_world(given)
    config = build(NavSettings, trained, given)
    if config.world == RANDOM_WORLD:
        raise InputError("world: random rooms are for training; give the robot's own map, or no world")
    if is_shipped and config.robot != trained["robot"]:
        raise InputError(
            f"the shipped policy is for the {trained['robot']}; "
            f"train one with: drillyard train nav --world random --robot {config.robot}"
        )
    return config


class Pilot:
    """`now` is in seconds on our own steady clock. A `stamp` is on the sender's, which may be days off."""

    def __init__(self, policy: Policy, settings: NavSettings, safety: SafetySettings) -> None:
        self.interface = nav_interface(settings)
        policy.require_fit(self.interface)
        self.settings = settings
        self.safety = safety
        self.robot = settings.robot_model
        self._policy = policy
        self._max_lag = safety.sensor_timeout + MOTOR_RESPONSE
        braking_distance = settings.speed**2 / (2 * self.robot.max_acceleration)
        self._stopping_distance = settings.speed * safety.reaction_time + braking_distance
        self._lags = Lags(self.robot.lidar.position, safety.sensor_timeout)
        self._lookout = Lookout()
        self._scan: Scan | None = None  # the last one that was not blind
        self._scan_pose = np.zeros(3)
        self._is_blind = False
        self._command = Command()
        self.next_decision = -math.inf

    def note_scan(self, scan: Scan, stamp: float, now: float) -> None:
        """`scan` is as seen from where the policy's robot has its lidar; see `Scan.mounted`."""
        if not self._lags.scans.admit(stamp, now):
            return
        # With no earlier scan to go by, a wide gap ahead could be a cover as well as open space.
        is_unclear = self._scan is None and scan.blind_share(VIEW_AHEAD) > MAX_BLIND_SHARE
        self._is_blind = is_unclear or scan.is_dark or scan.unscanned_share(VIEW_AHEAD) > MAX_BLIND_SHARE
        if self._is_blind:
            return
        self._lags.note_scan(scan.by_degree(), now)
        pose = self._lags.pose_of_scan(now)
        self._scan = self._lookout.complete(scan, compose(invert(self._scan_pose), pose))
        self._scan_pose = pose

    def note_odometry(self, pose: np.ndarray, stamp: float, now: float) -> bool:
        """Returns whether the message was news."""
        is_news = self._lags.odometry.admit(stamp, now)
        if is_news:
            self._lags.note_odometry(pose, now)
        return is_news

    def begin(self, now: float) -> None:
        """Call this for each new goal."""
        self._lags.begin(now)

    def stand(self, now: float) -> Command:
        """Zero. Every command must come from here or from `command`, for lags are measured against them."""
        self.next_decision = now
        return self._sent(Command(), now)

    def hold(self, now: float) -> Hold | None:
        """Why the robot must stand, whatever the policy says."""
        odometry = self._lags.odometry
        scans = self._lags.scans
        if odometry.is_stale(now):
            return Hold.STALE_ODOMETRY
        if scans.is_stale(now):
            return Hold.STALE_SCAN
        if odometry.lag > self._max_lag:
            return Hold.LATE_ODOMETRY
        if scans.lag > self._max_lag:
            return Hold.LATE_SCAN
        if self._is_blind:
            return Hold.BLIND
        if self._lookout.is_covered:
            return Hold.COVERED
        return Hold.OBSTACLE if self._is_in_the_way(now) else None

    def explain(self, hold: Hold) -> str:
        """The reason in words, with the lag if that is it."""
        if hold not in (Hold.LATE_ODOMETRY, Hold.LATE_SCAN):
            return hold.value
        stream = self._lags.odometry if hold is Hold.LATE_ODOMETRY else self._lags.scans
        if stream.has_shown_motion and math.isfinite(stream.lag):
            return f"{hold.value}: it shows each command about {stream.lag:.1f} s late"
        return f"{hold.value}: it is over {self._max_lag:g} s late or frozen, or the robot does not move"

    def command(
        self, pose: np.ndarray, goal: np.ndarray, now: float, guide: "Guide | None" = None
    ) -> Command:
        """What to send now. `pose` is the last odometry's, in the goal's frame, which with a guide is the map's.

        The policy is asked once in each period that it was trained for, whatever the lidar's rate.
        """
        if self.hold(now) or self._scan is None:
            return self.stand(now)
        if now < self.next_decision:
            return self._command
        period = self.settings.period
        is_on_time = now - self.next_decision < period / 2
        self.next_decision = (self.next_decision if is_on_time else now) + period
        pose = compose(pose, self._lags.motion_since_odometry(now))
        aims = guide.aims(FIRST_ROBOT, pose[None, :2], goal[None]) if guide else goal[None]
        ranges = self._scan.moved(self._motion_since_scan(now)).resample(self.settings.beams)
        observations = self.interface.observations.measure(sense(pose[None], aims, ranges[None]))
        ((speed, turn_rate),) = self.interface.actions.commands(self._policy.act(observations)).tolist()
        return self._sent(Command(*limit_command(speed, turn_rate, self.robot.drive)), now)

    def _sent(self, command: Command, now: float) -> Command:
        self._command = command
        self._lags.note_command(*command, now)
        return command

    def _motion_since_scan(self, now: float) -> np.ndarray:
        return compose(invert(self._scan_pose), self._lags.pose_at(now))

    def _is_in_the_way(self, now: float) -> bool:
        """Whether a return lies within the collision radius of any point between here and a standstill."""
        assert self._scan
        for motion in (self._motion_since_scan(now), self._lags.unseen_motion(now)):
            if motion is None:
                continue
            points = seen_after(self._scan.points, motion)
            nearest_on_way = points.real.clip(0, self._stopping_distance)
            if (np.abs(points - nearest_on_way) < self.robot.collision_radius).any():
                return True
        return False

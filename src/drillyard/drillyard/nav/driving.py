"""Drives a real robot with a policy, and stops it whenever that would be unsafe. It needs no simulator."""

import enum
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from drillyard.errors import InputError
from drillyard.learn.policy import Policy
from drillyard.nav.config import NavSettings
from drillyard.nav.robots import ROBOTS
from drillyard.nav.scans import Scan
from drillyard.nav.task import observe, state_size
from drillyard.settings import build, setting, settings

if TYPE_CHECKING:
    from drillyard.nav.routes import Guide

GENERAL_POLICY = Path(__file__).parent / "policies/general.npz"
TRAINED_WITH = ("robot", "beams", "speed", "turn_rates", "goal_radius")
VIEW_AHEAD = math.radians(60)
MAX_BLIND_SHARE = 0.5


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
    BLIND = "most of the view ahead is invalid"
    OBSTACLE = "an obstacle is within stopping distance"


class Command(NamedTuple):
    speed: float = 0.0
    turn_rate: float = 0.0


def driving_settings(policy: Policy, given: Mapping[str, Any], is_shipped: bool) -> NavSettings:
    """The robot and actions that a policy was trained with, under what the user gave."""
    if policy.about.get("skill", "nav") != "nav":
        raise InputError(f"this is a {policy.about['skill']} policy, which cannot drive")
    trained = {key: value for key, value in policy.about.get("settings", {}).items() if key in TRAINED_WITH}
    config = build(NavSettings, trained, given)
    if is_shipped and config.robot != trained["robot"]:
        raise InputError(
            f"the shipped policy is for the {trained['robot']}; "
            f"train one with: drillyard train nav --world random --robot {config.robot}"
        )
    return config


class Pilot:
    """Times are seconds on any one clock."""

    def __init__(self, policy: Policy, config: NavSettings, safety: SafetySettings) -> None:
        policy.require_sizes(state_size(config), len(config.turn_rates))
        self._policy, self._config, self._safety, self._robot = policy, config, safety, ROBOTS[config.robot]
        self._braking = config.speed * safety.reaction_time + config.speed**2 / (
            2 * self._robot.max_acceleration
        )
        self._scan_time = self._odometry_time = -math.inf
        self._scan_hold: Hold | None = None

    def note_scan(self, scan: Scan, now: float) -> None:
        self._ranges, self._scan_time = scan.resample(self._config.beams), now
        if scan.blind_share(VIEW_AHEAD) > MAX_BLIND_SHARE:
            self._scan_hold = Hold.BLIND
        else:
            self._scan_hold = Hold.OBSTACLE if self._is_in_the_way(scan) else None

    def note_odometry(self, now: float) -> None:
        self._odometry_time = now

    def hold(self, now: float) -> Hold | None:
        """Why the robot must stand, whatever the policy says."""
        if now - self._odometry_time > self._safety.sensor_timeout:
            return Hold.STALE_ODOMETRY
        if now - self._scan_time > self._safety.sensor_timeout:
            return Hold.STALE_SCAN
        return self._scan_hold

    def command(
        self, pose: np.ndarray, goal: np.ndarray, now: float, guide: "Guide | None" = None
    ) -> Command:
        """For a pose and a goal in one frame, which with a guide is the map's."""
        if self.hold(now):
            return Command()
        aims = guide.aims(np.zeros(1, int), pose[None, :2], goal[None]) if guide else goal[None]
        (action,) = self._policy.act(observe(pose[None], aims, self._ranges[None]))
        return Command(self._config.speed, self._config.turn_rates[action])

    def _is_in_the_way(self, scan: Scan) -> bool:
        """Whether a return lies within the collision radius of any point between here and a standstill."""
        near = scan.ranges < self._robot.collision_radius + self._braking
        points = scan.ranges[near] * np.exp(1j * scan.angles[near])
        return bool(
            (np.abs(points - points.real.clip(0, self._braking)) < self._robot.collision_radius).any()
        )

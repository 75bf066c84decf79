"""What a pilot reports, and the settings of its stop rules."""

import enum
from typing import NamedTuple

from drillyard.settings import setting, settings

DRIVING = "driving"
ARRIVED = "arrived"


class Command(NamedTuple):
    speed: float = 0.0
    turn_rate: float = 0.0


class Hold(enum.Enum):
    """Why a robot stands."""

    NO_GOAL = "it has no goal"
    STALE_SCAN = "the scan is stale"
    STALE_ODOMETRY = "the odometry is stale"
    LATE_SCAN = "the scan lags"
    LATE_ODOMETRY = "the odometry lags"
    UNUSABLE_SCAN = "the scan is unusable"
    UNUSABLE_POSE = "the pose, the velocity or the time is not finite"
    BLIND = "most of the view ahead is invalid"
    COVERED = "part of the view ahead is invalid all of a sudden, so something may be too near to read"
    OBSTACLE = "an obstacle is within stopping distance"
    SEARCHING = "it searches for a way"
    NO_ROUTE = "the map has no route from the robot to the goal"
    WAITING = "obstacles block every way, so it waits"
    BLOCKED = "obstacles block every way to the goal"
    NO_ROOM_TO_TURN = "an obstacle keeps it from turning to the goal's heading"


@settings
class SafetySettings:
    sensor_timeout: float = setting(0.5, "A scan or odometry older than this is stale.", unit="s", gt=0, le=2)
    reaction_time: float | None = setting(
        None,
        "From an obstacle's appearing to the brakes; by default 0.15 s more than the time between scans.",
        unit="s",
        ge=0.1,
        le=3,
    )
    patience: float = setting(
        15.0, "How long a robot that gets no further waits before it gives its goal up.", unit="s", gt=0
    )
    time_limit: float = setting(600.0, "A goal is given up after this long.", unit="s", gt=0)

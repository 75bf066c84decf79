"""A differential-drive robot as data. Its frame is at the middle of the axle, x ahead."""

import functools
from pathlib import Path

import numpy as np

from drillyard.core.yaml_files import read_yaml
from drillyard.nav.robot.drive import Drive
from drillyard.nav.robot.footprint import Footprint, crosses_itself
from drillyard.nav.robot.lidar import Lidar, Metres
from drillyard.nav.robot.nav2_files import Nav2File
from drillyard.settings import REQUIRED, build, setting, settings, unknown

ROBOT_FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
MAX_CORNERS = 256
MAX_SLENDERNESS = 10
REACHES = (0.02, 5.0)  # m; beyond these, the file is likely in another unit
COLLISION_MARGIN = 0.05  # m
DERIVED = 0.0  # a value that follows from the others


@settings
class Robot:
    name: str = setting("robot", "What messages call it; by default its file's name.")
    footprint: tuple[tuple[Metres, Metres], ...] = setting(
        (), "The corners of its outline.", unit="m", max_length=MAX_CORNERS
    )
    radius: float = setting(0.0, "In place of a footprint: a disc round the axle.", unit="m", ge=0, le=100)
    collision_radius: float = setting(
        DERIVED,
        "A surface nearer than this to the lidar is a collision; by default 5 cm beyond the outline.",
        unit="m",
        ge=0,
    )
    max_speed: float = setting(REQUIRED, "Forwards.", unit="m/s", gt=0, le=100)
    max_reverse_speed: float = setting(0.0, "Backwards.", unit="m/s", ge=0, le=100)
    max_turn_rate: float = setting(1.0, "Either way.", unit="rad/s", gt=0, le=100)
    max_acceleration: float = setting(1.0, "Of its speed, braking too.", unit="m/s²", gt=0)
    max_turn_acceleration: float = setting(3.2, "Of its turn rate.", unit="rad/s²", gt=0)
    wheel_separation: float = setting(DERIVED, "By default the outline's width.", unit="m", ge=0)
    max_wheel_speed: float = setting(
        DERIVED, "At a wheel's rim; by default what full speed and turn need together.", unit="m/s", ge=0
    )
    wheel_radius: float = setting(0.05, "For a physics simulator.", unit="m", gt=0)
    mass: float = setting(10.0, "For a physics simulator.", unit="kg", gt=0)
    period: float = setting(0.1, "The time between its commands.", unit="s", gt=0, le=1)
    lidar: Lidar = setting({}, "Its 2D lidar.", validate_default=True)

    def __post_init__(self) -> None:
        if bool(self.footprint) == bool(self.radius):
            raise ValueError("give the robot's shape as either footprint or radius")
        if crosses_itself(self.shape.corners):
            raise ValueError("footprint: its edges cross; list the corners in their order round the outline")
        if self.footprint and not _area(np.array(self.footprint)):
            raise ValueError("footprint: it needs three or more corners that enclose an area")
        low, high = self.bounds
        if (low > 0).any() or (high < 0).any():
            raise ValueError("footprint: it must surround (0, 0), which is the middle of the axle")
        shape = self.shape
        if shape.reach > MAX_SLENDERNESS * shape.half_width:
            raise ValueError(f"footprint: it may reach at most {MAX_SLENDERNESS} half widths from the axle")
        if not REACHES[0] <= shape.reach <= REACHES[1]:
            key = "radius" if self.radius else "footprint"
            raise ValueError(
                f"{key}: it reaches {shape.reach:g} m from the axle; the limits are {REACHES[0]} and {REACHES[1]} m"
            )
        self._derive("wheel_separation", high[1] - low[1])
        self._derive("max_wheel_speed", self.max_speed + self.max_turn_rate * self.wheel_separation / 2)
        self._derive("collision_radius", self._reach_from(np.array(self.lidar.position)) + COLLISION_MARGIN)

    @property
    def bounds(self) -> np.ndarray:
        """The low and the high corner (2, 2) of the box round its outline."""
        if self.radius:
            return self.radius * np.array([[-1, -1], [1, 1]])
        return np.array([np.min(self.footprint, axis=0), np.max(self.footprint, axis=0)])

    @property
    def shape(self) -> Footprint:
        return _footprint(self.footprint, self.radius)

    @property
    def top_speed(self) -> float:
        """What its body and its wheels both allow."""
        return min(self.max_speed, self.max_wheel_speed)

    @property
    def top_turn_rate(self) -> float:
        return min(self.max_turn_rate, 2 * self.max_wheel_speed / self.wheel_separation)

    @property
    def accelerations(self) -> np.ndarray:
        """The limits for its speed and its turn rate."""
        return np.array([self.max_acceleration, self.max_turn_acceleration])

    @property
    def drive(self) -> Drive:
        return Drive(
            self.max_speed,
            self.max_turn_rate,
            self.max_acceleration,
            self.wheel_separation,
            self.max_wheel_speed,
        )

    def _reach_from(self, point: np.ndarray) -> float:
        """The distance to the farthest point of the outline."""
        if self.radius:
            return self.radius + np.hypot(*point)
        return np.linalg.norm(self.footprint - point, axis=1).max()

    def _derive(self, name: str, value: float) -> None:
        if getattr(self, name) == DERIVED:
            object.__setattr__(self, name, float(value))


def read_robot(path: Path) -> Robot:
    """The robot that a robot file or a Nav2 parameter file describes."""
    nav2_file = Nav2File(path)
    return build(Robot, {"name": path.stem}, nav2_file.robot() if nav2_file else read_yaml(path), source=path)


@functools.cache
def built_in_robots() -> dict[str, Robot]:
    """The robots whose files lie beside this module, by name."""
    return {name: read_robot(path) for name, path in ROBOT_FILES.items()}


def is_robot_file(name: str) -> bool:
    """Whether this is meant as a path, and not as the name of a built-in robot."""
    return name.lower() not in ROBOT_FILES and (bool(Path(name).suffix) or "/" in name)


def find_robot(name: str) -> Robot:
    """A built-in robot, or that of a file."""
    if is_robot_file(name):
        return read_robot(Path(name).expanduser())
    if name.lower() not in ROBOT_FILES:
        raise unknown("robot", name, ROBOT_FILES)
    return built_in_robots()[name.lower()]


@functools.lru_cache
def _footprint(corners: tuple[tuple[float, float], ...], radius: float) -> Footprint:
    """Shared, since a footprint keeps a table."""
    return Footprint(np.array([complex(x, y) for x, y in corners] or [0j]), radius)


def _area(corners: np.ndarray) -> float:
    """By the shoelace formula."""
    x, y = corners.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2

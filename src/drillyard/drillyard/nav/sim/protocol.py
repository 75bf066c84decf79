"""What every navigation simulator offers: the embedded one, Gazebo, and the ROS topics."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from drillyard.nav.robot.lidar import Lidar, RawScan

if TYPE_CHECKING:
    from drillyard.nav.sim.crowd import Crowd
    from drillyard.nav.world.world import WorldSet

EPISODE = np.dtype(
    [
        ("world", np.int64),  # index into the simulator's worlds
        ("start", np.float64, 3),  # x, y, yaw
        ("goal", np.float64, 2),
        ("clock", np.float64),  # the movers' time when the episode begins
        ("noise_seed", np.int64),
        ("period", np.float64),  # seconds in a step
        ("delay", np.float64),  # seconds until a command takes effect; at most one period
        ("wheel_gain", np.float64, 2),  # real over commanded speed, left and right
        ("lidar_noise", np.float64),  # standard deviation in metres
        ("dropout", np.float64),  # the share of beams that return nothing
        ("lag", np.float64),  # the time constant with which the wheels follow a command
        (
            "turn_acceleration",
            np.float64,
        ),  # rad/s²; 0 is the manual's robot, which has no lag and turns at once
    ]
)


class Glimpse(NamedTuple):
    """One robot now, for showing."""

    episode: np.void
    clock: float  # the movers' time
    pose: np.ndarray
    returns: np.ndarray  # of its lidar, as complex numbers in the robot's frame
    people: np.ndarray  # of `crowd.FIGURE`


class Readings(NamedTuple):
    """What n robots sensed."""

    pose: np.ndarray  # (n, 3): x, y, yaw
    ranges: np.ndarray  # (n, beams) float32, within the lidar's range; no return reads as its maximum
    clearance: np.ndarray  # (n,): from the lidar to the nearest surface, in any direction
    speeds: np.ndarray  # (n, 2): the speed and the turn rate


class Simulator(Protocol):
    """Holds `count` robots, which never meet each other unless they are a `Fleet`."""

    count: int

    def place(self, robots: np.ndarray, episodes: np.ndarray) -> Readings:
        """Put the robots with these indices at rest at their episodes' starts; return their readings."""

    def advance(self, robots: np.ndarray, commands: np.ndarray) -> Readings:
        """Drive these robots for one period, at (n, 2) forward speeds and turn rates; then sense."""

    def close(self) -> None:
        """Stop the robots and release whatever the simulator holds."""


class WorldSimulator(Simulator, Protocol):
    """A simulator of our own worlds, which knows where everything is."""

    worlds: "WorldSet"
    episodes: np.ndarray  # each robot's, as EPISODE
    crowd: "Crowd"
    scenes: np.ndarray  # each robot's, in the crowd

    def poses(self, robots: np.ndarray) -> np.ndarray:
        """Where these robots are: (n, 3)."""

    def velocities(self, robots: np.ndarray) -> np.ndarray:
        """Their speeds and turn rates: (n, 2)."""

    def clocks(self, robots: np.ndarray) -> np.ndarray:
        """The movers' time for each of them."""

    def raw_scan(self, robot: int, rng: np.random.Generator, lidar: Lidar) -> RawScan:
        """What that lidar on it would send now. Gazebo has only the robot's own."""

    def look(self, robot: int) -> Glimpse: ...

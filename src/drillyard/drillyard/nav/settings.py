"""The settings of the navigation task, and of training on it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from drillyard.core.errors import InputError
from drillyard.learn.settings import DqnSettings
from drillyard.nav.robot.model import ROBOTS
from drillyard.policy.policy import Policy
from drillyard.settings import normal_key, setting, settings

MAX_ROBOTS = 100_000
# What gives a policy's inputs and outputs their meaning, wherever it drives.
TRAINED_WITH = ("robot", "beams", "speed", "turn_rates", "period", "goal_radius")
WorldName = Annotated[str, AfterValidator(lambda name: "random" if name.lower() == "random" else name)]
RewardName = Annotated[str, AfterValidator(lambda name: name if ":" in name else name.lower())]


@settings
class NavSettings:
    """The world, the robot and the rules of an episode."""

    stage: int = setting(4, "The built-in world to use.", ge=1, le=4)
    world: WorldName = setting("", "In place of a stage: a world file, a Nav2 map, or random.")
    robot: Literal["burger", "waffle"] = setting("burger", "The TurtleBot3 model.")
    beams: int = setting(48, "Lidar beams around the robot; the state has the front half.", ge=4, le=4096)
    speed: float = setting(0.15, "The forward speed of every action.", unit="m/s", gt=0)
    turn_rates: tuple[float, ...] = setting(
        (1.5, 0.75, 0.0, -0.75, -1.5),
        "The turn rate of each action.",
        unit="rad/s",
        min_length=2,
        max_length=255,
    )
    period: float = setting(0.2, "The simulated time in one step.", unit="s", ge=0.01, le=0.5)
    max_steps: int = setting(800, "The time limit of an episode.", unit="steps", ge=1, le=100_000)
    goal_radius: float = setting(0.2, "A goal nearer than this is reached.", unit="m", ge=0.05, le=0.45)
    lidar_noise: float = setting(0.01, "The standard deviation of a range.", unit="m", ge=0, le=0.5)
    reward: RewardName = setting(
        "progress", "progress, wary, manual, or your own as FILE.py:NAME or MODULE:NAME."
    )
    routes: bool | None = setting(
        None, "Feed the policy nearer goals along a route; by default only on a map."
    )
    random_starts: float = setting(
        0.0, "The share of training episodes that start anywhere, not at the world's start.", ge=0, le=1
    )
    halls: float = setting(
        0.0, "The share of random training rooms that are open halls with many movers.", ge=0, le=1
    )

    def __post_init__(self) -> None:
        drive = ROBOTS[self.robot].drive
        if self.routes and self.world == "random":
            raise ValueError("routes: random rooms have none; they train a policy to find its own way")
        if self.speed > drive.max_speed:
            raise ValueError(
                f"speed: the {self.robot} drives at most {drive.max_speed} m/s, got {self.speed}"
            )
        if max(map(abs, self.turn_rates)) > drive.max_turn_rate:
            raise ValueError(f"turn_rates: the {self.robot} turns at most {drive.max_turn_rate} rad/s")

    @property
    def world_name(self) -> str:
        return self.world or f"stage{self.stage}"


@settings
class NavTraining(NavSettings, DqnSettings):
    """The task, DQN and the training loop together."""

    preset: Literal["fast", "manual"] = setting("fast", "The defaults: our best, or the manual's.")
    sim: Literal["embedded", "gazebo"] = setting("embedded", "The simulator.")
    robots: int = setting(1024, "Robots that gather experience at once.", ge=1, le=MAX_ROBOTS)
    encode_state: bool = setting(True, "Begin the network with a fixed layer that scales the state.")
    beam_features: int = setting(1, "The features that this layer makes of each beam.", ge=1, le=2)

    def __post_init__(self) -> None:
        NavSettings.__post_init__(self)
        DqnSettings.__post_init__(self)
        if self.sim == "gazebo" and self.robots != 1:
            raise ValueError(f"robots: Gazebo holds one robot, got {self.robots}")


def require_one_world(given: Mapping[str, Any]) -> None:
    """Refuse a stage beside a world, which would replace it. `given` holds only what the user chose."""
    chosen = {normal_key(key): value for key, value in given.items()}
    if "stage" in chosen and chosen.get("world"):
        raise InputError(
            f"give either stage or world, not both: got stage {chosen['stage']} and world {chosen['world']}"
        )


def trained_with(policy: Policy) -> dict[str, Any]:
    """The robot, actions and period that a navigation policy's file states."""
    if policy.about.get("skill", "nav") != "nav":
        raise InputError(f"this is a {policy.about['skill']} policy, which cannot drive")
    return {key: value for key, value in policy.about.get("settings", {}).items() if key in TRAINED_WITH}

"""The settings of the navigation task."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from drillyard.core.errors import InputError
from drillyard.core.memory import MAX_ROBOTS
from drillyard.nav.robot.beams import MANUAL_BEAMS
from drillyard.nav.robot.model import ROBOT_FILES, Robot, find_robot, is_robot_file
from drillyard.policy.policy import Policy
from drillyard.settings import normal_key, setting, settings, unknown
from drillyard.settings.files import named_code
from drillyard.settings.ignored import is_chosen

RANDOM_WORLD = "random"
BARN_WORLD = "barn"
CROSSING_WORLD = "crossing"
CROWD_WORLD = "crowd"
SWAP_WORLD = "swap"
GATHERINGS = (CROSSING_WORLD, CROWD_WORLD)
GENERATED_WORLDS = (RANDOM_WORLD, BARN_WORLD, *GATHERINGS, SWAP_WORLD)
MAX_PEOPLE = 1000
MAX_FLEET = 500
MAX_ACTIONS = 255  # a service sends an action as a byte
MAX_TERMS = 64
MAX_HISTORY = 64
MANUAL_OBSERVATIONS = ("goal_distance", "goal_angle", "front_ranges")
# What gives a policy's inputs and outputs their meaning, wherever it drives.
TRAINED_WITH = (
    "robot",
    "beams",
    "speed",
    "turn_rates",
    "actions",
    "observations",
    "history",
    "period",
    "goal_radius",
)

Commands = tuple[tuple[float, float], ...]  # speeds and turn rates


def spelled_world(name: str) -> str:
    return name.lower() if name.lower() in GENERATED_WORLDS else name


def spelled_name(name: str) -> str:
    """Of a reward or a term. Ours may be in any letter case, and a user's own code is named exactly."""
    return name if ":" in name else name.lower()


@dataclass(frozen=True)
class _StoredCode:
    """Stands for observations from a policy's file that name code. No setting takes it, so the user must replace it."""

    names: Any


def _term_names(value: Any) -> Any:
    if isinstance(value, _StoredCode):
        raise ValueError(
            "the policy's file names code to run, which a file may not do; "
            f"if you trust it, give these observations yourself: {json.dumps(value.names)}"
        )
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ValueError("expected a list of names, with your own function as FILE.py:NAME or MODULE:NAME")
    return tuple(map(spelled_name, value))


def _paired(value: Any) -> Any:
    """A ROS parameter cannot hold a list of lists, so the pairs may come in one flat list."""
    is_flat = isinstance(value, list | tuple) and all(isinstance(number, int | float) for number in value)
    if not is_flat:
        return value
    if len(value) % 2:
        raise ValueError(f"each has a speed and a turn rate, got {len(value)} numbers")
    return tuple(zip(value[::2], value[1::2], strict=True))


def _flat(commands: Commands) -> list[float]:
    """As they are stored, and as the nodes show them."""
    return [number for command in commands for number in command]


def _robot_name(name: str) -> str:
    if is_robot_file(name):
        return name
    if name.lower() not in ROBOT_FILES:
        raise unknown("robot", name, [*ROBOT_FILES, "FILE.yaml"])
    return name.lower()


@settings
class SceneSettings:
    """The world, the robot and the rules of an episode, whatever the policy sees and decides."""

    stage: int = setting(4, "The built-in world to use.", ge=1, le=4)
    world: Annotated[str, AfterValidator(spelled_world)] = setting(
        "", "In place of a stage: a world file, a Nav2 map, or random."
    )
    robot: Annotated[str, AfterValidator(_robot_name)] = setting(
        "burger", f"The robot: {', '.join(ROBOT_FILES)}, or a robot file."
    )
    people: int | None = setting(
        None, "People who walk about; by default as many as the world has.", ge=0, le=MAX_PEOPLE
    )
    give_way: float | None = setting(
        None, "The share of them who give way to robots; by default the world's, or half.", ge=0, le=1
    )
    max_steps: int = setting(800, "The time limit of an episode.", unit="steps", ge=1, le=100_000)
    goal_radius: float = setting(0.2, "A goal nearer than this is reached.", unit="m", ge=0.05, le=0.45)
    lidar_noise: float = setting(0.01, "The standard deviation of a range.", unit="m", ge=0, le=0.5)

    @functools.cached_property
    def robot_model(self) -> Robot:
        return find_robot(self.robot)

    @property
    def step_period(self) -> float:
        """The simulated seconds in one step."""
        return self.robot_model.period

    @property
    def world_name(self) -> str:
        return self.world or f"stage{self.stage}"


@settings
class NavSettings(SceneSettings):
    """The manual's task."""

    beams: int = setting(
        MANUAL_BEAMS, "Lidar beams around the robot; front_ranges has the front half.", ge=4, le=4096
    )
    speed: float = setting(0.15, "The forward speed of every action.", unit="m/s", gt=0)
    turn_rates: tuple[float, ...] = setting(
        (1.5, 0.75, 0.0, -0.75, -1.5),
        "The turn rate of each action.",
        unit="rad/s",
        min_length=2,
        max_length=MAX_ACTIONS,
    )
    actions: Annotated[Commands, BeforeValidator(_paired), PlainSerializer(_flat)] = setting(
        (),
        "In place of speed and turn_rates: the [speed, turn rate] of each action.",
        unit="m/s, rad/s",
        max_length=MAX_ACTIONS,
    )
    observations: Annotated[tuple[str, ...], BeforeValidator(_term_names)] = setting(
        MANUAL_OBSERVATIONS,
        "The state's terms: these, scan, speeds, last_action, or your own as FILE.py:NAME or MODULE:NAME.",
        min_length=1,
        max_length=MAX_TERMS,
    )
    history: int = setting(1, "The state holds the terms of this many latest steps.", ge=1, le=MAX_HISTORY)
    period: float = setting(0.2, "The simulated time in one step.", unit="s", ge=0.01, le=0.5)
    reward: Annotated[str, AfterValidator(spelled_name)] = setting(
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
        if len(self.actions) == 1:
            raise ValueError("actions: a policy needs at least two to choose from")
        for name in ("speed", "turn_rates") if self.actions else ():
            if is_chosen(NavSettings, name, getattr(self, name), usual={}):
                raise ValueError(f"give either actions or {name}, not both: got {name} {getattr(self, name)}")
        if self.routes and self.world == RANDOM_WORLD:
            raise ValueError("routes: random rooms have none; they train a policy to find its own way")
        if self.world in GENERATED_WORLDS and self.world != RANDOM_WORLD:
            raise ValueError(f"world: {self.world} is for the pilot, and not for the manual's task")

    @property
    def commands(self) -> Commands:
        """That of each action."""
        return self.actions or tuple((self.speed, turn_rate) for turn_rate in self.turn_rates)

    @property
    def step_period(self) -> float:
        return self.period


@settings
class NavTraining(NavSettings):
    """The task as a training sets it up."""

    preset: Literal["fast", "manual"] = setting("fast", "The defaults: our best, or the manual's.")
    sim: Literal["embedded", "gazebo"] = setting("embedded", "The simulator.")
    robots: int = setting(1024, "Robots that gather experience at once.", ge=1, le=MAX_ROBOTS)
    encode_state: bool = setting(True, "Begin the network with a fixed layer that scales the state.")
    beam_features: int = setting(1, "The features that this layer makes of each beam.", ge=1, le=2)

    def __post_init__(self) -> None:
        NavSettings.__post_init__(self)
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
    """The robot, observations, actions and period that a navigation policy's file states.

    Observations that name code cannot be built into settings, unless the user's own take their place.
    """
    if policy.about.get("skill", "nav") != "nav":
        raise InputError(f"this is a {policy.about['skill']} policy, and not one of the manual's task")
    stored = {key: value for key, value in policy.about.get("settings", {}).items() if key in TRAINED_WITH}
    return stored | {key: _StoredCode(names) for key, names in named_code(stored).items()}

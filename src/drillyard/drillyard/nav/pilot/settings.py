"""The settings of the pilot's task."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from drillyard.core.memory import MAX_ROBOTS
from drillyard.nav.settings import MAX_FLEET, RANDOM_WORLD, SceneSettings, spelled_name, spelled_world
from drillyard.settings import setting, settings


@settings
class PilotSettings(SceneSettings):
    stage: int = setting(0, "In place of a world: one of the manual's stages, 1 to 4.", ge=0, le=4)
    world: Annotated[str, AfterValidator(spelled_world)] = setting(
        "", "A world file, a Nav2 map, a recording, barn, crossing, crowd, swap, or by default random."
    )
    max_steps: int = setting(
        200,
        "The time limit of a training episode; more on a long route in your own world.",
        unit="steps",
        ge=1,
        le=100_000,
    )
    goal_radius: float = setting(
        0.05, "In an evaluation, a goal nearer than this is reached.", unit="m", ge=0.05, le=5
    )
    reward: Annotated[str, AfterValidator(spelled_name)] = setting(
        "pilot", "pilot, or your own as FILE.py:NAME or MODULE:NAME."
    )
    routes: bool | None = setting(
        None,
        "In an evaluation, give the pilot the world as its map; by default only a map and random worlds.",
    )
    fleet: int | None = setting(
        None,
        "In an evaluation, the robots that share a world; by default 20 in swap, else 1.",
        ge=1,
        le=MAX_FLEET,
    )
    stop_rule: bool = setting(False, "A step that would touch something is undone, and the episode goes on.")
    discrete: bool = setting(False, "An action is one of 35 commands; DQN needs that.")

    @property
    def world_name(self) -> str:
        return super().world_name if self.stage or self.world else RANDOM_WORLD


@settings
class PilotTraining(PilotSettings):
    """The task as a training or an evaluation sets it up."""

    sim: Literal["embedded", "gazebo"] = setting("embedded", "The simulator of an evaluation.")
    robots: int = setting(1024, "Robots that gather experience at once.", ge=1, le=MAX_ROBOTS)

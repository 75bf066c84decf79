"""What a plan must respect: the robot, the ends, the obstacles and the via points."""

from typing import Annotated, Any, Literal

import pydantic

from drillyard.dmp.primitive.trajectory import MAX_DURATION
from drillyard.settings import REQUIRED, build, setting, settings

MAX_LENGTH = 1e6  # m
MAX_OBSTACLES = 10_000
MAX_VIA_POINTS = 100
# How far a quaternion's squared length may be from 1. People type few digits.
QUATERNION_TOLERANCE = 0.2

Length = Annotated[float, pydantic.Field(ge=-MAX_LENGTH, le=MAX_LENGTH)]
Point = Annotated[tuple[Length, ...], pydantic.Field(min_length=2, max_length=3)]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank; give it a value, or leave the key out")
    return text


Name = Annotated[str, pydantic.AfterValidator(_not_blank)]


@settings
class SceneSphere:
    center: Point = setting(REQUIRED, "The centre.", unit="m")
    radius: float = setting(REQUIRED, "The radius.", unit="m", ge=0, le=MAX_LENGTH)


@settings
class SceneBox:
    center: Point = setting(REQUIRED, "The centre.", unit="m")
    size: Point = setting(
        REQUIRED, "The whole lengths of the sides, which are parallel to the axes.", unit="m"
    )

    def __post_init__(self) -> None:
        if min(self.size) < 0 or len(self.size) != len(self.center):
            raise ValueError("size needs as many numbers as center, none of them negative")


@settings
class SceneObstacle:
    sphere: SceneSphere | None = setting(None, "A sphere, or a circle in a plane.")
    box: SceneBox | None = setting(None, "A box, or a rectangle in a plane.")
    cloud: Name | None = setting(None, "A PCD, PLY or CSV file of points, or a mesh, which is a solid.")

    def __post_init__(self) -> None:
        given = [kind for kind in (self.sphere, self.box, self.cloud) if kind is not None]
        if len(given) != 1:
            raise ValueError("an obstacle is exactly one of sphere, box and cloud")


@settings
class ViaPoint:
    time: float = setting(REQUIRED, "When to pass it, counted from the start of the motion.", unit="s", gt=0)
    position: Point = setting(REQUIRED, "Where to pass.", unit="m")


@settings
class PlanningScene:
    """The keys of a scene file. With a robot, positions are in its base's frame."""

    robot: Name | None = setting(
        None, "panda, zu7, youbot, or a URDF, xacro or MJCF file. Without one, a point moves."
    )
    tool: Name | None = setting(None, "The robot's link or site that follows the path.")
    joint_limits: Name | None = setting(
        None, "MoveIt's joint_limits.yaml for the robot; by default one is looked for near its model."
    )
    clearance: float | None = setting(
        None,
        "Distance to keep: by default 0.02, or with no robot 4% of the motion's size if less.",
        unit="m",
        ge=0,
        le=MAX_LENGTH,
    )
    table: Length | None = setting(0.0, "Height of the table under a robot; null for none.", unit="m")
    start: Point | None = setting(None, "Where to start; by default, where the demonstration did.", unit="m")
    start_joints: tuple[float, ...] | None = setting(None, "The robot's joints at the start.", unit="rad")
    goal: Point | None = setting(None, "Where to end; by default, where the demonstration did.", unit="m")
    goal_orientation: tuple[float, float, float, float] | None = setting(
        None, "The last orientation (qw, qx, qy, qz) of a motion whose orientation is learned."
    )
    duration: float | None = setting(
        None,
        "By default the demonstration's, or longer if the robot needs it.",
        unit="s",
        gt=0,
        le=MAX_DURATION,
    )
    orientation: Literal["learn", "hold"] = setting(
        "learn", "Follow the demonstration's orientation, if it has one, or hold the first."
    )
    obstacles: tuple[SceneObstacle, ...] = setting((), "Spheres, boxes and clouds.", max_length=MAX_OBSTACLES)
    via_points: tuple[ViaPoint, ...] = setting(
        (), "Points to pass at given times.", max_length=MAX_VIA_POINTS
    )

    def __post_init__(self) -> None:
        if self.start_joints is not None and (self.robot is None or self.start is not None):
            raise ValueError("start_joints needs a robot, and takes the place of start")
        if self.goal_orientation:
            squared_length = sum(part**2 for part in self.goal_orientation)
            if abs(squared_length - 1) > QUATERNION_TOLERANCE:
                raise ValueError("goal_orientation must be a quaternion of length 1")

    @classmethod
    def of(cls, **keys: Any) -> "PlanningScene":
        """A scene from the keys and plain values that its file would hold."""
        return build(cls, keys)

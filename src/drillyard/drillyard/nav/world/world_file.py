"""The YAML format of a world: a map, walls, posts, movers, people, start and goals."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from drillyard.nav.world.grid import Grid
from drillyard.nav.world.shapes import Disc, box, make_shapes
from drillyard.nav.world.world import MAX_PEOPLE, GoalRule, Strollers, World
from drillyard.settings import REQUIRED, setting, settings

FORMAT = 2  # format 1 is the same without `map` and `people`
MAX_SHAPES = 1000
MAX_POINTS = 10_000
MAX_COORDINATE = 100.0
ORBIT_POINTS = 256  # a circle of 1.5 m is then true to 0.1 mm

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Length = Annotated[float, Field(gt=0, le=2 * MAX_COORDINATE)]
WalkingSpeed = Annotated[float, Field(ge=0.05, le=2)]
Point = tuple[Coordinate, Coordinate]


@settings
class Wall:
    center: Point = setting(REQUIRED, "The middle of the wall.", unit="m")
    size: tuple[Length, Length] = setting(
        REQUIRED, "Its extent along x and y, before it is turned.", unit="m"
    )
    yaw: float = setting(0.0, "Its turn, counter-clockwise.", unit="rad", ge=-6.2832, le=6.2832)


@settings
class Post:
    center: Point = setting(REQUIRED, "The middle of the post.", unit="m")
    radius: Length = setting(REQUIRED, "Its radius.", unit="m")


@settings
class Mover:
    radius: Length = setting(REQUIRED, "The radius of the moving cylinder.", unit="m")
    path: tuple[Point, ...] = setting((), "Points that it visits, there and back.", max_length=MAX_POINTS)
    loop: bool = setting(False, "Go on from the last point to the first, not back along the path.")
    speed: float = setting(0.1, "Its speed along the path.", unit="m/s", gt=0, le=2)
    start: Point | None = setting(None, "In place of a path: where it begins a circle.", unit="m")
    around: Point = setting((0.0, 0.0), "The middle of that circle.", unit="m")
    period: float = setting(80.0, "The time for one circle; negative is clockwise.", unit="s")

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.start):
            raise ValueError("a mover needs either a path or the start of a circle")
        if len(set(self.path or (self.start, self.around))) < 2:
            raise ValueError("this mover goes nowhere; make it a post")
        if abs(self.period) < 1:
            raise ValueError("period: a circle takes at least a second")

    def disc(self) -> Disc:
        if self.start is None:
            way_back = self.path[:1] if self.loop else self.path[-2::-1]
            return Disc(self.radius, self.speed, np.array(self.path + way_back))
        center = complex(*self.around)
        turns = np.exp(2j * np.pi * np.sign(self.period) * np.linspace(0, 1, ORBIT_POINTS + 1))
        points = center + (complex(*self.start) - center) * turns
        speed = np.abs(np.diff(points)).sum() / abs(self.period)
        return Disc(self.radius, speed, np.c_[points.real, points.imag])


@settings
class People:
    count: int = setting(0, "People who walk about.", ge=0, le=MAX_PEOPLE)
    recording: str = setting("", "Or a table of recorded people, relative to this file.")
    frame_rate: float = setting(25.0, "For a recording that counts frames.", unit="Hz", ge=0.01, le=10_000)
    give_way: float | None = setting(
        None, "The share who give way to robots; by default half, and nobody in a recording.", ge=0, le=1
    )
    speeds: tuple[WalkingSpeed, WalkingSpeed] = setting(Strollers.speeds, "Slowest and fastest.", unit="m/s")
    radius: float = setting(Strollers.radius, "Of a body.", unit="m", ge=0.15, le=0.5)

    def __post_init__(self) -> None:
        if self.count and self.recording:
            raise ValueError("give either a count or a recording")

    def strollers(self) -> Strollers:
        give_way = Strollers.give_way if self.give_way is None else self.give_way
        return Strollers(self.count, give_way, (min(self.speeds), max(self.speeds)), self.radius)


def _as_people(value: Any) -> Any:
    return {"count": value} if isinstance(value, int | float | str) else value


@settings
class Start:
    position: Point = setting(REQUIRED, "Where the middle of the axle starts.", unit="m")
    yaw: float = setting(0.0, "The heading, counter-clockwise from +x.", unit="rad", ge=-6.2832, le=6.2832)


@settings
class GoalPlaces:
    points: tuple[Point, ...] = setting((), "Goals to draw from.", unit="m", max_length=MAX_POINTS)
    area: tuple[Point, Point] | None = setting(None, "Or two corners of a rectangle to draw from.", unit="m")
    clearance: float = setting(0.25, "How far goals in the area keep from walls and posts.", unit="m", ge=0)
    min_distance: float = setting(0.5, "How far a goal is from the start, at least.", unit="m", ge=0)

    def __post_init__(self) -> None:
        if self.points and self.area:
            raise ValueError("give either points or an area")


@settings
class WorldFile:
    version: int = setting(FORMAT, "The version of this format.", ge=1, le=FORMAT)
    map: str = setting("", "A Nav2 map that the shapes stand on, relative to this file.")
    walls: tuple[Wall, ...] = setting((), "Boxes that stand still.", max_length=MAX_SHAPES)
    posts: tuple[Post, ...] = setting((), "Cylinders that stand still.", max_length=MAX_SHAPES)
    movers: tuple[Mover, ...] = setting((), "Cylinders that move, through anything.", max_length=MAX_SHAPES)
    people: Annotated[People, BeforeValidator(_as_people)] = setting(
        People(), "Their number, or more about them."
    )
    start: Start | None = setting(None, "Where episodes start; anywhere free if left out.")
    goals: GoalPlaces = setting(GoalPlaces(), "Where goals lie; anywhere free if left out.")

    def __post_init__(self) -> None:
        has_goals = self.goals.points or self.goals.area
        if not (self.map or self.walls or self.posts or has_goals or self.people.recording):
            raise ValueError("the world is empty: give it a map, walls, posts or goals")

    def world(self, name: str, grid: Grid | None) -> World:
        """`grid` is the map's, if the file names one."""
        boxes = [box(wall.center, wall.size, wall.yaw) for wall in self.walls]
        posts = [Disc(post.radius, speed=0.0, track=np.array([post.center])) for post in self.posts]
        movers = [mover.disc() for mover in self.movers]
        start = np.array([*self.start.position, self.start.yaw]) if self.start else None
        goals = GoalRule(
            points=np.array(self.goals.points) if self.goals.points else None,
            area=np.sort(self.goals.area, axis=0) if self.goals.area else None,
            clearance=self.goals.clearance,
            min_distance=self.goals.min_distance,
        )
        return World(name, make_shapes(boxes, posts + movers), grid, start, goals, self.people.strollers())

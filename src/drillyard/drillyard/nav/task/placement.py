"""Starts and goals that suit a robot in one world."""

from functools import cached_property

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.robot.frames import as_pairs, as_points
from drillyard.nav.robot.model import Robot
from drillyard.nav.routes.free_space import FreeSpace
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.world.world import World

START_MARGIN = 0.15  # m; a robot that cannot stop needs this much room to turn away
MOVER_DISTANCE = 0.6  # m
PERSON_DISTANCE = 1.2  # m
CLOCK_SPAN = 100_000.0  # s; so many laps that movers on different tracks get independent phases
ATTEMPTS = 200
FLEET_SPACING = 3.0  # reaches between two robots' starts, and between their goals
FLEET_DRAWS = 30  # for each robot
LEAST_CANDIDATES = 256  # in an attempt, so that rare goals are still found when few episodes are left


class Placement:
    """It refuses a world whose own start or goals do not suit the robot."""

    def __init__(
        self, world: World, robot: Robot, space: FreeSpace | None = None, turning_room: float = 0.0
    ) -> None:
        """By default the robot is the manual's circle round the lidar.

        A robot that can stop gives the `space` in which it fits, and the clearance that it needs for turning on the
        spot. Drawn starts and goals have that.
        """
        self.world = world
        self.space = space or FreeSpace(world, robot.collision_radius)
        self._robot = robot
        self._start_room = turning_room or self.space.radius + START_MARGIN
        self._goal_room = turning_room or self.space.radius
        self._body_center = np.zeros(2) if space else np.array(robot.lidar.position)
        self._check_start()
        self._check_goal_points()

    def draw(
        self, rng: np.random.Generator, count: int, random_starts: float = 0.0, pool: np.ndarray | None = None
    ) -> np.ndarray:
        """Episodes with a free start, a free goal that it can reach, and no mover near the start.

        A share `random_starts` of them ignore the world's own start. `pool` holds the goals, if not all may be.
        """
        episodes = np.zeros(count, EPISODE)
        starts_anywhere = (rng.random(count) < random_starts) | (self.world.start is None)
        pending = np.arange(count)
        for _ in range(ATTEMPTS):
            tried = np.resize(pending, max(len(pending), LEAST_CANDIDATES))
            starts = self._draw_starts(rng, starts_anywhere[tried])
            goals = self._draw_goals(rng, len(tried)) if pool is None else rng.choice(pool, len(tried))
            clocks = self._draw_clocks(rng, len(tried))
            has_goal = self._is_goal_for(goals, starts[:, :2])
            is_calm = self.is_calm(starts[:, :2], clocks)
            is_good = has_goal & is_calm
            found = tried[is_good]
            episodes["start"][found] = starts[is_good]
            episodes["goal"][found] = goals[is_good]
            episodes["clock"][found] = clocks[is_good]
            pending = np.setdiff1d(pending, found)
            if not len(pending):
                return episodes
        name = self.world.name
        if is_calm.mean() < has_goal.mean():
            nuisance = f"a mover is always within {MOVER_DISTANCE}"
            if self.world.has_people:
                nuisance = f"somebody is always within {PERSON_DISTANCE}"
            raise InputError(f"{name}: no free start: {nuisance} m of it")
        raise InputError(
            f"{name}: no goal is free, reachable and at least {self.world.goals.min_distance} m from the start"
        )

    def draw_together(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Episodes for robots that share the world: they have one clock, and their starts and goals are apart."""
        drawn = self.draw(rng, FLEET_DRAWS * count, random_starts=1.0)
        drawn["clock"] = drawn["clock"][0]
        drawn = drawn[self.is_calm(drawn["start"][:, :2], drawn["clock"])]
        ends = np.array([as_points(drawn["start"]), as_points(drawn["goal"])])
        is_open = np.ones(len(drawn), bool)
        chosen: list[int] = []
        while is_open.any() and len(chosen) < count:
            chosen.append(int(is_open.argmax()))
            is_open &= (
                np.abs(ends - ends[:, chosen[-1:]]).min(axis=0) >= FLEET_SPACING * self._robot.shape.reach
            )
        if len(chosen) < count:
            raise InputError(
                f"fleet: {self.world.name} has starts and goals for about {len(chosen)} robots, not {count}"
            )
        return drawn[chosen]

    def calmest_clock(self, rng: np.random.Generator, starts: np.ndarray) -> float:
        """Of many times, the one at which the fewest of (n, 2) starts have anybody near."""
        clocks = self._draw_clocks(rng, ATTEMPTS)
        return max(clocks, key=lambda clock: self.is_calm(starts, np.full(len(starts), clock)).sum())

    def is_calm(self, starts: np.ndarray, clocks: np.ndarray) -> np.ndarray:
        """Whether no mover or person is near each of (n, 2) starts at its time."""
        world = self.world
        room = max(self.space.radius, self._goal_room) + START_MARGIN
        needed = np.maximum(MOVER_DISTANCE, np.array([mover.radius for mover in world.movers]) + room)
        is_calm = (np.linalg.norm(world.mover_centers(clocks) - starts[:, None], axis=2) >= needed).all(
            axis=1
        )
        if world.has_people:
            needed = np.maximum(PERSON_DISTANCE, world.walks.walkers["radius"] + room)
            is_calm &= (np.abs(world.walks.positions(clocks) - as_points(starts)[:, None]) >= needed).all(
                axis=1
            )
        return is_calm

    def candidates(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Episodes whose start, goal and clock are each drawn alone, so they need not suit each other."""
        episodes = np.zeros(count, EPISODE)
        episodes["start"] = self._draw_starts(rng, np.full(count, self.world.start is None))
        episodes["goal"] = self._draw_goals(rng, count)
        episodes["clock"] = self._draw_clocks(rng, count)
        return episodes

    def has_goal_room(self, goals: np.ndarray) -> np.ndarray:
        """Whether each of (n, 2) drawn goals is far enough from obstacles. The world's own points are."""
        rule = self.world.goals
        if rule.points is not None:
            return np.ones(len(goals), bool)
        return self.world.clearance(goals) >= max(rule.clearance, self._goal_room)

    def start_clearance(self, starts: np.ndarray) -> np.ndarray:
        """The metres from a robot at each of (n, 3) poses to what stands still. It needs `space.radius`."""
        centers = as_points(starts) + complex(*self._body_center) * np.exp(1j * starts[:, 2])
        return np.minimum(self.world.clearance(as_pairs(centers)), self.world.clearance(starts[:, :2]))

    def _draw_clocks(self, rng: np.random.Generator, count: int) -> np.ndarray:
        if self.world.openings is None:
            return rng.uniform(0, CLOCK_SPAN, count)
        return rng.choice(self.world.openings, count)

    @cached_property
    def _start_points(self) -> np.ndarray:
        """The (n, 2) middles of the cells where an episode may start."""
        world = self.world
        space = self.space
        points = space.points(np.argwhere(space.clearance >= self._start_room))
        low, high = world.bounds
        points = points[((points >= low) & (points <= high)).all(axis=1)]
        if world.start is not None:
            own_start = world.start[None, :2]
            points = points[space.connects(points, own_start)]
            return points if len(points) else own_start
        if not len(points):
            raise InputError(f"{world.name}: no free start: nowhere has room for the {self._robot.name}")
        return points

    def _draw_starts(self, rng: np.random.Generator, is_anywhere: np.ndarray) -> np.ndarray:
        starts = np.zeros((len(is_anywhere), 3))
        if self.world.start is not None:
            starts[:] = self.world.start
        count = is_anywhere.sum()
        if count:
            starts[is_anywhere, :2] = rng.choice(self._start_points, count)
            starts[is_anywhere, 2] = rng.uniform(-np.pi, np.pi, count)
        return starts

    def _draw_goals(self, rng: np.random.Generator, count: int) -> np.ndarray:
        rule = self.world.goals
        if rule.points is not None:
            return rng.choice(rule.points, count)
        low, high = self.world.bounds if rule.area is None else rule.area
        return rng.uniform(low, high, (count, 2))

    def _is_goal_for(self, goals: np.ndarray, starts: np.ndarray) -> np.ndarray:
        is_far_enough = np.linalg.norm(goals - starts, axis=1) >= self.world.goals.min_distance
        return is_far_enough & self.has_goal_room(goals) & self.space.connects(goals, starts)

    def _check_start(self) -> None:
        start = self.world.start
        if start is None:
            return
        (clearance,) = self.start_clearance(start[None])
        if clearance < self.space.radius:
            x, y, _ = start
            raise InputError(
                f"{self.world.name}: no free start: ({x:g}, {y:g}) is {clearance:.2f} m from an obstacle, "
                f"and the {self._robot.name} needs {self.space.radius:g} m"
            )

    def _check_goal_points(self) -> None:
        world = self.world
        points = world.goals.points
        if points is None:
            return
        problems = {"is too near an obstacle": world.clearance(points) < self.space.radius}
        if world.start is not None:
            problems["cannot be reached from the start"] = ~self.space.connects(points, world.start[None, :2])
        for problem, applies in problems.items():
            if applies.any():
                x, y = points[applies.argmax()]
                raise InputError(
                    f"{world.name}: the goal ({x:g}, {y:g}) {problem} for the {self._robot.name}"
                )

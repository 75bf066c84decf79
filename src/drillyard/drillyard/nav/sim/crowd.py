"""The people round each robot: they follow their walks, and some leave them to give way. Points are complex."""

import cmath
import math

import numpy as np

from drillyard.core.kernels import fast_inline, fast_kernel
from drillyard.nav.world.contacts import length
from drillyard.nav.world.moving import SPEED_MEMORY
from drillyard.nav.world.walks import Walks
from drillyard.nav.world.world import WorldSet

# One person, now.
FIGURE = np.dtype(
    [
        ("position", complex),
        ("before", complex),  # the position a step ago
        ("velocity", complex),
        ("recent_velocity", complex),  # which follows it with a lag, as a gait does, and a tracker
        ("usual_speed", float),  # see `moving.MOVER`
        ("facing", complex),
        ("walked", float),  # m
        ("radius", float),  # 0 for nobody
        ("leg_radius", float),
        ("delay", float),  # s by which it is behind its walk,
        ("aside", complex),  # and how far it has stepped off it
    ],
    align=True,
)
BODY = np.dtype([("position", complex), ("velocity", complex)], align=True)  # of a robot
GAIT_LAG = 0.35  # s

# A person who gives way takes the most natural pace and sidestep that keep it clear of every robot.
FORESIGHT = 2.5  # s
BERTH = 0.2  # m
SIGHT = 6.0  # m
PACES = np.array([1.0, 0.5, 0.0, -0.7])  # along its walk
SIDESTEPS = np.outer([0.35, 0.8], np.exp(1j * np.pi / 4 * np.arange(8))).ravel()  # m/s
SIDESTEP_SECONDS = 0.6  # for which there must be room
THREAT_COST = 40.0
RETURN_RATE = 0.6  # 1/s, back onto its walk
HURRY = 1.15  # its pace while it is late


class Crowd:
    """`figures` is (scenes, people). Each scene has its own copy of its world's people, since they react to robots."""

    def __init__(self, worlds: WorldSet, scenes: int, robot_reach: float) -> None:
        self._walks = worlds.walks
        self._robot_reach = robot_reach
        self.figures = np.zeros((scenes, np.diff(worlds.walks.first_walker).max()), FIGURE)
        self.is_empty = not self.figures.size

    def place(self, scenes: np.ndarray, worlds: np.ndarray, clocks: np.ndarray) -> None:
        """Put everybody on their walks."""
        self.figures[scenes] = 0
        self.walk_on(scenes, worlds, clocks, np.zeros(len(scenes)), np.zeros((len(scenes), 0), BODY))
        self.figures["before"][scenes] = self.figures["position"][scenes]

    def walk_on(
        self,
        scenes: np.ndarray,
        worlds: np.ndarray,
        clocks: np.ndarray,
        periods: np.ndarray,
        robots: np.ndarray,
    ) -> None:
        """One period, which ends at `clocks`. `robots` holds a BODY for each robot in each of these scenes."""
        if not self.is_empty:
            _walk_on(self._walks, self.figures, scenes, worlds, clocks, periods, robots, self._robot_reach)

    def people(self, scene: int) -> np.ndarray:
        """The FIGURE of everybody who is there."""
        figures = self.figures[scene]
        return figures[figures["radius"] > 0]


def bodies(poses: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """A BODY for each of (n, 3) poses."""
    robots = np.empty(len(poses), BODY)
    robots["position"] = poses[:, 0] + 1j * poses[:, 1]
    robots["velocity"] = speeds * np.exp(1j * poses[:, 2])
    return robots


@fast_kernel
def _walk_on(
    walks: Walks,
    figures: np.ndarray,
    scenes: np.ndarray,
    worlds: np.ndarray,
    clocks: np.ndarray,
    periods: np.ndarray,
    robots: np.ndarray,
    robot_reach: float,
) -> None:
    samples, walkers, first_walker = walks
    for i in range(len(scenes)):
        first = first_walker[worlds[i]]
        period = periods[i]
        for person in range(first_walker[worlds[i] + 1] - first):
            walker = walkers[first + person]
            figure = figures[scenes[i], person]
            was_there = figure.radius > 0
            figure.before = figure.position
            if walker.gives_way and was_there:
                _walk_with_care(figure, walker, samples, clocks[i], period, robots[i], robot_reach)
            else:
                _follow_walk(figure, walker, samples, clocks[i])
            figure.recent_velocity += min(period / GAIT_LAG, 1.0) * (figure.velocity - figure.recent_velocity)
            if not was_there:
                figure.before = figure.position
                figure.recent_velocity = figure.velocity
            faded = was_there * figure.usual_speed * (1 - period / SPEED_MEMORY)
            figure.usual_speed = max(length(figure.recent_velocity), faded)


@fast_kernel
def _walk_with_care(
    figure: np.record,
    walker: np.record,
    samples: np.ndarray,
    clock: float,
    period: float,
    robots: np.ndarray,
    robot_reach: float,
) -> None:
    """One step of a person who gives way. If a bend or a wall would still carry it into a robot, it stands."""
    delay = figure.delay
    aside = figure.aside
    index, _, direction = _place_on_walk(walker, clock - period - delay)
    onward = direction * (samples[index + 1].position - samples[index].position) / walker.interval
    pace, sidestep = _give_way(figure, samples[index], onward, robots, robot_reach)
    figure.delay = max(delay + (1 - pace) * period, 0.0)
    figure.aside = aside + sidestep * period
    _follow_walk(figure, walker, samples, clock - figure.delay)
    # Where the room beside its walk narrows suddenly, it steps back no faster than it can.
    step = figure.position - figure.before
    excess = step * max(1 - period * (length(onward) + length(SIDESTEPS[-1])) / (length(step) + 1e-9), 0.0)
    figure.position -= excess
    figure.aside -= excess
    for robot in robots:
        distance = length(figure.position - robot.position)
        if distance < min(figure.radius + robot_reach + BERTH / 2, length(figure.before - robot.position)):
            figure.delay = delay + period
            figure.aside = aside
            figure.position = figure.before
            break
    figure.velocity = (figure.position - figure.before) / period


@fast_inline
def _place_on_walk(walker: np.record, clock: float) -> tuple[int, float, float]:
    """The index of the sample before, the share of the way to the next, and -1 if the walk is played backwards."""
    last = walker.count - 1
    place = (clock / walker.interval + 1e-6) % (2 * last)  # rounding must not put a start before its sample
    direction = 1.0 if place <= last else -1.0
    place = last - abs(place - last)
    index = min(int(place), last - 1)
    return walker.first + index, place - index, direction


@fast_inline
def _follow_walk(figure: np.record, walker: np.record, samples: np.ndarray, clock: float) -> None:
    index, share, direction = _place_on_walk(walker, clock)
    behind = samples[index]
    ahead = samples[index + 1]
    if not (behind.is_there and ahead.is_there):
        figure.radius = 0.0
        figure.delay = 0.0
        figure.aside = 0j
        return
    step = complex(ahead.position - behind.position)
    on_walk = behind.position + share * step
    if figure.aside != 0:
        haven = behind.haven + share * (ahead.haven - behind.haven)
        room = behind.room + share * (ahead.room - behind.room)
        from_haven = on_walk + figure.aside - haven
        allowed = max(room, length(on_walk - haven))
        figure.aside = haven + from_haven * min(allowed / max(length(from_haven), 1e-9), 1.0) - on_walk
    figure.position = on_walk + figure.aside
    figure.velocity = direction * step / walker.interval
    facing = behind.facing + share * (ahead.facing - behind.facing)
    figure.facing = cmath.rect(1.0, math.atan2(facing.imag, facing.real))
    figure.walked = behind.walked + share * (ahead.walked - behind.walked)
    figure.radius = walker.radius
    figure.leg_radius = walker.leg_radius


@fast_kernel
def _give_way(
    figure: np.record, sample: np.record, onward: complex, robots: np.ndarray, robot_reach: float
) -> tuple[float, complex]:
    """Its pace and its sidestep. `onward` is the velocity of its walk."""
    best_pace = HURRY if figure.delay > 0 else 1.0
    best_sidestep = -RETURN_RATE * figure.aside
    natural = best_pace * onward + best_sidestep
    least_cost = THREAT_COST * _threat(figure, natural, robots, robot_reach)
    if least_cost == 0:
        return best_pace, best_sidestep
    allowed = max(sample.room, length(figure.position - sample.haven))
    for index in range(-1, len(SIDESTEPS)):
        sidestep = SIDESTEPS[index] if index >= 0 else 0j
        if length(figure.position + SIDESTEP_SECONDS * sidestep - sample.haven) > allowed:
            continue
        for pace in PACES:
            velocity = pace * onward + sidestep
            cost = length(velocity - natural) ** 2 + length(velocity - figure.velocity) ** 2
            cost += THREAT_COST * _threat(figure, velocity, robots, robot_reach)
            if cost < least_cost:
                least_cost = cost
                best_pace = pace
                best_sidestep = sidestep
    return best_pace, best_sidestep


@fast_kernel
def _threat(figure: np.record, velocity: complex, robots: np.ndarray, robot_reach: float) -> float:
    """The metres of room that it would lack at the closest approach to a robot, the more so the sooner."""
    threat = 0.0
    for robot in robots:
        offset = robot.position - figure.position
        if length(offset) > SIGHT + robot_reach:
            continue
        closing = velocity - robot.velocity
        seconds = min((offset * closing.conjugate()).real / (length(closing) ** 2 + 1e-9), FORESIGHT)
        if seconds > 0:
            lacking = figure.radius + robot_reach + BERTH - length(offset - seconds * closing)
            threat = max(threat, lacking / (1 + seconds))
    return threat

"""The last word on every command: the footprint must stay clear along its arc, until the robot has braked."""

import math

import numpy as np

from drillyard.nav.robot.model import Robot
from drillyard.nav.world.moving import MOVER

MARGIN = 0.012  # m that the outline keeps from any point,
MARGIN_GROWTH = 0.03  # and this share of the way driven until then
SLIDING = 0.0002  # m by which a point that is already within the margin may come nearer
DEEP_INSIDE = 0.03  # m; noise cannot put a point so far inside the outline
BRAKING_SHARE = 0.9  # of the acceleration limits
POSE_SPACING = 0.1  # of the reach, that a corner moves between two checks
FEWEST_POSES = 6
MOST_POSES = 48
SLOWER = np.array([0.8, 0.6, 0.45, 0.3])  # shares of a command
# Where even that is too fast, other arcs are tried. These are shares of the top speed and turn rate.
CREEPING_SPEEDS = (0.0, 0.04, 0.12)
CREEPING_TURNS = (-0.15, -0.06, -0.02, 0.0, 0.02, 0.06, 0.15)
MOVER_MARGIN = 0.02  # m that it keeps from a mover that it drives towards,
MOVER_DOUBT = 0.1  # and this share of the mover's way until then
STANDSTILL = np.zeros(2)
NO_MOVERS = np.zeros(0, MOVER)

Poses = tuple[np.ndarray, np.ndarray]  # complex positions, and headings


class StopRule:
    """Complex points and movers are in the robot's frame. A command or velocity is a speed and a turn rate."""

    def __init__(self, robot: Robot, reaction_time: float) -> None:
        self.reaction_time = reaction_time
        self._period = robot.period
        self._shape = robot.shape
        self._limits = np.array([robot.top_speed, robot.top_turn_rate])
        self._accelerations = robot.accelerations
        self._creeping = np.array([(speed, turn) for speed in CREEPING_SPEEDS for turn in CREEPING_TURNS])

    def stopping_distance(self, speed: float) -> float:
        return speed * self.reaction_time + speed**2 / (2 * BRAKING_SHARE * self._accelerations[0])

    def nearest_safe(
        self, command: np.ndarray, velocity: np.ndarray, points: np.ndarray, movers: np.ndarray = NO_MOVERS
    ) -> np.ndarray:
        """The command if it is safe; else the same arc more slowly; else a slow arc like it; else the brakes."""
        if not command.any():
            return command
        # Whatever the arc, the robot stays within this distance of where it is.
        way, seconds = self._longest_way(command, velocity)
        farthest = (1 + MARGIN_GROWTH) * way + self._shape.reach + MARGIN
        points = points[np.abs(points) < farthest]
        if len(movers):
            ways = (1 + MOVER_DOUBT) * seconds * np.abs(movers["velocity"])
            movers = movers[np.abs(movers["center"]) < farthest + movers["radius"] + MOVER_MARGIN + ways]
        if not (len(points) or len(movers)) or self.are_safe(command[None], velocity, points, movers)[0]:
            return command
        for options in (SLOWER[:, None] * command, self._creeping_like(command)):
            is_safe = self.are_safe(options, velocity, points, movers)
            if is_safe.any():
                return options[is_safe.argmax()]
        return self._hardest_braking(velocity, points)

    def are_safe(
        self, commands: np.ndarray, velocity: np.ndarray, points: np.ndarray, movers: np.ndarray = NO_MOVERS
    ) -> np.ndarray:
        """For each of (k, 2) commands."""
        ways, times = self._ways_to_standstill(commands, velocity, self.reaction_time)
        is_safe = self._keep_clear(ways, points)
        if len(movers) and is_safe.any():
            is_safe &= ~self._run_into(ways, times, movers)
        return is_safe

    def _run_into(self, ways: Poses, times: np.ndarray, movers: np.ndarray) -> np.ndarray:
        """Whether it would still be driving towards a mover when they meet. To be run into is no fault of its own."""
        positions, headings = ways
        driven = times[:, None] * movers["velocity"]
        offsets = movers["center"] + driven - positions[..., None]
        gaps = self._shape.distance(offsets * np.exp(-1j * headings[..., None])) - movers["radius"]
        is_towards = (np.diff(positions, prepend=0)[..., None] * offsets.conj()).real > 0
        # One that has caught the robot up would not pass through it, and come out ahead.
        is_behind = ~is_towards & ((positions[:, -1:, None] * offsets.conj()).real < 0)
        has_caught_up = np.logical_or.accumulate(is_behind & (gaps < 0), axis=1)
        is_close = gaps < MOVER_MARGIN + MOVER_DOUBT * np.abs(driven)
        return (is_towards & is_close & ~has_caught_up).any(axis=(1, 2))

    def _keep_clear(self, ways: Poses, points: np.ndarray) -> np.ndarray:
        """A point that is already within the margin may come no nearer."""
        shape = self._shape
        positions, headings = ways
        margins = MARGIN + MARGIN_GROWTH * np.abs(positions)
        middle = positions[0, -1] / 2
        points = points[
            np.abs(points - middle) < np.abs(positions - middle).max() + shape.reach + margins.max()
        ]
        if not len(points):
            return np.ones(len(positions), bool)
        gaps_now = shape.quick_distance(points)
        if gaps_now.min() < -DEEP_INSIDE:
            return np.zeros(len(positions), bool)
        is_close = gaps_now < MARGIN
        least_gaps = np.minimum(gaps_now[~is_close], margins[..., None].astype(np.float32))
        is_safe = (shape.gaps_along(positions, headings, points[~is_close]) >= least_gaps).all(axis=(1, 2))
        if is_close.any() and is_safe.any():
            # The table's steps would let a slow robot creep ever nearer, so these distances are exact.
            close = points[is_close]
            gaps = shape.distance((close - positions[..., None]) * np.exp(-1j * headings[..., None]))
            is_safe &= (gaps >= np.minimum(shape.distance(close), MARGIN) - SLIDING).all(axis=(1, 2))
        return is_safe

    def _longest_way(self, command: np.ndarray, velocity: np.ndarray) -> tuple[float, float]:
        """The metres and the seconds to a standstill, at most."""
        fastest = np.maximum(np.abs(command), np.abs(velocity))
        braking_time = max(fastest / self._accelerations) / BRAKING_SHARE
        return fastest[0] * (self.reaction_time + braking_time / 2), self.reaction_time + braking_time

    def _hardest_braking(self, velocity: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Zero, unless that would straighten a fast robot's arc into something. Then it brakes along the arc."""
        braking_time = (np.abs(velocity) / self._accelerations).max()
        if braking_time <= self._period:
            return STANDSTILL
        at_zero, _ = self._ways_to_standstill(STANDSTILL[None], velocity, braking_time)
        along_arc, _ = self._ways_to_standstill(velocity[None], velocity, 0.0)
        gap_at_zero, gap_along_arc = (
            self._shape.gaps_along(*way, points).min(initial=np.inf) for way in (at_zero, along_arc)
        )
        if gap_at_zero < 2 * MARGIN and gap_along_arc > max(gap_at_zero, 0):
            return velocity * (1 - self._period / braking_time)
        return STANDSTILL

    def _ways_to_standstill(
        self, commands: np.ndarray, velocity: np.ndarray, held: float
    ) -> tuple[Poses, np.ndarray]:
        """(k, poses) and their times. It ramps towards a command for `held` seconds, and then brakes along its arc."""
        change = commands - velocity
        reached = velocity + _within(change, held * self._accelerations)
        braking_times = (np.abs(reached) / (BRAKING_SHARE * self._accelerations)).max(axis=1) + 1e-9
        duration = held + braking_times.max()
        speed, turn_rate = np.maximum(np.abs(reached).max(axis=0), np.abs(velocity))
        sweep = duration * (speed / self._shape.reach + turn_rate)
        count = min(max(math.ceil(sweep / POSE_SPACING), FEWEST_POSES), MOST_POSES)

        step = duration / count
        times = (np.arange(count) + 0.5) * step
        velocities = velocity + _within(
            change[:, None], np.minimum(times, held)[:, None] * self._accelerations
        )
        braked = np.minimum(np.maximum((times - held) / braking_times[:, None], 0), 1)
        return arc_poses(velocities * ((1 - braked) * step)[..., None]), times + step / 2

    def _creeping_like(self, command: np.ndarray) -> np.ndarray:
        """Slow commands that do some of what this one does, and drive no faster; the most alike come first."""
        speed, turn_rate = command / self._limits
        options = self._creeping.copy()
        options[:, 0] = np.sign(speed) * np.minimum(options[:, 0], abs(speed))
        options = options[(options[:, 0] != 0) | (options[:, 1] * turn_rate > 0)]
        return options[np.square(options - [speed, turn_rate]).sum(axis=1).argsort()] * self._limits


def arc_poses(steps: np.ndarray) -> Poses:
    """The poses after each of (..., steps, 2) lengths and turns, from the origin.

    >>> positions, headings = arc_poses(np.array([[1.0, 0.0], [0.0, np.pi / 2], [2.0, 0.0]]))
    >>> positions.round(9)
    array([1.+0.j, 1.+0.j, 1.+2.j])
    """
    headings = steps[..., 1].cumsum(axis=-1)
    return (steps[..., 0] * np.exp(1j * (headings - steps[..., 1] / 2))).cumsum(axis=-1), headings


def _within(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, -limits), limits)

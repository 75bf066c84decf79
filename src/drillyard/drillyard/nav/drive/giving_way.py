"""Keeps a robot out of the way of what moves. Stopping does not, so this looks further ahead than the stop rule."""

import itertools

import numpy as np

from drillyard.nav.drive.steering import Situation
from drillyard.nav.drive.stop_rule import Poses, arc_poses
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.task.helm import reverse_speed
from drillyard.nav.task.threats import hesitation

HORIZON = 3.2  # s
STEPS = 16
TIMES = np.arange(1, STEPS + 1) * HORIZON / STEPS
# A way is a speed, and a turn that is made at once.
SPEED_SHARES = (0.0, 0.5, 1.0)
TURNS = (0.25, 0.5, 0.8, 1.2, 1.6, 2.2, 2.9)  # rad, to either side
REVERSING_TURNS = (-0.6, 0.0, 0.6)
TURN_SECONDS = 0.35  # the turn rate is what is left of the turn, over this
STANDING_TURN = 2.0  # rad; with so much left it stands, and with a radian less it drives at its speed

# The room that is kept from a mover adds these up.
ROOM = 0.5  # of the reach
USUAL_SECONDS = 0.2  # at the mover's usual speed
ROOM_GROWTH = 0.3  # of its way until then
SWERVE_SECONDS = 1.5 * np.minimum(TIMES + 0.5, 1.5)  # at the speed that it has just lost

# A threat is the squared share of that room that is lacking. Costs are in seconds of driving at top speed.
URGENCY = 0.6**TIMES
ENCLOSURE_URGENCY = 0.85**TIMES  # of further movers at the same time, from which a late dodge is no way out
WORST_THREAT_COST = 20.0
THREAT_COST = 5.0  # for each second
TOLERATED_COST = 2.0  # a wish that costs less is not questioned
GAIN_WORTH = 0.8**TIMES  # of ground gained along the route
DIFFERENCE_COST = 0.3  # of the squared difference from the wish, in shares of the limits
CHANGE_COST = 0.5  # of any but the wish
AIM = 3.0  # reaches along the route, at least, towards which ground counts
POINT_STRIDE = 3


class GivingWay:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._limits = np.array([robot.top_speed, robot.top_turn_rate])
        turns = [0.0, *TURNS, *np.negative(TURNS)]
        options = list(itertools.product(np.multiply(SPEED_SHARES, robot.top_speed), turns))
        if reverse_speed(robot):
            options += itertools.product([-reverse_speed(robot)], REVERSING_TURNS)
        self._options = np.array(options)
        self._aims = np.array([max(HORIZON * robot.top_speed, AIM * robot.shape.reach), np.inf])

    def __call__(self, wish: np.ndarray, situation: Situation, fixed: np.ndarray) -> np.ndarray:
        """The wish, unless it would come near a mover; then the best balance of room, progress and the wish."""
        movers = self._within_reach(situation.movers)
        if not len(movers):
            return wish
        wished = wish * [1, TURN_SECONDS]
        aim, goal = situation.route_ahead(self._aims)
        if self._threat_costs(self._ways(wished[None], situation.velocity, goal), movers)[0] < TOLERATED_COST:
            return wish
        options = np.vstack([wished, self._options[situation.may_reverse | (self._options[:, 0] >= 0)]])
        ways = self._as_far_as_free(
            self._ways(options, situation.velocity, goal), seen_after(fixed, situation.pose)
        )
        commands = self._commands(options[:, 0], options[:, 1])
        gains = (np.diff(ways[0], prepend=0) * np.exp(-1j * np.angle(aim))).real / self._robot.top_speed
        costs = self._threat_costs(ways, movers) - gains @ GAIN_WORTH
        costs[1:] += CHANGE_COST + DIFFERENCE_COST * np.square((commands[1:] - wish) / self._limits).sum(
            axis=1
        )
        return commands[costs.argmin()] if costs.argmin() else wish

    def _within_reach(self, movers: np.ndarray) -> np.ndarray:
        if not len(movers):
            return movers
        robot = self._robot
        closing = HORIZON * robot.top_speed + (HORIZON + 1) * movers["usual_speed"]
        return movers[np.abs(movers["center"]) < closing + movers["radius"] + (1 + ROOM) * robot.shape.reach]

    def _commands(self, speeds: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """(..., 2), for these speeds with that many radians left to turn."""
        top_rate = self._robot.top_turn_rate
        turn_rates = np.minimum(np.maximum(turns / TURN_SECONDS, -top_rate), top_rate)
        speeds = speeds * np.minimum(np.maximum(STANDING_TURN - np.abs(turns), 0), 1)
        return np.stack(limit_command(speeds, turn_rates, self._robot.drive), axis=-1)

    def _ways(self, options: np.ndarray, velocity: np.ndarray, goal: complex) -> Poses:
        """(k, STEPS) poses, for (k, 2) speeds and turns, within the robot's accelerations. They end at the goal."""
        step = HORIZON / STEPS
        speeds, turns = options.T[..., None]
        ramps = (TIMES - step / 2)[:, None] * self._robot.accelerations
        turn_rates = np.clip(
            self._commands(speeds, turns)[..., 1], velocity[1] - ramps[:, 1], velocity[1] + ramps[:, 1]
        )
        sides = np.sign(turns)
        turns_left = sides * np.maximum(sides * (turns - step * turn_rates.cumsum(axis=1)), 0)
        speeds = np.clip(
            self._commands(speeds, turns_left)[..., 0], velocity[0] - ramps[:, 0], velocity[0] + ramps[:, 0]
        )
        ways = arc_poses(np.stack([step * speeds, -np.diff(turns_left, prepend=turns)], axis=-1))
        has_passed_goal = (np.abs(ways[0] - goal) < self._robot.shape.reach) & (np.abs(ways[0]) > abs(goal))
        return _ended_before(ways, has_passed_goal) if has_passed_goal.any() else ways

    def _as_far_as_free(self, ways: Poses, points: np.ndarray) -> Poses:
        """The same ways, on which the robot stays where the stop rule would stop it."""
        shape = self._robot.shape
        positions, headings = ways
        points = points[np.abs(points) < np.abs(positions).max() + shape.reach][::POINT_STRIDE]
        gaps = shape.gaps_along(positions, headings, points).min(axis=2, initial=np.inf)
        return _ended_before(ways, gaps <= 0)

    def _threat_costs(self, ways: Poses, movers: np.ndarray) -> np.ndarray:
        """(k,), if the movers go on as they do now."""
        shape = self._robot.shape
        positions, headings = ways
        driven = TIMES[:, None] * movers["velocity"]
        offsets = (movers["center"] + driven - positions[..., None]) * np.exp(-1j * headings[..., None])
        gaps = shape.distance(offsets) - movers["radius"]
        rooms = ROOM * shape.reach + USUAL_SECONDS * movers["usual_speed"] + ROOM_GROWTH * np.abs(driven)
        rooms += SWERVE_SECONDS[:, None] * hesitation(movers)
        lacking = 1 - gaps / np.where(gaps > 0, rooms, movers["radius"])
        each = np.square(np.maximum(lacking, 0))
        worst = each.max(axis=2)
        threats = URGENCY * worst + ENCLOSURE_URGENCY * (each.sum(axis=2) - worst)
        return WORST_THREAT_COST * threats.max(axis=1) + THREAT_COST * HORIZON * threats.mean(axis=1)


def _ended_before(ways: Poses, is_barred: np.ndarray) -> Poses:
    """The same ways, on which the robot stays at its last pose before a barred one."""
    last_steps = np.logical_and.accumulate(~is_barred, axis=1).cumsum(axis=1)
    positions, headings = (
        np.take_along_axis(np.pad(part, [(0, 0), (1, 0)]), last_steps, axis=1) for part in ways
    )
    return positions, headings

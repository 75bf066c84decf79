"""The last few centimetres to a goal, and the turn to its heading. Plain feedback does these better than a policy."""

import cmath
import math

import numpy as np

from drillyard.nav.drive.steering import Situation
from drillyard.nav.drive.stop_rule import MARGIN, STANDSTILL, StopRule
from drillyard.nav.robot.frames import seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.task.helm import reverse_speed

# The robot stops within the first of each pair, and sets off again only beyond the second.
DISTANCE_TOLERANCES = (0.02, 0.042)  # m
HEADING_TOLERANCES = (0.03, 0.07)  # rad
AT_REST = np.array([0.02, 0.1])  # m/s and rad/s
LEAST_SPEED = 0.02  # m/s; real motors stall below some speed
LEAST_TURN_RATE = 0.08  # rad/s
APPROACH_SHARE = 0.5  # of the top speed, the top turn rate and the acceleration limits
TIME_CONSTANT = 1.4  # of the reaction time; a shorter one would overshoot
STEERABLE_BEARING = 0.6  # rad; beyond it the robot turns on the spot
AXIS_LOOKAHEAD = 0.7  # of the reach
BERTHING_SPEED = 0.6  # reaches a second
TURN_CHECKS = 40


class Docking:
    """With a `direction`, 1 or -1, the robot drives that way along the goal's axis, so that it need not turn there."""

    def __init__(
        self, robot: Robot, stop_rule: StopRule, goal: complex, heading: float | None, direction: int = 0
    ) -> None:
        self.direction = direction
        self.goal = goal
        self.heading = heading
        self.has_arrived = False
        self.cannot_turn = False
        self._robot = robot
        self._stop_rule = stop_rule
        self.is_there = False
        self._is_aligned = False

    def __call__(self, situation: Situation) -> np.ndarray:
        offset = complex(seen_after(np.array(self.goal), situation.pose))
        self.is_there = abs(offset) < DISTANCE_TOLERANCES[self.is_there]
        self.cannot_turn = False
        if not self.is_there:
            return self._approach(offset, situation)
        error = 0.0 if self.heading is None else math.remainder(self.heading - situation.pose[2], math.tau)
        self._is_aligned = abs(error) < HEADING_TOLERANCES[self._is_aligned]
        if self._is_aligned:
            self.has_arrived = not situation.command.any() and all(np.abs(situation.velocity) < AT_REST)
            return STANDSTILL
        for turn in (error, error - math.copysign(math.tau, error)):
            if self._has_room_for(turn, situation.points):
                return np.array([0.0, self._turn_rate(turn)])
        self.cannot_turn = True
        return STANDSTILL

    def _approach(self, offset: complex, situation: Situation) -> np.ndarray:
        robot = self._robot
        direction = -1 if offset.real < 0 and situation.may_reverse else 1
        aim = offset
        if self.direction == direction and self.heading is not None:
            axis = cmath.rect(direction, self.heading - situation.pose[2])
            aim += axis * (AXIS_LOOKAHEAD * robot.shape.reach - (offset / axis).real)
        bearing = cmath.phase(direction * aim)
        if self.direction == -1 and not situation.may_reverse and offset.real < 0:
            return STANDSTILL
        fastest = APPROACH_SHARE * robot.top_speed if direction > 0 else reverse_speed(robot)
        if self.direction:
            fastest = min(fastest, BERTHING_SPEED * robot.shape.reach)
        speed = min(max(self._closing_rate(abs(offset), robot.max_acceleration), LEAST_SPEED), fastest)
        speed *= max(1 - (bearing / STEERABLE_BEARING) ** 2, 0)
        return np.array([direction * speed, self._turn_rate(bearing) if not speed else self._steer(bearing)])

    def _turn_rate(self, angle: float) -> float:
        """On the spot."""
        return math.copysign(max(abs(self._steer(angle)), LEAST_TURN_RATE), angle)

    def _steer(self, angle: float) -> float:
        rate = self._closing_rate(abs(angle), self._robot.max_turn_acceleration)
        return math.copysign(min(rate, APPROACH_SHARE * self._robot.top_turn_rate), angle)

    def _closing_rate(self, error: float, acceleration: float) -> float:
        """In proportion to the error, but never too fast to brake."""
        proportional = error / (TIME_CONSTANT * self._stop_rule.reaction_time)
        return min(proportional, math.sqrt(2 * APPROACH_SHARE * acceleration * error))

    def _has_room_for(self, turn: float, points: np.ndarray) -> bool:
        points = points[np.abs(points) < self._robot.shape.reach + MARGIN]
        headings = np.linspace(0, turn, TURN_CHECKS)
        gaps = self._robot.shape.gaps_along(np.zeros(TURN_CHECKS, complex), headings, points)
        return bool((gaps >= np.minimum(gaps[0], MARGIN)).all())

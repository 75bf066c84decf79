"""Notices that a robot gets no further, and frees it. A policy that meets the same scan gives the same command."""

import cmath
import math

import numpy as np

from drillyard.nav.drive.docking import LEAST_SPEED, LEAST_TURN_RATE, TIME_CONSTANT
from drillyard.nav.drive.steering import Situation
from drillyard.nav.drive.stop_rule import MARGIN, StopRule
from drillyard.nav.robot.frames import as_points, placed, seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.routes.lattice import Manoeuvre, find_manoeuvre
from drillyard.nav.task.helm import reverse_speed

# In units of the robot's reach.
PROGRESS = 0.6  # along the route; a robot that gains less has stalled, after
STALL_SECONDS = 1.0  # more than a half turn takes
PLACE_RADIUS = 3.0  # stalls within this are at the same place
STRETCHES = (3.5, 1.8)  # of the route, that a manoeuvre is to cover; the second is tried if the first fails
POINT_SPACING = 0.04
CREEPING_SPEED = 0.6  # a second
MOVE_SECONDS = 2.5  # a move that takes longer has failed
PLANNING_MARGIN = 1.2 * MARGIN

# The gains with which a manoeuvre is followed.
LOOKAHEAD = 0.8  # of the reach
HEADING_TOLERANCE = 0.02  # rad
TURN_SHARE = 0.4  # of the top turn rate


class Escape:
    """`stalls` counts those at the present place. Poses and routes are in the goal's frame."""

    def __init__(self, robot: Robot, stop_rule: StopRule) -> None:
        self._robot = robot
        self._stop_rule = stop_rule
        self._reach = robot.shape.reach
        self.restart(0j, 0.0)

    def restart(self, position: complex, time: float) -> None:
        self.stalls = 0
        self._place = position
        self._came_at = time
        self._least_remaining = math.inf
        self._progressed_at = time
        self._manoeuvre: Manoeuvre | None = None

    @property
    def is_under_way(self) -> bool:
        return self._manoeuvre is not None

    def postpone(self, time: float) -> None:
        """End any manoeuvre, and count the time to a stall from now."""
        self._manoeuvre = None
        self._progressed_at = time

    def stuck_for(self, time: float) -> float:
        """The seconds that it has spent at the present place, if it has stalled there."""
        return time - self._came_at if self.stalls else 0.0

    def has_stalled(self, position: complex, remaining: float, time: float, speed_share: float = 1.0) -> bool:
        """Call it at each decision, with the metres of route that remain. It is true once for each stall.

        `speed_share` is the share of its top speed that the robot is allowed.
        """
        if abs(position - self._place) > PLACE_RADIUS * self._reach:
            self.stalls = 0
            self._place = position
            self._came_at = time
            self._least_remaining = math.inf
        is_new_route = remaining > self._least_remaining + PLACE_RADIUS * self._reach
        if remaining < self._least_remaining - PROGRESS * self._reach or is_new_route or self.is_under_way:
            self._least_remaining = remaining
            self._progressed_at = time
        turning = math.pi / self._robot.top_turn_rate
        driving = self._reach / (speed_share * self._robot.top_speed)
        if time - self._progressed_at < STALL_SECONDS + turning + driving:
            return False
        self._least_remaining = remaining
        self._progressed_at = time
        self.stalls += 1
        return True

    def begin(self, situation: Situation, route: np.ndarray, time: float) -> bool:
        """Search for a manoeuvre along the route's first stretch. Returns whether there is one."""
        route = seen_after(route, situation.pose)
        points = situation.points[np.abs(situation.points) < (max(STRETCHES) + 2) * self._reach]
        _, kept = np.unique(np.round(points / (POINT_SPACING * self._reach)), return_index=True)
        along = np.abs(np.diff(route, prepend=route[:1])).cumsum()
        for stretch in STRETCHES:
            part = route[along <= stretch * self._reach]
            if len(part) < 2:
                continue
            found = find_manoeuvre(
                self._robot.shape, points[kept], part, PLANNING_MARGIN, situation.may_reverse
            )
            if found:
                positions = placed(found.positions, situation.pose)
                self._manoeuvre = Manoeuvre(positions, found.headings + situation.pose[2], found.directions)
                self._move = 0
                self._moved_at = time
                return True
        return False

    def command(self, situation: Situation, time: float) -> np.ndarray | None:
        """That of the manoeuvre under way, if any."""
        while self._manoeuvre and self._is_move_done(self._manoeuvre, situation):
            self._move += 1
            self._moved_at = time
            if self._move == len(self._manoeuvre.directions):
                self._manoeuvre = None
        if not self._manoeuvre:
            return None
        direction = self._manoeuvre.directions[self._move]
        if time - self._moved_at > MOVE_SECONDS or (direction < 0 and not situation.may_reverse):
            self._manoeuvre = None
            return None
        return (
            self._drive(self._manoeuvre, situation) if direction else self._turn(self._manoeuvre, situation)
        )

    def _errors(self, manoeuvre: Manoeuvre, move: int, situation: Situation) -> tuple[complex, float]:
        """The offset to that move's end, in the frame of that end, and the turn to its heading."""
        heading = manoeuvre.headings[move]
        offset = (manoeuvre.positions[move] - as_points(situation.pose)) * cmath.rect(1, -heading)
        return offset, math.remainder(heading - situation.pose[2], math.tau)

    def _last_like_move(self, manoeuvre: Manoeuvre) -> int:
        """The last before the robot must change between driving forwards, turning and reversing."""
        changes = np.flatnonzero(manoeuvre.directions[self._move :] != manoeuvre.directions[self._move])
        return self._move + int(changes[0]) - 1 if len(changes) else len(manoeuvre.directions) - 1

    def _is_move_done(self, manoeuvre: Manoeuvre, situation: Situation) -> bool:
        offset, turn = self._errors(manoeuvre, self._move, situation)
        direction = manoeuvre.directions[self._move]
        if direction:
            return direction * offset.real < POINT_SPACING * self._reach
        last = self._last_like_move(manoeuvre)
        if last == self._move:
            return abs(turn) < HEADING_TOLERANCE
        return turn * (manoeuvre.headings[last] - manoeuvre.headings[self._move]) <= 0

    def _turn(self, manoeuvre: Manoeuvre, situation: Situation) -> np.ndarray:
        _, turn = self._errors(manoeuvre, self._move, situation)
        turn += manoeuvre.headings[self._last_like_move(manoeuvre)] - manoeuvre.headings[self._move]
        rate = min(
            max(abs(turn) / self._time_constant, LEAST_TURN_RATE), TURN_SHARE * self._robot.top_turn_rate
        )
        return np.array([0.0, math.copysign(rate, turn)])

    def _drive(self, manoeuvre: Manoeuvre, situation: Situation) -> np.ndarray:
        direction = manoeuvre.directions[self._move]
        offset, turn = self._errors(manoeuvre, self._move, situation)
        to_stop, _ = self._errors(manoeuvre, self._last_like_move(manoeuvre), situation)
        fastest = self._robot.top_speed / 2 if direction > 0 else reverse_speed(self._robot)
        speed = min(CREEPING_SPEED * self._reach, fastest, abs(to_stop) / self._time_constant + LEAST_SPEED)
        towards_line = math.atan(direction * offset.imag / (LOOKAHEAD * self._reach))
        return np.array([direction * speed, (turn + towards_line) / self._time_constant])

    @property
    def _time_constant(self) -> float:
        return TIME_CONSTANT * self._stop_rule.reaction_time

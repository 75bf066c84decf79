"""One goal from start to end: the route, the policy on the way, the docking, and what to do when it gets no further."""

import math
from typing import TYPE_CHECKING

import numpy as np

from drillyard.nav.drive.berth import Entry, find_entry, has_turning_room, is_still_needed
from drillyard.nav.drive.docking import Docking
from drillyard.nav.drive.escape import Escape
from drillyard.nav.drive.router import Router
from drillyard.nav.drive.status import Hold
from drillyard.nav.drive.steering import Situation, Steering
from drillyard.nav.drive.stop_rule import STANDSTILL, StopRule
from drillyard.nav.perception.local_map import LocalMap
from drillyard.nav.perception.movers import lively
from drillyard.nav.robot.frames import as_points
from drillyard.nav.routes.search import SearchTooLong
from drillyard.nav.task.helm import reverse_speed

if TYPE_CHECKING:
    from drillyard.nav.routes.atlas import Atlas

UNDOCKING = 1.5  # of the reach or the docking distance; beyond this the policy takes over again
BERTH_SIGHT = 5.0  # of the reach; from this far along the route, the room round the goal is judged
MOVER_RANGE = 4.0  # of the reach
SQUARE = 8.0  # reaches a side
STALLS_BEFORE_SHUNNING = 3
SAME_END = 0.01  # m and rad; a new path that ends so near to the last one's end has the same goal
# While no way is open, the policy drives on towards the blockage, which may be passing by. After these seconds,
DOUBTING_AFTER = 2.0  # what is out of sight is doubted, once,
WAITING_AFTER = 6.0  # and then the robot stands.


class Mission:
    """Points are complex numbers in the goal's frame. After `choose`, `hold` says why the robot is to stand."""

    def __init__(
        self,
        steering: Steering,
        stop_rule: StopRule,
        local_map: LocalMap,
        atlas: "Atlas | None",
        patience: float,
    ) -> None:
        self._robot = steering.robot
        self._steering = steering
        self._stop_rule = stop_rule
        self._local_map = local_map
        self._patience = patience
        self._escape = Escape(self._robot, stop_rule)
        self.speed_share = 1.0  # the share of its top speed that the robot is allowed
        self.recoveries = 0
        self.router = Router(steering.route_shape, self._robot.top_speed * steering.period, atlas)
        self.begin(0j, None, None)

    def begin(self, goal: complex, heading: float | None, path: np.ndarray | None) -> None:
        self.hold: Hold | None = None
        self.has_arrived = False
        self.router.set_goal(goal, path)
        self._goal = goal
        self._heading = heading
        self._docking = Docking(self._robot, self._stop_rule, goal, heading)
        self._is_docking = False
        self._entry: Entry | None = None  # while the robot heads for one
        self._has_doubted = False
        self._least_remaining = math.inf
        self._lingered: dict[tuple[int, int], float] = {}  # s in each square of the floor since then
        self.resume()

    def renew(self, path: np.ndarray, heading: float | None) -> None:
        """Take a planner's newer path. If it ends where the last did, all that is under way goes on."""
        goal = complex(path[-1])
        shift = abs(goal - self._goal)
        if self.has_arrived or shift > self._robot.shape.reach:
            self.begin(goal, heading, path)
        elif shift > SAME_END or not _are_alike(heading, self._heading):
            self._goal = goal
            self._heading = heading
            self._head_for(None)
            self.router.renew(goal, path)
        elif not (self._entry or self._is_docking):
            self.router.renew(goal, path)

    def resume(self) -> None:
        """After a pause that was not of its making, which must not count as a stall."""
        self._sets_off = True
        self._has_steered = False  # whether the steering made the last decision

    def choose(self, situation: Situation, time: float) -> np.ndarray:
        """The speed and turn rate that it would like."""
        position = complex(as_points(situation.pose))
        is_taking_over = not self._has_steered
        self._has_steered = False
        if self._sets_off:
            self._escape.restart(position, time)
            self._open_at = time
            self._sets_off = False
        self.hold = self._keep_route(position, time, is_moving=bool(situation.command.any()))
        if self.hold:
            return STANDSTILL
        if self._is_among_movers(position):  # waiting for them is no stall
            self._escape.postpone(time)
        if self._escape.has_stalled(position, self.router.remaining, time, self.speed_share):
            self._recover(situation, time)
        if max(self._escape.stuck_for(time), self._linger(position)) > 2 * self._patience:
            self.hold = Hold.BLOCKED
            return STANDSTILL
        manoeuvre = self._escape.command(situation, time)
        if manoeuvre is not None:
            return manoeuvre
        if self._should_dock(position):
            return self._dock(situation)
        self._has_steered = True
        return self._steering(situation._replace(is_taking_over=is_taking_over), time)

    def _keep_route(self, position: complex, time: float, is_moving: bool) -> Hold | None:
        router = self.router
        self._plan_entry()
        try:
            router.update(position, self._local_map, time, is_moving)
        except SearchTooLong:
            return Hold.SEARCHING
        if not router.has_route:
            return Hold.NO_ROUTE
        if not router.is_blocked:
            self._open_at = time
        blocked_for = time - self._open_at
        if blocked_for > DOUBTING_AFTER and not self._has_doubted:
            self._local_map.doubt_distant(position)
            self._has_doubted = True
        if blocked_for <= min(WAITING_AFTER, self._patience):
            return None
        self._escape.restart(position, time)
        return Hold.BLOCKED if blocked_for > self._patience else Hold.WAITING

    def _is_among_movers(self, position: complex) -> bool:
        movers = lively(self._local_map.movers.known)
        gaps = np.abs(movers["center"] - position) - movers["radius"]
        return bool((gaps < MOVER_RANGE * self._robot.shape.reach).any())

    def _linger(self, position: complex) -> float:
        """The seconds that it has lost here, in all its visits, since it last had less left to go than ever.

        Two robots that make way for each other never stall, yet could go to and fro for ever.
        """
        reach = self._robot.shape.reach
        if self.router.remaining < self._least_remaining - reach:
            self._least_remaining = self.router.remaining
            self._lingered.clear()
        place = position / (SQUARE * reach)
        square = (round(place.real), round(place.imag))
        self._lingered[square] = self._lingered.get(square, 0.0) + self._steering.period
        there_and_back = 2 * SQUARE * reach / (self.speed_share * self._robot.top_speed)
        return self._lingered[square] - there_and_back

    def _plan_entry(self) -> None:
        """If the robot could not turn at the goal, it first heads for a place where it can."""
        if self._heading is None or self._robot.radius or self._is_docking:
            return
        shape = self._robot.shape
        points = self._local_map.fixed
        if self._entry:
            if not is_still_needed(self._entry, self._goal, self._heading, points, shape):
                self._head_for(None)
            return
        is_near = self.router.has_route and self.router.remaining < BERTH_SIGHT * shape.reach
        if is_near and not self._docking.direction and not has_turning_room(self._goal, points, shape):
            entry = find_entry(self._goal, self._heading, points, shape, reverse_speed(self._robot) > 0)
            if entry:
                self._head_for(entry)

    def _head_for(self, entry: Entry | None, direction: int = 0) -> None:
        """An entry, or else the goal itself; see `Docking` for the direction."""
        self._entry = entry
        position = entry.position if entry else self._goal
        self.router.set_goal(position)
        self._docking = Docking(self._robot, self._stop_rule, position, self._heading, direction)

    def _recover(self, situation: Situation, time: float) -> None:
        if self._is_docking and self._docking.is_there and not self._docking.cannot_turn:
            return  # a slow turn to the heading
        if not self._is_docking and self.router.remaining < UNDOCKING * self._robot.shape.reach:
            self._is_docking = True  # the policy has missed the goal narrowly
            return
        self.recoveries += 1
        self._is_docking = False
        if self._docking.direction:  # the way into a berth has failed, so it is planned anew
            self._docking = Docking(self._robot, self._stop_rule, self._goal, self._heading)
        is_repeated = self._escape.stalls % STALLS_BEFORE_SHUNNING == 0
        if (
            not self.router.is_blocked
            and not is_repeated
            and self._escape.begin(situation, self.router.route, time)
        ):
            return
        self.router.reconsider(shun=not self.router.is_blocked)

    def _should_dock(self, position: complex) -> bool:
        distance = self._steering.docking_distance
        farthest = UNDOCKING * max(distance, self._robot.shape.reach)
        to_goal = abs(self._docking.goal - position)
        remaining = self.router.remaining
        is_near = max(to_goal, remaining) < farthest and (
            self._is_docking or min(to_goal, remaining) < distance
        )
        self._is_docking = is_near or bool(self._docking.direction)
        return self._is_docking

    def _dock(self, situation: Situation) -> np.ndarray:
        command = self._docking(situation)
        if self._docking.cannot_turn:
            self.hold = Hold.NO_ROOM_TO_TURN
        if self._docking.has_arrived and self._entry:
            self._head_for(None, self._entry.direction)
            self.resume()
        self.has_arrived = self._docking.has_arrived
        return command


def _are_alike(heading: float | None, other: float | None) -> bool:
    if heading is None or other is None:
        return heading is other
    return abs(math.remainder(heading - other, math.tau)) <= SAME_END

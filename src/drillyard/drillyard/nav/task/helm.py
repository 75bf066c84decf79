"""What a pilot sees and decides. It needs NumPy alone, so a robot runs the same code as training.

Observations and actions are shares of the robot's own size and limits, so one recipe trains every robot.
Points are complex numbers.
"""

import itertools
from typing import NamedTuple

import numpy as np

from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.model import Robot
from drillyard.nav.task.threats import Threats
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Actions, Observations, Term
from drillyard.settings import as_dict

RAYS = 128
SECTORS = 64  # each has the nearer of its two rays
RAY_ANGLES = (np.arange(RAYS) + 0.5) * 2 * np.pi / RAYS
THREAT_SCALE = 2.0  # so that a touch reads about 1
LEAST_SIZE_SECONDS = 0.15  # a small, fast robot must look as far ahead as a larger one
# In units of the robot's size.
HORIZON = 10.0
HALF_NEARNESS = 0.5  # the gap at which a sector reads 0.5
LOOKAHEADS = np.array([0.6, 1.5, 3.0, 6.0])
DOCKING_DISTANCE = 0.35

STRIDE = 0.3  # of the reach, which a decision should cover at top speed
LONGEST_PERIOD = 0.4  # s
REVERSE_SHARE = 0.5  # of the top speed, at most
FINEST_GAIN = 0.3  # a continuous action counts this much near 0, where narrow places need fine control
MAX_TURN_RESPONSE = 0.3
ARRIVAL_BRAKING = 0.4  # of the acceleration limit
# The commands of an algorithm that needs a list to choose from.
SPEED_CHOICES = (-1.0, 0.0, 0.2, 0.5, 1.0)
TURN_CHOICES = (-1.0, -0.4, -0.13, 0.0, 0.13, 0.4, 1.0)


class PilotSenses(NamedTuple):
    """What n robots know."""

    ranges: np.ndarray  # (n, RAYS) m from the footprint's centre
    movers: np.ndarray  # (n, k) of `moving.MOVER`, in the robot's frame
    route: np.ndarray  # (n, lookaheads) points on the route, in the robot's frame
    remaining: np.ndarray  # (n,) m of the route
    velocity: np.ndarray  # (n, 2) speed and turn rate
    command: np.ndarray  # (n, 2) the last one
    may_reverse: np.ndarray  # (n,) whether the space behind has been seen


class Helm:
    def __init__(self, robot: Robot, is_discrete: bool = False) -> None:
        shape = robot.shape
        self.robot = robot
        self.size = max(shape.reach, LEAST_SIZE_SECONDS * robot.top_speed)  # m
        self.horizon = min(HORIZON * self.size, robot.lidar.range_max)
        self.lookaheads = LOOKAHEADS * self.size
        self.docking_distance = DOCKING_DISTANCE * shape.reach
        self.reverse_speed = reverse_speed(robot)
        self.limits = np.array([robot.top_speed, robot.top_turn_rate])
        self.period = decision_period(robot)
        self.most_change = self.period * robot.accelerations
        self._turn_response = min(self.most_change[1] / robot.top_turn_rate, MAX_TURN_RESPONSE)
        self.extents = shape.extents(shape.center, RAYS, RAY_ANGLES[0]).astype(np.float32)
        self._threats = Threats(robot)
        self.interface = Interface(self._observations(), _actions(is_discrete), self.period, as_dict(robot))

    def wishes(self, actions: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The (n, 2) speeds and turn rates that n actions ask for, after the `last` commands.

        The turn rate goes only part of the way. With the whole, a policy learns to swing from limit to limit.
        """
        shares = self.interface.actions.commands(actions)
        if not self.interface.actions.choices:
            shares = shares * (FINEST_GAIN + (1 - FINEST_GAIN) * np.abs(shares))
        wishes = shares * self.limits
        wishes[:, 0] = np.maximum(wishes[:, 0], np.minimum(shares[:, 0], 0) * self.reverse_speed)
        wishes[:, 1] = last[:, 1] + self._turn_response * (wishes[:, 1] - last[:, 1])
        return wishes

    def commands(
        self, wishes: np.ndarray, last: np.ndarray, remaining: np.ndarray, may_reverse: np.ndarray
    ) -> np.ndarray:
        """The nearest that the wheels and the accelerations allow, slow enough to stop at the route's end."""
        arrival_speed = np.sqrt(2 * ARRIVAL_BRAKING * self.robot.max_acceleration * remaining)
        fastest = np.maximum(arrival_speed, self.most_change[0] / 2)
        speeds = np.minimum(np.maximum(wishes[:, 0], -fastest * may_reverse), fastest)
        return self.ramped(np.column_stack(limit_command(speeds, wishes[:, 1], self.robot.drive)), last)

    def ramped(self, commands: np.ndarray, last: np.ndarray) -> np.ndarray:
        """No further from the last commands than the robot can change in a period."""
        return np.minimum(np.maximum(commands, last - self.most_change), last + self.most_change)

    def _observations(self) -> Observations:
        motion = ("speed", "turn_rate")
        return Observations(
            (
                Term("nearness", SECTORS, low=0.0, high=1.0, measure=self._nearness),
                Term("threats", Threats.size, low=0.0, high=THREAT_SCALE, measure=self._threats_of),
                Term("route", 2 * len(LOOKAHEADS), low=-1.0, high=1.0, measure=self._route),
                Term("remaining", low=0.0, high=1.0, measure=self._remaining),
                Term("velocity", labels=motion, low=-2.0, high=2.0, measure=self._velocity),
                Term("command", labels=motion, low=-1.0, high=1.0, measure=self._command),
                Term("may_reverse", low=0.0, high=1.0, measure=lambda senses: senses.may_reverse),
            )
        )

    def _nearness(self, senses: PilotSenses) -> np.ndarray:
        """1 where something touches the outline, and falling with the gap."""
        gaps = np.minimum(senses.ranges, np.float32(self.horizon)) - self.extents
        nearest = np.maximum(np.minimum(gaps[:, 0::2], gaps[:, 1::2]), 0)
        half = np.float32(HALF_NEARNESS * self.size)
        return half / (nearest + half)

    def _threats_of(self, senses: PilotSenses) -> np.ndarray:
        return THREAT_SCALE * self._threats(senses.movers, senses.velocity[:, 0])

    def _route(self, senses: PilotSenses) -> tuple[np.ndarray, np.ndarray]:
        """Each point's x and then each y, as shares of how far along the route it is."""
        shares = senses.route / np.maximum(self.lookaheads, np.abs(senses.route))
        return shares.real, shares.imag

    def _remaining(self, senses: PilotSenses) -> np.ndarray:
        return np.minimum(senses.remaining / self.horizon, 1)

    def _velocity(self, senses: PilotSenses) -> np.ndarray:
        return np.minimum(np.maximum(senses.velocity / self.limits, -2), 2)

    def _command(self, senses: PilotSenses) -> np.ndarray:
        return senses.command / self.limits


def decision_period(robot: Robot) -> float:
    """A whole number of the robot's periods. For a large, slow robot, one would change too little to learn from."""
    wanted = min(STRIDE * robot.shape.reach / robot.top_speed, LONGEST_PERIOD)
    return round(robot.period * max(round(wanted / robot.period), 1), 6)


def reverse_speed(robot: Robot) -> float:
    """The fastest that a pilot backs up."""
    return min(robot.max_reverse_speed, REVERSE_SHARE * robot.top_speed)


def _actions(is_discrete: bool) -> Actions:
    """Shares of the top speed, or below 0 of the top reverse speed, and of the top turn rate."""
    terms = (Term("speed", low=-1.0, high=1.0), Term("turn_rate", low=-1.0, high=1.0))
    if not is_discrete:
        return Actions(terms)
    choices = tuple(itertools.product(SPEED_CHOICES, TURN_CHOICES))
    return Actions(terms, choices, tuple(f"{speed:g}, {turn:g}" for speed, turn in choices))

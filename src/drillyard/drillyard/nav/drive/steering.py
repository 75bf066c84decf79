"""What proposes a pilot's commands on the way: its policy, or one of the manual's task."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from drillyard.envs.task import FIRST_ROBOT
from drillyard.nav.perception.movers import lively
from drillyard.nav.robot.beams import beam_angles
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.robot.frames import as_pairs, compose, invert, seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.robot.scans import Scan
from drillyard.nav.routes.courses import Courses
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.helm import RAYS, Helm, PilotSenses
from drillyard.nav.task.interface import nav_interface
from drillyard.nav.task.senses import NavSenses, goal_seen_from
from drillyard.policy.history import History
from drillyard.policy.policy import Policy

MANUAL_LOOKAHEAD = np.array([0.8])  # m


class Situation(NamedTuple):
    """What a pilot knows at a decision. Poses and the route are in the goal's frame."""

    pose: np.ndarray
    velocity: np.ndarray
    command: np.ndarray  # the last one
    points: np.ndarray  # the local map, as complex numbers in the robot's frame
    movers: np.ndarray  # of `moving.MOVER`, likewise
    may_reverse: bool  # at a pilot's reverse speed
    may_reverse_at: Callable[[float], bool]  # at this many m/s: it has seen as far behind as it needs to stop
    courses: Courses  # of this one robot
    scan: Scan  # the latest
    scan_pose: np.ndarray  # the robot's, when that was taken
    is_taking_over: bool = False  # the last decision was not this steering's, or was for another goal

    def route_ahead(self, distances: np.ndarray) -> np.ndarray:
        """The points that many metres along the route, in the robot's frame."""
        return seen_after(self.courses.look_ahead(FIRST_ROBOT, distances)[0], self.pose)


class Steering(Protocol):
    robot: Robot
    period: float  # s between its decisions
    accelerations: np.ndarray  # the limits of its commands' speed and turn rate
    route_shape: Footprint  # what its routes must have room for
    docking_distance: float  # m from the goal, where its job ends

    def __call__(self, situation: Situation, time: float) -> np.ndarray:
        """A speed and a turn rate."""


class PolicySteering:
    def __init__(self, policy: Policy, helm: Helm) -> None:
        self.helm = helm
        self.robot = helm.robot
        self.period = helm.period
        self.accelerations = helm.robot.accelerations
        self.route_shape = helm.robot.shape
        self.docking_distance = helm.docking_distance
        self._policy = policy

    def __call__(self, situation: Situation, time: float) -> np.ndarray:
        helm = self.helm
        ranges = ranges_of(situation.points - self.route_shape.center)[None]
        senses = PilotSenses(
            ranges=ranges,
            movers=lively(situation.movers)[None],
            route=situation.route_ahead(helm.lookaheads)[None],
            remaining=situation.courses.remaining(FIRST_ROBOT),
            velocity=situation.velocity[None],
            command=situation.command[None],
            may_reverse=np.array([situation.may_reverse]),
        )
        wishes = helm.wishes(self._policy.act(helm.interface.observations.measure(senses)), senses.command)
        return helm.commands(wishes, senses.command, senses.remaining, senses.may_reverse)[0]


class ManualSteering:
    """Its goal is a point on the route. It knows nothing of its footprint, so routes keep its collision radius."""

    def __init__(self, policy: Policy, settings: NavSettings) -> None:
        self._interface = nav_interface(settings)
        policy.require_fit(self._interface)
        self.robot = settings.robot_model
        self.period = settings.period
        self.accelerations = np.array([self.robot.max_acceleration, np.inf])  # it learned to turn at once
        self.route_shape = Footprint(np.zeros(1, complex), self.robot.collision_radius)
        self.docking_distance = settings.goal_radius
        self._policy = policy
        self._scan_angles = beam_angles(settings.beams)
        self._history = History(self._interface.observations, count=1)
        self._last_command = np.zeros((1, 2))

    def __call__(self, situation: Situation, time: float) -> np.ndarray:
        if situation.is_taking_over:  # as an episode begins
            self._last_command = np.zeros((1, 2))
        frames = self._interface.observations.measure(self._senses(situation))
        stack = self._history.begin if situation.is_taking_over else self._history.add
        self._last_command = self._interface.actions.commands(self._policy.act(stack(FIRST_ROBOT, frames)))
        ((speed, turn_rate),) = self._last_command
        if speed < 0 and not situation.may_reverse_at(-speed):
            speed = 0.0  # the stop rule keeps clear only of what has been seen
        return np.array(limit_command(speed, turn_rate, self.robot.drive))

    def _senses(self, situation: Situation) -> NavSenses:
        mount = np.array([*self.robot.lidar.position, 0])
        motion = compose(invert(compose(situation.scan_pose, mount)), compose(situation.pose, mount))
        aims = as_pairs(situation.route_ahead(MANUAL_LOOKAHEAD))
        distances, angles = goal_seen_from(np.zeros((1, 3)), aims)
        return NavSenses(
            goal_distance=distances,
            goal_angle=angles,
            scan=situation.scan.moved(motion).resample(len(self._scan_angles))[None],
            scan_angles=self._scan_angles,
            pose=situation.pose[None],
            speeds=situation.velocity[None],
            last_command=self._last_command,
        )


def fitted_helm(policy: Policy, robot: Robot) -> Helm:
    """Refuses a policy that is not a pilot's."""
    helm = Helm(robot, is_discrete=policy.kind == "discrete")
    policy.require_fit(helm.interface)
    return helm


def ray_of(points: np.ndarray) -> np.ndarray:
    """The index of the helm's direction in which each point lies; negative ones count from the end."""
    return np.floor(np.angle(points) * (RAYS / (2 * np.pi))).astype(int)


def ranges_of(points: np.ndarray) -> np.ndarray:
    """(RAYS,): the nearest point's distance in each of the helm's directions."""
    ranges = np.full(RAYS, np.inf, np.float32)
    np.minimum.at(ranges, ray_of(points), np.abs(points).astype(np.float32))
    return ranges

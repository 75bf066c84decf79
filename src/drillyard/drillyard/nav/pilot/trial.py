"""Whole pilots, stop rules and all, driving simulated robots through their own lidars."""

import contextlib
import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from drillyard.envs.rollouts import Recorder, Rollouts, play
from drillyard.envs.task import StepResult
from drillyard.nav.drive.pilot import Pilot
from drillyard.nav.drive.status import SafetySettings
from drillyard.nav.drive.steering import Steering
from drillyard.nav.pilot.courses import Course
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.robot.frames import as_points
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.routes.atlas import Atlas
from drillyard.nav.sim.choice import open_simulator
from drillyard.nav.sim.fleet import Fleet
from drillyard.nav.sim.protocol import Readings, WorldSimulator
from drillyard.nav.sim.sweeps import movers_near, swept_clearance
from drillyard.nav.task.task import GoalTask, Sensed
from drillyard.nav.world.moving import movers_seen_from
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Actions, Observations, Term

ROBOTS = 32  # at once; each pilot decides by itself, so more would save nothing
FEWEST_BEAMS = 4  # for the simulator's own readings, which a pilot does not use
NEAR_MOVERS = 4  # by the axle, among which is the nearest to the footprint
COMMANDS = Interface(Observations(()), Actions((Term("speed", unit="m/s"), Term("turn_rate", unit="rad/s"))))

NewPilot = Callable[[Atlas | None], Pilot]  # from the map that it is given, if any


def steered_by(steering: Steering) -> NewPilot:
    return lambda atlas: Pilot(steering, SafetySettings(), atlas)


class Log(NamedTuple):
    """One episode, at its start and after each step."""

    poses: np.ndarray
    velocities: np.ndarray
    margins: np.ndarray  # m between the footprint and the world, up to the robot's reach
    mover_gaps: np.ndarray  # m between the footprint and the nearest person or mover
    approach_speeds: np.ndarray  # m/s of the robot's own motion towards that one


class DrivenTask(GoalTask):
    """The navigation task with no observations: an action is a command."""

    simulator: WorldSimulator

    def __init__(self, settings: PilotTraining, course: Course, sim: str) -> None:
        count = course.fleet if course.fleet > 1 else min(ROBOTS, len(course.episodes))
        simulator = open_simulator(
            sim, course.worlds, settings, count, FEWEST_BEAMS, together=course.fleet > 1
        )
        super().__init__(settings, simulator, lambda step: np.zeros(len(step.reached)), COMMANDS)
        self.goal_radius = course.goal_radius
        self.margins = np.zeros(self.count)
        self._poses = np.zeros((self.count, 3))

    def _set_out(self, robots: np.ndarray, episodes: np.ndarray, readings: Readings) -> None:
        self._poses[robots] = readings.pose

    def _sense(self, robots: np.ndarray, readings: Readings) -> Sensed:
        margins = swept_clearance(
            self.simulator, robots, self._poses[robots], self.settings.robot_model.shape
        )
        if isinstance(self.simulator, Fleet):
            margins = np.minimum(margins, self.simulator.clearance_between(robots, self._poses[robots]))
        self._poses[robots] = readings.pose
        self.margins[robots] = margins
        to_goal = np.abs(as_points(self.goals[robots]) - as_points(readings.pose))
        unused = np.empty((len(robots), 0))
        return Sensed(
            unused, to_goal, to_goal, unused, unused, unused, unused, np.where(margins > 0, margins, -1)
        )


class Crew(Recorder):
    """A new pilot for each episode. It is the rollouts' controller, and keeps each episode's log."""

    def __init__(self, task: DrivenTask, course: Course, new_pilot: NewPilot) -> None:
        self._task = task
        self._course = course
        self._new_pilot = new_pilot
        self.pilots: dict[int, Pilot] = {}
        self._rngs: dict[int, np.random.Generator] = {}
        self._rows: list[list[np.ndarray]] = [[] for _ in course.episodes]

    def __call__(self, observations: np.ndarray, robots: np.ndarray) -> np.ndarray:
        simulator = self._task.simulator
        times = self._task.steps[robots] * self._task.settings.step_period
        commands = []
        for robot, pose, velocity, time in zip(
            robots.tolist(), simulator.poses(robots), simulator.velocities(robots), times, strict=True
        ):
            scan = simulator.raw_scan(robot, self._rngs[robot], self._task.settings.robot_model.lidar)
            commands.append(self.pilots[robot].command(scan, pose, velocity, time))
        return np.array(commands)

    def began(self, robots: np.ndarray, numbers: np.ndarray) -> None:
        course = self._course
        self._task.limits[robots] = np.ceil(course.time_limits[numbers] / self._task.settings.step_period)
        for robot, episode in zip(robots.tolist(), course.episodes[numbers], strict=True):
            atlas = course.atlases[episode["world"]] if course.atlases else None
            self.pilots[robot] = self._new_pilot(atlas)
            self.pilots[robot].go_to(*episode["goal"])
            self._rngs[robot] = np.random.default_rng(episode["noise_seed"])
        self._record(robots, numbers)

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        self._record(robots, numbers)

    def next_scan(self, robot: int) -> RawScan:
        """The scan that its pilot is about to get, noise and all. Looking does not change it."""
        rng = copy.deepcopy(self._rngs[robot])
        return self._task.simulator.raw_scan(robot, rng, self._task.settings.robot_model.lidar)

    def logs(self) -> list[Log]:
        tables = map(np.array, self._rows)
        return [Log(table[:, :3], table[:, 3:5], *table[:, 5:].T) for table in tables]

    def _record(self, robots: np.ndarray, numbers: np.ndarray) -> None:
        simulator = self._task.simulator
        poses = simulator.poses(robots)
        velocities = simulator.velocities(robots)
        movers = movers_seen_from(movers_near(simulator, robots, NEAR_MOVERS), poses)
        gaps = self._task.settings.robot_model.shape.distance(movers["center"]) - movers["radius"]
        bearings = np.angle(movers["center"][np.arange(len(robots)), gaps.argmin(axis=1)])
        approach_speeds = velocities[:, 0] * np.cos(bearings)
        rows = np.column_stack(
            [poses, velocities, self._task.margins[robots], gaps.min(axis=1), approach_speeds]
        )
        for number, row in zip(numbers.tolist(), rows, strict=True):
            self._rows[number].append(row)


def without_returns(played: Rollouts) -> Rollouts:
    """A trial has no reward, and a return of 0 would read as a result."""
    return played._replace(returns=np.full(len(played.returns), np.nan))


def run_trial(
    new_pilot: NewPilot,
    settings: PilotTraining,
    course: Course,
    sim: str = "embedded",
    recorders: Sequence[Recorder] = (),
) -> tuple[Rollouts, list[Log]]:
    size = course.fleet if course.fleet > 1 else len(course.episodes)
    rounds = []
    logs = []
    with contextlib.closing(DrivenTask(settings, course, sim)) as task:
        for first in range(0, len(course.episodes), size):
            part = course.part(slice(first, first + size))
            crew = Crew(task, part, new_pilot)
            rounds.append(play(crew, task, part.episodes, [crew, *recorders]))
            logs += crew.logs()
    return Rollouts(*map(np.concatenate, zip(*rounds, strict=True))), logs

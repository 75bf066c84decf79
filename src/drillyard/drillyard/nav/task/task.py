"""The rules of navigation, for every simulator: readings in; observations, rewards and outcomes out."""

import abc
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from drillyard.envs.task import COLLISION, GOAL, TIME_LIMIT, StepResult, Task, outcomes_of
from drillyard.nav.rewards import Reward, Step
from drillyard.nav.robot.beams import beam_angles, front_half
from drillyard.nav.settings import NavSettings, SceneSettings
from drillyard.nav.sim.protocol import Readings, Simulator
from drillyard.nav.task.interface import nav_interface, sense
from drillyard.policy.interface import Interface

if TYPE_CHECKING:
    from drillyard.nav.routes.guide import Guide

ROUTE_IN_TIME_LIMIT = 12.0  # metres; a longer route gets as much more time


class Sensed(NamedTuple):
    """What a task makes of n robots' readings. The fields after `to_goal` go to the reward; see `Step`."""

    observations: np.ndarray
    to_goal: np.ndarray  # m
    aim_distance: np.ndarray
    aim_angle: np.ndarray
    progress: np.ndarray
    ranges: np.ndarray
    angles: np.ndarray
    margin: np.ndarray
    stopped: np.ndarray | None = None
    movers: np.ndarray | None = None
    command: np.ndarray | None = None
    command_change: np.ndarray | None = None


class GoalTask(Task):
    """Reach the goal in time, and touch nothing. A subclass says what a policy sees, and what its actions mean."""

    reset_options = {"evaluation": False}  # noqa: RUF012, it is never changed
    render_fps = 5

    def __init__(
        self, settings: SceneSettings, simulator: Simulator, reward: Reward, interface: Interface
    ) -> None:
        self.count = simulator.count
        self.interface = interface
        self.settings = settings
        self.simulator = simulator
        self.reward = reward
        self.goal_radius = settings.goal_radius
        self.goals = np.zeros((self.count, 2))
        self.steps = np.zeros(self.count, np.int64)
        self.limits = np.full(self.count, settings.max_steps)

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        readings = self.simulator.place(robots, episodes)
        self.goals[robots] = episodes["goal"]
        self.steps[robots] = 0
        self._set_out(robots, episodes, readings)
        return self._sense(robots, readings).observations

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        readings = self.simulator.advance(robots, self._commands(robots, actions))
        steps = self.steps[robots] + 1
        self.steps[robots] = steps
        sensed = self._sense(robots, readings)
        outcomes = outcomes_of(
            reached=sensed.to_goal < self.goal_radius,
            out_of_time=steps >= self.limits[robots],
            collided=sensed.margin < 0,
        )
        step = Step(
            action=actions,
            goal_distance=sensed.aim_distance,
            goal_angle=sensed.aim_angle,
            progress=sensed.progress,
            ranges=sensed.ranges,
            angles=sensed.angles,
            margin=sensed.margin,
            reached=outcomes == GOAL,
            collided=outcomes == COLLISION,
            timed_out=outcomes == TIME_LIMIT,
            stopped=sensed.stopped,
            movers=sensed.movers,
            command=sensed.command,
            command_change=sensed.command_change,
        )
        return StepResult(sensed.observations, self.reward(step), outcomes)

    def close(self) -> None:
        self.simulator.close()

    @abc.abstractmethod
    def _set_out(self, robots: np.ndarray, episodes: np.ndarray, readings: Readings) -> None:
        """Prepare whatever else these robots' new episodes need."""

    @abc.abstractmethod
    def _sense(self, robots: np.ndarray, readings: Readings) -> Sensed:
        """Called once for each reading, so it may remember this one for the next."""

    def _commands(self, robots: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The (n, 2) speeds and turn rates of these actions."""
        return self.interface.actions.commands(actions)


class NavTask(GoalTask):
    """The manual's. With a guide, observations and progress are those towards a nearer goal, called the aim."""

    def __init__(
        self, settings: NavSettings, simulator: Simulator, reward: Reward, guide: "Guide | None" = None
    ) -> None:
        super().__init__(settings, simulator, reward, nav_interface(settings))
        self.guide = guide
        self.aims = np.zeros((self.count, 2))
        self.distances = np.zeros(self.count, np.float32)  # to the aims
        self._front_columns = self.interface.observations.columns("front_ranges")
        self._front_angles = front_half(beam_angles(settings.beams))
        self._collision_radius = settings.robot_model.collision_radius

    def _set_out(self, robots: np.ndarray, episodes: np.ndarray, readings: Readings) -> None:
        if self.guide:
            lengths = self.guide.set_goals(robots, readings.pose[:, :2], episodes["goal"])
            time_factors = np.nan_to_num(lengths / ROUTE_IN_TIME_LIMIT, posinf=1)
            self.limits[robots] = self.settings.max_steps * np.maximum(time_factors, 1)

    def _sense(self, robots: np.ndarray, readings: Readings) -> Sensed:
        goals = self.goals.take(robots, axis=0)
        if self.guide:  # progress is towards the aim that the robot acted on, which then moves
            to_aim = _distances(readings, self.aims[robots])
            to_goal = _distances(readings, goals)
            self.aims[robots] = self.guide.aims(robots, readings.pose[:, :2], goals)
            senses = sense(readings.pose, self.aims[robots], readings.ranges)
        else:
            senses = sense(readings.pose, goals, readings.ranges)
            to_aim = senses.goal_distance
            to_goal = senses.goal_distance
        progress = self.distances[robots] - to_aim
        self.distances[robots] = senses.goal_distance
        observations = self.interface.observations.measure(senses)
        return Sensed(
            observations=observations,
            to_goal=to_goal,
            aim_distance=senses.goal_distance,
            aim_angle=senses.goal_angle,
            progress=progress,
            ranges=observations[:, self._front_columns],
            angles=self._front_angles,
            margin=readings.clearance - self._collision_radius,
        )


def _distances(readings: Readings, points: np.ndarray) -> np.ndarray:
    offsets = points - readings.pose[:, :2]
    return np.hypot(offsets[:, 0], offsets[:, 1])

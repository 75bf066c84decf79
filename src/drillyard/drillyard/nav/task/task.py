"""The rules of navigation, for every simulator: readings in; observations, rewards and outcomes out."""

import abc
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from drillyard.envs.task import COLLISION, GOAL, TIME_LIMIT, StepResult, Task, outcomes_of
from drillyard.nav.rewards import NO_ACTION, Reward, Step
from drillyard.nav.robot.beams import beam_angles, front_half
from drillyard.nav.settings import NavSettings, SceneSettings
from drillyard.nav.sim.protocol import Readings, Simulator
from drillyard.nav.task.interface import nav_interface
from drillyard.nav.task.senses import NavSenses, goal_seen_from
from drillyard.nav.task.terms import ChosenTerm
from drillyard.policy.history import History
from drillyard.policy.interface import Interface

if TYPE_CHECKING:
    from drillyard.nav.routes.guide import Guide

ROUTE_IN_TIME_LIMIT = 12.0  # metres; a longer route gets as much more time


class Sensed(NamedTuple):
    """What a task makes of n robots' readings. The fields after `to_goal` go to the reward; see `Step`."""

    frames: np.ndarray  # the observation terms' values now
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
    scan_angles = np.empty(0)  # of its readings' ranges

    def __init__(
        self, settings: SceneSettings, simulator: Simulator, reward: Reward, interface: Interface
    ) -> None:
        self.count = simulator.count
        self.everyone = np.arange(self.count)
        self.interface = interface
        self.settings = settings
        self.simulator = simulator
        self.reward = reward
        self.goal_radius = settings.goal_radius
        self.goals = np.zeros((self.count, 2))
        self.steps = np.zeros(self.count, np.int64)
        self.limits = np.full(self.count, settings.max_steps)
        self.history = History(interface.observations, self.count)
        self._no_action = (
            np.array(NO_ACTION) if interface.actions.choices else np.zeros(interface.actions.size)
        )
        self.last_actions = np.full((self.count, *self._no_action.shape), self._no_action)

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        readings = self.simulator.place(robots, episodes)
        self.goals[robots] = episodes["goal"]
        self.steps[robots] = 0
        self.last_actions[robots] = self._no_action
        self._set_out(robots, episodes, readings)
        return self.history.begin(robots, self._sense(robots, readings).frames)

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        readings = self.simulator.advance(robots, self._commands(robots, actions))
        steps = self.steps[robots] + 1
        self.steps[robots] = steps
        last_actions = self.last_actions.take(robots, axis=0)
        self.last_actions[robots] = actions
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
            last_action=last_actions,
            pose=readings.pose,
            speeds=readings.speeds,
            scan=readings.ranges,
            scan_angles=self.scan_angles,
            stopped=sensed.stopped,
            movers=sensed.movers,
            command=sensed.command,
            command_change=sensed.command_change,
        )
        return StepResult(self.history.add(robots, sensed.frames), self.reward(step), outcomes)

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
        self,
        settings: NavSettings,
        simulator: Simulator,
        reward: Reward,
        guide: "Guide | None" = None,
        terms: Sequence[ChosenTerm] = (),
    ) -> None:
        """`terms` take the place of those that the settings name."""
        super().__init__(settings, simulator, reward, nav_interface(settings, terms))
        self.guide = guide
        self.aims = np.zeros((self.count, 2))
        self.distances = np.zeros(self.count, np.float32)  # to the aims
        self.scan_angles = beam_angles(settings.beams)
        self._front_columns = self.interface.observations.find("front_ranges")  # they save a copy
        self._front_angles = front_half(self.scan_angles)
        self._lidar = settings.robot_model.lidar
        (self._blind_beams,) = (~self._lidar.faces(self.scan_angles)).nonzero()
        self._last_commands = np.array([*settings.commands, (0, 0)], float)  # NO_ACTION takes the last
        self._collision_radius = settings.robot_model.collision_radius

    def _set_out(self, robots: np.ndarray, episodes: np.ndarray, readings: Readings) -> None:
        if self.guide:
            lengths = self.guide.set_goals(robots, readings.pose[:, :2], episodes["goal"])
            time_factors = np.nan_to_num(lengths / ROUTE_IN_TIME_LIMIT, posinf=1)
            self.limits[robots] = self.settings.max_steps * np.maximum(time_factors, 1)

    def _sense(self, robots: np.ndarray, readings: Readings) -> Sensed:
        if len(self._blind_beams):  # the embedded simulator casts all round, whatever the lidar
            readings.ranges[:, self._blind_beams] = self._lidar.range_max
        goals = self.goals.take(robots, axis=0)
        if self.guide:  # progress is towards the aim that the robot acted on, which then moves
            to_aim = _distances(readings, self.aims[robots])
            to_goal = _distances(readings, goals)
            self.aims[robots] = self.guide.aims(robots, readings.pose[:, :2], goals)
            senses = self._senses(robots, readings, self.aims[robots])
        else:
            senses = self._senses(robots, readings, goals)
            to_aim = senses.goal_distance
            to_goal = senses.goal_distance
        progress = self.distances[robots] - to_aim
        self.distances[robots] = senses.goal_distance
        frames = self.interface.observations.measure(senses)
        return Sensed(
            frames=frames,
            to_goal=to_goal,
            aim_distance=senses.goal_distance,
            aim_angle=senses.goal_angle,
            progress=progress,
            ranges=frames[:, self._front_columns] if self._front_columns else front_half(readings.ranges),
            angles=self._front_angles,
            margin=readings.clearance - self._collision_radius,
        )

    def _senses(self, robots: np.ndarray, readings: Readings, aims: np.ndarray) -> NavSenses:
        distances, angles = goal_seen_from(readings.pose, aims)
        return NavSenses(
            goal_distance=distances,
            goal_angle=angles,
            scan=readings.ranges,
            scan_angles=self.scan_angles,
            pose=readings.pose,
            speeds=readings.speeds,
            last_command=self._last_commands.take(self.last_actions[robots], axis=0),
        )


def _distances(readings: Readings, points: np.ndarray) -> np.ndarray:
    offsets = points - readings.pose[:, :2]
    return np.hypot(offsets[:, 0], offsets[:, 1])

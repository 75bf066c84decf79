"""The rules of navigation, for every simulator: readings in; observations, rewards and outcomes out."""

from typing import TYPE_CHECKING

import numpy as np

from drillyard.envs.task import COLLISION, GOAL, TIME_LIMIT, StepResult, Task, outcomes_of
from drillyard.nav.rewards import Reward, Step
from drillyard.nav.robot.beams import beam_angles, front_half
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import Readings, Simulator
from drillyard.nav.task.interface import NavSenses, nav_interface, sense

if TYPE_CHECKING:
    from drillyard.nav.routes.guide import Guide

ROUTE_IN_TIME_LIMIT = 12.0  # metres; a longer route gets as much more time


class NavTask(Task):
    """With a guide, observations and progress are those towards a nearer goal on the route, called the aim."""

    reset_options = {"evaluation": False}  # noqa: RUF012, it is never changed
    render_fps = 5

    def __init__(
        self, settings: NavSettings, simulator: Simulator, reward: Reward, guide: "Guide | None" = None
    ) -> None:
        self.count = simulator.count
        self.interface = nav_interface(settings)
        self.settings = settings
        self.simulator = simulator
        self.reward = reward
        self.guide = guide
        self.goals = np.zeros((self.count, 2))
        self.aims = np.zeros((self.count, 2))
        self.distances = np.zeros(self.count, np.float32)  # to the aims
        self.steps = np.zeros(self.count, np.int64)
        self.limits = np.full(self.count, settings.max_steps)
        self._front_columns = self.interface.observations.columns("front_ranges")
        self._front_angles = front_half(beam_angles(settings.beams))
        self._collision_radius = settings.robot_model.collision_radius

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        readings = self.simulator.place(robots, episodes)
        self.goals[robots] = episodes["goal"]
        self.steps[robots] = 0
        if self.guide:
            lengths = self.guide.set_goals(robots, readings.pose[:, :2], episodes["goal"])
            time_factors = np.nan_to_num(lengths / ROUTE_IN_TIME_LIMIT, posinf=1)
            self.limits[robots] = self.settings.max_steps * np.maximum(time_factors, 1)
        return self.interface.observations.measure(self._sense(robots, readings))

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        readings = self.simulator.advance(robots, self.interface.actions.commands(actions))
        steps = self.steps[robots] + 1
        self.steps[robots] = steps
        distance_before = self.distances[robots]
        if self.guide:  # progress is towards the aim that the robot acted on, which `_sense` then moves
            to_aim = _distances(readings, self.aims[robots])
            to_goal = _distances(readings, self.goals[robots])
            senses = self._sense(robots, readings)
        else:
            senses = self._sense(robots, readings)
            to_aim = senses.goal_distance
            to_goal = senses.goal_distance
        observations = self.interface.observations.measure(senses)

        margin = readings.clearance - self._collision_radius
        outcomes = outcomes_of(
            reached=to_goal < self.settings.goal_radius,
            out_of_time=steps >= self.limits[robots],
            collided=margin < 0,
        )
        step = Step(
            action=actions,
            goal_distance=senses.goal_distance,
            goal_angle=senses.goal_angle,
            progress=distance_before - to_aim,
            ranges=observations[:, self._front_columns],
            angles=self._front_angles,
            margin=margin,
            reached=outcomes == GOAL,
            collided=outcomes == COLLISION,
            timed_out=outcomes == TIME_LIMIT,
        )
        return StepResult(observations, self.reward(step), outcomes)

    def close(self) -> None:
        self.simulator.close()

    def _sense(self, robots: np.ndarray, readings: Readings) -> NavSenses:
        aims = self.goals.take(robots, axis=0)
        if self.guide:
            aims = self.guide.aims(robots, readings.pose[:, :2], aims)
            self.aims[robots] = aims
        senses = sense(readings.pose, aims, readings.ranges)
        self.distances[robots] = senses.goal_distance
        return senses


def _distances(readings: Readings, points: np.ndarray) -> np.ndarray:
    offsets = points - readings.pose[:, :2]
    return np.hypot(offsets[:, 0], offsets[:, 1])

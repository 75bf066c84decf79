"""The navigation task, for every simulator and the robot: readings in; state, reward and outcome out."""

import enum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.nav.rewards import Reward, Step, progress
from drillyard.nav.robot.model import ROBOTS, beam_angles, front_beams
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.protocol import Readings

if TYPE_CHECKING:
    from drillyard.nav.routes.roadmap import Guide

ROUTE_IN_TIME_LIMIT = 12.0  # metres; a longer route gets as much more time


class Outcome(enum.IntEnum):
    RUNNING = 0
    GOAL = 1
    COLLISION = 2
    TIME_LIMIT = 3


class Result(NamedTuple):
    state: np.ndarray  # (n, 2 + front beams) float32
    reward: np.ndarray  # (n,)
    outcome: np.ndarray  # (n,) of Outcome


def state_size(config: NavSettings) -> int:
    return 2 + len(front_beams(config.beams))


def observe(pose: np.ndarray, goals: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The state: goal distance, goal angle in [-π, π], the first quarter of the beams, the last quarter."""
    quarter = -(-ranges.shape[1] // 4)
    state = np.empty((len(pose), 2 + 2 * quarter), np.float32)
    dx, dy = (goals[:, 0] - pose[:, 0]).astype(np.float32), (goals[:, 1] - pose[:, 1]).astype(np.float32)
    angle = np.arctan2(dy, dx) - pose[:, 2].astype(np.float32)
    state[:, 0] = np.sqrt(dx * dx + dy * dy)
    state[:, 1] = angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
    state[:, 2 : 2 + quarter], state[:, 2 + quarter :] = ranges[:, :quarter], ranges[:, -quarter:]
    return state


class Task:
    """Follows the episodes of `count` robots. `robots` is always an array of indices.

    With a guide, the state and the progress are those towards a nearer goal on the route, called the aim.
    """

    SAVED = ("goals", "aims", "distances", "steps", "limits")

    def __init__(
        self, config: NavSettings, count: int, reward: Reward = progress, guide: "Guide | None" = None
    ) -> None:
        self.config, self.reward, self.guide = config, reward, guide
        self.goals, self.aims, self.distances = (
            np.zeros((count, 2)),
            np.zeros((count, 2)),
            np.zeros(count, np.float32),
        )
        self.steps, self.limits = np.zeros(count, np.int64), np.full(count, config.max_steps)
        self._commands = np.array([(config.speed, rate) for rate in config.turn_rates])
        self._front_angles = beam_angles(config.beams)[front_beams(config.beams)]
        self._collision_radius = ROBOTS[config.robot].collision_radius

    def commands(self, actions: np.ndarray) -> np.ndarray:
        """The (n, 2) forward speeds and turn rates of these actions."""
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= len(self._commands):
            wrong = actions[
                (actions < 0) | (actions >= len(self._commands)) | (actions.dtype.kind not in "iu")
            ][0]
            raise InputError(f"actions are whole numbers from 0 to {len(self._commands) - 1}, got {wrong}")
        return self._commands.take(actions, axis=0)

    def begin(self, robots: np.ndarray, episodes: np.ndarray, readings: Readings) -> np.ndarray:
        """Start these robots' episodes; returns their first states."""
        self.goals[robots], self.steps[robots] = episodes["goal"], 0
        if self.guide:
            lengths = self.guide.set_goals(robots, readings.pose[:, :2], episodes["goal"])
            shares = np.nan_to_num(lengths / ROUTE_IN_TIME_LIMIT, posinf=1)
            self.limits[robots] = self.config.max_steps * np.maximum(shares, 1)
        return self._observe(robots, readings)

    def judge(self, robots: np.ndarray, actions: np.ndarray, readings: Readings) -> Result:
        """Score what these robots sensed after their actions."""
        before, steps = self.distances[robots], self.steps[robots] + 1
        if self.guide:
            to_aim, to_goal = (
                np.hypot(*(to[robots] - readings.pose[:, :2]).T) for to in (self.aims, self.goals)
            )
            state = self._observe(robots, readings)
        else:
            state = self._observe(robots, readings)
            to_aim = to_goal = state[:, 0].copy()
        margin = readings.clearance - self._collision_radius
        collided = margin < 0
        reached = (to_goal < self.config.goal_radius) & ~collided
        timed_out = (steps >= self.limits[robots]) & ~(reached | collided)
        self.steps[robots] = steps
        step = Step(
            actions, state[:, 0], state[:, 1], before - to_aim, state[:, 2:], self._front_angles, margin,
            reached, collided, timed_out,
        )  # fmt: skip
        outcome = reached.view(np.uint8) + 2 * collided.view(np.uint8) + 3 * timed_out.view(np.uint8)
        return Result(state, self.reward(step), outcome)

    def _observe(self, robots: np.ndarray, readings: Readings) -> np.ndarray:
        aims = self.goals.take(robots, axis=0)
        if self.guide:
            aims = self.aims[robots] = self.guide.aims(robots, readings.pose[:, :2], aims)
        state = observe(readings.pose, aims, readings.ranges)
        self.distances[robots] = state[:, 0]
        return state

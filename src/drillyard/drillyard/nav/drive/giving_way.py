"""Keeps a robot out of the way of what moves. Stopping does not, so this looks further ahead than the stop rule."""

import itertools
from collections.abc import Sequence

import numpy as np

from drillyard.nav.drive.steering import Situation
from drillyard.nav.drive.stop_rule import Poses, arc_poses
from drillyard.nav.perception.movers import Mover
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.frames import seen_after
from drillyard.nav.robot.model import Robot
from drillyard.nav.task.helm import reverse_speed

HORIZON = 2.2  # s
STEPS = 11
TURN_SECONDS = 0.9  # a command's turn is taken to last this long, and its speed throughout
ROOM = 0.4  # of the reach, that is kept from a mover,
ROOM_GROWTH = 0.2  # and this share of its way until then
SPEED_SHARES = (-1.0, 0.0, 0.3, 0.6, 1.0)
TURN_SHARES = (-0.8, -0.4, -0.15, 0.0, 0.15, 0.4, 0.8)
# A command costs its squared difference from the wish, in shares of the limits, and this.
THREAT_COST = 30.0  # for each reach by which it lacks room, the more so the sooner
POINT_STRIDE = 3


class GivingWay:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._limits = np.array([robot.top_speed, robot.top_turn_rate])
        options = np.array(list(itertools.product(SPEED_SHARES, TURN_SHARES))) * self._limits
        speeds = np.maximum(options[:, 0], -reverse_speed(robot))
        self._options = np.column_stack(limit_command(speeds, options[:, 1], robot.drive))
        self._times = np.arange(1, STEPS + 1) * HORIZON / STEPS
        self._urgency = 1 - self._times / (1.5 * HORIZON)

    def __call__(
        self, wish: np.ndarray, situation: Situation, movers: Sequence[Mover], fixed: np.ndarray
    ) -> np.ndarray:
        """The wish, unless it would meet a mover that goes on as it does now; then the most similar that would not."""
        if not movers or not self._threats(self._ways(wish[None], situation), movers, situation.pose).any():
            return wish
        options = np.vstack([wish, self._options[situation.may_reverse | (self._options[:, 0] >= 0)]])
        ways = self._as_far_as_free(self._ways(options, situation), seen_after(fixed, situation.pose))
        costs = np.square((options - wish) / self._limits).sum(axis=1)
        costs += THREAT_COST * (self._threats(ways, movers, situation.pose) * self._urgency).max(axis=1)
        return options[costs.argmin()]

    def _ways(self, commands: np.ndarray, situation: Situation) -> Poses:
        """(k, STEPS) poses, within the robot's accelerations."""
        step = HORIZON / STEPS
        middles = self._times - step / 2
        ramps = middles[:, None] * self._robot.accelerations
        velocities = situation.velocity + np.clip((commands - situation.velocity)[:, None], -ramps, ramps)
        velocities[:, middles > TURN_SECONDS, 1] = 0
        return arc_poses(velocities * step)

    def _as_far_as_free(self, ways: Poses, points: np.ndarray) -> Poses:
        """The same ways, on which the robot stays where the stop rule would stop it."""
        shape = self._robot.shape
        positions, headings = ways
        points = points[np.abs(points) < np.abs(positions).max() + shape.reach][::POINT_STRIDE]
        gaps = shape.gaps_along(positions, headings, points).min(axis=2, initial=np.inf)
        free_steps = np.logical_and.accumulate(gaps > 0, axis=1).cumsum(axis=1)

        def held(values: np.ndarray) -> np.ndarray:
            return np.take_along_axis(np.pad(values, [(0, 0), (1, 0)]), free_steps, axis=1)

        return held(positions), held(headings)

    def _threats(self, ways: Poses, movers: Sequence[Mover], pose: np.ndarray) -> np.ndarray:
        """(k, STEPS): the room that is lacking, in units of the reach."""
        shape = self._robot.shape
        positions, headings = ways
        centers = np.array([mover.center for mover in movers])
        radii = np.array([mover.radius for mover in movers])
        driven = self._times[:, None] * np.array([mover.velocity for mover in movers])
        offsets = (seen_after(centers + driven, pose) - positions[..., None]) * np.exp(
            -1j * headings[..., None]
        )
        gaps = shape.distance(offsets) - radii
        lacking = ROOM + (ROOM_GROWTH * np.abs(driven) - gaps) / shape.reach
        return np.maximum(lacking, 0).max(axis=2)

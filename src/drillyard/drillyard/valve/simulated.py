"""The valve's rules, on the youBot and the valve in MuJoCo."""

import math
from collections.abc import Callable

import numpy as np

from drillyard.core.archive import Arrays, generator_array, restore_generator
from drillyard.envs.task import StepResult, outcomes_of
from drillyard.valve.grid import CellGrid
from drillyard.valve.rig import Rig
from drillyard.valve.settings import ValveSettings
from drillyard.valve.task import SAME_NOISE, ValveTask

LEAST_PROGRESS = 0.25  # cells; a move fails if the gripper gets less far in the commanded direction
LONGEST_PULL = 1.15  # cells; with more noise than this, a joint could pass its speed limit
QUARTER_TURN = math.pi / 2


class SimulatedValve(ValveTask):
    """An action pulls the gripper one cell's length in its direction, and the physics decides where it gets.

    `info` also has whether the last move `failed`, and `torque_share`, the most that it used of any joint's limit.
    """

    can_restore = True
    _steps_in_cell: int

    def __init__(self, settings: ValveSettings) -> None:
        super().__init__(settings)
        self.grid = CellGrid(settings)
        self.rig = Rig(settings, self.grid.side)
        self.on_tick: Callable[[], object] = lambda: None  # called while the arm moves
        self._rng = np.random.default_rng()
        self._start_turn(math.tau * settings.turns)

    @property
    def turned(self) -> float:
        """Radians in the wanted direction since the episode began."""
        return self.settings.sign * (self.rig.angle - self._first_angle)

    def begin(self, robots: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        (episode,) = episodes
        if episode["noise_seed"] != SAME_NOISE:
            self._rng = np.random.default_rng(episode["noise_seed"])
        if not episode["in_place"]:
            self.rig.reset()
        self._start_turn(math.radians(episode["degrees"]))
        return self._observe()

    def step(self, robots: np.ndarray, actions: np.ndarray) -> StepResult:
        settings = self.settings
        (direction,) = self.interface.actions.commands(actions)
        origin = self.rig.gripper.copy()
        turned_before = self.turned
        pull = direction + self._rng.normal(0, settings.noise, 2)
        excess = max(math.hypot(*pull) / LONGEST_PULL, 1)
        self._pull_towards(origin + self.grid.side * pull / excess)

        observations = self._observe()
        is_done = self.turned >= self._goal
        progress = (self.rig.gripper - origin) @ direction
        self._failed = not is_done and bool(progress < LEAST_PROGRESS * self.grid.side)
        self._steps += 1
        self._steps_in_cell = self._steps_in_cell + 1 if observations[0] == self.grid.cell(origin) else 0
        is_out_of_steps = self._steps >= settings.max_steps * max(self._goal / math.tau, 1)
        is_idle = 0 < settings.no_change_limit <= self._steps_in_cell
        reward = self._reward(turned_before) - settings.failure_cost * self._failed
        outcomes = outcomes_of(np.array([is_done]), out_of_time=np.array([is_out_of_steps or is_idle]))
        return StepResult(observations, np.array([reward]), outcomes)

    def info(self) -> dict[str, np.ndarray]:
        return {
            "turned_degrees": np.array([math.degrees(self.turned)]),
            "angle": np.array([self.rig.angle]),
            "failed": np.array([self._failed]),
            "torque_share": np.array([self._torque_share]),
        }

    def render(self) -> tuple[np.ndarray, ...]:
        from drillyard.valve.picture import picture

        return (picture(self.settings, self.rig.arm, self.rig.joints, self.rig.angle, self.turned),)

    def snapshot(self) -> Arrays:
        episode = [self._goal, self._first_angle, self._steps, self._steps_in_cell, self._cells_paid]
        return {
            "physics": self.rig.snapshot(),
            "episode": np.array(episode),
            "rng": generator_array(self._rng),
        }

    def restore(self, snapshot: Arrays) -> None:
        self.rig.restore(snapshot["physics"])
        goal, first_angle, steps, steps_in_cell, cells_paid = snapshot["episode"].tolist()
        self._goal = goal
        self._first_angle = first_angle
        self._steps = int(steps)
        self._steps_in_cell = int(steps_in_cell)
        self._cells_paid = int(cells_paid)
        restore_generator(self._rng, snapshot["rng"])

    def _observe(self) -> np.ndarray:
        return self.interface.observations.measure(np.array([self.grid.cell(self.rig.gripper)]))

    def _start_turn(self, goal: float) -> None:
        self._goal = goal
        self._first_angle = self.rig.angle
        self._steps = 0
        self._steps_in_cell = 0
        self._cells_paid = 0
        self._failed = False
        self._torque_share = 0.0

    def _pull_towards(self, target: np.ndarray) -> None:
        """For one stroke, or until the turn is complete; then let go."""
        rig = self.rig
        peak_torques = np.zeros(rig.arm.dof)
        rig.aim(target)
        for _ in range(rig.stroke_ticks):
            rig.tick()
            np.maximum(peak_torques, np.abs(rig.torques), out=peak_torques)
            if self.turned >= self._goal:
                rig.aim(rig.gripper)
            self.on_tick()
        rig.aim(rig.gripper)
        self._torque_share = float((peak_torques / rig.arm.max_torque).max())

    def _reward(self, turned_before: float) -> float:
        if self.settings.reward == "angle":
            return self.turned - turned_before
        if self.settings.reward == "sparse":
            return float(self.turned >= self._goal)
        # Each goal cell pays once a turn, on entry, and only in order.
        half_cell = math.asin(self.grid.side / 2 / self.settings.radius)
        paid_before = self._cells_paid
        self._cells_paid = max(paid_before, int((self.turned + half_cell) // QUARTER_TURN))
        return float(self._cells_paid - paid_before)

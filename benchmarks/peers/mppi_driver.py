"""pytorch-mppi in a pilot's place, on the same scans. Like Nav2's, it takes all that it sees as still."""

from typing import Any

import numpy as np

from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.model import Robot

Tensor = Any  # PyTorch is only in the peers' environment

ROLLOUTS = 1000
STEPS = 28  # of the robot's period; 2.8 s, as in Nav2
CELL = 0.05  # m
HALF_SIDE = 4.0  # m, of its costmap
# These were tuned in `crossing` and `crowd`, at other seeds than the figures'.
INFLATION = 1.5  # m beyond the robot
NEARNESS_COST = 6.0
HIT_COST = 100.0
TEMPERATURE = 1.0
NOISE = (0.45, 0.6)  # shares of the top speed and turn rate


class MppiDriver:
    """It has the methods of a `Pilot` that a trial calls. The robot must be round."""

    def __init__(self, robot: Robot) -> None:
        import torch
        from pytorch_mppi import MPPI

        torch.set_num_threads(1)
        torch.manual_seed(0)
        self._robot = robot
        self._limits = torch.tensor([robot.top_speed, robot.top_turn_rate])
        self._most_change = torch.tensor(robot.period * robot.accelerations, dtype=torch.float32)
        self._planner = MPPI(
            self._dynamics,
            self._cost,
            nx=5,
            noise_sigma=torch.diag((torch.tensor(NOISE) * self._limits) ** 2),
            num_samples=ROLLOUTS,
            horizon=STEPS,
            lambda_=TEMPERATURE,
            u_min=torch.tensor([-robot.max_reverse_speed, -robot.top_turn_rate]),
            u_max=self._limits,
            u_init=torch.tensor([robot.top_speed, 0.0]),
        )

    def go_to(self, x: float, y: float) -> None:
        self._goal = (x, y)

    def command(
        self, scan: RawScan, pose: np.ndarray, velocity: np.ndarray, seconds: float
    ) -> tuple[float, float]:
        import torch
        from scipy import ndimage

        angles = pose[2] + scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        is_near = (scan.ranges > 0) & (scan.ranges < HALF_SIDE - CELL)
        points = scan.ranges[is_near] * np.array([np.cos(angles), np.sin(angles)])[:, is_near]
        is_free = np.ones([round(2 * HALF_SIDE / CELL)] * 2, bool)
        is_free[0, 0] = False  # the distance transform needs something to measure from
        is_free[tuple(((points + HALF_SIDE) / CELL).astype(int))] = False
        gaps = CELL * ndimage.distance_transform_edt(is_free) - self._robot.radius
        costs = NEARNESS_COST * np.maximum(1 - gaps / INFLATION, 0) ** 2 + HIT_COST * (gaps < CELL)
        self._costmap = torch.tensor(costs, dtype=torch.float32)
        self._target = torch.tensor(self._goal - pose[:2], dtype=torch.float32)
        with torch.no_grad():
            return self._planner.command(
                torch.tensor([0, 0, pose[2], *velocity], dtype=torch.float32)
            ).tolist()

    def _dynamics(self, state: Tensor, command: Tensor) -> Tensor:
        """A state is x and y from where the robot is now, the heading, the speed and the turn rate."""
        import torch

        velocity = state[:, 3:] + (command - state[:, 3:]).clamp(-self._most_change, self._most_change)
        speed, turn_rate = velocity.unbind(dim=1)
        rates = torch.stack([speed * state[:, 2].cos(), speed * state[:, 2].sin(), turn_rate], dim=1)
        return torch.cat([state[:, :3] + self._robot.period * rates, velocity], dim=1)

    def _cost(self, state: Tensor, command: Tensor) -> Tensor:
        cells = ((state[:, :2] + HALF_SIDE) / CELL).long().clamp(0, len(self._costmap) - 1)
        return self._costmap[cells[:, 0], cells[:, 1]] + (state[:, :2] - self._target).norm(dim=1)

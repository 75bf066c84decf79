"""The experiments' motions and obstacles. The paper gives none, so these are ours, of its size."""

import dataclasses
from typing import Any

import numpy as np

from drillyard.dmp.planning.planner import plan
from drillyard.dmp.planning.results import Plan
from drillyard.dmp.primitive.trajectory import Trajectory, ease
from drillyard.dmp.scene import PlanningScene
from drillyard.dmp.settings import PlanSettings

SAMPLES = 200
PLANAR_CLEARANCE = 0.005  # m
VIA_POINT = {"time": 0.2, "position": [0.15, 0.2]}


@dataclasses.dataclass(frozen=True, eq=False)
class ExperimentSetup:
    shown: Trajectory
    scene: PlanningScene
    points: np.ndarray  # (count, 2 or 3): the obstacle

    def plan(self, **settings: Any) -> Plan:
        """A plan with `settings`, which may name a preset."""
        return plan(self.shown, self.scene, PlanSettings.of(settings), points=self.points)


def planar() -> ExperimentSetup:
    """A curve of 1 s, and points round a circle that lies across it."""
    times = np.linspace(0, 1, SAMPLES)
    along = ease(times)
    x = 0.6 * along
    y = 0.3 * along + 0.1 * np.sin(np.pi * along)
    shown = Trajectory(times, np.column_stack([x, y]))

    centre = 0.4 + 0.27j
    radius = 0.04
    count = 60
    rim = centre + radius * np.exp(2j * np.pi * np.arange(count) / count)
    points = np.column_stack([rim.real, rim.imag])
    return ExperimentSetup(shown, PlanningScene(clearance=PLANAR_CLEARANCE), points)


def planar_with_via_point() -> ExperimentSetup:
    """The same, with a via point off the curve."""
    scene = PlanningScene.of(clearance=PLANAR_CLEARANCE, via_points=[VIA_POINT])
    return dataclasses.replace(planar(), scene=scene)


def seven_joints() -> ExperimentSetup:
    """A Panda's arc of 4 s with its hand held down, and points on a sphere that lies across it."""
    duration = 4
    times = np.linspace(0, duration, SAMPLES)
    along = ease(times / duration)
    arch = np.sin(np.pi * along)
    shown = Trajectory(times, np.column_stack([0.4 + 0.1 * arch, 0.4 - 0.8 * along, 0.25 + 0.1 * arch]))

    centre = np.array([0.5, 0, 0.32])
    radius = 0.05
    offsets = np.random.default_rng(0).normal(size=(500, 3))
    offsets *= radius / np.linalg.norm(offsets, axis=1, keepdims=True)
    return ExperimentSetup(shown, PlanningScene(robot="panda"), centre + offsets)

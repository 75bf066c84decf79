"""Exact collisions, for any simulator that knows where its robots are."""

import numpy as np

from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.world.contacts import SWEEP


def swept_clearance(
    simulator: WorldSimulator, robots: np.ndarray, poses_before: np.ndarray, footprint: Footprint
) -> np.ndarray:
    """The metres that each robot has to spare, up to its reach; 0 if it touched anything since that pose."""
    return simulator.worlds.swept_clearance(footprint, _sweeps(simulator, robots, poses_before))


def mover_distances(simulator: WorldSimulator, robots: np.ndarray) -> np.ndarray:
    """The metres from the middle of each robot's axle to the nearest mover."""
    return simulator.worlds.mover_distances(_sweeps(simulator, robots, simulator.poses(robots)))


def _sweeps(simulator: WorldSimulator, robots: np.ndarray, poses_before: np.ndarray) -> np.ndarray:
    sweeps = np.empty(len(robots), SWEEP)
    sweeps["before"] = poses_before
    sweeps["after"] = simulator.poses(robots)
    sweeps["clock"] = simulator.clocks(robots)
    sweeps["world"] = simulator.episodes["world"][robots]
    return sweeps

"""Exact collisions and near misses, for any simulator that knows where its robots are."""

import numpy as np

from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.sim.figures import keep_from_people, nearest_movers
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.world.contacts import SWEEP


def swept_clearance(
    simulator: WorldSimulator, robots: np.ndarray, poses_before: np.ndarray, footprint: Footprint
) -> np.ndarray:
    """The metres that each robot has to spare, up to its reach; 0 if it touched anything since that pose."""
    sweeps = sweeps_of(simulator, robots, poses_before)
    clearances = simulator.worlds.swept_clearance(footprint, sweeps)
    if not simulator.crowd.is_empty:
        keep_from_people(
            simulator.crowd.figures, simulator.scenes[robots], footprint.parts, sweeps, clearances
        )
    return clearances


def movers_near(simulator: WorldSimulator, robots: np.ndarray, count: int) -> np.ndarray:
    """(robots, count) of `moving.MOVER`: the nearest people and movers."""
    sweeps = sweeps_of(simulator, robots, simulator.poses(robots))
    figures = simulator.crowd.figures
    return nearest_movers(simulator.worlds.shapes, figures, simulator.scenes[robots], sweeps, count)


def sweeps_of(simulator: WorldSimulator, robots: np.ndarray, poses_before: np.ndarray) -> np.ndarray:
    sweeps = np.empty(len(robots), SWEEP)
    sweeps["before"] = poses_before
    sweeps["after"] = simulator.poses(robots)
    sweeps["clock"] = simulator.clocks(robots)
    sweeps["world"] = simulator.episodes["world"][robots]
    return sweeps

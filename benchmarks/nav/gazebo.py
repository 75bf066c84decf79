"""Gazebo in lockstep: its speed, and its memory over 1,000 resets."""

import contextlib
import time

import numpy as np
import psutil

from benchmarks.harness import seconds_each, show
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.gazebo.simulator import GazeboSimulator
from drillyard.nav.world.world import EpisodeStream, Purpose, load_world

ROBOT, CIRCLING = np.zeros(1, int), np.array([[0.15, 1.5]])


def main() -> None:
    world = load_world(NavSettings(stage=4))
    stream, started = EpisodeStream(world, 0, Purpose.EVALUATION), time.perf_counter()
    with contextlib.closing(GazeboSimulator(world)) as simulator:
        simulator.place(ROBOT, stream.take(1))
        start_up, megabytes = time.perf_counter() - started, []
        step = seconds_each(lambda: simulator.advance(ROBOT, CIRCLING), 5.0)
        assert simulator.server
        server = psutil.Process(simulator.server.processes[0].pid)
        for resets in (100, 900):
            for _ in range(resets):
                simulator.place(ROBOT, stream.take(1))
                simulator.advance(ROBOT, CIRCLING)
            megabytes.append(server.memory_info().rss / 2**20)
    header = ["Start-up, s", "Steps a second", "Times real time", "MB after 100 resets", "After 1,000"]
    show("Gazebo, stage 4", header, [[start_up, 1 / step, world.config.period / step, *megabytes]])

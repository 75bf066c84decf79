"""Gazebo in lockstep: its speed, and its memory over 1,000 resets."""

import contextlib
import time

import numpy as np
import psutil

from benchmarks.harness import seconds_each, show
from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.gazebo.simulator import GazeboSimulator
from drillyard.nav.task.scenario import load_scenario

ROBOT, CIRCLING = np.zeros(1, int), np.array([[0.15, 1.5]])


def main() -> None:
    settings = NavSettings(stage=4)
    scenario = load_scenario(settings)
    stream = EpisodeStream(scenario.episode_source(Purpose.EVALUATION), StreamPosition(0, Purpose.EVALUATION))
    started = time.perf_counter()
    with contextlib.closing(GazeboSimulator(scenario.worlds, settings)) as simulator:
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
    show("Gazebo, stage 4", header, [[start_up, 1 / step, settings.period / step, *megabytes]])

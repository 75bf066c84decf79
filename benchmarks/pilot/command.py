"""The time of one `Pilot.command`, beside a step of pytorch-mppi. Each has one core."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.harness import call, show
from benchmarks.peers import mppi

COMMANDS = 3000
MAP_SIDES = (10, 100)  # m


def command_times(robot: str, map_file: str, has_map: bool) -> list[float]:
    """The seconds of each command, over as many episodes as that takes. A goal's first one finds the route."""
    import drillyard
    from drillyard.envs.episodes import Purpose
    from drillyard.envs.task import FIRST_ROBOT
    from drillyard.nav.pilot.scenario import load_pilot_scenario
    from drillyard.nav.pilot.settings import PilotSettings
    from drillyard.nav.sim.embedded import EmbeddedSimulator

    settings = PilotSettings(robot=robot, world=map_file)
    model = settings.robot_model
    scenario = load_pilot_scenario(settings, 0, Purpose.EVALUATION)
    simulator = EmbeddedSimulator(scenario.worlds, model, beams=4, count=1)
    rng = np.random.default_rng(0)
    episodes = scenario.draw(rng, Purpose.EVALUATION)
    simulator.place(FIRST_ROBOT, episodes[:1])
    pilot = drillyard.load_pilot(robot, map=map_file if has_map else None)
    goals = iter(episodes["goal"])
    seconds = []
    for step in range(COMMANDS):
        if step == 0 or pilot.status == "arrived":
            pilot.go_to(*next(goals))
        scan = simulator.raw_scan(0, rng, model.lidar)
        (pose,) = simulator.poses(FIRST_ROBOT)
        (velocity,) = simulator.velocities(FIRST_ROBOT)
        started = time.perf_counter()
        command = pilot.command(scan, pose, velocity, step * model.period)
        seconds.append(time.perf_counter() - started)
        simulator.advance(FIRST_ROBOT, np.array([command]))
    return seconds


def main() -> None:
    peer = call(mppi.seconds_a_step, peer=True, cores=1).result
    cases = [(robot, side, True) for robot in ("burger", "jackal") for side in MAP_SIDES]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for robot, side, has_map in [*cases, ("burger", MAP_SIDES[0], False)]:
            map_file = str(inputs.flat_map(Path(folder), side, seed=0))
            milliseconds = 1000 * np.array(call(command_times, robot, map_file, has_map, cores=1).result)
            first, _, last = (np.median(part) for part in np.array_split(milliseconds, 3))
            mean = milliseconds.mean()
            world = f"{side} m" if has_map else "none"
            rows.append([robot, world, first, last, mean, milliseconds.max(), 1000 * peer / mean])
    header = [
        "Robot",
        "Map",
        "Median ms, first third",
        "Last third",
        "Mean",
        "Longest",
        "MPPI's over our mean",
    ]
    show(f"One command; a step of pytorch-mppi takes {1000 * peer:.1f} ms", header, rows)

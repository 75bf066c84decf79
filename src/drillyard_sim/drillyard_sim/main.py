"""The package's programs."""

from drillyard_ros.process.running import run


def simulator() -> None:
    run("drillyard_sim.simulator:SimulatorNode")

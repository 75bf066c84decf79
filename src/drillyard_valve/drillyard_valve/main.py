"""The package's programs."""

from drillyard_ros.process.running import run


def valve_sim() -> None:
    run("drillyard_valve.valve_sim:ValveSimulator")


def valve_agent() -> None:
    run("drillyard_valve.valve_agent:ValveAgent")

"""The package's programs."""

from drillyard_ros.process.running import run


def dashboard() -> None:
    run("drillyard_monitor.windows:Dashboard")

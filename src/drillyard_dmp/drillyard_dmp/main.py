"""The package's programs."""

from drillyard_ros.process.running import run


def dmp_server() -> None:
    run("drillyard_dmp.dmp_server:DmpServer", simulation=False)


def dmp_example() -> None:
    run("drillyard_dmp.dmp_example:DmpExample")

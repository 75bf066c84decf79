"""The package's programs."""

from drillyard_ros.process.running import run


def reach_trainer() -> None:
    run("drillyard_reach.reach_trainer:Trainer")


def reach_policy() -> None:
    run("drillyard_reach.reach_policy:Reacher", simulation=False)


def reach_arm() -> None:
    run("drillyard_reach.reach_arm:SimulatedArm")

"""The package's programs."""

from drillyard_ros.process.running import run


def dqn_gazebo() -> None:
    run("turtlebot3_dqn.dqn_gazebo:GoalServer")


def dqn_environment() -> None:
    run("turtlebot3_dqn.dqn_environment:Environment")


def dqn_agent() -> None:
    run("turtlebot3_dqn.dqn_agent:DqnAgent")


def dqn_test() -> None:
    run("turtlebot3_dqn.dqn_test:Tester")


def dqn_drive() -> None:
    run("turtlebot3_dqn.dqn_drive:Driver", simulation=False)


def action_graph() -> None:
    run("drillyard_monitor.windows:ActionGraph")


def result_graph() -> None:
    run("drillyard_monitor.windows:ResultGraph")

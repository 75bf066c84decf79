"""However a node that moves a robot is ended or suspended, zero goes out first."""

import contextlib
import os
import shutil
import signal
import sys

import psutil
import pytest
from geometry_msgs.msg import Twist

from drillyard.runs.folder import Run

MOVER = """
import time

from geometry_msgs.msg import Twist, Vector3

from drillyard_ros.node import Node
from drillyard_ros.process.running import run


class Mover(Node):
    def __init__(self):
        super().__init__("mover")
        self.commands = self.create_publisher(Twist, "cmd_vel", 10)

    def work(self):
        while not self.stop.is_set():
            self.commands.publish(Twist(linear=Vector3(x=0.1)))
            self.spinner.spin_once(0.02)

    def halt(self):
        self.commands.publish(Twist())
        time.sleep(0.1)


if __name__ == "__main__":
    run("mover:Mover")
"""
NODE = [sys.executable, "mover.py"]
# Like `ros2 run`, it passes no signal on.
LAUNCHER = [sys.executable, "-c", "import subprocess, sys; subprocess.call(sys.argv[1:])"]


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def started():
    """The test lists here the processes that `system` does not know."""
    processes = []
    yield processes
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.fixture
def start_moving(system, started):
    """Gives the command's process, the node's, and the commands that the robot gets."""

    def start(*command):
        (system.folder / "mover.py").write_text(MOVER)
        commands = system.probe.collect(Twist, "cmd_vel")
        top = psutil.Process(system.run("mover", *command).popen.pid)
        system.probe.until("the robot to move", lambda: commands)
        started.extend([top, *top.children(recursive=True)])
        return top, started[-1], commands

    return start


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_that_would_kill_the_node_stops_the_robot(system, start_moving, number):
    _, node, commands = start_moving(*NODE)
    node.send_signal(number)
    system.probe.until("zero and the end", lambda: has_ended(node) and not commands[-1].linear.x, 10)


@pytest.mark.parametrize(
    ("launcher", "number"),
    [
        (LAUNCHER, signal.SIGKILL),
        (["nohup", *LAUNCHER], signal.SIGTERM),
        (["sh", "-c", '"$@"; true', "sh"], signal.SIGHUP),
    ],
    ids=["killed", "under_nohup", "a_script"],
)
def test_a_node_ends_with_its_launcher(system, start_moving, launcher, number):
    top, node, commands = start_moving(*launcher, *NODE)
    top.send_signal(number)
    system.probe.until("zero and the end", lambda: has_ended(node) and not commands[-1].linear.x, 10)


def test_a_node_under_nohup_outlives_its_shell(system, start_moving):
    shell, node, commands = start_moving("sh", "-c", 'nohup "$@" & wait', "sh", *NODE)
    shell.kill()
    system.probe.pause(0.5)
    commands.clear()
    system.probe.until("more commands", lambda: len(commands) > 10, 10)
    assert not has_ended(node) and all(command.linear.x for command in commands)


def test_ctrl_z_stops_the_robot_each_time_and_fg_goes_on(system, start_moving):
    _, node, commands = start_moving(*NODE)
    for _ in range(2):
        node.send_signal(signal.SIGTSTP)
        system.probe.until("the suspension", lambda: node.status() == psutil.STATUS_STOPPED, 10)
        system.probe.until("zero", lambda: not commands[-1].linear.x, 10)
        node.send_signal(signal.SIGCONT)
        system.probe.until("the robot to go on", lambda: commands[-1].linear.x, 10)


def test_a_training_is_saved_when_its_launcher_is_killed(system, started):
    system.start("drillyard_valve", "valve_sim")
    agent = [sys.executable, "-c", "from drillyard_valve.main import valve_agent; valve_agent()"]
    launcher = system.run("launcher", *LAUNCHER, *agent, out="run", train_speed=5.0)
    launcher.wait_for_log("Training into")
    started.extend(psutil.Process(launcher.popen.pid).children())
    system.probe.pause(0.5)
    launcher.popen.kill()
    system.probe.until("the agent's end", lambda: has_ended(started[0]), 20)
    assert Run(system.folder / "run").read_checkpoint()[0]["steps"]


@pytest.mark.skipif(not shutil.which("ros2"), reason="ROS 2's launch tools are not installed")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ros2_launch_in_a_terminal_outlasts_its_nodes(system, started, number):
    """As a container's first process, it would take them with it."""
    terminal, keyboard = os.openpty()
    words = ["ros2", "launch", "drillyard_bringup", "drive.launch.py", f"namespace:={system.namespace}"]
    with psutil.Popen(words, stdin=keyboard) as launch:
        started.append(launch)
        driver = ("dqn_drive", system.namespace)
        system.probe.until("the driver", lambda: driver in system.probe.get_node_names_and_namespaces())
        (node,) = launch.children()
        launch.send_signal(number)
        launch.wait(30)
        assert has_ended(node)
    os.close(terminal)
    os.close(keyboard)

"""The driver under a planner: whether new paths slow it, and how soon it takes one, beside a bare rclpy server."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Odometry

from benchmarks.harness import show
from drillyard_ros.messages import planar_pose
from drillyard_system_tests.checks.nav2 import SPACING, straight_path
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import System, open_system

WORLD = """
walls: [{center: [10, 3], size: [26, 0.1]}, {center: [10, -3], size: [26, 0.1]}, {center: [-3, 0], size: [0.1, 6]}]
posts: [{center: [4, 0], radius: 0.2}, {center: [9, 0.3], radius: 0.2}, {center: [14, -0.2], radius: 0.2}]
start: {position: [0, 0]}
"""
LENGTHS = {"burger": 6.0, "jackal": 20.0}  # m
UNDER_WAY = 1.0  # m from the start and the goal
POSES = (100, 1000, 4000)
REPEATS = 9
BARE_SERVER = """
import rclpy, rclpy.action
from nav2_msgs.action import FollowPath
from drillyard_ros.process.running import start_ros
start_ros(stay_local=True)
node = rclpy.create_node("bare")
rclpy.action.ActionServer(node, FollowPath, "bare", lambda goal: goal.succeed() or FollowPath.Result())
rclpy.spin(node)
"""


def start_robot(system: System, robot: str) -> None:
    world = system.folder / "world.yaml"
    world.write_text(WORLD)
    system.start("drillyard_sim", "simulator", world=world, robot=robot, lockstep=False)
    system.start("turtlebot3_dqn", "dqn_drive", model_file=robot)


def ride(system: System, length: float, plans_again: bool) -> tuple[float, float]:
    """The seconds to the goal, and the least speed on the way."""
    probe = system.probe
    odometry = probe.collect(Odometry, "odom")
    asker = Asker(probe, FollowPath, "follow_path")
    probe.until("odometry", lambda: odometry)
    started = time.monotonic()
    next_plan = started
    result = None
    while not (result and result.done()):
        if time.monotonic() >= next_plan:
            path = straight_path(planar_pose(odometry[-1].pose.pose)[:2].tolist(), (length, 0))
            result = asker.send(path=path).get_result_async()
            next_plan += 1 if plans_again else np.inf
        probe.pause(0.01)
    speeds = [
        message.twist.twist.linear.x
        for message in odometry
        if UNDER_WAY < message.pose.pose.position.x < length - UNDER_WAY
    ]
    return time.monotonic() - started, min(speeds)


def milliseconds_to_accept(system: System, action: str, poses: int) -> float:
    """The median, with the client's own time to write the path."""
    asker = Asker(system.probe, FollowPath, action)
    path = straight_path((0, 0), (-poses * SPACING, 0))
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        asker.send(path=path)
        seconds.append(time.perf_counter() - started)
        system.probe.pause(0.5)
    return 1000 * statistics.median(seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rides = []
        for robot, length in LENGTHS.items():
            for plans_again in (False, True):
                with open_system(Path(folder)) as system:
                    start_robot(system, robot)
                    paths = "each second" if plans_again else "one"
                    rides.append([robot, paths, *ride(system, length, plans_again)])
        answers = []
        with open_system(Path(folder)) as system:
            start_robot(system, "burger")
            system.run("bare", sys.executable, "-c", BARE_SERVER)
            for poses in POSES:
                ours, bare = (milliseconds_to_accept(system, name, poses) for name in ("follow_path", "bare"))
                answers.append([poses, ours, bare, ours / bare])
    show("Following a planner past posts", ["Robot", "Paths", "Seconds", "Least speed, m/s"], rides)
    show("Taking a path", ["Poses", "Ours, ms", "Bare rclpy, ms", "Ratio"], answers)

"""dqn_drive in real time: against the simulator node, and against a robot whose faults the test decides."""

import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from drillyard_msgs.action import DriveTo
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String

from drillyard_bringup.checks import nav as checks
from drillyard_bringup.checks.goals import Asker
from drillyard_ros.messages import packed, yaw_quaternion
from drillyard_ros.node import LATCHED

Result = DriveTo.Result
AHEAD = checks.goal_at(10, -7, "odom")
FAULTY_POLICY = """
from drillyard.nav.driving import Pilot
from turtlebot3_dqn.main import dqn_drive
working, calls = Pilot.command, iter(range(5, -1, -1))
Pilot.command = lambda *arguments: 1 / next(calls) and working(*arguments)
dqn_drive()
"""
# Hides every pinned library that `make robot` leaves out and that ROS 2 itself does not bring.
BARE_ROBOT = """
import importlib.metadata, re, sys
def pinned(name):
    return set(re.findall(r"^([\\w-]+)==", open(f"{sys.argv[1]}/{name}.txt").read(), re.MULTILINE))
missing = pinned("base") - pinned("robot") - {"numpy", "packaging", "setuptools"}
for module, owners in importlib.metadata.packages_distributions().items():
    if {owner.lower().replace("_", "-") for owner in owners} <= missing:
        sys.modules[module] = None
assert sys.modules["gymnasium"] is sys.modules["tensorflow"] is None
from turtlebot3_dqn.main import dqn_drive
dqn_drive()
"""


class Bench:
    """A robot on blocks at (12, -7), facing backwards, with best-effort scans at 10 Hz."""

    def __init__(self, probe, kind=TwistStamped):
        self.probe, self.ranges, self.x, self.silent = probe, np.full(360, 2.0), 12.0, set()
        self._commands, self.statuses = (
            probe.collect(kind, "cmd_vel"),
            probe.collect(String, "drive_status", LATCHED),
        )
        self._scans = probe.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        self._odometry = probe.create_publisher(Odometry, "odom", 10)
        probe.create_timer(0.1, self._publish)
        self.asker = Asker(probe, DriveTo, "drive_to")

    def _publish(self):
        scan = LaserScan(
            angle_increment=np.pi / 180, range_min=0.12, range_max=3.5, ranges=packed(self.ranges)
        )
        odometry = Odometry(child_frame_id="base_footprint")
        scan.header.stamp = odometry.header.stamp = self.probe.get_clock().now().to_msg()
        odometry.header.frame_id, pose = "odom", odometry.pose.pose
        pose.position.x, pose.position.y, pose.orientation = self.x, -7.0, yaw_quaternion(np.pi)
        for name, publisher, message in (("scan", self._scans, scan), ("odom", self._odometry, odometry)):
            if name not in self.silent:
                publisher.publish(message)

    @property
    def command(self):
        twist = getattr(self._commands[-1], "twist", self._commands[-1]) if self._commands else Twist()
        return twist.linear.x, twist.angular.z

    def drive(self):
        handle = self.asker.send(goal=AHEAD)
        self.await_moving()
        return handle

    def await_moving(self):
        self.probe.until("a command to move", lambda: self.command[0] > 0)

    def await_zero(self, reason):
        self.probe.until(
            f"zero for {reason!r}", lambda: self.command == (0, 0) and reason in self.statuses[-1].data, 5
        )


@pytest.mark.parametrize("lidar", ["lds01", "lds02", "lds03"])
def test_it_rounds_a_post_with_each_lidar_and_a_delay(system, lidar):
    world = system.folder / "room.yaml"
    walls = [{"center": [0, side], "size": [4, 0.1]} for side in (-1.5, 1.5)]
    walls.append({"center": [2, 0], "size": [0.1, 3]})
    world.write_text(
        f"walls: {walls}\nposts: [{{center: [0.7, 0], radius: 0.04}}]\nstart: {{position: [0, 0]}}"
    )
    options = {"lockstep": False, "delay": 0.1, "odom_start": [12.0, -7.0, np.pi]}
    system.start("drillyard_sim", "simulator", world=world, lidar=lidar, **options).wait_for_log("Simulating")
    driver = system.start("turtlebot3_dqn", "dqn_drive")
    checks.check_arrival(system.probe, checks.goal_at(1.3, 0), (10.7, -7))
    assert "obstacle" not in driver.log


def test_it_follows_a_route_on_a_map(system):
    image = np.full((40, 40), 254, np.uint8)
    image[18:, 20] = 0
    (system.folder / "map.pgm").write_bytes(b"P5 40 40 255 " + image.tobytes())
    (world := system.folder / "map.yaml").write_text(
        "{image: map.pgm, resolution: 0.05, origin: [-1, -1, 0]}"
    )
    system.start("drillyard_sim", "simulator", world=world, lockstep=False).wait_for_log("Simulating")
    system.start("turtlebot3_dqn", "dqn_drive", world=world)
    assert Asker(system.probe, DriveTo, "drive_to").result(goal=checks.goal_at(5, 5)).code == Result.NO_ROUTE
    odometry = system.probe.collect(Odometry, "odom")
    system.probe.until("odometry", lambda: odometry)
    goal = (-np.copysign(0.5, odometry[-1].pose.pose.position.x), -0.2)
    checks.check_arrival(system.probe, checks.goal_at(*goal), goal)


def test_each_fault_stops_the_robot_until_it_is_over(system):
    system.start("turtlebot3_dqn", "dqn_drive")
    bench = Bench(system.probe)
    handle, clear = bench.drive(), bench.ranges
    for name, reason in (("scan", "the scan is stale"), ("odom", "the odometry is stale")):
        bench.silent = {name}
        bench.await_zero(reason)
        bench.silent = set()
        bench.await_moving()
    for ranges, reason in [
        (np.r_[np.zeros(50), clear[50:-50], np.full(50, np.nan)], "view ahead is invalid"),
        (np.empty(0), "view ahead is invalid"),
        (np.r_[0.2, clear[1:]], "within stopping distance"),
        (np.r_[-np.inf, clear[1:]], "within stopping distance"),
    ]:
        bench.ranges = ranges
        bench.await_zero(reason)
        bench.ranges = clear
        bench.await_moving()
    bench.x = 10.1
    bench.await_zero("arrived")
    assert bench.asker.result_of(handle).code == Result.ARRIVED


def test_each_way_that_a_goal_ends_on_a_robot_that_takes_twist(system):
    system.start("turtlebot3_dqn", "dqn_drive", patience=1.5)
    bench, clicks = Bench(system.probe, Twist), system.probe.create_publisher(PoseStamped, "goal_pose", 1)
    (handle := bench.drive()).cancel_goal_async()
    bench.await_zero("cancelled")
    assert bench.asker.result_of(handle).code == Result.CANCELED

    handle = bench.drive()
    clicks.publish(checks.goal_at(0, 1, "base_footprint"))
    assert bench.asker.result_of(handle).code == Result.REPLACED
    system.probe.until(
        "a left turn", lambda: bench.command[1] > 0 and "(12.00, -8.00) in odom" in bench.statuses[-1].data
    )

    refused = bench.asker.result(goal=checks.goal_at(1, 1, "kitchen"))
    assert refused.code == Result.INVALID_GOAL and "'kitchen'" in refused.reason and bench.command == (0, 0)
    assert bench.asker.result(goal=checks.goal_at(np.nan, 1, "odom")).code == Result.INVALID_GOAL
    bench.ranges[0] = 0.2
    assert bench.asker.result(goal=AHEAD).code == Result.BLOCKED
    bench.silent = {"scan"}
    assert bench.asker.result(goal=AHEAD).code == Result.SENSOR_FAULT


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_robot(system, number):
    driver, bench = system.start("turtlebot3_dqn", "dqn_drive"), Bench(system.probe)
    bench.drive()
    assert driver.interrupt(number) == 0
    bench.await_zero("shutting down")


def test_it_drives_with_only_what_the_robot_installs(system):
    command = ("dqn_drive", sys.executable, "-c", BARE_ROBOT, Path(__file__).parents[3] / "requirements")
    with_map = system.run(*command, world="map.yaml")
    assert with_map.wait() == 1 and "needs the Python package" in with_map.log
    driver = system.run(*command)
    driver.wait_for_log("Waiting for a goal")
    Bench(system.probe).drive()
    assert driver.interrupt() == 0


def test_an_exception_stops_the_robot(system):
    system.run("dqn_drive", sys.executable, "-c", FAULTY_POLICY)
    bench = Bench(system.probe)
    result = bench.asker.result_of(bench.drive())
    assert result.code == Result.NODE_FAULT and "ZeroDivisionError" in result.reason
    bench.await_zero("failed")

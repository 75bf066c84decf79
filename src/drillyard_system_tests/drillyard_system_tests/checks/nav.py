"""Checks of the navigation nodes, which the system tests and the launch tests share."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from drillyard_msgs.action import DriveTo
from drillyard_msgs.msg import Curves
from geometry_msgs.msg import PoseStamped, Quaternion
from nav_msgs.msg import Odometry
from numpy.typing import ArrayLike
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Float32MultiArray
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from drillyard.nav.robot.model import find_robot
from drillyard.nav.world.contacts import SWEEP
from drillyard.nav.world.files import read_world
from drillyard.nav.world.world import WorldSet
from drillyard_ros.messages import planar_pose, point, seconds_of, yaw_quaternion
from drillyard_ros.node import LATCHED
from drillyard_ros.velocity import VelocityPublisher
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

# A policy of the manual's task, trained in random rooms.
MANUAL_POLICY = Path(__file__).resolve().parents[3] / "drillyard/test/manual_policy.npz"
BEAMS = 360
WALL_AHEAD = 2.382  # m, from the lidar at a stage's start
PERIOD = 0.2  # s
SPEED = 0.15  # m/s
FIRST_STEP = 0.01875  # m: 0.15 s of ramping to SPEED at 1 m/s², and 0.05 s at it
ACTIONS = 5
GOAL_RADIUS = 0.05  # m
BRAKING_MARGIN = 0.01  # m


def goal_at(x: float, y: float, frame: str = "map", yaw: float | None = None) -> PoseStamped:
    goal = PoseStamped()
    goal.header.frame_id = frame
    goal.pose.position = point((x, y))
    goal.pose.orientation = Quaternion(w=0.0) if yaw is None else yaw_quaternion(yaw)
    return goal


def check_a_lockstep_turtlebot(probe: Probe) -> None:
    """In a stage, it has a TurtleBot3's topics, and a command takes exactly one period."""
    scans = probe.collect(LaserScan, "scan", qos_profile_sensor_data)
    odometry = probe.collect(Odometry, "odom")
    others = [
        probe.collect(TFMessage, "tf"),
        probe.collect(Clock, "clock"),
        probe.collect(MarkerArray, "markers"),
    ]
    velocity = VelocityPublisher(probe)
    probe.until("the robot's topics", lambda: scans and odometry and all(others) and velocity.has_listener())
    assert len(scans[-1].ranges) == BEAMS
    assert abs(scans[-1].ranges[0] - WALL_AHEAD) < 0.05

    before = seconds_of(odometry[-1].header.stamp)
    velocity.send(SPEED, 0.0)
    probe.until("a step", lambda: seconds_of(odometry[-1].header.stamp) > before)
    assert math.isclose(seconds_of(odometry[-1].header.stamp) - before, PERIOD)
    assert abs(odometry[-1].pose.pose.position.x - FIRST_STEP) < 0.003


def check_training_feeds_the_graphs(probe: Probe) -> None:
    """The manual's two windows and the dashboard get their topics."""
    actions = probe.collect(Float32MultiArray, "get_action")
    results = probe.collect(Float32MultiArray, "result")
    curves = probe.collect(Curves, "curves", LATCHED)
    probe.until("the agent's topics", lambda: actions and results and curves and curves[-1].curves[0].x)
    assert len(actions[-1].data) == 3  # the action, the episode's total and the reward
    assert actions[-1].data[0] in range(ACTIONS)
    assert len(results[-1].data) == 2  # the episode's total and its mean of max Q
    assert [curve.name for curve in curves[-1].curves] == [
        "Total reward",
        "Average max Q-value",
        "Success rate",
    ]


def check_arrival(probe: Probe, goal: PoseStamped, in_odometry: Any) -> None:
    """The driver reaches the goal, which odometry knows as `in_odometry`, and leaves the robot standing."""
    odometry = probe.collect(Odometry, "odom")
    asker = Asker(probe, DriveTo, "drive_to")
    result = asker.result(goal=goal)
    assert result.code == DriveTo.Result.ARRIVED, result.reason
    assert np.nanmax([feedback.distance for feedback in asker.feedback]) > 0.3
    probe.until("the robot to stand", lambda: not odometry[-1].twist.twist.linear.x, timeout=2)
    x, y, _ = planar_pose(odometry[-1].pose.pose)
    assert math.dist((x, y), in_odometry) < GOAL_RADIUS + BRAKING_MARGIN


def least_clearance(poses: ArrayLike, world: Path, robot: str) -> float:
    """The metres between a robot at any of (n, 3) poses and the world of this file."""
    rows = np.asarray(poses)
    sweeps = np.zeros(len(rows), SWEEP)
    sweeps["before"] = sweeps["after"] = rows
    return WorldSet([read_world(world)]).swept_clearance(find_robot(robot).shape, sweeps).min()

"""Records a simulated robot as a rosbag2, so that tests and benchmarks have bags whose truth is known."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import Writer

from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.nav.bags.storage import TF_TYPE, Message, ros2_types
from drillyard.nav.robot.lidar import Lidar, RawScan
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.stand_in import REAL_TIME_TICK, StandIn, StandInSettings
from drillyard.nav.task.scenario import load_scenario

EPOCH = 1_700_000_000  # s at the bag's start, on the recorder's clock and the robot's
NANOSECONDS = 10**9  # a second
STAGE = 2  # four posts in a square room
ODOMETRY_TICKS = 2
COMMAND_TICKS = 5
# Shares of the top speed and turn rate, each for a while. The robot ends where it began, turned.
ROUTINE = ((0, 0), (1, 0), (0, 0), (-1, 0), (0, 0), (0, 1))
STEP_SECONDS = 1.5
MAX_SPEED = 0.6  # m/s; a faster robot would reach the posts
COVARIANCE = np.zeros(36)


def simulated_messages(robot: str, seconds: float, delay: float = 0.0) -> Iterator[Message]:
    """A robot that drives to and fro among four posts, and obeys each command after `delay` seconds."""
    task = NavSettings(robot=robot, stage=STAGE)
    scenario = load_scenario(task)
    stand_in = StandIn(scenario.worlds, task, StandInSettings(lockstep=False, delay=delay))
    source = scenario.episode_source(Purpose.EVALUATION)
    stand_in.place(EpisodeStream(source, StreamPosition(0, Purpose.EVALUATION)).take(1))
    limits = np.array([min(stand_in.robot.top_speed, MAX_SPEED), stand_in.robot.top_turn_rate])

    yield Message("/tf_static", 0.0, _mount(stand_in.lidar))
    for tick in range(round(seconds / REAL_TIME_TICK)):
        now = tick * REAL_TIME_TICK
        if tick % COMMAND_TICKS == 0:
            speed, turn_rate = limits * ROUTINE[int(now / STEP_SECONDS) % len(ROUTINE)]
            stand_in.obey(0, speed, turn_rate)
            yield Message("/cmd_vel", now, _twist(speed, turn_rate))
        if tick % ODOMETRY_TICKS == 0:
            yield Message("/odom", now, _odometry(now, stand_in.poses[0]))
        if scan := stand_in.scans[0]:
            yield Message("/scan", now, _laser_scan(now, scan))
        stand_in.advance()


def write_bag(path: Path, messages: Iterable[Message]) -> Path:
    """A new folder with an SQLite file."""
    types = ros2_types()
    connections = {}
    with Writer(path, version=Writer.VERSION_LATEST) as writer:
        for topic, arrival, content in messages:
            kind = content.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            writer.write(connections[topic], _nanoseconds(arrival), types.serialize_cdr(content, kind))
    return path


def make(kind: str, *fields: Any) -> Any:
    """A message of a type such as "geometry_msgs/msg/Twist"."""
    return ros2_types().types[kind](*fields)


def _nanoseconds(seconds: float) -> int:
    return EPOCH * NANOSECONDS + round(seconds * NANOSECONDS)


def _header(seconds: float, frame: str) -> Any:
    stamp = make("builtin_interfaces/msg/Time", *divmod(_nanoseconds(seconds), NANOSECONDS))
    return make("std_msgs/msg/Header", stamp, frame)


def _vector(x: float, y: float, z: float) -> Any:
    return make("geometry_msgs/msg/Vector3", x, y, z)


def _turned_by(yaw: float) -> Any:
    return make("geometry_msgs/msg/Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def _twist(speed: float, turn_rate: float) -> Any:
    return make("geometry_msgs/msg/Twist", _vector(speed, 0, 0), _vector(0, 0, turn_rate))


def _mount(lidar: Lidar) -> Any:
    x, y = lidar.position
    transform = make("geometry_msgs/msg/Transform", _vector(x, y, lidar.height), _turned_by(lidar.yaw))
    entry = make("geometry_msgs/msg/TransformStamped", _header(0, "base_link"), "laser", transform)
    return make(TF_TYPE, [entry])


def _odometry(seconds: float, pose: np.ndarray) -> Any:
    """Its velocity is left at zero, as some real drivers leave it."""
    x, y, yaw = pose.tolist()
    place = make("geometry_msgs/msg/Pose", make("geometry_msgs/msg/Point", x, y, 0.0), _turned_by(yaw))
    return make(
        "nav_msgs/msg/Odometry",
        _header(seconds, "odom"),
        "base_link",
        make("geometry_msgs/msg/PoseWithCovariance", place, COVARIANCE),
        make("geometry_msgs/msg/TwistWithCovariance", _twist(0, 0), COVARIANCE),
    )


def _laser_scan(seconds: float, scan: RawScan) -> Any:
    angle_max = scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)
    angles = (scan.angle_min, angle_max, scan.angle_increment)
    times = (0.0, 0.0)  # between two beams and between two scans, which many drivers leave out
    limits = (scan.range_min, scan.range_max)
    readings = (scan.ranges.astype(np.float32), np.zeros(0, np.float32))
    return make("sensor_msgs/msg/LaserScan", _header(seconds, "laser"), *angles, *times, *limits, *readings)

"""A bag's messages as the few kinds of reading that a replay needs. `arrival` is in seconds since the bag's start."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from drillyard.core.poses import RigidPose, quaternion_yaw
from drillyard.core.progress import tqdm
from drillyard.nav.bags.storage import NANOSECOND, Bag, Message
from drillyard.nav.bags.topics import Topics
from drillyard.nav.drive.pilot import MAX_COORDINATE
from drillyard.nav.robot.lidar import RawScan

ODOMETRY_FRAMES = ("odom", "odom_combined")
BASE_FRAMES = ("base_footprint", "base_link")
SHARED_TOPICS = ("tf", "tf_static")
QUIET_SECONDS = 2.0  # before a progress bar appears
REDRAW_SECONDS = 1.0


class ScanReading(NamedTuple):
    arrival: float
    stamp: float
    frame: str
    scan: RawScan


class OdometryReading(NamedTuple):
    arrival: float
    stamp: float
    base_frame: str
    pose: np.ndarray  # x, y and yaw


class CommandReading(NamedTuple):
    arrival: float
    velocity: np.ndarray  # speed and turn rate


class TransformReading(NamedTuple):
    arrival: float
    stamp: float
    parent: str
    child: str
    pose: RigidPose
    is_static: bool
    is_shared: bool  # not on a namespace's own topic


Reading = ScanReading | OdometryReading | CommandReading | TransformReading


def read(bag: Bag, topics: Topics, activity: str) -> Iterator[Reading]:
    """One pass through the bag, with a progress bar if it takes long. Without an odometry topic, tf stands in."""
    names = {topics.scan, topics.odometry, topics.commands, *topics.transforms}
    layout = activity + " {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=bag.duration, bar_format=layout, delay=QUIET_SECONDS, mininterval=REDRAW_SECONDS, leave=False
    ) as bar:
        for message in bag.messages(names):
            bar.update(max(min(message.arrival, bag.duration) - bar.n, 0))
            yield from _readings_of(message, topics)


def without_needless_transforms(topics: Topics) -> Topics:
    """Once the mount is known, tf matters only in the place of an odometry topic."""
    return topics._replace(transforms=()) if topics.odometry else topics


def _readings_of(message: Message, topics: Topics) -> Iterator[Reading]:
    topic, arrival, content = message
    if topic == topics.scan:
        limits = (content.angle_min, content.angle_increment, content.range_min, content.range_max)
        scan = RawScan(content.ranges, *limits)
        yield ScanReading(arrival, _stamp_of(content), content.header.frame_id.strip("/"), scan)
    elif topic == topics.odometry:
        place = content.pose.pose.position
        turn = content.pose.pose.orientation
        pose = RigidPose((place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w))
        base_frame = content.child_frame_id.strip("/") or BASE_FRAMES[0]
        yield from _odometry(arrival, _stamp_of(content), base_frame, pose)
    elif topic == topics.commands:
        twist = getattr(content, "twist", content)
        velocity = np.array([twist.linear.x, twist.angular.z])
        if np.abs(velocity).max() < MAX_COORDINATE:
            yield CommandReading(arrival, velocity)
    else:
        yield from _transforms(message, stands_in=not topics.odometry)


def _transforms(message: Message, stands_in: bool) -> Iterator[Reading]:
    is_static = message.topic.endswith("static")
    is_shared = message.topic.strip("/") in SHARED_TOPICS
    for entry in message.content.transforms:
        parent = entry.header.frame_id.strip("/")
        child = entry.child_frame_id.strip("/")
        stamp = _stamp_of(entry)
        pose = RigidPose.of(entry.transform)
        yield TransformReading(message.arrival, stamp, parent, child, pose, is_static, is_shared)
        is_odometry = plain_name(parent) in ODOMETRY_FRAMES and plain_name(child) in BASE_FRAMES
        if stands_in and is_odometry and not is_static:
            yield from _odometry(message.arrival, stamp, child, pose)


def plain_name(frame: str) -> str:
    """Without its namespace."""
    return frame.rpartition("/")[2]


def _odometry(arrival: float, stamp: float, base_frame: str, pose: RigidPose) -> Iterator[OdometryReading]:
    """Nothing for a pose that is not finite, which the driver drops too."""
    if all(abs(value) < MAX_COORDINATE for value in pose.position + pose.quaternion):
        yaw = quaternion_yaw(*pose.quaternion)
        yield OdometryReading(arrival, stamp, base_frame, np.array([*pose.position[:2], yaw]))


def _stamp_of(content: Any) -> float:
    return content.header.stamp.sec + content.header.stamp.nanosec * NANOSECOND

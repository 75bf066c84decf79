"""The first pass through a bag: its lidar, the lidar's mount, the timing of its topics and the robot's motion."""

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.frame_tree import FrameTree
from drillyard.nav.bags.lidar_survey import LidarSurvey
from drillyard.nav.bags.motion import Speedometer
from drillyard.nav.bags.readings import (
    BASE_FRAMES,
    CommandReading,
    OdometryReading,
    Reading,
    ScanReading,
    plain_name,
    read,
    without_needless_transforms,
)
from drillyard.nav.bags.response import Response, fit_response
from drillyard.nav.bags.storage import Bag
from drillyard.nav.bags.timing import Timing
from drillyard.nav.bags.topics import Topics

MAX_DRIFT = 1.0  # s between the stamps and the recorder's clock,
MAX_DRIFT_SHARE = 0.02  # plus this share of the bag's length
ON_AXLE = 0.02  # m ahead or behind


class Survey:
    """`mount` is the lidar's (4, 4) pose on the robot, or None if tf does not give it."""

    def __init__(self, bag: Bag, topics: Topics) -> None:
        self.topics = topics
        self.lidar = LidarSurvey()
        self.scans = Timing(bag.start)
        self.odometry = Timing(bag.start)
        self.speeds = Speedometer()
        self.commands = 0
        self.fastest_command = np.zeros(2)  # as `Speedometer.fastest`
        self.scan_frame = ""
        self.base_frame = ""
        # Its clock stands still, so that a mount which was sent only for a while does not expire.
        self._tree = FrameTree(lambda: 0.0, topics.namespace)
        for reading in read(bag, topics, "Reading"):
            self._add(reading)
        self.scans.close_window()
        self.odometry.close_window()
        if not self.lidar.usable:
            cause = self.lidar.fault or " ".join(bag.notes).rstrip(".") or "it has none"
            raise InputError(f"{bag.path} has no usable scan on {topics.scan!r}: {cause}")

        self.base_frame = self.base_frame or self._base_above_lidar()
        self.mount = self._tree.pose(self.scan_frame, self.base_frame) if self.base_frame else None
        self.response = Response()
        if self.commands and self.odometry.count:
            motion_topics = without_needless_transforms(topics)._replace(scan="")
            self.response = fit_response(read(bag, motion_topics, "Measuring"), self.speeds)
        self._note_doubts(bag)

    @property
    def is_upside_down(self) -> bool:
        return self.mount is not None and bool(self.mount[2, 2] < 0)

    def wheel_separation(self) -> float:
        """The metres between the outermost frames on the axle that are called wheels; 0 without a pair."""
        wheels = [frame for frame in self._tree.frames if "wheel" in frame.lower()]
        poses = [self._tree.pose(wheel, self.base_frame) for wheel in wheels]
        sides = [pose[1, 3] for pose in poses if pose is not None and abs(pose[0, 3]) < ON_AXLE]
        return float(max(sides) - min(sides)) if sides and min(sides) < 0 < max(sides) else 0.0

    def _add(self, reading: Reading) -> None:
        if isinstance(reading, ScanReading):
            self.scan_frame = _only_frame(self.topics.scan, self.scan_frame, reading.frame)
            self.scans.add(reading.arrival, reading.stamp)
            self.lidar.add(reading.scan)
        elif isinstance(reading, OdometryReading):
            self.base_frame = _only_frame(self.topics.odometry or "tf", self.base_frame, reading.base_frame)
            self.odometry.add(reading.arrival, reading.stamp)
            self.speeds.add(reading)
        elif isinstance(reading, CommandReading):
            speed, turn_rate = reading.velocity
            self.commands += 1
            self.fastest_command = np.maximum(self.fastest_command, [speed, abs(turn_rate)])
        else:
            self._tree.add(
                reading.parent,
                reading.child,
                reading.stamp,
                reading.pose,
                reading.is_static,
                reading.is_shared,
            )

    def _base_above_lidar(self) -> str:
        """For a bag without odometry. The last in the lidar's ancestry is the nearest to the floor."""
        bases = [frame for frame in self._tree.ancestry(self.scan_frame) if plain_name(frame) in BASE_FRAMES]
        return bases[-1] if bases else ""

    def _note_doubts(self, bag: Bag) -> None:
        if not self.odometry.count:
            bag.note(
                "The bag has no odometry, so the robot is taken to stand, and only its scans are judged."
            )
        elif not self.topics.odometry:
            bag.note("The bag has no odometry topic, so the poses are from tf. The driver needs the topic.")
        if self.mount is None:
            bag.note(
                f"The bag's tf does not place the lidar's frame {self.scan_frame!r} on the robot, so the robot "
                "file's mount is used. The driver needs tf or lidar_mount."
            )
        if abs(self.scans.drift) > MAX_DRIFT + MAX_DRIFT_SHARE * bag.duration:
            bag.note(
                f"The scans' stamps drift by {self.scans.drift:.1f} s from the recorder's clock, as in a simulation "
                "or when a clock is set, so lags and delays may be off."
            )


def _only_frame(topic: str, known: str, frame: str) -> str:
    if known and frame != known:
        raise InputError(
            f"{topic!r} has readings of two frames, {known!r} and {frame!r}; record each on a topic of its own"
        )
    return frame

"""Transforms between frames, with stamps. That is all we need of tf2, whose Python side has no wheels."""

import bisect
import math
import time
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node

MAX_DEPTH = 100
HISTORY_SECONDS = 30.0
# A localiser sends with each scan. Expiry goes by arrival, since the sender's clock may be days from ours.
EXPIRY_SECONDS = 1.5
CLOCK_JUMP = 1.0  # s; a stamp this much older than the last is a clock that was set back
STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Sample = tuple[float, ...]  # x, y, z, and a quaternion's x, y, z, w


class _Missing(Exception):
    """Its message says why two frames cannot be joined."""


@dataclass
class _Link:
    """A frame's poses in its parent, oldest first."""

    parent: str
    is_static: bool
    is_shared: bool  # heard on /tf, not on our namespace's own topic
    stamps: list[float] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    renewed: float = 0.0  # when, by our own clock, its stamp last moved on

    def add(self, stamp: float, sample: Sample) -> None:
        if self.stamps and (self.is_static or not stamp or stamp < self.stamps[-1] - CLOCK_JUMP):
            self.stamps.clear()
            self.samples.clear()
        if self.stamps and stamp <= self.stamps[-1]:
            if stamp == self.stamps[-1]:
                self.samples[-1] = sample
            return
        self.stamps.append(stamp)
        self.samples.append(sample)
        self.renewed = time.monotonic()
        outdated = bisect.bisect(self.stamps, stamp - HISTORY_SECONDS) - 1
        if outdated > 0:
            del self.stamps[:outdated], self.samples[:outdated]

    def matrix(self, child: str, stamp: float | None) -> np.ndarray:
        name = f"the transform from {self.parent!r} to {child!r}"
        if self.is_static:
            return _matrix(self.samples[-1])
        if not stamp:
            if time.monotonic() - self.renewed > EXPIRY_SECONDS:
                raise _Missing(f"{name} is stale: it has stopped coming")
            return _matrix(self.samples[-1])
        if stamp > self.stamps[-1]:
            raise _Missing(f"{name} ends {stamp - self.stamps[-1]:.1f} s before the stamp")
        if stamp < self.stamps[0]:
            raise _Missing(f"{name} begins {self.stamps[0] - stamp:.1f} s after the stamp")
        after = bisect.bisect_left(self.stamps, stamp)
        if self.stamps[after] == stamp:
            return _matrix(self.samples[after])
        share = (stamp - self.stamps[after - 1]) / (self.stamps[after] - self.stamps[after - 1])
        return _matrix(_between(self.samples[after - 1], self.samples[after], share))


class Transforms:
    """Listens on /tf, where tf2 sends whatever the namespace, and on the namespace's own tf, which wins.

    A frame that is unknown under its plain name is also looked for as NAMESPACE/FRAME.
    """

    def __init__(self, node: Node, static_only: bool = False) -> None:
        self._links: dict[str, _Link] = {}
        self._frames: set[str] = set()
        self._prefix = node.get_namespace().strip("/")
        for topic in ["tf_static"] if static_only else ["tf_static", "tf"]:
            is_static = topic == "tf_static"
            own, shared = node.resolve_topic_name(topic), node.resolve_topic_name(f"/{topic}")
            for name in [topic] if own == shared else [topic, f"/{topic}"]:
                note = partial(self._note, is_static, name != topic)
                node.create_subscription(TFMessage, name, note, STATIC if is_static else 100)

    def pose(self, frame: str, seen_from: str, stamp: float | None = None) -> np.ndarray | None:
        """The frame's (4, 4) pose at `stamp`, in seconds; with no stamp, or 0, the latest.

        It is None if the frames are not connected at that stamp, or if the latest transform has expired.
        """
        try:
            return self._pose(frame, seen_from, stamp)
        except _Missing:
            return None

    def why_missing(self, frame: str, seen_from: str, stamp: float | None = None) -> str:
        """Why `pose` gives None; empty if it does not."""
        try:
            self._pose(frame, seen_from, stamp)
        except _Missing as missing:
            return str(missing)
        return ""

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [self._full_name(frame)]
        while len(frames) < MAX_DEPTH and (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _pose(self, frame: str, seen_from: str, stamp: float | None) -> np.ndarray:
        own, other = self.ancestry(frame), self.ancestry(seen_from)
        common = next((name for name in own if name in other), None)
        if common is None:
            raise _Missing(f"no transform connects the frame {frame!r} with {seen_from!r}")
        own_pose = self._compose(own[: own.index(common)], stamp)
        other_pose = self._compose(other[: other.index(common)], stamp)
        return np.linalg.solve(other_pose, own_pose)

    def _compose(self, children: list[str], stamp: float | None) -> np.ndarray:
        pose = np.eye(4)
        for child in children:
            pose = self._links[child].matrix(child, stamp) @ pose
        return pose

    def _full_name(self, frame: str) -> str:
        plain = frame.strip("/")
        prefixed = f"{self._prefix}/{plain}"
        return prefixed if plain not in self._frames and prefixed in self._frames else plain

    def _note(self, is_static: bool, is_shared: bool, message: TFMessage) -> None:
        for entry in message.transforms:
            parent, child = entry.header.frame_id.strip("/"), entry.child_frame_id.strip("/")
            sample = _sample(entry.transform.translation, entry.transform.rotation)
            link = self._links.get(child)
            is_usable = parent and child and math.isfinite(sum(sample)) and any(sample[3:])
            if not is_usable or (link and is_shared and not link.is_shared):
                continue
            if not link or (link.parent, link.is_static, link.is_shared) != (parent, is_static, is_shared):
                link = self._links[child] = _Link(parent, is_static, is_shared)
                self._frames |= {parent, child}
            link.add(seconds_of(entry.header.stamp), sample)


def matrix_of(shift: Vector3 | Point, rotation: Quaternion) -> np.ndarray:
    """The (4, 4) pose."""
    return _matrix(_sample(shift, rotation))


def planar(matrix: np.ndarray) -> np.ndarray:
    """x, y and yaw."""
    return np.array([matrix[0, 3], matrix[1, 3], np.arctan2(matrix[1, 0], matrix[0, 0])])


def spatial(pose: np.ndarray) -> np.ndarray:
    """The inverse of `planar`."""
    x, y, yaw = pose
    return _matrix((x, y, 0, 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))


def _sample(shift: Vector3 | Point, rotation: Quaternion) -> Sample:
    return (shift.x, shift.y, shift.z, rotation.x, rotation.y, rotation.z, rotation.w)


def _matrix(sample: Sample) -> np.ndarray:
    x, y, z, w = sample[3:]
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * cross + cross @ cross) / ((w * w + x * x + y * y + z * z) or 1)
    matrix[:3, 3] = sample[:3]
    return matrix


def _between(first: Sample, second: Sample, share: float) -> Sample:
    """Along a straight line, and along the shorter arc at an even rate (slerp)."""
    start, end = np.array(first), np.array(second)
    for sample in (start, end):
        sample[3:] /= np.linalg.norm(sample[3:])
    cosine = start[3:] @ end[3:]
    end[3:] *= math.copysign(1, cosine)
    turns = math.acos(min(abs(cosine), 1)) / math.pi
    weights = [part * np.sinc(part * turns) for part in (1 - share, share)]
    position = (1 - share) * start[:3] + share * end[:3]
    return (*position, *(weights[0] * start[3:] + weights[1] * end[3:]))

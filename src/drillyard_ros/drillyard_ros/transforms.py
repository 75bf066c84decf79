"""Transforms between frames, with stamps.

That is all we need of `tf2_ros`, whose compiled core, `tf2_py`, is not among the ROS 2 wheels.
"""

import bisect
import math
import time
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node
from drillyard_ros.poses import RigidPose

MAX_DEPTH = 100  # frames between a leaf and its root
HISTORY_SECONDS = 30.0
# A localiser sends with each scan. Expiry goes by arrival, since the sender's clock may be days from ours.
EXPIRY_SECONDS = 1.5
CLOCK_JUMP = 1.0  # s; a stamp this much older than the last is a clock that was set back
QUEUE_DEPTH = 100
STATIC = QoSProfile(depth=QUEUE_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class _NoTransform(Exception):
    """Its message says why two frames cannot be joined."""


@dataclass
class _FrameHistory:
    """A frame's poses in its parent, oldest first."""

    parent: str
    is_static: bool
    is_shared: bool  # heard on /tf, not on our namespace's own topic
    stamps: list[float] = field(default_factory=list)
    poses: list[RigidPose] = field(default_factory=list)
    renewed: float = 0.0  # when, by our own clock, its stamp last moved on

    def add(self, stamp: float, pose: RigidPose) -> None:
        """Append a pose, or replace the newest if it has the same stamp. One that comes late is dropped."""
        if self._starts_anew(stamp):
            self.stamps.clear()
            self.poses.clear()
        if self.stamps and stamp <= self.stamps[-1]:
            if stamp == self.stamps[-1]:
                self.poses[-1] = pose
            return
        self.stamps.append(stamp)
        self.poses.append(pose)
        self.renewed = time.monotonic()
        # One pose from before the span stays, to interpolate from.
        outdated = bisect.bisect(self.stamps, stamp - HISTORY_SECONDS) - 1
        if outdated > 0:
            del self.stamps[:outdated]
            del self.poses[:outdated]

    def pose_at(self, child: str, stamp: float | None) -> RigidPose:
        """With no stamp, or 0, the latest. `child` names the frame in an error."""
        name = f"the transform from {self.parent!r} to {child!r}"
        if self.is_static:
            return self.poses[-1]
        if not stamp:
            if time.monotonic() - self.renewed > EXPIRY_SECONDS:
                raise _NoTransform(f"{name} is stale: it has stopped coming")
            return self.poses[-1]
        if stamp > self.stamps[-1]:
            raise _NoTransform(f"{name} ends {stamp - self.stamps[-1]:.1f} s before the stamp")
        if stamp < self.stamps[0]:
            raise _NoTransform(f"{name} begins {self.stamps[0] - stamp:.1f} s after the stamp")
        after = bisect.bisect_left(self.stamps, stamp)
        if self.stamps[after] == stamp:
            return self.poses[after]
        before = after - 1
        share = (stamp - self.stamps[before]) / (self.stamps[after] - self.stamps[before])
        return self.poses[before].towards(self.poses[after], share)

    def _starts_anew(self, stamp: float) -> bool:
        """Whether a pose with this stamp makes all earlier ones meaningless."""
        clock_went_back = bool(self.stamps) and stamp < self.stamps[-1] - CLOCK_JUMP
        return self.is_static or not stamp or clock_went_back


class Transforms:
    """Listens on /tf, where tf2 sends whatever the namespace, and on the namespace's own tf, which wins.

    A frame that is unknown under its plain name is also looked for as NAMESPACE/FRAME.
    """

    def __init__(self, node: Node, static_only: bool = False) -> None:
        self._histories: dict[str, _FrameHistory] = {}  # by child frame
        self._frames: set[str] = set()
        self._prefix = node.get_namespace().strip("/")
        self._listen(node, "tf_static", is_static=True)
        if not static_only:
            self._listen(node, "tf", is_static=False)

    def pose(self, frame: str, seen_from: str, stamp: float | None = None) -> np.ndarray | None:
        """The frame's (4, 4) pose at `stamp`, in seconds; with no stamp, or 0, the latest.

        It is None if the frames are not connected at that stamp, or if the latest transform has expired.
        """
        try:
            return self._pose(frame, seen_from, stamp)
        except _NoTransform:
            return None

    def why_missing(self, frame: str, seen_from: str, stamp: float | None = None) -> str:
        """Why `pose` gives None; empty if it does not."""
        try:
            self._pose(frame, seen_from, stamp)
        except _NoTransform as missing:
            return str(missing)
        return ""

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [self._full_name(frame)]
        while len(frames) < MAX_DEPTH:
            history = self._histories.get(frames[-1])
            if history is None or history.parent in frames:  # the root, or a loop
                break
            frames.append(history.parent)
        return frames

    def _listen(self, node: Node, topic: str, is_static: bool) -> None:
        """Subscribe to `topic` in the node's namespace, and to the shared one if that is another."""
        qos = STATIC if is_static else QUEUE_DEPTH
        note_own = partial(self._note, is_static, False)
        note_shared = partial(self._note, is_static, True)
        node.create_subscription(TFMessage, topic, note_own, qos)
        shared_topic = f"/{topic}"
        if node.resolve_topic_name(shared_topic) != node.resolve_topic_name(topic):
            node.create_subscription(TFMessage, shared_topic, note_shared, qos)

    def _pose(self, frame: str, seen_from: str, stamp: float | None) -> np.ndarray:
        """Both frames are placed in their nearest common ancestor, and then one in the other."""
        own = self.ancestry(frame)
        other = self.ancestry(seen_from)
        common = next((name for name in own if name in other), None)
        if common is None:
            raise _NoTransform(f"no transform connects the frame {frame!r} with {seen_from!r}")
        own_pose = self._compose(own[: own.index(common)], stamp)
        other_pose = self._compose(other[: other.index(common)], stamp)
        return np.linalg.solve(other_pose, own_pose)

    def _compose(self, children: list[str], stamp: float | None) -> np.ndarray:
        """The pose (4, 4) of the first of `children`, each the child of the next, in the last one's parent."""
        pose = np.eye(4)
        for child in children:
            pose = self._histories[child].pose_at(child, stamp).matrix() @ pose
        return pose

    def _full_name(self, frame: str) -> str:
        plain = frame.strip("/")
        prefixed = f"{self._prefix}/{plain}"
        return prefixed if plain not in self._frames and prefixed in self._frames else plain

    def _note(self, is_static: bool, is_shared: bool, message: TFMessage) -> None:
        for entry in message.transforms:
            parent = entry.header.frame_id.strip("/")
            child = entry.child_frame_id.strip("/")
            pose = RigidPose.of(entry.transform)
            if not (parent and child and pose.is_valid()):
                continue
            history = self._histories.get(child)
            if history and is_shared and not history.is_shared:  # the namespace's own topic wins
                continue
            source = (parent, is_static, is_shared)
            if history is None or (history.parent, history.is_static, history.is_shared) != source:
                history = _FrameHistory(parent, is_static, is_shared)
                self._histories[child] = history
                self._frames |= {parent, child}
            history.add(seconds_of(entry.header.stamp), pose)


def spatial(pose: np.ndarray) -> np.ndarray:
    """The (4, 4) pose of x, y and yaw."""
    x, y, yaw = pose
    return RigidPose(position=(x, y, 0), quaternion=(0, 0, math.sin(yaw / 2), math.cos(yaw / 2))).matrix()

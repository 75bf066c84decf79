"""A tree of frames with stamped transforms between them, as tf has it. It needs no ROS."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from drillyard.core.poses import RigidPose

MAX_DEPTH = 100  # frames between a leaf and its root
HISTORY_SECONDS = 30.0
# A localiser sends with each scan. Expiry goes by arrival, since the sender's clock may be days from ours.
EXPIRY_SECONDS = 1.5
CLOCK_JUMP = 1.0  # s; a stamp this much older than the last is a clock that was set back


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

    def add(self, stamp: float, pose: RigidPose, now: float) -> None:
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
        self.renewed = now
        # One pose from before the span stays, to interpolate from.
        outdated = bisect.bisect(self.stamps, stamp - HISTORY_SECONDS) - 1
        if outdated > 0:
            del self.stamps[:outdated]
            del self.poses[:outdated]

    def pose_at(self, child: str, stamp: float | None, now: float) -> RigidPose:
        """With no stamp, or 0, the latest. `child` names the frame in an error."""
        name = f"the transform from {self.parent!r} to {child!r}"
        if self.is_static:
            return self.poses[-1]
        if not stamp:
            if now - self.renewed > EXPIRY_SECONDS:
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


class FrameTree:
    """`clock` gives our own time in seconds, by which transforms expire.

    A frame that is unknown under its plain name is also looked for as NAMESPACE/FRAME.
    """

    def __init__(self, clock: Callable[[], float], namespace: str = "") -> None:
        self.frames: set[str] = set()
        self._histories: dict[str, _FrameHistory] = {}  # by child frame
        self._clock = clock
        self._prefix = namespace.strip("/")

    def add(
        self, parent: str, child: str, stamp: float, pose: RigidPose, is_static: bool, is_shared: bool
    ) -> None:
        """Note the child's pose in its parent. `is_shared` is for /tf, over which a namespace's own topic wins."""
        parent = parent.strip("/")
        child = child.strip("/")
        if not (parent and child and pose.is_valid()):
            return
        history = self._histories.get(child)
        if history and is_shared and not history.is_shared:
            return
        source = (parent, is_static, is_shared)
        if history is None or (history.parent, history.is_static, history.is_shared) != source:
            history = _FrameHistory(parent, is_static, is_shared)
            self._histories[child] = history
            self.frames |= {parent, child}
        history.add(stamp, pose, self._clock())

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
            pose = self._histories[child].pose_at(child, stamp, self._clock()).matrix() @ pose
        return pose

    def _full_name(self, frame: str) -> str:
        plain = frame.strip("/")
        prefixed = f"{self._prefix}/{plain}"
        return prefixed if plain not in self.frames and prefixed in self.frames else plain

"""Makes a demonstration of the tool's poses, which may each be given in a frame that moves."""

import collections
import dataclasses
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from drillyard.core.errors import InputError
from drillyard.dmp.primitive.quaternions import matrices_of, quaternions_of
from drillyard.dmp.primitive.trajectory import Trajectory

MAX_POSES = 2_000_000
TRANSFORM_PATIENCE = 3.0  # s, for a transform that comes later than what it places


class ToolPose(NamedTuple):
    stamp: float  # s; 0 if it has none
    frame_name: str
    position: Sequence[float]  # x, y, z in that frame, in metres
    quaternion: Sequence[float]  # w, x, y, z


class FrameSource(Protocol):
    """Knows each frame's pose (4, 4) in the arm's base's, at a `stamp` or else now."""

    def frame(self, name: str, stamp: float | None = None) -> np.ndarray | None:
        """None if it is not known."""
        ...

    def require_frame(self, name: str, stamp: float | None = None) -> np.ndarray:
        """An InputError says why it is not known."""
        ...


def demonstration_of(
    poses: Sequence[ToolPose], frames: Sequence[np.ndarray], with_orientation: bool
) -> Trajectory:
    """`poses` in the base's frame. `frames` holds the pose (4, 4) of each one's own frame."""
    transforms = np.reshape(frames, (-1, 4, 4))
    rotations = transforms[:, :3, :3]
    origins = transforms[:, :3, 3]
    times = np.array([pose.stamp for pose in poses])
    local_positions = np.reshape([pose.position for pose in poses], (-1, 3, 1))
    positions = (rotations @ local_positions)[..., 0] + origins
    if not with_orientation:
        return Trajectory(times, positions).checked()

    local_quaternions = np.reshape([pose.quaternion for pose in poses], (-1, 4))
    Trajectory(times, positions, local_quaternions).checked()  # Names the row of a bad quaternion.
    quaternions = quaternions_of(rotations @ matrices_of(local_quaternions))
    return Trajectory(times, positions, quaternions).checked()


@dataclasses.dataclass(slots=True)
class _RecordedPose:
    pose: ToolPose
    frame: np.ndarray | None  # (4, 4), once it is known
    arrival: float  # On the monotonic clock.


class PoseRecording:
    """Poses as they arrive, each placed by the transform at its own stamp."""

    def __init__(self, frames: FrameSource) -> None:
        self._frames = frames
        self._recorded: list[_RecordedPose] = []
        self._waiting: collections.deque[_RecordedPose] = collections.deque()

    def add(self, pose: ToolPose, now: float) -> None:
        """Note a pose, which is taken to be from the time `now` if it has no stamp.

        Its frame is first placed where it is on arrival, which stands if the transforms run on another clock.
        """
        if len(self._recorded) > MAX_POSES:
            return
        recorded = _RecordedPose(pose, self._frames.frame(pose.frame_name), arrival=time.monotonic())
        if pose.stamp:
            self._waiting.append(recorded)
        else:
            recorded.pose = pose._replace(stamp=now)
        self._recorded.append(recorded)
        self._place_waiting(TRANSFORM_PATIENCE)

    def demonstration(self, with_orientation: bool) -> Trajectory:
        """The poses in the base's frame, in the order of their stamps."""
        if not self._recorded:
            raise InputError("nothing is recorded: call start_recording, then publish poses on tool_pose")
        if len(self._recorded) > MAX_POSES:
            raise InputError(f"the recording is longer than the limit of {MAX_POSES:,} poses")
        self._place_waiting(patience=0)
        ordered = sorted(self._recorded, key=lambda recorded: recorded.pose.stamp)
        poses = [recorded.pose for recorded in ordered]
        frames = [self._final_frame(recorded) for recorded in ordered]
        return demonstration_of(poses, frames, with_orientation)

    def _final_frame(self, recorded: _RecordedPose) -> np.ndarray:
        if recorded.frame is not None:
            return recorded.frame
        return self._frames.require_frame(recorded.pose.frame_name, recorded.pose.stamp)

    def _place_waiting(self, patience: float) -> None:
        """The transform for a stamp often comes a little after the pose, so poses queue for it."""
        while self._waiting:
            oldest = self._waiting[0]
            frame = self._frames.frame(oldest.pose.frame_name, oldest.pose.stamp)
            if frame is not None:
                oldest.frame = frame
            elif time.monotonic() - oldest.arrival < patience:
                return
            self._waiting.popleft()

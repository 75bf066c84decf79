"""The tool's poses as they are recorded, each placed by the transform at its own stamp."""

import collections
import dataclasses
import time

import numpy as np
from geometry_msgs.msg import PoseStamped

from drillyard.core.errors import InputError
from drillyard.dmp.trajectory import Trajectory
from drillyard_dmp.conversions import demonstration_of, pose_row
from drillyard_dmp.senses import PATIENCE, Senses

MAX_SAMPLES = 2_000_000


@dataclasses.dataclass(slots=True)
class _Sample:
    row: list[float]  # As `pose_row` gives it.
    frame_name: str
    frame: np.ndarray | None
    arrival: float


class Recording:
    def __init__(self, senses: Senses) -> None:
        self._senses = senses
        self._samples: list[_Sample] = []
        self._waiting: collections.deque[_Sample] = collections.deque()

    def add(self, message: PoseStamped, now: float) -> None:
        """Note a pose, which is taken to be from the time `now` if it has no stamp.

        Its frame is first placed where it is on arrival, which stands if tf runs on another clock.
        """
        if len(self._samples) > MAX_SAMPLES:
            return
        name = message.header.frame_id
        sample = _Sample(pose_row(message), name, self._senses.frame(name), time.monotonic())
        self._samples.append(sample)
        if sample.row[0]:
            self._waiting.append(sample)
        else:
            sample.row[0] = now
        self._place_waiting(PATIENCE)

    def demonstration(self, with_orientation: bool) -> Trajectory:
        """The poses in the base's frame, in the order of their stamps."""
        if not self._samples:
            raise InputError("nothing is recorded: call start_recording, then publish poses on tool_pose")
        if len(self._samples) > MAX_SAMPLES:
            raise InputError(f"the recording is longer than the limit of {MAX_SAMPLES:,} poses")
        self._place_waiting(patience=0)
        ordered = sorted(self._samples, key=lambda sample: sample.row[0])
        frames = [
            self._senses.require_frame(sample.frame_name, sample.row[0])
            if sample.frame is None
            else sample.frame
            for sample in ordered
        ]
        return demonstration_of(
            np.array([sample.row for sample in ordered]), np.array(frames), with_orientation
        )

    def _place_waiting(self, patience: float) -> None:
        """The transform for a stamp often comes a little after the pose, so poses queue for it."""
        while self._waiting:
            sample = self._waiting[0]
            frame = self._senses.frame(sample.frame_name, sample.row[0])
            if frame is not None:
                sample.frame = frame
            elif time.monotonic() - sample.arrival < patience:
                return
            self._waiting.popleft()

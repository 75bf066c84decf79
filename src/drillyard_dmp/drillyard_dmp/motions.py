"""The services that record, learn and store motions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from drillyard_msgs.srv import LearnMotion, StopRecording
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path as PathMessage
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from drillyard.core.errors import DrillyardError, InputError
from drillyard.dmp.files.demonstrations import learn
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.primitive.trajectory import Trajectory
from drillyard.dmp.serving.notices import library_notices
from drillyard.dmp.serving.recording import PoseRecording, demonstration_of
from drillyard.dmp.serving.store import MotionStore
from drillyard_dmp.conversions import tool_pose
from drillyard_dmp.frames import BaseFrames
from drillyard_ros.messages import reply_of, seconds_now
from drillyard_ros.node import Node

# Best effort can listen to either kind of publisher.
POSES_QOS = QoSProfile(depth=10_000, reliability=ReliabilityPolicy.BEST_EFFORT)


class MotionServices:
    """Serves `start_recording`, `stop_recording` and `learn_motion`. `bases` is as for `DMP.fit`."""

    def __init__(self, node: Node, frames: BaseFrames, store: MotionStore, bases: int | None) -> None:
        self._node = node
        self._frames = frames
        self._store = store
        self._bases = bases
        self._subscription: Any = None  # To `tool_pose`, while recording.
        self._recording = PoseRecording(frames)
        node.create_service(Trigger, "start_recording", self._start_recording)
        node.create_service(StopRecording, "stop_recording", _replying(self._stop_recording))
        node.create_service(LearnMotion, "learn_motion", _replying(self._learn))

    def _learn(self, request: LearnMotion.Request, answer: LearnMotion.Response) -> None:
        if bool(request.demonstrations) == bool(request.files):
            raise InputError("give either demonstrations or files")
        self._store.check_name(request.name, request.replace)
        if request.files:
            with library_notices() as notices:
                dmp = learn([Path(name).expanduser() for name in request.files], self._bases)
            answer.reply.reason = " ".join(notices)
        else:
            shown = [self._demonstration(path, request.with_orientation) for path in request.demonstrations]
            dmp = DMP.fit(shown, self._bases)
        self._save(request.name, dmp)
        answer.duration = dmp.duration

    def _demonstration(self, path: PathMessage, with_orientation: bool) -> Trajectory:
        """A path's stamps may be long past, so its frames are taken where they are now."""
        poses = [tool_pose(pose, default_frame=path.header.frame_id) for pose in path.poses]
        names = {pose.frame_name for pose in poses}
        frames = {name: self._frames.require_frame(name) for name in names}
        return demonstration_of(poses, [frames[pose.frame_name] for pose in poses], with_orientation)

    def _start_recording(self, _: Trigger.Request, answer: Trigger.Response) -> Trigger.Response:
        if self._subscription:
            answer.message = "a recording is under way; stop it first"
            return answer
        self._recording = PoseRecording(self._frames)
        self._subscription = self._node.create_subscription(PoseStamped, "tool_pose", self._record, POSES_QOS)
        answer.success = True
        answer.message = f"Recording {self._subscription.topic_name}"
        self._node.log.info(answer.message)
        return answer

    def _record(self, message: PoseStamped) -> None:
        self._recording.add(tool_pose(message), seconds_now(self._node))

    def _stop_recording(self, request: StopRecording.Request, answer: StopRecording.Response) -> None:
        """The recording is kept until it is stored, so that a refused name can be tried again."""
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        shown = self._recording.demonstration(request.with_orientation)
        self._store.check_name(request.name, request.replace)
        dmp = DMP.fit(shown.without_pauses(), self._bases)
        self._save(request.name, dmp, recording=shown)
        answer.duration = dmp.duration
        answer.samples = len(shown.times)
        self._recording = PoseRecording(self._frames)

    def _save(self, name: str, dmp: DMP, recording: Trajectory | None = None) -> None:
        path = self._store.save(name, dmp, recording)
        self._node.log.info(f"Learned {dmp.duration:.3g} s of motion into {path}")


def _replying(serve: Callable[[Any, Any], None]) -> Callable[[Any, Any], Any]:
    """A service's callback that puts any of our errors into the answer's `reply`."""

    def callback(request: Any, answer: Any) -> Any:
        try:
            serve(request, answer)
        except DrillyardError as error:
            answer.reply = reply_of(error)
        return answer

    return callback

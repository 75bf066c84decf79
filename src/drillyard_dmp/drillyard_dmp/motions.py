"""The services that record, learn and store motions."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from drillyard_msgs.srv import LearnMotion, StopRecording
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path as PathMessage
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from drillyard.core.errors import DrillyardError, InputError
from drillyard.core.files import make_folder
from drillyard.dmp.primitive import DMP, learn
from drillyard.dmp.trajectory import Trajectory
from drillyard.settings import unknown
from drillyard_dmp.conversions import demonstration_of, pose_row
from drillyard_dmp.notices import library_notices
from drillyard_dmp.recording import Recording
from drillyard_dmp.senses import Senses
from drillyard_ros.messages import reply_of
from drillyard_ros.node import Node

# Best effort can listen to either kind of publisher.
POSES = QoSProfile(depth=10_000, reliability=ReliabilityPolicy.BEST_EFFORT)


class Motions:
    """A motion is NAME.json in `folder`, and a recorded one has NAME.csv beside it."""

    def __init__(self, node: Node, senses: Senses, folder: Path, bases: int | None) -> None:
        self._node, self._senses, self._folder, self._bases = node, senses, folder, bases
        self._listener: Any = None
        self._recording = Recording(senses)
        node.create_service(Trigger, "start_recording", self._start_recording)
        node.create_service(StopRecording, "stop_recording", _replying(self._stop_recording))
        node.create_service(LearnMotion, "learn_motion", _replying(self._learn))

    def load(self, name: str) -> DMP:
        if not (path := self._path(name)).exists():
            raise unknown("motion", name, (file.stem for file in self._folder.glob("*.json")))
        return DMP.load(path)

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w-]{0,59}", name):
            raise InputError(f"a motion's name is 1 to 60 letters, digits, _ and -; got {name[:80]!r}")
        return self._folder / f"{name}.json"

    def _free_path(self, request: Any) -> Path:
        path = self._path(request.name)
        if not request.replace and (path.exists() or path.with_suffix(".csv").exists()):
            raise InputError(f"there is a motion named {request.name!r}; choose another name, or set replace")
        make_folder(self._folder)
        return path

    def _store(self, dmp: DMP, path: Path) -> None:
        dmp.save(path)
        self._node.log.info(f"Learned {dmp.duration:.3g} s of motion into {path}")

    def _learn(self, request: LearnMotion.Request, answer: LearnMotion.Response) -> None:
        if bool(request.demonstrations) == bool(request.files):
            raise InputError("give either demonstrations or files")
        path = self._free_path(request)
        if request.files:
            with library_notices() as notices:
                dmp = learn([Path(name).expanduser() for name in request.files], self._bases)
            answer.reply.reason = " ".join(notices)
        else:
            shown = [self._given(message, request.with_orientation) for message in request.demonstrations]
            dmp = DMP.fit(shown, self._bases)
        self._store(dmp, path)
        answer.duration = dmp.duration

    def _given(self, message: PathMessage, with_orientation: bool) -> Trajectory:
        names = [pose.header.frame_id or message.header.frame_id for pose in message.poses]
        frames = {name: self._senses.require_frame(name) for name in set(names)}
        rows = np.reshape([pose_row(pose) for pose in message.poses], (-1, 8))
        return demonstration_of(
            rows, np.reshape([frames[name] for name in names], (-1, 4, 4)), with_orientation
        )

    def _start_recording(self, _: Trigger.Request, answer: Trigger.Response) -> Trigger.Response:
        if self._listener:
            answer.message = "a recording is under way; stop it first"
            return answer
        self._recording = Recording(self._senses)
        self._listener = self._node.create_subscription(PoseStamped, "tool_pose", self._note, POSES)
        answer.success, answer.message = True, f"Recording {self._listener.topic_name}"
        self._node.log.info(answer.message)
        return answer

    def _note(self, message: PoseStamped) -> None:
        self._recording.add(message, self._node.get_clock().now().nanoseconds * 1e-9)

    def _stop_recording(self, request: StopRecording.Request, answer: StopRecording.Response) -> None:
        if self._listener:
            self._node.destroy_subscription(self._listener)
            self._listener = None
        shown = self._recording.demonstration(request.with_orientation)
        path = self._free_path(request)
        dmp = DMP.fit(shown.without_pauses(), self._bases)
        shown.write_csv(path.with_suffix(".csv"))
        self._store(dmp, path)
        answer.duration = dmp.duration
        answer.samples = len(shown.times)
        self._recording = Recording(self._senses)


def _replying(serve: Callable[[Any, Any], None]) -> Callable[[Any, Any], Any]:
    def callback(request: Any, answer: Any) -> Any:
        try:
            serve(request, answer)
        except DrillyardError as error:
            answer.reply = reply_of(error)
        return answer

    return callback

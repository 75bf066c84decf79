"""Where things are, seen from the arm's base, according to tf."""

import contextlib

import numpy as np
from sensor_msgs.msg import PointCloud2

from drillyard.core.errors import InputError
from drillyard.dmp.serving.recording import TRANSFORM_PATIENCE
from drillyard_dmp.conversions import cloud_points
from drillyard_ros.messages import seconds_of
from drillyard_ros.node import Node, PeerError
from drillyard_ros.transforms import Transforms

_SAME_FRAME = np.eye(4)


class BaseFrames:
    """The library's `FrameSource`, from tf."""

    def __init__(self, node: Node, base_frame: str) -> None:
        self._node = node
        self._base_frame = base_frame
        in_namespace = f"{node.get_namespace()}/{base_frame}"
        self._base_names = {"", base_frame.strip("/"), in_namespace.strip("/")}
        self._transforms = Transforms(node)

    def frame(self, name: str, stamp: float | None = None) -> np.ndarray | None:
        """A frame's pose (4, 4) in the base's, which an empty name stands for, at `stamp` or else now."""
        if name.strip("/") in self._base_names:
            return _SAME_FRAME
        return self._transforms.pose(name, self._base_frame, stamp)

    def require_frame(self, name: str, stamp: float | None = None) -> np.ndarray:
        """The same, or an InputError that says why tf does not know it."""
        frame = self.frame(name, stamp)
        if frame is None:
            cause = self._transforms.why_missing(name, self._base_frame, stamp)
            raise InputError(f"the frame {name!r} cannot be placed: {cause}")
        return frame

    def placed_points(self, cloud: PointCloud2) -> np.ndarray:
        """The cloud's points (count, 3) in the base's frame, by where its camera was when it took them."""
        points = cloud_points(cloud)
        name = cloud.header.frame_id
        stamp = seconds_of(cloud.header.stamp)
        with contextlib.suppress(PeerError):  # `require_frame` names the cause.
            self._node.wait_for(
                f"a transform of {name}", lambda: self.frame(name, stamp) is not None, TRANSFORM_PATIENCE
            )
        frame = self.require_frame(name, stamp)
        if frame is _SAME_FRAME:
            return points
        rotation = frame[:3, :3]
        origin = frame[:3, 3]
        with np.errstate(invalid="ignore"):  # A depth camera's misses may be infinite.
            return points @ rotation.T + origin

"""What the server knows of its surroundings: the frames from tf, and the arm's joints."""

import contextlib

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState, PointCloud2

from drillyard.arm import Arm
from drillyard.errors import InputError, JobError
from drillyard_dmp.conversions import cloud_points
from drillyard_ros.node import Node, PeerError
from drillyard_ros.transforms import Transforms

PATIENCE = 1.5  # s, for a transform or a joint state.
MAX_RESTING_SPEED = 0.05  # As a share of the joint's limit.
_SAME_FRAME = np.eye(4)


class NoStartState(JobError):
    """It is not known where the arm rests."""


class Senses:
    def __init__(self, node: Node, arm: Arm, base_frame: str) -> None:
        self._node, self._arm, self._base_frame, self._transforms = node, arm, base_frame, Transforms(node)
        # By name, since a gripper's joints often come in messages of their own.
        self._positions: dict[str, float] = {}
        self._speeds: dict[str, float] = {}
        node.create_subscription(JointState, "joint_states", self._note, qos_profile_sensor_data)

    def frame(self, name: str) -> np.ndarray | None:
        """A frame's latest pose (4, 4) in the base's, which an empty name stands for."""
        is_base = name in ("", self._base_frame)
        return _SAME_FRAME if is_base else self._transforms.pose(name, seen_from=self._base_frame)

    def require_frame(self, name: str) -> np.ndarray:
        if (frame := self.frame(name)) is None:
            raise InputError(f"no transform joins the frame {name!r} to the arm's base, {self._base_frame!r}")
        return frame

    def placed_points(self, cloud: PointCloud2) -> np.ndarray:
        """The cloud's points (count, 3) in the base's frame."""
        points, name = cloud_points(cloud), cloud.header.frame_id
        with contextlib.suppress(PeerError):
            self._node.wait_for(f"a transform of {name}", lambda: self.frame(name) is not None, PATIENCE)
        frame = self.require_frame(name)
        with np.errstate(invalid="ignore"):  # A depth camera's misses may be infinite.
            return points if frame is _SAME_FRAME else points @ frame[:3, :3].T + frame[:3, 3]

    def latest_joints(self) -> np.ndarray | None:
        positions = [self._positions.get(name, np.nan) for name in self._arm.joint_names]
        return np.array(positions) if np.isfinite(positions).all() else None

    def resting_joints(self) -> list[float]:
        """Where the arm is now. An earlier message would not do: the arm may have moved since it fell silent."""
        names, self._positions, self._speeds = self._arm.joint_names, {}, {}
        try:
            self._node.wait_for("joint_states", lambda: self.latest_joints() is not None, PATIENCE)
        except PeerError:
            missing = ", ".join(name for name in names if not np.isfinite(self._positions.get(name, np.nan)))
            raise NoStartState(
                f"joint_states gives no position for {missing}; give start_state, or set from_demonstrated_start"
            ) from None
        for name, limit in zip(names, self._arm.max_speed, strict=True):
            if abs(self._speeds.get(name, 0)) > MAX_RESTING_SPEED * limit:
                raise NoStartState(f"{name} is moving, and a plan begins at rest")
        return [self._positions[name] for name in names]

    def given_joints(self, state: JointState) -> list[float]:
        """In the arm's order. A state with no names must be in that order already."""
        if not state.name:
            return list(state.position)
        positions = dict(zip(state.name, state.position, strict=False))
        if missing := [name for name in self._arm.joint_names if name not in positions]:
            raise InputError(f"start_state gives no position for {', '.join(missing)}")
        return [positions[name] for name in self._arm.joint_names]

    def _note(self, state: JointState) -> None:
        self._positions.update(zip(state.name, state.position, strict=False))
        self._speeds.update(zip(state.name, state.velocity, strict=False))

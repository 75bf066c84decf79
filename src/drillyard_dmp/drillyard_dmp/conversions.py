"""Between ROS messages and the planner's arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from drillyard_msgs.action import PlanMotion
from geometry_msgs.msg import PoseStamped, Quaternion
from sensor_msgs.msg import JointState, PointCloud2, PointField
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from drillyard.core.errors import InputError
from drillyard.dmp.planning.results import Plan
from drillyard.dmp.serving.recording import ToolPose
from drillyard_ros.messages import NANOSECONDS_PER_SECOND, packed, seconds_of

FLOAT_TYPES = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


def xyz(vector: Any) -> list[float]:
    return [vector.x, vector.y, vector.z]


def wxyz(quaternion: Quaternion) -> list[float]:
    return [quaternion.w, *xyz(quaternion)]


def tool_pose(message: PoseStamped, default_frame: str = "") -> ToolPose:
    """The pose, in `default_frame` if it names none."""
    return ToolPose(
        stamp=seconds_of(message.header.stamp),
        frame_name=message.header.frame_id or default_frame,
        position=xyz(message.pose.position),
        quaternion=wxyz(message.pose.orientation),
    )


def cloud_points(cloud: PointCloud2) -> np.ndarray:
    """The points (count, 3) in the cloud's own frame. Some may be NaN.

    A damaged cloud is refused, since a part that was not read would be taken for free space.
    `sensor_msgs_py` would read it, but is not among the ROS 2 wheels.
    """
    fields = {field.name: field for field in cloud.fields if field.datatype in FLOAT_TYPES}
    if not cloud.width * cloud.height:
        raise InputError("a cloud holds no points; leave it out if that is right")
    if not fields.keys() >= set("xyz"):
        raise InputError("a cloud needs the fields x, y and z, as float32 or float64")
    byte_order = ">" if cloud.is_bigendian else "<"
    kinds = {axis: np.dtype(byte_order + FLOAT_TYPES[fields[axis].datatype]) for axis in "xyz"}

    point_bytes = max(fields[axis].offset + kind.itemsize for axis, kind in kinds.items())
    row_bytes = cloud.width * cloud.point_step
    # Many publishers leave row_step unset in a cloud of one row.
    row_step = cloud.row_step if cloud.height > 1 else row_bytes
    if point_bytes > cloud.point_step or row_bytes > row_step:
        raise InputError("a cloud's point_step or row_step is too small for what it holds")
    promised_bytes = cloud.height * row_step
    if len(cloud.data) != promised_bytes:
        raise InputError(f"a cloud's sizes promise {promised_bytes:,} bytes, not its {len(cloud.data):,}")

    points = np.empty((cloud.height, cloud.width, 3))
    for index, (axis, kind) in enumerate(kinds.items()):
        points[..., index] = np.ndarray(
            shape=(cloud.height, cloud.width),
            dtype=kind,
            buffer=cloud.data,
            offset=fields[axis].offset,
            strides=(row_step, cloud.point_step),
        )
    if not np.isfinite(points[..., 0]).any():
        raise InputError("a cloud holds no valid point; leave it out if that is right")
    return points.reshape(-1, 3)


def scene_changes(request: PlanMotion.Goal) -> dict[str, Any]:
    """The keys of a scene that a goal gives, but for its clouds and its start. Zero or empty means not given."""
    spheres = [{"sphere": {"center": xyz(ball.center), "radius": ball.radius}} for ball in request.spheres]
    boxes = [{"box": {"center": xyz(box.center), "size": xyz(box.size)}} for box in request.boxes]
    keys = {
        "duration": request.duration,
        "clearance": request.clearance,
        "obstacles": [*spheres, *boxes],
        "via_points": [{"time": via.time, "position": xyz(via.position)} for via in request.via_points],
    }
    # An optional field of a message is a list of at most one.
    if request.goal:
        keys["goal"] = xyz(request.goal[0])
    if request.goal_orientation:
        keys["goal_orientation"] = wxyz(request.goal_orientation[0])
    return {key: value for key, value in keys.items() if value}


def joints_of(state: JointState, names: Sequence[str]) -> list[float]:
    """The positions in the order of `names`. A state with no names must be in that order already."""
    if not state.name:
        return list(state.position)
    positions = dict(zip(state.name, state.position, strict=False))
    missing = [name for name in names if name not in positions]
    if missing:
        raise InputError(f"start_state gives no position for {', '.join(missing)}")
    return [positions[name] for name in names]


def joint_trajectory(names: Sequence[str], plan: Plan) -> JointTrajectory:
    """The plan for a controller. Its stamp is zero, so the controller starts it on arrival."""
    assert plan.joints is not None and plan.velocities is not None and plan.accelerations is not None
    trajectory = JointTrajectory(joint_names=list(names))
    times_in_nanoseconds = np.round(plan.path.times * NANOSECONDS_PER_SECOND).astype(int).tolist()
    for sample, time in enumerate(times_in_nanoseconds):
        seconds, nanoseconds = divmod(time, NANOSECONDS_PER_SECOND)
        point = JointTrajectoryPoint(
            positions=packed(plan.joints[sample], "d"),
            velocities=packed(plan.velocities[sample], "d"),
            accelerations=packed(plan.accelerations[sample], "d"),
            time_from_start=Duration(sec=seconds, nanosec=nanoseconds),
        )
        trajectory.points.append(point)
    return trajectory

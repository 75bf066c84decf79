"""Between ROS messages and the planner's arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from drillyard_msgs.action import PlanMotion
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState, PointCloud2, PointField
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from drillyard.core.errors import InputError
from drillyard.dmp.geometry import matrices_of, quaternions_of
from drillyard.dmp.planner import Plan
from drillyard.dmp.trajectory import Trajectory
from drillyard_ros.messages import packed, seconds_of

FLOATS = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


def xyz(vector: Any) -> list[float]:
    return [vector.x, vector.y, vector.z]


def pose_row(message: PoseStamped) -> list[float]:
    """t, x, y, z, qw, qx, qy and qz."""
    pose = message.pose
    return [seconds_of(message.header.stamp), *xyz(pose.position), pose.orientation.w, *xyz(pose.orientation)]


def demonstration_of(rows: np.ndarray, frames: np.ndarray, with_orientation: bool) -> Trajectory:
    """From `pose_row`s (samples, 8), each in the frame whose pose is that of `frames` (samples, 4, 4)."""
    positions = (frames[:, :3, :3] @ rows[:, 1:4, None])[..., 0] + frames[:, :3, 3]
    if not with_orientation:
        return Trajectory(rows[:, 0], positions).checked()
    Trajectory(rows[:, 0], positions, rows[:, 4:]).checked()  # Names the row of a bad quaternion.
    turns = quaternions_of(frames[:, :3, :3] @ matrices_of(rows[:, 4:]))
    return Trajectory(rows[:, 0], positions, turns).checked()


def cloud_points(cloud: PointCloud2) -> np.ndarray:
    """The points (count, 3) in the cloud's own frame. Some may be NaN."""
    fields = {field.name: field for field in cloud.fields if field.datatype in FLOATS}
    if not cloud.width * cloud.height:
        raise InputError("a cloud holds no points; leave it out if that is right")
    if not fields.keys() >= set("xyz"):
        raise InputError("a cloud needs the fields x, y and z, as float32 or float64")
    # Many publishers leave row_step unset in a cloud of one row.
    row_step = cloud.row_step if cloud.height > 1 else cloud.width * cloud.point_step
    kinds = [np.dtype((">" if cloud.is_bigendian else "<") + FLOATS[fields[axis].datatype]) for axis in "xyz"]
    ends = [fields[axis].offset + kind.itemsize for axis, kind in zip("xyz", kinds, strict=True)]
    if max(ends) > cloud.point_step or cloud.width * cloud.point_step > row_step:
        raise InputError("a cloud's point_step or row_step is too small for what it holds")
    if len(cloud.data) != cloud.height * row_step:
        raise InputError(
            f"a cloud's sizes promise {cloud.height * row_step:,} bytes, not its {len(cloud.data):,}"
        )
    points, shape = np.empty((cloud.height, cloud.width, 3)), (cloud.height, cloud.width)
    for index, (axis, kind) in enumerate(zip("xyz", kinds, strict=True)):
        points[..., index] = np.ndarray(
            shape, kind, cloud.data, fields[axis].offset, (row_step, cloud.point_step)
        )
    if not np.isfinite(points[..., 0]).any():
        raise InputError("a cloud holds no valid point; leave it out if that is right")
    return points.reshape(-1, 3)


def scene_keys(request: PlanMotion.Goal, obstacles: Sequence[dict]) -> dict[str, Any]:
    """What a goal changes in a scene that has `obstacles`, but for its clouds and its start."""
    spheres = [{"sphere": {"center": xyz(one.center), "radius": one.radius}} for one in request.spheres]
    boxes = [{"box": {"center": xyz(one.center), "size": xyz(one.size)}} for one in request.boxes]
    keys = {
        "goal": [value for point in request.goal for value in xyz(point)],
        "goal_orientation": [value for turn in request.goal_orientation for value in (turn.w, *xyz(turn))],
        "duration": request.duration,
        "clearance": request.clearance,
        "obstacles": [*obstacles, *spheres, *boxes],
        "via_points": [{"time": via.time, "position": xyz(via.position)} for via in request.via_points],
    }
    return {key: value for key, value in keys.items() if value}


def joints_of(state: JointState, names: Sequence[str]) -> list[float]:
    """The positions in the order of `names`. A state with no names must be in that order already."""
    if not state.name:
        return list(state.position)
    positions = dict(zip(state.name, state.position, strict=False))
    if missing := [name for name in names if name not in positions]:
        raise InputError(f"start_state gives no position for {', '.join(missing)}")
    return [positions[name] for name in names]


def joint_trajectory(names: Sequence[str], plan: Plan) -> JointTrajectory:
    """Its stamp is zero, so a controller starts it on arrival."""
    assert plan.joints is not None and plan.velocities is not None and plan.accelerations is not None
    trajectory = JointTrajectory(joint_names=list(names))
    for sample, nanoseconds in enumerate(np.round(plan.path.times * 1e9).tolist()):
        whole, rest = divmod(int(nanoseconds), 10**9)
        trajectory.points.append(
            JointTrajectoryPoint(
                positions=packed(plan.joints[sample], "d"),
                velocities=packed(plan.velocities[sample], "d"),
                accelerations=packed(plan.accelerations[sample], "d"),
                time_from_start=Duration(sec=whole, nanosec=rest),
            )
        )
    return trajectory

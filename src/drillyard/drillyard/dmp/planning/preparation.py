"""Poses the planning problem: loads what a scene names, and adapts the DMP to it."""

import functools
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm import Arm, load_arm
from drillyard.arm.model import POINTING_DOWN
from drillyard.core.errors import InputError
from drillyard.dmp.files.clouds import Cloud
from drillyard.dmp.files.scenes import read_scene_clouds
from drillyard.dmp.planning.coordinates import placed, require_metres
from drillyard.dmp.planning.obstacles import (
    WorkspaceCube,
    cover_meshes,
    filter_cloud,
    gather_points,
    obstacles_of,
)
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.primitive.quaternions import quaternions_of
from drillyard.dmp.primitive.trajectory import in_space, size_of
from drillyard.dmp.problem import POINT_RANGE, PlanningProblem
from drillyard.dmp.scene import PlanningScene

DEFAULT_CLEARANCE = 0.02  # m
POINT_CLEARANCE_SHARE = 0.04  # Of the motion's size, for a bare point, if that gives less.
# Clouds are thinned into balls of this radius: in metres for a robot, else as a share of the motion's size.
GRAIN = 0.004
# However small its motion, an arm needs detours that suit its own bulk: this share of its reach.
MIN_ARM_SIZE = 0.2
# A demonstration that is beyond this many times the arm's reach cannot be in metres.
MAX_DEMONSTRATION_REACHES = 3
# If an end's orientation is changed by more than this, turning the other way round is tried too.
WIDE_TURN = np.radians(120)
MIN_VIA_INTERVAL = 0.002  # As a share of the duration.
STANDSTILL = 1e-9  # A smaller motion, relative to its coordinates, is only rounding.
OUTLINE_SHARES = np.linspace(0, 1, 50)


def prepare(
    dmp: DMP,
    scene: PlanningScene,
    points: ArrayLike | None = None,
    arm: Arm | None = None,
    files: Mapping[str, Cloud] | None = None,
) -> PlanningProblem:
    """The problem of moving like `dmp` through `scene`. `points` (count, 3) join the scene's clouds.

    `arm` stands for the scene's robot and `files` for what `read_scene_clouds` gives, if they are loaded.
    """
    dimensions = len(dmp.start)
    arm = _arm_for(dmp, scene, arm)
    start: ArrayLike | None = scene.start
    start_joints = None
    start_orientation = None
    if arm and scene.start_joints is not None:
        start_joints = np.array(scene.start_joints)
        arm = _standing_at(arm, start_joints)
        start, rotation = arm.tool_pose(start_joints)
        start_orientation = quaternions_of(rotation)
    held_orientation = _held_orientation(dmp, scene, start_orientation)

    adapt = functools.partial(
        dmp.adapted, start, scene.goal, scene.duration, start_orientation, scene.goal_orientation
    )
    adapted = adapt()
    turns_widely = arm and held_orientation is None and _widest_change(dmp, adapted) > WIDE_TURN
    via_shares, via_positions = _via_points(scene, adapted)

    outline = np.vstack([in_space(adapted.at(OUTLINE_SHARES).positions), via_positions])
    size = _motion_size(outline, has_orientation=dmp.rotation is not None)
    clearance = _clearance(scene, arm, size)
    if arm:
        workspace = WorkspaceCube(np.zeros(3), arm.extent + clearance)
        grain = GRAIN
        size = max(size, MIN_ARM_SIZE * arm.reach)
    else:
        workspace = WorkspaceCube(outline[0], POINT_RANGE * size + clearance)
        grain = GRAIN * size

    if files is None:
        files = read_scene_clouds(scene)
    cloud = filter_cloud(gather_points(files, points, dimensions, arm), workspace)
    meshes = cover_meshes(files, grain, workspace, arm)
    return PlanningProblem(
        dmp=adapted,
        size=size,
        obstacles=obstacles_of(scene, dimensions, cloud.surfaces, meshes, grain),
        strays=cloud.strays,
        clearance=clearance,
        via_shares=via_shares,
        via_positions=via_positions,
        fixed_duration=scene.duration is not None or bool(scene.via_points),
        arm=arm,
        table=scene.table,
        start_joints=start_joints,
        held_orientation=held_orientation,
        free_heading=dmp.rotation is None and start_orientation is None,
        long_way=adapt(long_way=True) if turns_widely else None,
    )


def _arm_for(dmp: DMP, scene: PlanningScene, loaded: Arm | None) -> Arm | None:
    """The scene's robot, if it has one that the demonstration suits."""
    dimensions = len(dmp.start)
    allowed_dimensions = (3,) if loaded or scene.robot else (2, 3)
    if dimensions not in allowed_dimensions:
        raise InputError(f"a plan needs x, y and, for a robot, z; the demonstration has {dimensions} axes")

    arm = loaded
    if arm is None and scene.robot:
        arm = load_arm(scene.robot, scene.tool, scene.joint_limits)
    if arm:
        positions = dmp.at(OUTLINE_SHARES).positions
        require_metres(positions, arm, "the demonstration's positions", MAX_DEMONSTRATION_REACHES)
    elif scene.tool:
        raise InputError("the scene has a tool, but no robot")
    elif scene.joint_limits:
        raise InputError("the scene has joint_limits, but no robot")
    return arm


def _standing_at(arm: Arm, joints: np.ndarray) -> Arm:
    """The arm with its endless joints' ranges round `joints`, which must be within the other limits."""
    if len(joints) != arm.dof:
        raise InputError(f"start_joints needs {arm.dof} numbers, for {', '.join(arm.joint_names)}")
    arm = arm.around(joints)
    for name, value, lower, upper in zip(arm.joint_names, joints, arm.lower, arm.upper, strict=True):
        if not lower <= value <= upper:
            raise InputError(f"start_joints: {name} is {value:g}, outside its limits {lower:g} to {upper:g}")
    return arm


def _held_orientation(
    dmp: DMP, scene: PlanningScene, start_orientation: np.ndarray | None
) -> np.ndarray | None:
    """The quaternion that the tool keeps throughout, or None if it follows the demonstration's."""
    if dmp.rotation is not None and scene.orientation == "learn":
        return None
    if scene.goal_orientation is not None:
        raise InputError("goal_orientation needs a demonstration whose orientation is learned")
    if start_orientation is not None:
        return start_orientation
    shown = dmp.at(np.zeros(1)).orientations
    return quaternions_of(POINTING_DOWN) if shown is None else shown[0]


def _widest_change(learned: DMP, adapted: DMP) -> float:
    """The greater of the angles, in radians, by which the first and the last orientation were changed."""
    ends = np.array([0.0, 1.0])
    before = np.asarray(learned.at(ends).orientations)
    after = np.asarray(adapted.at(ends).orientations)
    half_angle_cosines = np.abs((before * after).sum(axis=1))
    return float(2 * np.arccos(half_angle_cosines.min().clip(max=1)))


def _via_points(scene: PlanningScene, dmp: DMP) -> tuple[np.ndarray, np.ndarray]:
    """Their rising shares (count,) of the duration, and their positions (count, 3)."""
    ordered = sorted(scene.via_points, key=lambda via: via.time)
    shares = np.array([via.time for via in ordered]) / dmp.duration
    if (np.diff([0, *shares, 1]) < MIN_VIA_INTERVAL).any():
        raise InputError(
            f"via points' times must lie within the motion's {dmp.duration:g} s, at least "
            f"{MIN_VIA_INTERVAL * dmp.duration:.2g} s from its ends and from each other"
        )
    dimensions = len(dmp.start)
    positions = np.reshape([placed(via.position, dimensions, "a via point") for via in ordered], (-1, 3))
    if positions[:, dimensions:].any():
        raise InputError("a via point lies off the demonstration's plane; give it only x and y")
    return shares, positions


def _motion_size(outline: np.ndarray, has_orientation: bool) -> float:
    """The size of `outline` (count, 3) in metres, or 1 for a tool that only turns on the spot."""
    size = size_of(outline)
    if size >= STANDSTILL * (1 + np.abs(outline).max()):
        return size
    if not has_orientation:
        raise InputError("the motion does not move")
    return 1.0


def _clearance(scene: PlanningScene, arm: Arm | None, size: float) -> float:
    if scene.clearance is not None:
        return scene.clearance
    if arm:
        return DEFAULT_CLEARANCE
    return min(DEFAULT_CLEARANCE, POINT_CLEARANCE_SHARE * size)

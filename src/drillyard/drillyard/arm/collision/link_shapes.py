"""Turns a MuJoCo model's collision shapes, its geoms, into capsules and hulls on the arm's links."""

import itertools
import logging
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from drillyard.arm.geometry.capsules import CAPSULE_COLUMNS, END_POINT, RADIUS, enclose
from drillyard.arm.geometry.covering import cover
from drillyard.arm.geometry.frames import ORIGIN, ROTATION, relative_frames
from drillyard.arm.geometry.hulls import Hulls, RoundedHull

# How far capsules may stand out from a shape: this many metres, or this share of its diagonal if greater.
TOLERANCE = 0.008
RELATIVE_TOLERANCE = 0.04
ROD_RADIUS = 0.04  # as a share of the arm's length
_CYLINDER_SIDES = 24
_FINGER_POSITIONS = 5
_WORLD_BODY = 0
_GeomType = mujoco.mjtGeom


class LinkShapes(NamedTuple):
    # (count, 7) for the base and each link; the first, its shell, encloses the rest.
    capsules: list[np.ndarray]
    hulls: Hulls  # none, if the capsules are the shapes themselves


def link_shapes(model: mujoco.MjModel, chain: list[int], frames: np.ndarray) -> LinkShapes:
    """The base's and the links' shapes, in `frames` (n + 2, 4, 4), which are for zero joints.

    Parts that move on joints outside `chain`, such as fingers, are enclosed over their whole travel.
    """
    link_count = len(chain) + 1
    capsules: list[list[np.ndarray]] = [[] for _ in range(link_count)]
    hulls: list[list[RoundedHull]] = [[] for _ in range(link_count)]
    has_only_capsules = True
    poses = _poses_over_other_joints(model, chain)
    for geom in _geoms_that_count(model):
        outline = _outline(model, geom)
        link = _link_of(model, model.geom_bodyid[geom], chain)
        if outline is None or link is None:
            continue
        swept = _swept_corners(outline.corners, geom, poses, frames[link])
        corners = swept.reshape(-1, 3)
        is_capsule = len(swept) == 1 and outline.radius > 0
        if is_capsule:
            start, end = corners
            capsules[link].append(np.array([[*start, *end, outline.radius]]))
            hulls[link].append(RoundedHull(corners, outline.radius))
        else:
            has_only_capsules = False
            capsules[link].append(_covering_capsules(corners, outline.radius))
            outermost = ConvexHull(corners, qhull_options="QJ").vertices
            hulls[link].append(RoundedHull(corners[outermost], outline.radius))
    with_shells = [np.vstack([enclose(own), own]) for own in _with_stand_ins(capsules, frames)]
    return LinkShapes(with_shells, Hulls.of([] if has_only_capsules else hulls))


def _geoms_that_count(model: mujoco.MjModel) -> list[int]:
    """Those that collide, or the visual ones if the arm has none that do."""
    collides = (model.geom_contype | model.geom_conaffinity).astype(bool)
    arm_collides = collides[model.geom_bodyid != _WORLD_BODY].any()
    return np.flatnonzero(collides if arm_collides else ~collides).tolist()


def _poses_over_other_joints(model: mujoco.MjModel, chain: list[int]) -> list[mujoco.MjData]:
    """The model with the chain's joints at zero, while the others go from their lower limits to their upper."""
    others = [joint for joint in range(model.njnt) if joint not in chain and model.jnt_limited[joint]]
    poses = []
    for share in np.linspace(0, 1, _FINGER_POSITIONS if others else 1):
        data = mujoco.MjData(model)
        data.qpos[model.jnt_qposadr[chain]] = 0
        data.qpos[model.jnt_qposadr[others]] = model.jnt_range[others] @ [1 - share, share]
        mujoco.mj_kinematics(model, data)
        poses.append(data)
    return poses


def _link_of(model: mujoco.MjModel, body: int, chain: list[int]) -> int | None:
    """The link that carries `body`: 0 for whatever is fixed, None for what moves apart from the arm."""
    link_by_body = {int(model.jnt_bodyid[joint]): link for link, joint in enumerate(chain, 1)}
    is_fixed = model.body_weldid[body] == _WORLD_BODY
    while body != _WORLD_BODY:
        if body in link_by_body:
            return link_by_body[body]
        body = model.body_parentid[body]
    return 0 if is_fixed else None


def _outline(model: mujoco.MjModel, geom: int) -> RoundedHull | None:
    """A rounded hull that holds the geom, in the geom's frame. A plane or a terrain has none."""
    kind = _GeomType(model.geom_type[geom])
    size = model.geom_size[geom]
    if kind in (_GeomType.mjGEOM_PLANE, _GeomType.mjGEOM_HFIELD):
        return None
    if kind == _GeomType.mjGEOM_SPHERE:
        radius, _, _ = size
        return RoundedHull(np.zeros((2, 3)), radius)
    if kind == _GeomType.mjGEOM_CAPSULE:
        radius, half_length, _ = size
        return RoundedHull(np.array([[0, 0, -half_length], [0, 0, half_length]]), radius)
    if kind == _GeomType.mjGEOM_CYLINDER:
        radius, half_length, _ = size
        return RoundedHull(_prism_around_cylinder(radius, half_length), 0.0)
    if kind in (_GeomType.mjGEOM_MESH, _GeomType.mjGEOM_SDF):
        mesh = model.geom_dataid[geom]
        first = model.mesh_vertadr[mesh]
        return RoundedHull(model.mesh_vert[first : first + model.mesh_vertnum[mesh]].astype(float), 0.0)
    # A box, or the box around an ellipsoid.
    faces = [(-half_side, half_side) for half_side in size]
    return RoundedHull(np.array(list(itertools.product(*faces))), 0.0)


def _prism_around_cylinder(radius: float, half_length: float) -> np.ndarray:
    """Its corners (count, 3)."""
    rim = np.exp(2j * np.pi * np.arange(_CYLINDER_SIDES) / _CYLINDER_SIDES) * radius
    rim /= np.cos(np.pi / _CYLINDER_SIDES)  # so that the sides touch the circle, and not the corners
    return np.array([[point.real, point.imag, z] for point in rim for z in (-half_length, half_length)])


def _swept_corners(
    corners: np.ndarray, geom: int, poses: list[mujoco.MjData], frame: np.ndarray
) -> np.ndarray:
    """A geom's `corners` in its link's `frame` (4, 4): (poses, count, 3), or (1, count, 3) if it is fixed there."""
    in_world = [corners @ pose.geom_xmat[geom].reshape(3, 3).T + pose.geom_xpos[geom] for pose in poses]
    in_link = (np.array(in_world) - frame[:3, ORIGIN]) @ frame[:3, ROTATION]
    is_fixed = np.allclose(in_link, in_link[0])
    return in_link[:1] if is_fixed else in_link


def _covering_capsules(corners: np.ndarray, radius: float) -> np.ndarray:
    """Capsules (count, 7) around the hull of `corners`, widened by `radius`."""
    diagonal = float(np.linalg.norm(np.ptp(corners, axis=0)))
    capsules = cover(corners, max(TOLERANCE, RELATIVE_TOLERANCE * diagonal))
    capsules[:, RADIUS] += radius
    return capsules


def _with_stand_ins(capsules: list[list[np.ndarray]], frames: np.ndarray) -> list[np.ndarray]:
    """Each link's capsules (count, 7). A link with none gets a point, or a rod if no moving link has any."""
    stand_ins = np.zeros((len(capsules), CAPSULE_COLUMNS))
    if not any(capsules[1:]):
        to_next_joints = relative_frames(frames)[:, :, ORIGIN]
        rod_radius = ROD_RADIUS * np.linalg.norm(to_next_joints, axis=1).sum()
        logging.getLogger(__name__).warning(
            "The arm has no shapes: its links count as rods of radius %.3f m.", rod_radius
        )
        stand_ins[:, END_POINT] = to_next_joints
        stand_ins[:, RADIUS] = rod_radius
    return [np.vstack(own or [stand_in]) for own, stand_in in zip(capsules, stand_ins, strict=True)]

"""Turns a MuJoCo model's collision shapes into capsules on the arm's links."""

import itertools
import logging
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from drillyard.arm.capsules import cover
from drillyard.arm.hulls import Hulls

# How far capsules may stand out from a shape: this many metres, or this share of its diagonal if greater.
TOLERANCE = 0.008
RELATIVE_TOLERANCE = 0.04
ROD_RADIUS = 0.04  # As a share of the arm's length.
_CYLINDER_SIDES = 24
_Shape = mujoco.mjtGeom


class LinkShapes(NamedTuple):
    capsules: list[np.ndarray]  # (count, 7) for the base and each link
    hulls: Hulls  # none, if the capsules are the shapes themselves


def link_shapes(model: mujoco.MjModel, chain: list[int], frames: np.ndarray) -> LinkShapes:
    """The base's and the links' shapes, in `frames` (n + 2, 4, 4), which are for zero joints.

    Parts that move on joints outside `chain`, such as fingers, are enclosed over their whole travel.
    """
    links: list[list[np.ndarray]] = [[] for _ in frames[:-1]]
    outlines: list[list[tuple[np.ndarray, float]]] = [[] for _ in frames[:-1]]
    only_capsules = True
    poses = _poses_over_other_joints(model, chain)
    solid = (model.geom_contype | model.geom_conaffinity).astype(bool)
    for geom in np.flatnonzero(solid if solid[model.geom_bodyid > 0].any() else ~solid).tolist():
        points, radius = _outline(model, geom)
        link = _link_of(model, model.geom_bodyid[geom], chain)
        if not len(points) or link is None:
            continue
        placed = np.array([points @ at.geom_xmat[geom].reshape(3, 3).T + at.geom_xpos[geom] for at in poses])
        placed = (placed - frames[link, :3, 3]) @ frames[link, :3, :3]
        if np.allclose(placed, placed[0]):
            placed = placed[:1]
        if len(placed) == 1 and radius:
            links[link].append(np.array([[*placed[0, 0], *placed[0, 1], radius]]))
            outlines[link].append((placed[0], radius))
            continue
        only_capsules = False
        corners = placed.reshape(-1, 3)
        outlines[link].append((corners[ConvexHull(corners, qhull_options="QJ").vertices], radius))
        size = np.linalg.norm(np.ptp(placed, axis=(0, 1)))
        found = cover(corners, max(TOLERANCE, RELATIVE_TOLERANCE * float(size)))
        links[link].append(found + np.eye(7)[6] * radius)
    steps = (np.linalg.inv(frames[:-1]) @ frames[1:])[:, :3, 3]
    rod_radius = 0.0
    if not any(links[1:]):
        rod_radius = ROD_RADIUS * np.linalg.norm(steps, axis=1).sum()
        logging.getLogger(__name__).warning(
            "The arm has no shapes: its links count as rods of radius %.3f m.", rod_radius
        )
    capsules = [
        np.vstack(found) if found else np.array([[0, 0, 0, *(step * bool(rod_radius)), rod_radius]])
        for found, step in zip(links, steps, strict=True)
    ]
    return LinkShapes(capsules, Hulls.of([] if only_capsules else outlines))


def _poses_over_other_joints(model: mujoco.MjModel, chain: list[int]) -> list[mujoco.MjData]:
    others = [j for j in range(model.njnt) if j not in chain and model.jnt_limited[j]]
    poses = []
    for share in np.linspace(0, 1, 5 if others else 1):
        data = mujoco.MjData(model)
        data.qpos[model.jnt_qposadr[chain]] = 0
        data.qpos[model.jnt_qposadr[others]] = model.jnt_range[others] @ [1 - share, share]
        mujoco.mj_kinematics(model, data)
        poses.append(data)
    return poses


def _link_of(model: mujoco.MjModel, body: int, chain: list[int]) -> int | None:
    """The link that carries `body`: 0 for whatever is fixed, None for what moves apart from the arm."""
    link_by_body = {int(model.jnt_bodyid[joint]): link for link, joint in enumerate(chain, 1)}
    fixed = model.body_weldid[body] == 0
    while body and body not in link_by_body:
        body = model.body_parentid[body]
    return link_by_body.get(body, 0 if fixed else None)


def _outline(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, float]:
    """Points whose convex hull, widened by the radius, holds the shape. A plane or terrain has none."""
    kind, (x, y, z) = _Shape(model.geom_type[geom]), model.geom_size[geom]
    if kind in (_Shape.mjGEOM_PLANE, _Shape.mjGEOM_HFIELD):
        return np.empty((0, 3)), 0.0
    if kind in (_Shape.mjGEOM_SPHERE, _Shape.mjGEOM_CAPSULE):
        return np.array([[0, 0, -y], [0, 0, y]]) * (kind == _Shape.mjGEOM_CAPSULE), x
    if kind in (_Shape.mjGEOM_MESH, _Shape.mjGEOM_SDF):
        mesh = model.geom_dataid[geom]
        return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float), 0.0
    if kind == _Shape.mjGEOM_CYLINDER:
        rim = np.exp(2j * np.pi * np.arange(_CYLINDER_SIDES) / _CYLINDER_SIDES) * x
        rim /= np.cos(np.pi / _CYLINDER_SIDES)
        return np.array([[point.real, point.imag, end] for point in rim for end in (-y, y)]), 0.0
    return np.array(list(itertools.product((-x, x), (-y, y), (-z, z)))), 0.0

"""A DMP and a scene, checked against each other and put in the three dimensions that planning uses."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from drillyard.arm import Arm, Obstacles, load_arm
from drillyard.arm.model import POINTING_DOWN, Match
from drillyard.arm.surfaces import Mesh
from drillyard.core.errors import InputError
from drillyard.dmp.clouds import MAX_POINTS, Cloud, filter_cloud, read_cloud
from drillyard.dmp.geometry import quaternions_of
from drillyard.dmp.primitive import DMP
from drillyard.dmp.scene import MAX_LENGTH, Scene
from drillyard.dmp.trajectory import size_of

DEFAULT_CLEARANCE = 0.02  # m
# Clouds are thinned into balls of this radius: in metres for a robot, else as a share of the motion's size.
GRAIN = 0.004
HEADINGS = (0, 90, -45, 45, -90, 180)  # Degrees about the vertical, in the order in which they are tried.
# If an end's orientation is changed by more than this, turning the other way round is tried too.
WIDE_TURN = np.radians(120)
MIN_VIA_GAP = 0.002  # As a share of the duration.


@dataclasses.dataclass(frozen=True, eq=False)
class Task:
    """Lengths are in metres; `via_shares` (count,) are shares of the duration, in rising order."""

    dmp: DMP
    size: float
    obstacles: Obstacles
    strays: np.ndarray
    clearance: float
    via_shares: np.ndarray
    via_positions: np.ndarray
    fixed_duration: bool
    arm: Arm | None
    table: float | None
    start_joints: np.ndarray | None
    held: np.ndarray | None  # The quaternion to hold, if the DMP's orientation is not followed.
    free_heading: bool  # The tool must point down, but nothing says which way it faces.
    long_way: DMP | None  # The same motion, but its tool turns the other way round to the goal's orientation.

    @property
    def dimensions(self) -> int:
        return len(self.dmp.start)

    @property
    def match(self) -> Match:
        """As much of the tool's pose as the arm has joints for."""
        dof = self.arm.dof if self.arm else 6
        return "pose" if dof > 5 else "axis" if dof == 5 else "position"

    def variants(self) -> list["Task"]:
        """This task, and the same with the tool turning the long way round or held at other headings."""
        if self.long_way:
            return [self, dataclasses.replace(self, dmp=self.long_way)]
        if not self.free_heading or not self.arm or self.match != "pose":
            return [self]
        halves = np.radians(HEADINGS) / 2
        return [dataclasses.replace(self, held=np.array([0, np.cos(h), np.sin(h), 0])) for h in halves]

    def orientations(self, shares: np.ndarray) -> np.ndarray:
        """The tool's quaternions (samples, 4) at `shares` of the duration."""
        learned = self.dmp.at(shares).orientations if self.held is None else None
        return np.tile(np.asarray(self.held), (len(shares), 1)) if learned is None else learned


def in_space(points: ArrayLike) -> np.ndarray:
    """Points (..., 2 or 3) as (..., 3): a plane lies at z = 0."""
    points = np.asarray(points, dtype=float)
    return points if points.shape[-1] == 3 else np.concatenate([points, 0 * points[..., :1]], axis=-1)


def prepare(
    dmp: DMP,
    scene: Scene,
    points: ArrayLike | None = None,
    arm: Arm | None = None,
    files: Mapping[str, Cloud] | None = None,
) -> Task:
    """Load what `scene` names and adapt `dmp` to it. `points` (count, 3) join the scene's clouds.

    `arm` stands for the scene's robot and `files` for what `scene_files` gives, if those are loaded already.
    """
    dimensions = len(dmp.start)
    if dimensions not in (2, 3) or ((arm or scene.robot) and dimensions == 2):
        raise InputError(f"a plan needs x, y and, for a robot, z; the demonstration has {dimensions} axes")
    arm = arm or (load_arm(scene.robot, scene.tool, scene.joint_limits) if scene.robot else None)
    if not arm and (scene.tool or scene.joint_limits):
        raise InputError(f"the scene has {'a tool' if scene.tool else 'joint_limits'}, but no robot")
    start, start_joints, first_turn = scene.start, None, None
    if arm:
        _check_units(dmp.at(np.linspace(0, 1, 50)).positions, arm, "the demonstration's positions")
    if arm and scene.start_joints is not None:
        start_joints = np.array(scene.start_joints)
        arm = _standing_at(arm, start_joints)
        position, rotation = arm.tool_pose(start_joints)
        start, first_turn = tuple(position), quaternions_of(rotation)
    held = None
    if dmp.rotation is None or scene.orientation == "hold":
        if scene.goal_orientation is not None:
            raise InputError("goal_orientation needs a demonstration whose orientation is learned")
        shown = dmp.at(np.zeros(1)).orientations
        held = quaternions_of(POINTING_DOWN) if shown is None else shown[0]
        held = held if first_turn is None else first_turn
    ends = (start, scene.goal, scene.duration, first_turn, scene.goal_orientation)
    learned = dmp
    dmp = learned.adapted(*ends)
    turns_widely = arm and held is None and _widest_change(learned, dmp) > WIDE_TURN
    via_shares, via_positions = _via_points(scene, dmp)
    outline = np.vstack([in_space(dmp.at(np.linspace(0, 1, 50)).positions), via_positions])
    size = size_of(outline)
    if size < 1e-9 * (1 + np.abs(outline).max()):
        if dmp.rotation is None:
            raise InputError("the motion does not move")
        size = 1.0
    clearance = scene.clearance
    if clearance is None:
        clearance = DEFAULT_CLEARANCE if arm else min(DEFAULT_CLEARANCE, 0.04 * size)
    # Nothing that moves leaves this cube, so points outside it can be dropped.
    centre, half_side = (np.zeros(3), arm.extent) if arm else (outline[0], 4 * size)
    files = scene_files(scene) if files is None else files
    cloud = _all_points(files, points, dimensions)
    if arm and len(cloud):
        _check_units(cloud[:: len(cloud) // 1000 + 1], arm, "the cloud's points", beyond=15)
    kept, strays = filter_cloud(cloud, centre, half_side + clearance)
    grain = GRAIN * (1 if arm else size)
    meshes = _meshes(files, grain, centre, half_side + clearance, arm)
    return Task(
        dmp=dmp,
        size=max(size, 0.2 * arm.reach) if arm else size,
        obstacles=Obstacles(*_solids(scene, dimensions), kept, grain, meshes),
        strays=strays,
        clearance=clearance,
        via_shares=via_shares,
        via_positions=via_positions,
        fixed_duration=scene.duration is not None or bool(scene.via_points),
        arm=arm,
        table=scene.table,
        start_joints=start_joints,
        held=held,
        free_heading=dmp.rotation is None and first_turn is None,
        long_way=learned.adapted(*ends, long_way=True) if turns_widely else None,
    )


def _widest_change(learned: DMP, adapted: DMP) -> float:
    """The greater of the angles by which the first and the last orientation were changed."""
    before, after = (np.asarray(dmp.at(np.array([0.0, 1.0])).orientations) for dmp in (learned, adapted))
    return float(2 * np.arccos(np.abs((before * after).sum(axis=1)).min().clip(max=1)))


def _check_units(positions: np.ndarray, arm: Arm, what: str, beyond: float = 3) -> None:
    distances = np.linalg.norm(positions[np.isfinite(positions).all(axis=1)], axis=1)
    if len(distances) and (typical := np.median(distances)) > beyond * arm.reach:
        unit = "centimetres" if typical < 100 * arm.reach else "millimetres"
        raise InputError(
            f"{what} look like {unit}: they lie about {typical:.3g} m from the base of the {arm.name}, "
            f"which reaches at most {arm.reach:.2g} m; give them in metres, in the base's frame"
        )


def _standing_at(arm: Arm, joints: np.ndarray) -> Arm:
    """The arm with its endless joints' ranges round `joints`, which must be within the other limits."""
    if len(joints) != arm.dof:
        raise InputError(f"start_joints needs {arm.dof} numbers, for {', '.join(arm.joint_names)}")
    arm = arm.around(joints)
    for name, value, lower, upper in zip(arm.joint_names, joints, arm.lower, arm.upper, strict=True):
        if not lower <= value <= upper:
            raise InputError(f"start_joints: {name} is {value:g}, outside its limits {lower:g} to {upper:g}")
    return arm


def _via_points(scene: Scene, dmp: DMP) -> tuple[np.ndarray, np.ndarray]:
    ordered = sorted(scene.via_points, key=lambda via: via.time)
    shares = np.array([via.time for via in ordered]) / dmp.duration
    if (np.diff([0, *shares, 1]) < MIN_VIA_GAP).any():
        raise InputError(
            f"via points' times must lie within the motion's {dmp.duration:g} s, at least "
            f"{MIN_VIA_GAP * dmp.duration:.2g} s from its ends and from each other"
        )
    positions = [_placed(via.position, len(dmp.start), "a via point") for via in ordered]
    if len(dmp.start) == 2 and any(position[2] for position in positions):
        raise InputError("a via point lies off the demonstration's plane; give it only x and y")
    return shares, np.reshape(positions, (-1, 3))


def _placed(points: ArrayLike, dimensions: int, what: str) -> np.ndarray:
    if not dimensions <= np.shape(points)[-1] <= 3:
        raise InputError(f"{what} needs {dimensions} coordinates, like the demonstration")
    return in_space(points)


def _solids(scene: Scene, dimensions: int) -> tuple[list, list]:
    spheres, boxes = [], []
    for obstacle in scene.obstacles:
        if sphere := obstacle.sphere:
            spheres.append([*_placed(sphere.center, dimensions, "a sphere's center"), sphere.radius])
        if box := obstacle.box:
            boxes.append([*_placed(box.center, dimensions, "a box's center"), *(*box.size, MAX_LENGTH)[:3]])
    return spheres, boxes


def scene_files(scene: Scene) -> dict[str, Cloud]:
    """What each of the scene's cloud files holds."""
    names = dict.fromkeys(obstacle.cloud for obstacle in scene.obstacles if obstacle.cloud is not None)
    return {name: read_cloud(Path(name)) for name in names}


def _meshes(
    files: Mapping[str, Cloud], grain: float, centre: np.ndarray, half_side: float, arm: Arm | None
) -> list[Mesh]:
    """The files' faces, covered within the cube that nothing leaves. An arm keeps to the ball inside it."""
    meshes = []
    for name, (_, triangles) in files.items():
        if len(triangles):
            mesh = Mesh.covered(triangles, grain, centre, half_side * (1 if arm else np.sqrt(3)))
            if arm and not len(mesh.balls) and not mesh.encloses(centre):
                _check_units(triangles[:, 0], arm, f"the corners of {name}", beyond=15)
            meshes.append(mesh)
    return meshes


def _all_points(files: Mapping[str, Cloud], points: ArrayLike | None, dimensions: int) -> np.ndarray:
    """The files' lone points and `points`, as one cloud (count, 3)."""
    clouds = [_placed(file.points, dimensions, f"each point of {name}") for name, file in files.items()]
    if points is not None and np.size(points):
        clouds.append(_placed(np.atleast_2d(points), dimensions, "each point"))
    if sum(map(len, clouds)) > MAX_POINTS:
        raise InputError(f"the clouds hold more than the limit of {MAX_POINTS:,} points")
    return clouds[0] if len(clouds) == 1 else np.vstack([np.empty((0, 3)), *clouds])
